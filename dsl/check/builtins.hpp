#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spate/dsl/check/context.hpp"

// The names that the compiler provides. None is reserved: any definition of the source's comes first.
namespace spate::dsl {

/// A type, a function or a constant. Those under `shader` are asked for as "shader.buffer".
std::optional<Item> find_builtin(Context& context, const syntax::Word& name);
std::vector<std::string> builtin_names();

/// What an editor shows of a builtin.
struct BuiltinSummary {
  enum class Kind : uint8_t { Type, Function, Constant, Module };
  Kind kind = Kind::Function;
  std::string signature;
  std::string remark;
};
std::optional<BuiltinSummary> summarize_builtin(std::string_view name);

/// Whether the argument is taken as memory, and so must not be read first.
bool takes_place(const Builtin& builtin, size_t position);
Item call_builtin(Context& context, const Span& span, const Builtin& builtin, std::vector<Operand> arguments);

}  // namespace spate::dsl
