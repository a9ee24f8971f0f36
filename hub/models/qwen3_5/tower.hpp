#pragma once

#include "spate/hub/models/vision.hpp"

namespace spate::hub {

/// Qwen3.5 sees a picture whole, at nearly its own size.
Vision read_qwen3_5_vision(const Checkpoint& checkpoint);

}  // namespace spate::hub
