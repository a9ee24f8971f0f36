#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <tuple>

#include "spate/runtime/core/recorder.hpp"

namespace spate::hub {

/// The activations that all of a model's recordings share. Layers of one shape share them too.
class Workspace {
 public:
  explicit Workspace(Device& device) : device_(device) {}

  /// One buffer for each use and size. It starts as zeros, so padding that nothing writes stays so.
  Buffer get(std::string_view use, uint64_t count, Scalar scalar = Scalar::F32);
  BufferOf<float> floats(std::string_view use, uint64_t count) { return BufferOf<float>(get(use, count)); }
  void drop(std::string_view use) {
    std::erase_if(buffers_, [&](const auto& entry) { return std::get<0>(entry.first) == use; });
  }

 private:
  Device& device_;
  std::map<std::tuple<std::string_view, uint64_t, Scalar>, Buffer> buffers_;
};

}  // namespace spate::hub
