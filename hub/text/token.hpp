#pragma once

#include <cstdint>

namespace spate::hub {

using Token = uint32_t;

}  // namespace spate::hub
