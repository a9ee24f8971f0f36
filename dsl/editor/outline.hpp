#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "spate/dsl/eval/program.hpp"

namespace spate::dsl::editor {

struct Declaration {
  enum class Kind : uint8_t { Parameter, Counter, Let, Var, Definition, Field, Import };

  Kind kind = Kind::Let;
  syntax::Word name;  ///< Of an import with no name, its path.
  const syntax::Expression* type = nullptr;
  const syntax::Expression* value = nullptr;
  const Unit* imported = nullptr;
  const Declaration* previous = nullptr;  ///< The local before this one.
};

/// What is in scope at a place.
struct Surroundings {
  const Unit* unit = nullptr;
  size_t position = SIZE_MAX;  ///< Of the top-level definition that it is part of.
  const Declaration* locals = nullptr;
  const syntax::Object* object = nullptr;  ///< The innermost.
};

/// One occurrence of a name.
struct Mention {
  syntax::Word word;
  Surroundings around;
  const Declaration* declares = nullptr;
  const syntax::Expression* whole = nullptr;  ///< Of a member.
  const syntax::Expression* call = nullptr;   ///< Of a callee.
};

/// Every name of a program with what is in scope there, from the syntax alone; so also in code that no kernel reaches.
class Outline {
 public:
  explicit Outline(const Program& program);

  /// The one under the cursor, or else the one that ends there.
  const Mention* mention_at(const Unit& unit, uint32_t line, uint32_t column) const;
  /// Of a name or a member.
  const Mention* mention_of(const syntax::Expression& expression) const;
  /// Of a syntax::Definition, Import or Object::Field.
  const Declaration* declaration_of(const void* node) const;

  const std::vector<const syntax::Object*>& objects() const { return objects_; }
  bool has(const syntax::Object& object) const { return outer_.contains(&object); }
  const syntax::Object* around(const syntax::Object& object) const { return outer_.at(&object); }

 private:
  const Declaration* declare(const Declaration& made, const Surroundings& around, const void* node = nullptr);
  void bind(Declaration made, Surroundings& around);
  void walk(const Unit& unit);
  void walk(const syntax::Expression* expression, const Surroundings& around, const syntax::Expression* call = nullptr);
  void walk(const syntax::Object& object, Surroundings around);
  void walk(const syntax::Function& function, const Surroundings& around);
  void walk(const syntax::Block& block, Surroundings around);

  std::deque<Declaration> declarations_;
  std::deque<Mention> mentions_;
  std::unordered_map<const syntax::Expression*, const Mention*> by_expression_;
  std::unordered_map<const void*, const Declaration*> by_node_;
  std::vector<const syntax::Object*> objects_;
  std::unordered_map<const syntax::Object*, const syntax::Object*> outer_;
  uint32_t depth_ = 0;
};

}  // namespace spate::dsl::editor
