#include "spate/hub/models/kokoro/memory.hpp"

#include <algorithm>

#include "spate/hub/models/kokoro/kokoro.hpp"
#include "spate/kernels/common/operand.hpp"

namespace spate::hub::kokoro {
namespace {

constexpr uint64_t kRequestBytes = uint64_t{4} * (kStyleSize + kMostTokens);
constexpr uint64_t kStreamCount = uint64_t{kMostTokens} * kAlbertWidth;
constexpr uint64_t kWideCount = uint64_t{kMostTokens} * kWidth * kTextTaps;
constexpr uint64_t kTokenLstms = 5;
constexpr uint64_t kPlanes = 5;

/// Of one channel at the vocoder's last rate.
uint64_t row_bytes(const Weights& weights, uint32_t frames) {
  return ((uint64_t{frames} * (kFrameSamples / kHop)) + 1) * bytes_of(weights.activations);
}

}  // namespace

uint64_t TokenMemory::bytes(const Weights& weights) {
  const uint64_t words = (2 * kStreamCount) + kWideCount + kMostTokens + weights.predictor_styles.outputs;
  return kRequestBytes + (4 * words) +
         (uint64_t{kHalfStyle + weights.decoder_styles.outputs} * bytes_of(weights.activations)) +
         (kTokenLstms * BidirectionalLstm::bytes(kUnits, kMostTokens));
}

TokenMemory::TokenMemory(Device& device, const Weights& weights)
    : request(device.allocate(kRequestBytes)),
      decoder_style(device.allocate(bytes_for(kHalfStyle, bytes_of(weights.activations)))),
      predictor_styles(device.allocate<float>(weights.predictor_styles.outputs)),
      decoder_styles(device.allocate(bytes_for(weights.decoder_styles.outputs, bytes_of(weights.activations)))),
      stream(device.allocate<float>(kStreamCount)),
      narrow(device.allocate<float>(kStreamCount)),
      wide(device.allocate<float>(kWideCount)),
      durations(device.allocate<uint32_t>(kMostTokens)),
      duration_lstm(device, weights.durations.last_lstm.weights, kMostTokens),
      text_lstm(device, weights.text.lstm.weights, kMostTokens) {
  for (const StyledLstm& lstm : weights.durations.lstms) prosody_lstms.emplace_back(device, lstm.weights, kMostTokens);
}

uint64_t FrameMemory::bytes(const Weights& weights, uint32_t frames) {
  const uint64_t words = uint64_t{frames} * (1 + (2 * kCurves));
  return (4 * words) + (((kPlanes * kLastWidth) + kBins + kBins) * row_bytes(weights, frames)) +
         BidirectionalLstm::bytes(kUnits, frames);
}

FrameMemory::FrameMemory(Device& device, const Weights& weights, uint32_t frames)
    : capacity(frames),
      owners(device.allocate<uint32_t>(frames)),
      harmonics(device.allocate(row_bytes(weights, frames) * 2 * kBins)),
      lstm(device, weights.frame_lstm.weights, frames) {
  for (BufferOf<float>& curve : curves) curve = device.allocate<float>(uint64_t{2} * frames);
  for (Buffer* plane : std::array<Buffer*, kPlanes>{&trunk, &result, &branch, &first_spare, &second_spare})
    *plane = device.allocate(kLastWidth * row_bytes(weights, frames));
}

uint64_t scratch_bytes(const DeviceInfo& device, uint32_t frames) {
  // A product that is split along k keeps up to two tiles of sums for each multiprocessor, and so does attention.
  constexpr uint64_t kProducts = 20;
  constexpr uint64_t kTileBytes = sizeof(float) * 64 * 128;
  // A tuned choice may also split a large product in two.
  constexpr uint64_t kSplitRowBytes = sizeof(float) * 2 * 8 * kUnits;
  constexpr uint64_t kSplitRows = uint64_t{10} * kMostTokens;
  const uint64_t fill = kernels::workgroups_to_fill(device);
  return std::max(kProducts * 2 * fill * kTileBytes, kSplitRows * kSplitRowBytes) + (frames * kSplitRowBytes);
}

}  // namespace spate::hub::kokoro
