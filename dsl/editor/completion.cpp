#include "spate/dsl/editor/completion.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "spate/dsl/check/builtins.hpp"
#include "spate/dsl/editor/hover.hpp"
#include "spate/dsl/syntax/lexer.hpp"

namespace spate::dsl::editor {
namespace {

/// The fields that mean something to the compiler.
constexpr auto kKernelFields = std::to_array<std::string_view>(
    {"main",   "workgroup_size", "workgroup_size_y", "workgroup_size_z", "grid",        "dtype",        "kernel_name",
     "domain", "variant",        "status",           "requires",         "preference",  "precise_math", "fast_math",
     "guard",  "tunings",        "tune_by",          "tune_family",      "tile_stages", "layout"});

Suggestion::Kind kind_of(const Declaration& declared) {
  using Kind = Suggestion::Kind;
  const bool is_field = declared.kind == Declaration::Kind::Field;
  if (declared.kind == Declaration::Kind::Import) return Kind::Module;
  if (const syntax::Expression* value = declared.value) {
    if (value->as<syntax::Function>() != nullptr) return is_field ? Kind::Method : Kind::Function;
    const auto* object = value->as<syntax::Object>();
    if (object != nullptr && Resolver::is_struct(*object)) return Kind::Type;
    if (object != nullptr && declared.kind == Declaration::Kind::Definition) return Kind::Object;
  }
  if (is_field) return Kind::Field;
  return declared.kind == Declaration::Kind::Definition ? Kind::Constant : Kind::Variable;
}

/// Keeps the first suggestion of each name.
class Collector {
 public:
  void add(Suggestion suggestion) {
    if (names_.insert(suggestion.name).second) result.all.push_back(std::move(suggestion));
  }

  void add(const Declarations& declarations) {
    for (const Declaration* declared : declarations) {
      const std::string_view path = declared->name.text;
      if (names_.contains(std::string(path))) continue;
      add({std::string(path.substr(path.rfind('.') + 1)), kind_of(*declared), written_form(*declared),
           comment_on(*declared)});
    }
  }

  void add_builtins(std::string_view prefix) {
    static constexpr std::array kKinds{Suggestion::Kind::Type, Suggestion::Kind::Function, Suggestion::Kind::Constant,
                                       Suggestion::Kind::Module};
    for (const std::string& path : builtin_names()) {
      if (!path.starts_with(prefix) || path.find('.', prefix.size()) != std::string::npos) continue;
      const BuiltinSummary summary = *summarize_builtin(path);
      add({path.substr(prefix.size()), kKinds.at(std::to_underlying(summary.kind)), summary.signature, summary.remark});
    }
  }

  /// There are hundreds, so it takes the common ones, and those one letter longer than what is typed.
  void add_swizzles(uint32_t components, std::string_view typed) {
    const auto add_swizzle = [&](std::string name) { add({std::move(name), Suggestion::Kind::Field, "swizzle"}); };
    for (const std::string_view alphabet : {"xyzw", "rgba"}) {
      const std::string_view letters = alphabet.substr(0, components);
      for (const char letter : letters) add_swizzle({letter});
      for (size_t length = 2; length <= letters.size(); ++length) add_swizzle(std::string(letters.substr(0, length)));
      if (typed.empty() || typed.size() > 4 || typed.find_first_not_of(letters) != std::string_view::npos) continue;
      add_swizzle(std::string(typed));
      for (const char letter : letters.substr(0, typed.size() < 4 ? 4 : 0)) add_swizzle(std::string(typed) + letter);
    }
    result.is_partial |= components > 0;
  }

  Suggestions result;

 private:
  std::set<std::string> names_;
};

Suggestions suggest_members(std::span<const Sighting> sightings, std::string_view typed) {
  Collector found;
  bool is_known = false;
  for (const auto& [analysis, mention] : sightings) {
    const bool is_plain = !analysis->resolver().holders_of(*mention->whole).empty();
    // Checking kernels takes time, and one that reaches the place is enough.
    if (!is_plain && is_known) continue;
    if (!is_plain) {
      const Wholes& wholes = analysis->facts().wholes(mention->word.span);
      for (const auto& [name, types] : wholes.members) found.add({name, Suggestion::Kind::Field, types.joined(" | ")});
      found.add_swizzles(wholes.components, typed);
      is_known |= wholes.known;
    }
    for (const Holder& holder : analysis->holders_before(*mention)) {
      is_known = true;
      found.add(analysis->resolver().members_of(holder));
      if (holder.prefix == "shader.") found.add_builtins(holder.prefix);
    }
  }
  // Most of what has members is a vector.
  const auto* name = sightings[0].mention->whole->as<syntax::Name>();
  if (!is_known && (name == nullptr || name->text != "self")) found.add_swizzles(4, typed);
  return std::move(found.result);
}

Suggestions suggest_fields(Resolver& resolver, const Surroundings& around) {
  const syntax::Object& object = *around.object;
  const syntax::Expression* kernels = around.unit->tree->kernels;
  bool may_be_kernel = !Resolver::is_struct(object) && (kernels == nullptr || kernels->as<syntax::Object>() != &object);
  Collector found;
  for (const Holder& parent : resolver.parents_of(object)) {
    found.add(resolver.members_of(parent));
    may_be_kernel &= !Resolver::is_struct(*parent.object);
  }
  if (may_be_kernel) {
    for (const std::string_view name : kKernelFields) found.add({std::string(name), Suggestion::Kind::Field});
  }
  return std::move(found.result);
}

}  // namespace

Suggestions suggest_names(const Resolver& resolver, const Surroundings& around) {
  Collector found;
  found.add(resolver.in_scope(around));
  found.add_builtins("");
  for (const std::string_view word : syntax::kKeywords) found.add({std::string(word), Suggestion::Kind::Keyword});
  for (const char* word : {"unroll", "import"}) found.add({word, Suggestion::Kind::Keyword});
  return std::move(found.result);
}

Suggestions suggest_at(std::span<const Sighting> sightings, std::string_view typed) {
  const auto& [analysis, mention] = sightings[0];
  if (mention->whole != nullptr) return suggest_members(sightings, typed);
  if (mention->declares == nullptr) return suggest_names(analysis->resolver(), mention->around);
  if (mention->declares->kind != Declaration::Kind::Field) return {};
  return suggest_fields(analysis->resolver(), mention->around);
}

}  // namespace spate::dsl::editor
