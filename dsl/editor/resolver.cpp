#include "spate/dsl/editor/resolver.hpp"

#include <algorithm>
#include <set>

#include "spate/dsl/check/builtins.hpp"
#include "spate/dsl/syntax/limits.hpp"
#include "spate/dsl/syntax/restore.hpp"

namespace spate::dsl::editor {
namespace {

/// The value of its last statement, or none.
const syntax::Expression* last_value(const syntax::Function& function) {
  if (function.body.statements.empty()) return nullptr;
  const auto& last = function.body.statements.back()->node;
  if (const auto* jump = std::get_if<syntax::Jump>(&last)) return jump->value;
  const auto* expression = std::get_if<const syntax::Expression*>(&last);
  return expression != nullptr ? *expression : nullptr;
}

void add_new(std::vector<Holder>& holders, const std::vector<Holder>& more) {
  for (const Holder& holder : more) {
    if (!std::ranges::contains(holders, holder)) holders.push_back(holder);
  }
}

}  // namespace

Declarations Resolver::declarations_named(std::string_view name, const Surroundings& around) const {
  Declarations found;
  for (const Declaration* local = around.locals; local != nullptr; local = local->previous) {
    if (local->name.text == name) found.push_back(local);
  }
  const auto add = [&](const Definition* defined) {
    if (defined != nullptr) found.push_back(outline_.declaration_of(defined->source));
  };
  const Unit& unit = *around.unit;
  // In its own value, a name means what it would without that definition.
  const Definition* own = unit.find(name, around.position);
  if (own != nullptr && own->position != around.position) add(own);
  for (const Unit* opened : unit.opened) add(opened->find(name));
  add(unit.find_used(name, around.position));
  for (const syntax::Import& line : unit.tree->imports) {
    if (line.alias && line.alias->text == name) found.push_back(outline_.declaration_of(&line));
  }
  if (!summarize_builtin(name) && !name.starts_with('_')) add(program_.prelude().find(name));
  return found;
}

void Resolver::add_definitions(Declarations& found, const Unit& unit, std::string_view prefix, size_t position) const {
  for (const auto& [name, definitions] : unit.by_name) {
    const bool is_private = &unit == &program_.prelude() && name.starts_with('_');
    if (is_private || !name.starts_with(prefix) || name.substr(prefix.size()).contains('.')) continue;
    found.push_back(outline_.declaration_of(unit.find(name, position)->source));
  }
}

Declarations Resolver::in_scope(const Surroundings& around) const {
  Declarations found;
  for (const Declaration* local = around.locals; local != nullptr; local = local->previous) found.push_back(local);
  const Unit& unit = *around.unit;
  add_definitions(found, unit, "", around.position);
  for (const Unit* opened : unit.opened) add_definitions(found, *opened, "", SIZE_MAX);
  for (const syntax::Import& line : unit.tree->imports) {
    if (line.alias) found.push_back(outline_.declaration_of(&line));
  }
  add_definitions(found, program_.prelude(), "", SIZE_MAX);
  return found;
}

std::vector<Holder> Resolver::holders_of(const syntax::Expression& expression) {
  if (depth_ > limits::kEvaluationNesting) return {};
  const Restore deeper(depth_, depth_ + 1);
  const auto [entry, is_new] = holders_.try_emplace(&expression);
  if (is_new) entry->second = find_holders(expression);
  return entry->second;
}

std::vector<Holder> Resolver::find_holders(const syntax::Expression& expression) {
  if (const Mention* mention = outline_.mention_of(expression)) return holders_named(*mention);
  if (const auto* object = expression.as<syntax::Object>()) {
    if (!outline_.has(*object)) return {};
    // What is built from a struct has the struct's members.
    std::vector<Holder> parents = parents_of(*object);
    const bool is_built = !parents.empty() && is_struct(*parents[0].object);
    return is_built ? parents : std::vector<Holder>{{object}};
  }
  const auto* call = expression.as<syntax::Call>();
  const Mention* callee = call != nullptr ? outline_.mention_of(*call->callee) : nullptr;
  std::vector<Holder> holders;
  for (const Declaration* declared : callee != nullptr ? declarations_of(*callee) : Declarations()) {
    const auto* function = declared->value != nullptr ? declared->value->as<syntax::Function>() : nullptr;
    if (function != nullptr && last_value(*function) != nullptr) add_new(holders, holders_of(*last_value(*function)));
  }
  return holders;
}

Declarations Resolver::declarations_of(const Mention& mention) {
  Declarations found;
  if (mention.whole == nullptr) {
    found = declarations_named(mention.word.text, mention.around);
    if (found.size() > 1) found.resize(1);
    return found;
  }
  for (const Holder& holder : holders_of(*mention.whole)) found.append_range(members_of(holder, mention.word.text));
  return found;
}

std::vector<Holder> Resolver::holders_named(const Mention& mention) {
  const std::string name(mention.word.text);
  if (mention.whole == nullptr && name == "self") return family_of(mention.around.object);
  const Declarations declarations = declarations_of(mention);
  std::vector<Holder> holders;
  for (const Declaration* declared : declarations) {
    if (declared->imported != nullptr) holders.push_back({.unit = declared->imported});
    const syntax::Expression* source = declared->type != nullptr ? declared->type : declared->value;
    if (source != nullptr) add_new(holders, holders_of(*source));
  }
  if (!declarations.empty()) return holders;
  if (mention.whole == nullptr) {
    if (name == "shader") holders.push_back({.prefix = "shader."});
    if (name == "mod") holders.push_back({.unit = mention.around.unit, .prefix = "mod."});
    return holders;
  }
  for (const Holder& whole : holders_of(*mention.whole)) {
    if (whole.unit == nullptr || !whole.unit->families.contains(whole.prefix + name)) continue;
    holders.push_back({.unit = whole.unit, .prefix = whole.prefix + name + '.'});
  }
  return holders;
}

bool Resolver::is_struct(const syntax::Object& object) {
  const auto* name = object.base != nullptr ? object.base->as<syntax::Name>() : nullptr;
  return name != nullptr && name->text == "struct";
}

std::vector<Holder> Resolver::parents_of(const syntax::Object& object) {
  std::vector<Holder> parents;
  if (object.base != nullptr) parents = holders_of(*object.base);
  for (const syntax::Object::Field& field : object.fields) {
    if (field.name.text.empty()) add_new(parents, holders_of(*field.value));
  }
  std::erase_if(parents, [](const Holder& parent) { return parent.object == nullptr; });
  return parents;
}

std::vector<Holder> Resolver::family_of(const syntax::Object* object) {
  // The braces of a struct make no `self`.
  const auto is_of_struct = [&](const syntax::Object& written) {
    const std::vector<Holder> parents = parents_of(written);
    return is_struct(written) || (!parents.empty() && is_struct(*parents[0].object));
  };
  while (object != nullptr && is_of_struct(*object)) object = outline_.around(*object);
  if (object == nullptr) return {};
  if (!children_) {
    children_.emplace();
    for (const syntax::Object* child : outline_.objects()) {
      for (const Holder& parent : parents_of(*child)) children_->emplace(parent.object, child);
    }
  }
  std::vector<Holder> family{{object}};
  std::set<const syntax::Object*> seen{object};
  for (size_t next = 0; next < family.size(); ++next) {
    for (auto [child, end] = children_->equal_range(family[next].object); child != end; ++child) {
      if (seen.insert(child->second).second) family.push_back({child->second});
    }
  }
  return family;
}

const Declarations& Resolver::fields_of(const syntax::Object& object) {
  const auto [entry, is_new] = fields_.try_emplace(&object);
  if (!is_new || depth_ > limits::kEvaluationNesting) return entry->second;
  const Restore deeper(depth_, depth_ + 1);
  std::map<std::string_view, const Declaration*> fields;
  const auto inherit = [&](const syntax::Expression& parent) {
    for (const Holder& holder : holders_of(parent)) {
      if (holder.object == nullptr) continue;
      for (const Declaration* field : fields_of(*holder.object)) fields[field->name.text] = field;
    }
  };
  if (object.base != nullptr) inherit(*object.base);
  for (const syntax::Object::Field& field : object.fields) {
    if (field.name.text.empty()) {
      inherit(*field.value);
    } else {
      fields[field.name.text] = outline_.declaration_of(&field);
    }
  }
  for (const auto& [name, field] : fields) entry->second.push_back(field);
  return entry->second;
}

Declarations Resolver::members_of(const Holder& holder, std::optional<std::string_view> name) {
  Declarations found;
  if (holder.object != nullptr && outline_.has(*holder.object)) found = fields_of(*holder.object);
  if (holder.unit != nullptr) add_definitions(found, *holder.unit, holder.prefix, SIZE_MAX);
  const auto is_another = [&](const Declaration* one) { return one->name.text.substr(holder.prefix.size()) != *name; };
  if (name) std::erase_if(found, is_another);
  return found;
}

}  // namespace spate::dsl::editor
