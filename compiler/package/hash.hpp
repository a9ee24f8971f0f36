#pragma once

#include <cstdint>
#include <string_view>

namespace spate {

/// XXH3, which is the same on every machine and in every version.
uint64_t content_hash(std::string_view bytes, uint64_t seed = 0);

}  // namespace spate
