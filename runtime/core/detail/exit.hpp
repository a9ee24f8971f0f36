#pragma once

#include <memory>

#include "spate/runtime/hal/resources.hpp"

namespace spate::detail {

/// Whether the process has begun to exit. Drivers then tear themselves down in no known order, and must be left alone.
bool exiting();

/// Call after loading a driver.
void watch_for_exit();

/// For resources that a user's static object may hold.
struct DeleteUnlessExiting {
  void operator()(const hal::Resource* resource) const {
    if (!exiting()) delete resource;
  }
};
template <typename T>
using Held = std::unique_ptr<T, DeleteUnlessExiting>;

}  // namespace spate::detail
