#include "spate/dsl/editor/facts.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "spate/dsl/check/context.hpp"

namespace spate::dsl::editor {
namespace {

/// Of what it gives when it is read; none if that is no value.
ir::TypeId type_when_read(Context& context, const Item& item) {
  if (const auto* resource = item.as<Resource>()) return resource->type;
  const auto* place = item.as<Place>();
  if (place == nullptr) return context.type_of(item);
  ir::Module& module = context.module;
  const ir::TypeId type = module.type_of(place->pointer).element;
  if (place->swizzle.empty()) return type;
  return module.types.vector(module[type].scalar, static_cast<uint32_t>(place->swizzle.size()));
}

std::string resource_text(Context& context, const Resource& resource) {
  if (resource.space == ir::Space::Uniform) return fmt::format("shader.uniform({})", context.name_of(resource.type));
  const ir::Type& array = context.module[resource.type];
  const std::string element = context.name_of(array.element);
  if (resource.space == ir::Space::Workgroup) return fmt::format("shader.workgroup({}, {})", element, array.count);
  return fmt::format("shader.buffer{}({})", resource.writable ? "_rw" : "", element);
}

std::string type_text(Context& context, const Item& item) {
  if (const auto* resource = item.as<Resource>()) return resource_text(context, *resource);
  if (const ir::TypeId type = type_when_read(context, item)) return context.name_of(type);
  if (const auto* number = item.as<Integer>()) return number->settled ? "i32" : "abstract integer";
  if (const auto* number = item.as<Real>()) return number->settled ? "f32" : "abstract float";
  if (item.is<ir::TypeId>()) return "type";
  if (item.is<MatrixWord>()) return "word of shader.coopmat";
  const std::string described = context.describe(item);
  return described.substr(described.find(' ') + 1);
}

/// Empty unless it is known at compile time, and short.
std::string value_text(Context& context, const Item& item) {
  const auto* type = item.as<ir::TypeId>();
  if (type != nullptr && context.module[*type].kind == ir::TypeKind::Struct) {
    std::vector<std::string> members;
    for (const ir::Member& member : context.module[*type].members) {
      members.push_back(fmt::format("{}: {}", member.name, context.name_of(member.type)));
    }
    return fmt::format("struct {{ {} }}", fmt::join(members, ", "));
  }
  const bool is_scalar = item.is<ir::Literal>() && item.as<ir::Literal>()->count == 1;
  return is_scalar || item.is_abstract() || item.is<Text>() || type != nullptr ? context.show(item) : "";
}

}  // namespace

void Variety::add(std::string text) {
  constexpr size_t kMostKept = 32;
  if (std::ranges::contains(texts, text)) return;
  has_more |= texts.size() == kMostKept;
  if (texts.size() < kMostKept) texts.push_back(std::move(text));
}

void Variety::add(const Variety& other) {
  for (const std::string& text : other.texts) add(text);
  has_more |= other.has_more;
}

std::string Variety::joined(std::string_view separator) const {
  return fmt::format("{}{}{}", fmt::join(texts, separator), has_more ? separator : "", has_more ? "..." : "");
}

void Meanings::add(const Meanings& other) {
  types.add(other.types);
  values.add(other.values);
  varies |= other.varies;
  is_type |= other.is_type;
  functions.append_range(other.functions);
  callable |= other.callable;
}

void Facts::named(Context& context, const Span& name, const Item& item) {
  if (item.is<Nothing>()) return;
  Meanings& known = meanings_[name];
  known.types.add(type_text(context, item));
  std::string value = value_text(context, item);
  known.varies |= value.empty();
  if (!value.empty()) known.values.add(std::move(value));
  known.is_type |= item.is<ir::TypeId>();
  known.callable |= item.is<Function>() || item.is<Builtin>() || item.is<ir::TypeId>();
  const auto* function = item.as<Function>();
  if (function != nullptr && !std::ranges::contains(known.functions, function->source)) {
    known.functions.push_back(function->source);
  }
}

void Facts::opened(Context& context, const Span& member, const Item& whole) {
  if (whole.is<Nothing>()) return;
  Wholes& known = wholes_[member];
  known.known = true;
  if (const auto* object = whole.as<const Object*>()) known.objects.insert(&(*object)->source);
  const ir::TypeId id = type_when_read(context, whole);
  if (!id) return;
  const ir::Type& type = context.module[id];
  if (type.kind == ir::TypeKind::Vector) known.components = std::max(known.components, type.count);
  if (type.kind == ir::TypeKind::Struct) known.structs.insert(type.name);
  for (const ir::Member& part : type.members) known.members[part.name].add(context.name_of(part.type));
}

void Facts::called(Context& context, const Span& call, const Item& callee, std::span<const Operand> arguments,
                   const Item& result) {
  const syntax::Function* source = callee.is<Function>() ? callee.as<Function>()->source : nullptr;
  std::vector<std::string> parts;
  for (size_t at = 0; at < arguments.size(); ++at) {
    const Item& item = arguments[at].item;
    std::string text =
        item.is<ir::TypeId>() ? context.show(item) : type_text(context, source != nullptr ? settle(item) : item);
    if (source != nullptr) {
      const syntax::Function::Parameter& parameter = source->parameters[at];
      if (parameter.type != nullptr && item.adapts()) text = syntax::text_of(parameter.type->span);
      text = fmt::format("{}: {}", parameter.name.text, text);
    }
    parts.push_back(std::move(text));
  }
  std::string signature = fmt::format("({})", fmt::join(parts, ", "));
  if (!result.is<Nothing>()) signature += " -> " + type_text(context, result);
  if (source != nullptr) signatures_[source->span].add(signature);
  signatures_[call].add(std::move(signature));
}

}  // namespace spate::dsl::editor
