#include "spate/compiler/targets/wgsl/limits.hpp"

#include <fmt/format.h>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/ir/walk.hpp"

namespace spate::targets::wgsl {
namespace {

/// Of 255, with room for the builtin inputs that a function may be handed.
constexpr size_t kMostWgslArguments = 248;
/// Of 127 braces, less the function's own and a loop's test. Chromium counts a statement and its block apart.
constexpr size_t kDeepestNesting = 125;
constexpr size_t kDeepestNestingInBrowsers = 60;

void check(const ir::Value& value, size_t count, size_t most, std::string_view what) {
  if (count <= most) return;
  throw SourceError({.span = value.span, .message = fmt::format("WGSL allows {} {}, not {}", most, what, count)});
}

void check_block(const ir::Module& module, ir::BlockId block, size_t depth, size_t deepest) {
  for (const ir::ValueId id : module[block].values) {
    const ir::Value& value = module[id];
    if (value.op == ir::Op::Call) check(value, value.operands.size(), kMostWgslArguments, "arguments in a call");
    if (!value.blocks[0]) continue;
    check(value, depth + 1, deepest, "nested branches and loops");
    for (const ir::BlockId inner : value.blocks) check_block(module, inner, depth + 1, deepest);
  }
}

}  // namespace

void check_limits(const ir::Module& module, bool browser) {
  for (const ir::FunctionId function : ir::reached_functions(module, module.entry)) {
    check_block(module, module[function].body, 0, browser ? kDeepestNestingInBrowsers : kDeepestNesting);
  }
}

}  // namespace spate::targets::wgsl
