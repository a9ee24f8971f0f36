#pragma once

#include "spate/hub/engine/decoder.hpp"

namespace spate::hub {

/// In every need: for page tables, attention's shares, the buffers of recordings, and the rest of an allocator's block.
inline constexpr uint64_t kNeedMargin = uint64_t{24} << 20;

/// The most device memory that a model and its decoder take, with a cache of that many tokens. It allocates nothing.
uint64_t memory_need(const ModelShape& shape, const DeviceInfo& device, const DecoderOptions& options, uint32_t tokens);

}  // namespace spate::hub
