#pragma once

#include "spate/hub/engine/decoder.hpp"

namespace spate::hub {

/// The most device memory that a model and its decoder take, with a cache of that many tokens. It allocates nothing.
uint64_t memory_need(const ModelShape& shape, const DeviceInfo& device, const DecoderOptions& options, uint32_t tokens);

}  // namespace spate::hub
