#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spate/runtime/registry/registry.hpp"

namespace spate::detail {

struct Entry {
  Kernel kernel;
  uint32_t package = 0;  ///< Counts the packages added before its own.
};

/// The attribute in which a kernel differs from what is asked for.
std::optional<std::string> mismatch(const Attributes& attributes, const Query& query);

/// Applies the rules that Registry documents: those that could run from best to worst, then the rest.
Choice rank(const std::vector<Entry>& entries, const Query& query, const DeviceInfo& device);

}  // namespace spate::detail
