#include <algorithm>

#include <fmt/format.h>

#include "spate/dsl/check/access.hpp"
#include "spate/dsl/check/builtins.hpp"
#include "spate/dsl/check/values.hpp"
#include "spate/dsl/lower/evaluator.hpp"

namespace spate::dsl {
namespace {

void add_names(std::vector<std::string>& names, const Unit& unit, std::string_view prefix = "") {
  for (const auto& [name, definitions] : unit.by_name) {
    if (name.starts_with(prefix) && !name.starts_with('_')) names.emplace_back(name.substr(prefix.size()));
  }
}

}  // namespace

const Binding* Evaluator::find_local(const syntax::Word& name, const Binding* from) {
  uint64_t passed = 0;
  for (; from != nullptr && from->name.text != name.text; from = from->previous) ++passed;
  context_.spend(name.span, passed / 256);
  return from;
}

Item Evaluator::local_value(const Binding& binding, const Span& use) {
  if (!binding.item) context_.abandon();
  if (binding.item->is_abstract() || binding.item->is<ir::Literal>()) ++local_numbers_read_;
  if (binding.item->is_known() || binding.owner == context_.site.function) return *binding.item;
  if (const std::optional<Item> captured = capture(binding, use)) return *captured;
  context_.fault(use, fmt::format("`{}` is a run-time value of the enclosing function", binding.name.text),
                 "an inner function or object sees only constants; pass it as an argument",
                 {{binding.name.span, "it is declared here"}});
}

const Definition* Evaluator::overridden(const Definition* defined) const {
  const auto& defines = context_.program.defines();
  const auto found = defined != nullptr ? defines.find(defined->source->name) : defines.end();
  return found != defines.end() ? found->second : defined;
}

const Definition* Evaluator::find_definition(const syntax::Word& name) {
  const Unit& unit = *scope_.unit;
  const Program& program = context_.program;
  if (&unit == &program.prelude()) return unit.find(name.text);
  if (const auto given = program.defines().find(name.text); given != program.defines().end()) {
    return given->second->unit != &unit ? given->second : nullptr;
  }
  const Definition* own = unit.find(name.text, scope_.position);
  if (own != nullptr && own->position < scope_.position) return own;
  const Definition* imported = nullptr;
  for (const Unit* opened : unit.opened) {
    const Definition* found = opened->find(name.text);
    if (found != nullptr && imported != nullptr && own == nullptr) {
      context_.fault(name.span, fmt::format("two imports define `{}`", name.text), "import one of them `as` a name",
                     {{imported->source->span, "one is here"}, {found->source->span, "the other is here"}});
    }
    if (found != nullptr) imported = found;
  }
  if (own != nullptr && own->position > scope_.position) return own;
  // In its own value, a name means what it would without this definition, if anything.
  if (imported != nullptr) return imported;
  if (!unit.families.empty()) {
    context_.spend(name.span, unit.tree->uses.size() / 8);
    if (const Definition* used = unit.find_used(name.text, scope_.position)) return used;
  }
  return own != nullptr && !find_provided(name) ? own : nullptr;
}

std::optional<Item> Evaluator::find_provided(const syntax::Word& name) {
  if (const auto alias = scope_.unit->aliases.find(name.text); alias != scope_.unit->aliases.end()) {
    return Namespace{alias->second};
  }
  if (auto builtin = find_builtin(context_, name)) return builtin;
  const Definition* defined = name.text.starts_with('_') ? nullptr : context_.program.prelude().find(name.text);
  if (defined != nullptr) return definition(*defined, name.span);
  return std::nullopt;
}

Item Evaluator::lookup(const syntax::Word& name, Filter wanted) {
  if (name.text == "self") {
    if (scope_.self == nullptr) context_.fault(name.span, "there is no `self` outside an object");
    return scope_.self;
  }
  std::optional<Item> refused;
  const auto accepts = [&](const Item& item) {
    if (wanted == nullptr || wanted(item)) return true;
    if (!refused) refused = item;
    return false;
  };
  for (const Binding* local = scope_.locals; (local = find_local(name, local)) != nullptr; local = local->previous) {
    if (!local->item || accepts(*local->item)) return local_value(*local, name.span);
  }
  if (const Definition* defined = find_definition(name)) {
    if (const Item item = definition(*defined, name.span); accepts(item)) return item;
  }
  if (const auto item = find_provided(name); item && accepts(*item)) return *item;
  if (refused) return *refused;
  refuse_name(name);
}

void Evaluator::refuse_name(const syntax::Word& name) {
  const Unit& unit = *scope_.unit;
  if (unit.incomplete) context_.abandon();
  std::string help;
  if (scope_.self != nullptr && scope_.self->find(name.text) != nullptr) {
    help = fmt::format("a field is reached through `self`: `self.{}`", name.text);
  } else {
    std::vector<std::string> names;
    for (const Binding* local = scope_.locals; local != nullptr; local = local->previous) {
      names.emplace_back(local->name.text);
    }
    add_names(names, unit);
    for (const Unit* opened : unit.opened) add_names(names, *opened);
    for (const auto& [alias, imported] : unit.aliases) names.emplace_back(alias);
    add_names(names, context_.program.prelude());
    names.append_range(builtin_names());
    names.emplace_back("self");
    help = suggest(name.text, names);
  }
  context_.fault(name.span, fmt::format("unknown name `{}`", name.text), help);
}

Item Evaluator::namespace_member(const Namespace& names, const syntax::Word& name) {
  const std::string prefix = names.path.empty() ? "" : fmt::format("{}.", names.path);
  const std::string path = prefix + std::string(name.text);
  std::vector<std::string> candidates;
  if (names.unit != nullptr) {
    if (names.unit->families.contains(path)) return Namespace{names.unit, context_.keep(path)};
    const size_t position = names.unit == scope_.unit ? scope_.position : SIZE_MAX;
    if (const Definition* defined = overridden(names.unit->find(path, position)))
      return definition(*defined, name.span);
    add_names(candidates, *names.unit, prefix);
  }
  if (path == "mod.pod" || path == "mod.math") return Namespace{names.unit, context_.keep(path)};
  if (names.path == "shader" || names.path == "mod.pod" || names.path == "mod.math" || path == "mod.shader") {
    const std::string_view within = names.unit == nullptr ? prefix : std::string_view();
    if (auto builtin = find_builtin(context_, {names.unit == nullptr ? path : name.text, name.span})) return *builtin;
    for (const std::string& known : builtin_names()) {
      if (known.starts_with(within)) candidates.push_back(known.substr(within.size()));
    }
  }
  if (names.unit != nullptr && names.unit->incomplete) context_.abandon();
  const std::string_view owner = names.path.empty() ? names.unit->source->path() : names.path;
  context_.fault(name.span, fmt::format("`{}` has no `{}`", owner, name.text), suggest(name.text, candidates));
}

void Evaluator::bind(const syntax::Word& name, std::optional<Item> item) {
  if (item) shown(name.span, *item);
  scope_.locals = &bindings_.emplace_back(name, item, context_.site.function, scope_.locals);
}

Item Evaluator::held(const syntax::Word& name, const Operand& value) {
  if (value.item.is<Nothing>()) context_.fault(value.span, "this gives no value");
  const auto* computed = value.item.as<Runtime>();
  if (computed == nullptr) return settle(value.item);
  // Copied to memory once here, rather than at each run-time index.
  const bool is_array = context_.module.type_of(computed->id).kind == ir::TypeKind::Array;
  if (is_array) return make_variable(context_, name, value, false);
  context_.builder.named(std::string(name.text), computed->id);
  return value.item;
}

}  // namespace spate::dsl
