#pragma once

#include <memory>

#include <sys/mman.h>

namespace spate::hub {

/// Reserves room in a string or a vector that is about to be filled. Touching and freeing many megabytes in ordinary
/// pages can take longer than the work on them, so it asks for huge ones.
template <typename Container>
void reserve_to_fill(Container& container, size_t count) {
  constexpr size_t kHugePage = size_t{2} << 20;
  container.reserve(count);
  void* start = container.data();
  size_t bytes = container.capacity() * sizeof(typename Container::value_type);
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr)
    madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace spate::hub
