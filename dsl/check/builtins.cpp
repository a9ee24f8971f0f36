#include "spate/dsl/check/builtins.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numbers>

#include <fmt/ranges.h>

#include "spate/compiler/ir/matrix_typing.hpp"
#include "spate/dsl/check/construct.hpp"
#include "spate/dsl/check/operations.hpp"
#include "spate/dsl/check/runs.hpp"
#include "spate/dsl/check/special.hpp"
#include "spate/dsl/check/values.hpp"
#include "spate/dsl/syntax/limits.hpp"

namespace spate::dsl {
namespace {

using ir::Op;
using ir::Shape;

ir::TypeId stored_type(const Call& call) {
  const ir::TypeId type = expect_type(call.context, call.arguments[0]);
  if (!ir::holds_matrix_or_tile(call.context.module, type)) return type;
  call.context.fault(
      call.arguments[0].span,
      fmt::format("`{}` can't hold {}, which has no layout in memory", call.name, call.context.name_of(type)),
      "declare memory of its elements, and move it with `tile_load` or `coopmat_load`");
}

ir::TypeId parameter_type(const Call& call) {
  const ir::TypeId type = stored_type(call);
  if (!call.context.module.types.holds_scalar(type, Scalar::Bool)) return type;
  call.context.fault(call.arguments[0].span,
                     fmt::format("`{}` can't hold bools, which have no layout in memory", call.name),
                     "use u32, and compare it with 0");
}

template <bool Writable>
Item buffer(const Call& call) {
  return Resource{ir::Space::Buffer, call.context.module.types.array(parameter_type(call), 0), Writable};
}

Item uniform(const Call& call) {
  const ir::TypeId type = parameter_type(call);
  if (call.context.module[type].is_scalar_or_vector()) return Resource{ir::Space::Uniform, type};
  call.context.fault(call.arguments[0].span, "a uniform is a scalar or a vector, not " + call.context.name_of(type),
                     "use `shader.buffer`");
}

Item workgroup(const Call& call) {
  stored_type(call);
  const ir::TypeId type = array_type(call.context, call.arguments[0], call.arguments[1], limits::kWorkgroupArrayBytes);
  return Resource{ir::Space::Workgroup, type, true};
}

/// Calls written as such never get here: the evaluator takes their arguments unevaluated.
Item refuse_call(const Call& call) {
  call.context.fault(call.span, fmt::format("`{}` can't be called", call.name), "write `struct { name: type }`");
}

Item reinterpret(const Call& call, Operand operand, Shape to) {
  Context& context = call.context;
  if (const auto* number = operand.item.as<Integer>()) {
    operand.item = convert(context, operand, fits_bits(number->exact, Scalar::U32) ? Scalar::U32 : Scalar::U64);
  }
  operand.item = concrete(context, operand);
  const Shape from = shape_of(context, operand.item);
  if (to.count == 0) to.count = std::max(from.count, 1U);
  const auto bytes = [](Shape shape) {
    return shape.scalar == Scalar::Bool ? 0 : bytes_of(shape.scalar) * shape.count;
  };
  if (bytes(from) == 0 || bytes(from) != bytes(to)) {
    context.fault(operand.span,
                  fmt::format("`{}` can't take the bits of {} as {}", call.name, context.describe(operand.item),
                              context.name_of(context.module.types.vector(to.scalar, to.count))),
                  "both must be numbers, or vectors of them, of one size in bytes");
  }
  return apply(context, call.span, Op::Bitcast, {&operand, 1}, to);
}

template <Scalar To>
Item bits_as(const Call& call) {
  return reinterpret(call, call.arguments[0], {To, 0});
}

Item bitcast(const Call& call) {
  const ir::TypeId type = expect_type(call.context, call.arguments[0]);
  const ir::Type& to = call.context.module[type];
  if (to.is_scalar_or_vector()) return reinterpret(call, call.arguments[1], {to.scalar, to.count});
  call.context.fault(call.arguments[0].span, "`bitcast` gives a scalar or a vector, not " + call.context.name_of(type));
}

/// Of a value, a place or a resource, none of which is read.
ir::TypeId type_held(const Call& call) {
  const Operand& operand = call.arguments[0];
  if (const auto* resource = operand.item.as<Resource>()) return resource->type;
  if (const auto* type = operand.item.as<ir::TypeId>()) return *type;
  const auto* place = operand.item.as<Place>();
  if (place == nullptr) return type_alone(call.context, operand);
  ir::Module& module = call.context.module;
  const ir::TypeId type = module.type_of(place->pointer).element;
  if (place->swizzle.empty()) return type;
  return module.types.vector(module[type].scalar, static_cast<uint32_t>(place->swizzle.size()));
}

Item type_of(const Call& call) {
  const ir::TypeId type = type_held(call);
  const ir::Type& held = call.context.module[type];
  if (held.kind != ir::TypeKind::Array || held.count > 0) return type;
  call.context.fault(call.arguments[0].span, "a buffer has no type of its own",
                     "ask for an element's: `type_of(x[0])`");
}

Item length(const Call& call) {
  if (const auto* list = call.arguments[0].item.as<List>()) return Integer{list->elements->size()};
  const ir::TypeId type = type_held(call);
  if (const uint32_t count = call.context.module[type].count; count > 0) return Integer{count};
  const bool is_buffer = call.context.module[type].kind == ir::TypeKind::Array;
  call.context.fault(call.arguments[0].span,
                     fmt::format("{} has no fixed length", is_buffer ? "a buffer" : call.context.name_of(type)),
                     is_buffer ? "pass its length as a uniform" : "");
}

/// The kernel's size and mode come from its fields, so no field may depend on them.
const ir::Module& described_kernel(const Call& call) {
  if (!call.context.in_constant()) return call.context.module;
  call.context.fault(call.span, fmt::format("`{}` is known only in the kernel's code", call.name),
                     "in a field, read the other fields through `self`");
}

Item invocation_count(const Call& call) {
  const auto& size = described_kernel(call).workgroup_size;
  return Integer{Wide{size[0]} * size[1] * size[2]};
}

Item condition_of(const Call& call) {
  return expect(call.context, call.arguments[0], call.context.module.types.scalar(Scalar::Bool), "the condition");
}

/// The message, or else the condition's own text.
std::string message_of(const Call& call) {
  if (call.arguments.size() == 1) return std::string(syntax::text_of(call.arguments[0].span));
  return std::string(expect_text(call.context, call.arguments[1], "the message"));
}

void check_holes(const Call& call, std::string_view text, size_t values) {
  size_t holes = 0;
  for (size_t at = text.find("{}"); at != std::string_view::npos; at = text.find("{}", at + 2)) ++holes;
  if (holes == values) return;
  call.context.fault(call.span, fmt::format("the text has {} `{{}}`, but `{}` is given {}", holes, call.name,
                                            counted(values, "value")));
}

Item assert_now(const Call& call) {
  const std::optional<bool> holds = condition_of(call).truth();
  std::string message = message_of(call);
  if (call.arguments.size() > 2) check_holes(call, message, call.arguments.size() - 2);
  for (size_t at = 2, hole = 0; at < call.arguments.size(); ++at) {
    const std::string shown = call.context.show(call.arguments[at].item);
    hole = message.find("{}", hole);
    message.replace(hole, 2, shown);
    hole += shown.size();
  }
  if (!holds) {
    call.context.fault(call.arguments[0].span, "the condition of `static_assert` is not known at compile time",
                       "`assert` checks while the kernel runs");
  }
  if (!*holds) call.context.fault(call.span, "static assertion failed: " + message);
  return Nothing{};
}

Item emit_text(const Call& call, Op op, std::string text, std::span<const Operand> operands) {
  ir::Value made{.op = op, .type = call.context.module.types.none(), .name = std::move(text)};
  for (const Operand& operand : operands) made.operands.push_back(materialize(call.context, operand));
  call.context.code(call.span).append(std::move(made));
  return Nothing{};
}

Item assert_when_run(const Call& call) {
  const Operand condition{condition_of(call), call.span};
  return emit_text(call, Op::Assert, message_of(call), {&condition, 1});
}

Item print(const Call& call) {
  const std::string_view text = expect_text(call.context, call.arguments[0], "the text of `print`");
  const std::span values = std::span(call.arguments).subspan(1);
  check_holes(call, text, values.size());
  for (const Operand& value : values) common_shape(call.context, call.span, {&value, 1}, "`print`");
  return emit_text(call, Op::Print, std::string(text), values);
}

constexpr size_t kMostShown = 32;
constexpr size_t kAnyNumber = SIZE_MAX;
constexpr auto kSpecials = std::to_array<Special>({
    {"shader.buffer", "Type", 1, 1, buffer<false>},
    {"shader.buffer_rw", "Type", 1, 1, buffer<true>},
    {"shader.uniform", "Type", 1, 1, uniform},
    {"shader.workgroup", "Type, count", 2, 2, workgroup},
    {"shader.grid", "x[, y[, z]]", 0, kAnyNumber, refuse_call},
    {"shader.tunable", "default, others...", 0, kAnyNumber, refuse_call},
    {"struct", "", 0, kAnyNumber, refuse_call},
    {"array", "Type, count | elements...", 0, kAnyNumber,
     [](const Call& call) { return construct_array(call.context, call.span, call.arguments); }},
    {"select", "condition, if_true, if_false", 3, 3,
     [](const Call& call) {
       return select(call.context, call.span, call.arguments[0], std::span(call.arguments).last<2>());
     }},
    {"asuint", "x", 1, 1, bits_as<Scalar::U32>},
    {"asint", "x", 1, 1, bits_as<Scalar::I32>},
    {"asfloat", "x", 1, 1, bits_as<Scalar::F32>},
    {"bitcast", "Type, x", 2, 2, bitcast},
    {"load_run", "place, count", 2, 2,
     [](const Call& call) { return load_run(call.context, call.span, call.arguments[0], call.arguments[1]); }},
    {"store_run", "place, array", 2, 2,
     [](const Call& call) { return store_run(call.context, call.span, call.arguments[0], call.arguments[1]); }},
    {"type_of", "x", 1, 1, type_of},
    {"len", "x", 1, 1, length},
    {"invocation_count", "", 0, 0, invocation_count},
    {"float_mode", "", 0, 0, [](const Call& call) -> Item { return Text{name_of(described_kernel(call).float_mode)}; }},
    {"static_assert", "condition[, message, values...]", 1, kMostShown + 2, assert_now},
    {"assert", "condition[, message]", 1, 2, assert_when_run},
    {"print", "text, values...", 1, kMostShown + 1, print},
    {"tile_map", "function, tile, others...", 0, kAnyNumber, refuse_call},
});

/// With no scalar, it is the kernel's dtype.
struct TypeName {
  std::optional<Scalar> scalar;
  uint32_t count = 1;
};

using Meaning = std::variant<TypeName, Op, const Special*, Item>;
using Table = std::map<std::string, Meaning, std::less<>>;

void add_types(Table& table) {
  constexpr auto kScalars = std::to_array<std::pair<Scalar, std::string_view>>({
      {Scalar::Bool, "b"},
      {Scalar::I32, "i"},
      {Scalar::U32, "u"},
      {Scalar::F32, "f"},
      {Scalar::F16, "h"},
      {Scalar::BF16, "bf16"},
      {Scalar::I64, "i64"},
      {Scalar::U64, "u64"},
  });
  table["T"] = TypeName{};
  table["float"] = TypeName{Scalar::F32};
  for (const auto& [scalar, suffix] : kScalars) table[std::string(name_of(scalar))] = TypeName{scalar};
  for (uint32_t count = 2; count <= 4; ++count) {
    table[fmt::format("vec{}", count)] = TypeName{Scalar::F32, count};
    table[fmt::format("vec{}t", count)] = TypeName{.count = count};
    for (const auto& [scalar, suffix] : kScalars)
      table[fmt::format("vec{}{}", count, suffix)] = TypeName{scalar, count};
  }
}

const Table& table() {
  static const Table kTable = [] {
    Table made;
    add_types(made);
    for (const ir::OpInfo& about : ir::all_ops()) {
      if (about.is(ir::kBuiltin)) made[std::string(about.name)] = about.op;
    }
    made["modf"] = Op::Remainder;
    for (const auto family : {std::span<const Special>(kSpecials), matrix_builtins(), tile_builtins()}) {
      for (const Special& special : family) made[std::string(special.name)] = &special;
    }
    made["PI"] = Item(Real::from(std::numbers::pi));
    made["shader"] = Item(Namespace{.path = "shader"});
    made["shader.row_major"] = Item(Integer{0});
    made["shader.column_major"] = Item(Integer{1});
    for (const std::string_view name : {"matrix_a", "matrix_b", "matrix_accumulator", "i8", "u8"}) {
      made[fmt::format("shader.{}", name)] = Item(MatrixWord{name});
    }
    return made;
  }();
  return kTable;
}

Scalar scalar_of_dtype(Context& context, const syntax::Word& name) {
  if (!context.dtype) {
    context.fault(name.span, fmt::format("`{}` comes from the kernel's dtype, but it declares none", name.text),
                  R"(add a field such as `dtype: ["f32", "f16"]`)");
  }
  const std::optional<Scalar> scalar = scalar_named(*context.dtype);
  if (scalar && (ir::set_of(*scalar) & ir::kNumber) != 0) return *scalar;
  context.fault(name.span, fmt::format("`{}` comes from the kernel's dtype, but {:?} is no scalar type", name.text,
                                       *context.dtype));
}

/// Spells out a signature of the IR's table.
BuiltinSummary summary_of(std::string_view name, const ir::OpInfo& about) {
  static const std::map<char, std::string_view> kLetters{
      {'T', "T"},   {'S', "T's scalar"}, {'B', "bools"}, {'U', "u32s"},  {'P', "place of T"}, {'b', "bool"},
      {'u', "u32"}, {'i', "i32"},        {'f', "f32"},   {'2', "vec2f"}, {'3', "vec3u"},      {'4', "vec4u"}};
  std::vector<std::string_view> operands;
  for (const char letter : about.operands()) operands.push_back(kLetters.at(letter));
  BuiltinSummary summary{.signature = fmt::format("{}({})", name, fmt::join(operands, ", "))};
  if (about.result() != 'v') summary.signature += fmt::format(" -> {}", kLetters.at(about.result()));
  if (!about.signature.contains('T')) return summary;
  std::vector<std::string_view> scalars;
  for (uint32_t index = 0; index < kScalarCount; ++index) {
    if (const auto scalar = static_cast<Scalar>(index); about.accepts(scalar)) scalars.push_back(name_of(scalar));
  }
  const std::string_view shape = about.is(ir::kScalarOnly) ? "scalar"
                                 : about.is(ir::kVec3Only) ? "vec3"
                                                           : "scalar or a vector";
  summary.remark = fmt::format("T is a {} of {}.", shape, fmt::join(scalars, ", "));
  return summary;
}

}  // namespace

std::optional<BuiltinSummary> summarize_builtin(std::string_view name) {
  using Kind = BuiltinSummary::Kind;
  const auto found = table().find(name);
  if (found == table().end()) return std::nullopt;
  const Meaning& meaning = found->second;
  if (const auto* op = std::get_if<Op>(&meaning)) return summary_of(name, ir::info(*op));
  if (name == "struct") return BuiltinSummary{Kind::Type, "struct { name: Type, ... }"};
  if (const auto* special = std::get_if<const Special*>(&meaning)) {
    return BuiltinSummary{Kind::Function, fmt::format("{}({})", name, (*special)->parameters)};
  }
  const auto* type = std::get_if<TypeName>(&meaning);
  if (type == nullptr) return BuiltinSummary{name == "shader" ? Kind::Module : Kind::Constant, std::string(name)};
  const std::string_view scalar = type->scalar ? name_of(*type->scalar) : "the kernel's dtype";
  return BuiltinSummary{Kind::Type, std::string(name),
                        type->count > 1 ? fmt::format("A vector of {} components of {}.", type->count, scalar)
                                        : fmt::format("The scalar type that is {}.", scalar)};
}

std::optional<Item> find_builtin(Context& context, const syntax::Word& name) {
  const auto found = table().find(name.text);
  if (found == table().end()) return std::nullopt;
  if (const auto* item = std::get_if<Item>(&found->second)) return *item;
  const auto* type = std::get_if<TypeName>(&found->second);
  if (type == nullptr) return Builtin{found->first};
  return context.module.types.vector(type->scalar ? *type->scalar : scalar_of_dtype(context, name), type->count);
}

std::vector<std::string> builtin_names() {
  std::vector<std::string> names;
  for (const auto& [name, meaning] : table()) names.push_back(name);
  return names;
}

bool takes_place(const Builtin& builtin, size_t position) {
  if (builtin.name == "load_run" || builtin.name == "store_run") return position == 0;
  if (builtin.name == "coopmat_load" || builtin.name == "coopmat_store") return position == 1;
  const auto* op = std::get_if<Op>(&table().find(builtin.name)->second);
  if (op == nullptr) return builtin.name == "len" || builtin.name == "type_of";
  return position == 0 && ir::info(*op).signature.starts_with('P');
}

Item call_builtin(Context& context, const Span& span, const Builtin& builtin, std::vector<Operand> arguments) {
  const Meaning& meaning = table().find(builtin.name)->second;
  if (const auto* op = std::get_if<Op>(&meaning)) {
    // Unlike `%`, it is a function of floats, so integers that are abstract become floats.
    if (builtin.name == "modf" && std::ranges::all_of(arguments, &Item::is<Integer>, &Operand::item)) {
      for (Operand& argument : arguments) argument.item = Real::from(*argument.item.as<Integer>());
    }
    return operate(context, span, *op, builtin.name, std::move(arguments));
  }
  const Special& special = *std::get<const Special*>(meaning);
  expect_arguments(context, span, special.name, arguments.size(), special.least, special.most);
  return special.run({context, span, special.name, std::move(arguments)});
}

}  // namespace spate::dsl
