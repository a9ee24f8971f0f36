#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "spate/compiler/ir/module.hpp"
#include "spate/dsl/eval/number.hpp"
#include "spate/dsl/eval/object.hpp"

namespace spate::dsl {

struct Item;

/// What a statement gives, or a function with no result.
struct Nothing {};

/// A value that only the running kernel has.
struct Runtime {
  ir::ValueId id;
  /// It came from abstract numbers alone, as in `if c { 1 } else { 0 }`, so a partner may still choose its type.
  bool adapts = false;
};

/// Memory that has not been read yet.
struct Place {
  ir::ValueId pointer;
  std::string_view name;  ///< Of the variable, the buffer or the array that it is part of.
  bool writable = false;
  std::string_view swizzle;  ///< When it is several components of the vector pointed to.
};

/// An array or a struct of constants.
struct Aggregate {
  ir::TypeId type;
  const std::vector<Item>* parts = nullptr;  ///< None when all are zero.
};

struct Text {
  std::string_view value;
};

struct List {
  const std::vector<Item>* elements = nullptr;
};

struct Function {
  const syntax::Function* source = nullptr;
  Scope scope;  ///< With no `self`, it takes its caller's.
};

/// A buffer, a uniform or a workgroup array. It gets its name by being a field of the kernel.
struct Resource {
  ir::Space space = ir::Space::Buffer;
  ir::TypeId type;
  bool writable = false;
  std::string_view name;
};

/// A function that the compiler provides.
struct Builtin {
  std::string_view name;
};

/// An import that has a name; `shader`; or `mod` and what lies under it.
struct Namespace {
  const Unit* unit = nullptr;
  std::string_view path;  ///< Empty for an import.
};

/// `shader.grid(...)`, kept unevaluated until the kernel's uniforms exist.
struct Grid {
  const syntax::Expression* call = nullptr;
  Scope scope;
};

/// A name under `shader` that only `shader.coopmat` takes: a matrix's use, `i8` or `u8`.
struct MatrixWord {
  std::string_view name;
};

/// What an expression stands for. All but Runtime and Place are known at compile time.
struct Item {
  using Variant = std::variant<Nothing, Integer, Real, ir::Literal, Runtime, Place, Aggregate, ir::TypeId, Text, List,
                               const Object*, Function, Resource, Builtin, Namespace, Grid, MatrixWord>;
  Variant value;

  Item() = default;
  template <typename Kind>
    requires(!std::same_as<Kind, Item>)
  Item(const Kind& kind) : value(kind) {}

  template <typename Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&value);
  }
  template <typename Kind>
  bool is() const {
    return std::holds_alternative<Kind>(value);
  }

  bool is_known() const { return !is<Runtime>() && !is<Place>(); }
  bool is_abstract() const { return is<Integer>() || is<Real>(); }
  /// Whether a partner or a target decides its type.
  bool adapts() const { return is_abstract() || (is<Runtime>() && as<Runtime>()->adapts); }
  /// The value of a constant bool.
  std::optional<bool> truth() const;
  /// The value of a constant integer, abstract or not.
  std::optional<Wide> integer() const;
};

/// An item, and the expression that gave it.
struct Operand {
  Item item;
  Span span;
};

/// A local name.
struct Binding {
  syntax::Word name;
  std::optional<Item> item;  ///< None when its declaration had an error.
  ir::FunctionId owner;      ///< The only function in which an item that isn't known means anything.
  const Binding* previous = nullptr;
};

/// Settles an abstract number, and leaves anything else as it is.
Item settle(const Item& item);

/// Appends text that is equal for two known items only if a function can't tell them apart.
void append_identity(std::string& key, const Item& item);

}  // namespace spate::dsl
