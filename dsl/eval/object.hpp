#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "spate/dsl/eval/program.hpp"

namespace spate::dsl {

struct Binding;
class Object;

/// All that a piece of source can name.
struct Scope {
  const Unit* unit = nullptr;
  size_t position = SIZE_MAX;       ///< Of the top-level definition that it is part of.
  const Binding* locals = nullptr;  ///< The innermost; each links to the one before.
  const Object* self = nullptr;
};

/// Kept unevaluated, so that each derived object evaluates it with its own `self`.
struct Field {
  syntax::Word name;
  const syntax::Expression* value = nullptr;
  Scope scope;
};

/// Its own fields and the inherited ones, in the order in which they were first declared.
class Object {
 public:
  /// A base or a splice, and where it is named.
  struct Parent {
    const Object* object = nullptr;
    Span span;
  };

  Object(const syntax::Object& written, const Span& place) : source(written), span(place), broken(written.broken) {}

  void set(const Field& field);
  void inherit(const Parent& parent);
  const Field* find(std::string_view name) const;
  const std::vector<Field>& fields() const { return fields_; }

  /// Whether the place is between its own braces.
  bool encloses(const Span& place) const;
  /// The parents that lead to the ancestor which encloses the place, nearest first; none if no ancestor does.
  std::vector<Parent> path_to(const Span& place) const;

  const syntax::Object& source;
  Span span;
  bool broken;  ///< A syntax error, here or in a parent, may have hidden a field.

 private:
  std::vector<Field> fields_;
  std::unordered_map<std::string_view, size_t> positions_;
  std::vector<Parent> parents_;
};

}  // namespace spate::dsl
