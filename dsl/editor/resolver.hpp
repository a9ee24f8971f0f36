#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "spate/dsl/editor/outline.hpp"

namespace spate::dsl::editor {

using Declarations = std::vector<const Declaration*>;

/// What has members: an object or a struct; or else an import, or a path under `mod` or `shader`.
struct Holder {
  const syntax::Object* object = nullptr;
  const Unit* unit = nullptr;
  std::string prefix;  ///< Of its members' names, such as "shader.".

  bool operator==(const Holder&) const = default;
};

/// Follows names through imports, bases and splices, as far as the syntax alone tells.
class Resolver {
 public:
  explicit Resolver(const Program& program) : program_(program), outline_(program) {}

  const Outline& outline() const { return outline_; }

  /// The nearest first, as the compiler tries them. It ends before a builtin of that name.
  Declarations declarations_named(std::string_view name, const Surroundings& around) const;
  /// All that may be named there but builtins, the nearest first.
  Declarations in_scope(const Surroundings& around) const;

  /// What the expression may be. `self` is its own object, and then each that derives from it.
  std::vector<Holder> holders_of(const syntax::Expression& expression);
  /// The holder's member of that name; or with no name, all of them.
  Declarations members_of(const Holder& holder, std::optional<std::string_view> name = std::nullopt);
  /// Its base and its splices.
  std::vector<Holder> parents_of(const syntax::Object& object);
  static bool is_struct(const syntax::Object& object);

 private:
  std::vector<Holder> find_holders(const syntax::Expression& expression);
  std::vector<Holder> holders_named(const Mention& mention);
  Declarations declarations_of(const Mention& mention);
  std::vector<Holder> family_of(const syntax::Object* object);
  const Declarations& fields_of(const syntax::Object& object);
  void add_definitions(Declarations& found, const Unit& unit, std::string_view prefix, size_t position) const;

  const Program& program_;
  Outline outline_;
  // Each entry is empty while it is worked out, which ends any cycle.
  std::map<const syntax::Expression*, std::vector<Holder>> holders_;
  std::map<const syntax::Object*, Declarations> fields_;
  std::optional<std::multimap<const syntax::Object*, const syntax::Object*>> children_;
  uint32_t depth_ = 0;
};

}  // namespace spate::dsl::editor
