#pragma once

#include <cstdint>
#include <cstring>
#include <string>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace spate::test {

/// Mends the size and the checksum of an edited package, as docs/formats.md lays them out.
inline std::string resealed(std::string bytes) {
  const uint64_t size = bytes.size();
  std::memcpy(&bytes.at(12), &size, sizeof(size));
  const uint64_t checksum = XXH3_64bits(bytes.data(), size - 8);
  std::memcpy(&bytes.at(size - 8), &checksum, sizeof(checksum));
  return bytes;
}

}  // namespace spate::test
