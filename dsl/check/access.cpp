#include "spate/dsl/check/access.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "spate/compiler/ir/walk.hpp"
#include "spate/dsl/check/construct.hpp"
#include "spate/dsl/check/values.hpp"
#include "spate/dsl/syntax/restore.hpp"

namespace spate::dsl {
namespace {

constexpr std::string_view kPositions = "xyzw";
constexpr std::string_view kColours = "rgba";

uint32_t component_named(char letter) {
  return static_cast<uint32_t>(std::min({kPositions.find(letter), kColours.find(letter), size_t{4}}));
}

/// A part of a value, at a position that is in range.
Item part_of(Context& context, const Operand& whole, uint32_t position) {
  if (const auto* constant = whole.item.as<ir::Literal>()) {
    return ir::Literal{.scalar = constant->scalar, .bits = {constant->bits.at(position)}};
  }
  if (const auto* constant = whole.item.as<Aggregate>()) {
    if (constant->parts != nullptr) return (*constant->parts)[position];
    return zero_of(context, context.module.types.part(constant->type, position));
  }
  return item_of(context, context.code(whole.span).extract(whole.item.as<Runtime>()->id, position));
}

Item swizzle_of(Context& context, const Operand& whole, std::string_view letters) {
  std::vector<Operand> parts;
  for (const char letter : letters) parts.push_back({part_of(context, whole, component_named(letter)), whole.span});
  if (parts.size() == 1) return parts[0].item;
  const Scalar scalar = shape_of(context, whole.item).scalar;
  return assemble(context, whole.span, context.module.types.vector(scalar, static_cast<uint32_t>(parts.size())), parts);
}

void check_swizzle(Context& context, ir::TypeId vector, const syntax::Word& name) {
  const uint32_t count = context.module[vector].count;
  const auto only = [&](std::string_view set) {
    return name.text.find_first_not_of(set.substr(0, count)) == std::string_view::npos;
  };
  if (name.text.size() <= 4 && (only(kPositions) || only(kColours))) return;
  context.fault(name.span, fmt::format("{} has no component `{}`", context.name_of(vector), name.text),
                fmt::format("a swizzle is up to four letters of `{}`, or of `{}`", kPositions.substr(0, count),
                            kColours.substr(0, count)));
}

/// What can be taken apart: a place that is one piece of memory, or a typed value.
Operand opened(Context& context, const Operand& whole) {
  const auto* resource = whole.item.as<Resource>();
  if (resource != nullptr && resource->space != ir::Space::Uniform) return {place_of(context, whole), whole.span};
  if (const auto* place = whole.item.as<Place>(); place != nullptr && place->swizzle.empty()) return whole;
  if (const auto* type = whole.item.as<ir::TypeId>(); type != nullptr && context.module[*type].element) {
    return {Aggregate{*type}, whole.span};
  }
  return {read(context, whole), whole.span};
}

ir::TypeId type_within(Context& context, const Item& item) {
  const auto* place = item.as<Place>();
  return place != nullptr ? context.module.type_of(place->pointer).element : context.type_of(item);
}

Place place_within(Context& context, const Span& span, Place whole, ir::ValueId index) {
  whole.pointer = context.code(span).element(whole.pointer, index);
  return whole;
}

void check_bounds(Context& context, const Operand& whole, const Operand& index, std::optional<size_t> length) {
  const std::optional<Wide> position = index.item.integer();
  if (!position || (*position >= 0 && *position < length.value_or(UINT32_MAX))) return;
  context.fault(index.span,
                fmt::format("index {} is out of bounds for `{}`{}", to_text(*position), syntax::text_of(whole.span),
                            length ? fmt::format(", whose length is {}", *length) : ""));
}

/// Only memory can be indexed at run time. A constant is stored once, when its function starts.
Place spill(Context& context, const Operand& array) {
  const syntax::Word name{"table", array.span};
  const auto* constant = array.item.as<Aggregate>();
  if (constant == nullptr || constant->parts == nullptr || context.in_constant()) {
    return make_variable(context, name, array, false);
  }
  ir::ValueId& table = context.tables[{context.site.function, constant->parts}];
  if (!table) {
    const Restore at_start(context.builder.block, context.site.prologue);
    table = make_variable(context, name, array, false).pointer;
  }
  return {.pointer = table, .name = syntax::text_of(array.span)};
}

}  // namespace

Item read(Context& context, const Operand& operand) {
  const auto* resource = operand.item.as<Resource>();
  if (resource != nullptr && resource->space == ir::Space::Uniform) {
    if (resource->name.empty() && context.in_constant()) return operand.item;
    return read(context, {place_of(context, operand), operand.span});
  }
  const auto* place = operand.item.as<Place>();
  if (place == nullptr) return operand.item;
  const Runtime value{context.code(operand.span).load(place->pointer)};
  return place->swizzle.empty() ? value : swizzle_of(context, {value, operand.span}, place->swizzle);
}

void write(Context& context, const Operand& target, const Operand& value) {
  const Place& place = writable_place(context, target);
  ir::TypeId type = type_within(context, place);
  if (!place.swizzle.empty()) {
    type = context.module.types.vector(context.module[type].scalar, static_cast<uint32_t>(place.swizzle.size()));
  }
  std::vector<Note> notes;
  const ir::Value& root = context.module[place.pointer];
  if (root.op == ir::Op::Variable && context.type_of(value.item) != type) {
    notes.push_back({root.span, fmt::format("`{}` is declared as {} here", place.name,
                                            context.name_of(context.module[root.type].element))});
  }
  const std::string what = fmt::format("`{}`", syntax::text_of(target.span));
  const ir::ValueId stored = materialize(context, {expect(context, value, type, what, std::move(notes)), value.span});
  ir::Builder& code = context.code(target.span);
  if (place.swizzle.empty()) code.store(place.pointer, stored);
  for (uint32_t at = 0; at < place.swizzle.size(); ++at) {
    const ir::ValueId part = code.extract(stored, at);
    code.store(code.element(place.pointer, code.u32(component_named(place.swizzle[at]))), part);
  }
}

Place place_of(Context& context, const Operand& resource) {
  const Resource& declared = *resource.item.as<Resource>();
  if (declared.name.empty()) {
    context.fault(resource.span, fmt::format("this is {}, but not one of the kernel's", context.describe(declared)),
                  "make it a field of the kernel, and reach it through `self`");
  }
  context.code(resource.span);
  const ir::Global& global = context.module[context.globals.at(declared.name)];
  return {.pointer = global.pointer, .name = declared.name, .writable = declared.writable};
}

const Place& writable_place(Context& context, const Operand& target) {
  const std::string_view text = syntax::text_of(target.span);
  if (const auto* resource = target.item.as<Resource>()) {
    const bool is_uniform = resource->space == ir::Space::Uniform;
    context.fault(target.span, fmt::format("`{}` is {}, which can't be assigned to", text, context.describe(*resource)),
                  is_uniform ? "copy it into a `var`" : "assign to its elements");
  }
  const auto* place = target.item.as<Place>();
  const ir::Value* root = place != nullptr ? &context.module[ir::root_of(context.module, place->pointer)] : nullptr;
  if (root == nullptr || (!place->writable && root->op != ir::Op::Global)) {
    context.fault(target.span, fmt::format("`{}` can't be assigned to", text),
                  "only a `var`, a `buffer_rw` and a workgroup array can change");
  }
  if (!place->writable) {
    context.fault(target.span, fmt::format("the buffer `{}` is read-only", place->name),
                  "declare it with `shader.buffer_rw`", {{root->span, "it is declared here"}});
  }
  for (const char letter : place->swizzle) {
    if (std::ranges::count(place->swizzle, letter) == 1) continue;
    context.fault(target.span, fmt::format("`{}` assigns to the component `{}` twice", text, letter));
  }
  return *place;
}

Place make_variable(Context& context, const syntax::Word& name, const Operand& value, bool writable) {
  context.code(name.span);
  const Item item = concrete(context, value);
  const bool is_zero = item.is<Aggregate>() && item.as<Aggregate>()->parts == nullptr;
  const ir::ValueId initial = is_zero ? ir::ValueId{} : materialize(context, {item, value.span});
  return {.pointer = context.code(name.span).variable(std::string(name.text), context.type_of(item), initial),
          .name = name.text,
          .writable = writable};
}

Item element_of(Context& context, const Span& span, const Operand& whole, const Operand& index) {
  if (const auto* list = whole.item.as<List>()) {
    check_bounds(context, whole, index, list->elements->size());
    return (*list->elements)[expect_count(context, index, "a list's index", 0, UINT32_MAX)];
  }
  Operand from = opened(context, whole);
  const ir::TypeId id = type_within(context, from.item);
  const ir::TypeKind kind = id ? context.module[id].kind : ir::TypeKind::Void;
  if (kind != ir::TypeKind::Array && kind != ir::TypeKind::Vector) {
    context.fault(whole.span, fmt::format("{} can't be indexed", context.describe(from.item)),
                  kind == ir::TypeKind::Tile ? "no one invocation holds it; reach its elements with `tile_map`" : "");
  }
  const uint32_t length = context.module[id].count;
  check_bounds(context, whole, index, length > 0 ? std::optional<size_t>(length) : std::nullopt);
  const Operand position{expect_unsigned(context, index, "an index"), index.span};
  if (!from.item.is<Place>()) {
    if (const auto fixed = position.item.integer()) {
      return part_of(context, {from.item, span}, static_cast<uint32_t>(*fixed));
    }
    if (kind == ir::TypeKind::Vector) {
      const ir::ValueId vector = materialize(context, from);
      const ir::ValueId which = materialize(context, position);
      return item_of(context, context.code(span).extract(vector, which));
    }
    from.item = spill(context, from);
  }
  return place_within(context, span, *from.item.as<Place>(), materialize(context, position));
}

uint32_t find_member(Context& context, ir::TypeId structure, const syntax::Word& name) {
  const std::vector<ir::Member>& members = context.module[structure].members;
  const auto found = std::ranges::find(members, name.text, &ir::Member::name);
  if (found != members.end()) return static_cast<uint32_t>(found - members.begin());
  std::vector<std::string> names(members.size());
  std::ranges::transform(members, names.begin(), &ir::Member::name);
  const std::string help = suggest(name.text, names);
  context.fault(name.span, fmt::format("{} has no member `{}`", context.name_of(structure), name.text),
                help.empty() ? fmt::format("it has {}", fmt::join(names, ", ")) : help);
}

Item member_of(Context& context, const Span& span, const Operand& whole, const syntax::Word& name) {
  const Operand from{opened(context, whole).item, span};
  const ir::TypeId id = type_within(context, from.item);
  const ir::TypeKind kind = id ? context.module[id].kind : ir::TypeKind::Void;
  const auto* place = from.item.as<Place>();
  if (kind == ir::TypeKind::Struct) {
    const uint32_t position = find_member(context, id, name);
    if (place == nullptr) return part_of(context, from, position);
    return place_within(context, span, *place, context.builder.u32(position));
  }
  if (kind != ir::TypeKind::Vector) {
    const bool is_function = whole.item.is<Function>() || whole.item.is<Builtin>();
    context.fault(name.span,
                  fmt::format("{} has no member `{}`",
                              context.describe(whole.item.is<Resource>() && place != nullptr ? whole.item : from.item),
                              name.text),
                  is_function ? fmt::format("call it first: `{}().{}`", syntax::text_of(whole.span), name.text) : "");
  }
  check_swizzle(context, id, name);
  if (place == nullptr) return swizzle_of(context, from, name.text);
  if (name.text.size() > 1) return Place{place->pointer, place->name, place->writable, name.text};
  return place_within(context, span, *place, context.builder.u32(component_named(name.text[0])));
}

}  // namespace spate::dsl
