#include "spate/hub/engine/memory_need.hpp"

#include <algorithm>
#include <bit>

namespace spate::hub {
namespace {

/// The workspace of passes of that many tokens, as if every use were in f32.
uint64_t pass_bytes(const ModelShape& shape, uint64_t tokens) {
  constexpr uint64_t kSplitSums = 1 << 20;
  const AttentionShape& attention = shape.cache.attention;
  uint64_t numbers = tokens * ((2 * kernels::padded(shape.width)) + (attention.heads * attention.stored_size()) +
                               shape.cache.recurrent.channels());
  for (const auto& [rows, columns] : shape.matrices) {
    numbers += std::max(tokens * rows, std::min(kSplitSums, 8 * tokens * rows)) + (tokens * kernels::padded(columns));
  }
  return numbers * sizeof(float);
}

}  // namespace

uint64_t memory_need(const ModelShape& shape, const DeviceInfo& device, const DecoderOptions& options,
                     uint32_t tokens) {
  const uint64_t granule = device.backend == Backend::Cuda ? 2 << 20 : 64 << 10;
  const DecoderOptions settled = options.settled(shape, device);
  const Scalar precision = *settled.precision;
  const uint32_t rows = std::bit_ceil(settled.streams);

  const uint64_t paged = pages_for(tokens) * shape.cache.page_bytes(precision);
  const uint64_t cache = (uint64_t{2} * shape.cache.attention_layers * ((paged + granule - 1) / granule * granule)) +
                         (settled.streams * shape.cache.state_bytes());
  const bool expands = device.kind == DeviceKind::Gpu || precision != Scalar::F32;
  const uint64_t activations = pass_bytes(shape, *settled.chunk) + pass_bytes(shape, rows) +
                               (expands ? shape.most_expanded * bytes_of(precision) : 0) +
                               (2 * (paged + (pages_for(*settled.chunk) * shape.cache.page_bytes(precision)))) +
                               (uint64_t{rows} * shape.vocabulary * sizeof(float)) +
                               (shape.sees ? uint64_t{*settled.chunk} * shape.width * bytes_of(precision) : 0) +
                               Sampler::bytes_for(rows, shape.vocabulary);
  const bool reads_host = device.kind == DeviceKind::Gpu && device.backend != Backend::WebGpu;
  const uint64_t weights = shape.weight_bytes - (reads_host ? shape.host_bytes : 0);
  // The pool rounds small buffers up by an eighth at most, and large ones by far less.
  return weights + (weights / 128) + cache + activations + (activations / 8) + kNeedMargin;
}

}  // namespace spate::hub
