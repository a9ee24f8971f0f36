#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "spate/compiler/ir/validate.hpp"
#include "spate/runtime/core/recorder.hpp"

// The kernels of this folder's files, which the text emitters and their passes must get right. Each runs on seeded
// arguments, and is judged by the interpreter.
namespace spate::test {

/// By parameter: a buffer's content, or a uniform's value.
using ArgumentBytes = std::vector<std::vector<std::byte>>;

inline constexpr std::array<uint32_t, 3> kCaseGroups{2, 1, 1};
inline constexpr std::array<std::string_view, 5> kCaseFiles{"readable", "values", "wide_integers", "barriers",
                                                            "subgroups"};

struct Case {
  Kernel kernel;
  ir::ValidModule module;
  ArgumentBytes arguments;

  const std::string& name() const { return kernel.info().attributes.kernel_name; }
  /// The same case with other IR, and no code but what the runtime makes of that.
  Case with(ir::Module changed) const;
  /// The arguments afterwards.
  ArgumentBytes run_on(Device& device) const;
  /// Expects what the interpreter gives: the same bytes, but for floats that the kernel's mode lets differ a little.
  void expect_right(const ArgumentBytes& actual, uint32_t subgroup_size) const;
};

std::filesystem::path case_file(std::string_view name);
/// Throws an Error when the source is faulty.
std::vector<Case> cases_in(const std::string& source);
/// With what only other front ends make: a loop's step of several statements, and a copy of an array of atomics.
Case case_beyond_splash();
/// Of one of kCaseFiles.
const std::vector<Case>& cases_of(std::string_view file);

}  // namespace spate::test
