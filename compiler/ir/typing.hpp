#pragma once

#include <string_view>

#include "spate/compiler/ir/module.hpp"

namespace spate::ir {

inline constexpr uint32_t kLongestRun = 256;

/// Why an instruction's operands and result don't fit its operation; empty when they do. Its handles must be good.
std::string_view typing_fault(const Module& module, const Value& value);

/// Whether values can have the type: it is sized, and holds no pointer.
bool is_plain(const Module& module, TypeId type);

}  // namespace spate::ir
