#include "spate/compiler/targets/cuda/printer.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/lower_runs.hpp"
#include "spate/compiler/targets/cuda/active_lanes.hpp"
#include "spate/compiler/targets/cuda/matrices/instructions.hpp"
#include "spate/compiler/targets/cuda/reserved.hpp"

namespace spate::targets::cuda {
namespace {

using ir::Op;
using ir::TypeKind;
using ir::ValueId;
using text::Expression;

constexpr text::Syntax kSyntax{
    .is_reserved = is_reserved, .has_ternary = true, .parenthesizes_conditions = true, .unroll_hint = "#pragma unroll"};

/// Each variable of workgroup memory starts on this, so that neighbouring elements load together.
constexpr uint64_t kSharedAlignment = 16;

}  // namespace

Printer::Printer(const ir::ValidModule& module, const Interface& interface, const MatrixCode& matrices)
    : text::Printer(with_active_lanes(*module), kSyntax),
      interface_(interface),
      matrices_(matrices),
      library_(prelude_, module_.workgroup_size) {}

Program Printer::print() && {
  // The suffix keeps it apart from CUDA's own C functions, which no namespace hides.
  entry_point_ = names_.claim(text::to_identifier(module_.attributes.kernel_name).substr(0, 64) + "_kernel", "");
  for (const auto& [name, definition] : matrices_.functions) names_.claim(name, "");
  const std::vector<ir::GlobalUse> uses = ir::global_uses(module_, module_.entry);
  for (ir::GlobalId id{0}; id.index < uses.size(); ++id.index) {
    if (!uses[id.index].used()) continue;
    name_of(module_[id].pointer) = names_.claim(module_[id].name, "argument");
    if (module_[id].space == ir::Space::Workgroup) workgroup_memory_.push_back(id);
  }
  ir::walk(module_, [&](ValueId id) {
    const ir::Value& value = module_[id];
    if (value.op == Op::Intrinsic && value.name == kSharedAddress) {
      swizzled_ = module_[ir::root_of(module_, value.operands[0])].global();
    }
    if (value.op != Op::Element && value.op != Op::Extract) return;
    const ValueId whole = value.operands[0];
    const ir::TypeId type = value.op == Op::Element ? module_.type_of(whole).element : module_[whole].type;
    const bool has_name = module_.constant_bits(value.operands[1]).value_or(4) < module_[type].count;
    if (module_[type].kind == TypeKind::Vector && !has_name) library_.allow_subscripts(shape_of(type));
  });

  const std::string code = functions();
  Program program = interface_.program;
  program.entry_point = entry_point_;
  program.code =
      fmt::format("{}namespace spate {{\n\n{}{}\n}}  // namespace spate\n", heading(), prelude_.text(), code);
  return program;
}

std::string Printer::type_name(ir::TypeId id) {
  const ir::Type& type = module_[id];
  switch (type.kind) {
    case TypeKind::Void: return "void";
    case TypeKind::Scalar:
    case TypeKind::Vector: return library_.type_name(shape_of(id));
    case TypeKind::Array: return library_.array_name(element_name(type.element), type.count);
    case TypeKind::Struct:
      prelude_.define(names_of(id).name, [&] { return struct_definition(id); });
      return names_of(id).name;
    case TypeKind::Pointer:
    case TypeKind::Matrix:
    case TypeKind::Tile: break;
  }
  bug("CUDA can't name the type {}", module_.types.name(id));
}

std::string Printer::element_name(ir::TypeId id) {
  return module_[id].is_scalar_or_vector() ? library_.element_name(shape_of(id)) : type_name(id);
}

std::string Printer::struct_definition(ir::TypeId id) {
  const StructNames& names = names_of(id);
  std::string members;
  std::string copies;
  uint64_t bytes = 0;
  for (size_t i = 0; i < names.members.size(); ++i) {
    const ir::TypeId type = module_[id].members[i].type;
    const bool is_vec3 = module_[type].kind == TypeKind::Vector && module_[type].count == 3;
    const std::string alignment = is_vec3 ? fmt::format("alignas({}) ", module_.types.alignment_of(type)) : "";
    members += fmt::format("  {}{} {};\n", alignment, type_name(type), names.members[i]);
    copies += fmt::format("    this->{0} = other.{0};\n", names.members[i]);
    bytes += module_.types.size_of(type);
  }
  // A store leaves the padding as it was, as on the other targets.
  if (bytes < module_.types.size_of(id)) {
    members += fmt::format("  {} void operator=(const {}& other) {{\n{}  }}\n", kDeviceFunction, names.name, copies);
  }
  return fmt::format("struct {} {{\n{}}};", names.name, members);
}

void Printer::add_captures(const ir::Value& value, text::Captures& captures) const {
  for (const ValueId operand : value.operands) {
    if (module_[operand].op == Op::Global) captures.insert(module_[operand].global().index);
  }
}

std::string Printer::capture_name(uint32_t capture) { return name_of(module_[ir::GlobalId{capture}].pointer); }

std::string Printer::parameter_for(ir::GlobalId id) {
  const ir::Global& global = module_[id];
  const std::string name = capture_name(id.index);
  if (global.role == ir::Role::TensorMap) {
    prelude_.define("tensor_map", [] { return "struct alignas(64) tensor_map { unsigned char bytes[128]; };"; });
    return fmt::format("const __grid_constant__ struct tensor_map {}", name);
  }
  // Never __restrict__: two buffers may be views of one.
  if (global.space == ir::Space::Buffer) {
    return fmt::format("{}{}* {}", global.writable ? "" : "const ", element_name(module_[global.type].element), name);
  }
  return fmt::format("{}{} {}", type_name(global.type), global.space == ir::Space::Workgroup ? "&" : "", name);
}

std::string Printer::signature(ir::FunctionId id, const std::string& name, const text::Captures& captures) {
  if (id == module_.entry) return kernel_signature();
  std::vector<std::string> parameters;
  for (const ValueId parameter : module_[id].parameters) {
    parameters.push_back(fmt::format("{} {}", type_name(module_[parameter].type), name_of(parameter)));
  }
  for (const uint32_t capture : captures) parameters.push_back(parameter_for({capture}));
  return fmt::format("{} {} {}({})", kDeviceFunction, type_name(module_[id].result), name, fmt::join(parameters, ", "));
}

std::string Printer::kernel_signature() {
  std::vector<std::string> parameters;
  for (const ir::GlobalId id : interface_.field_globals) {
    const ir::Global& global = module_[id];
    const ir::Type& type = module_[global.type];
    if (type.kind != TypeKind::Vector || type.count == 3) {
      parameters.push_back(parameter_for(id));
      continue;
    }
    // As an argument, a vector is aligned only to its scalar.
    const std::string parts = names_.claim(global.name + "_parts", "");
    parameters.push_back(
        fmt::format("{} {}", library_.array_name(library_.type_name({type.scalar, 1}), type.count), parts));
    unpacking_.push_back(
        fmt::format("const {} = {};", parameter_for(id), library_.bit_cast(shape_of(global.type), {parts}).text));
  }
  const auto& size = module_.workgroup_size;
  // Told that one block a multiprocessor will do, ptxas spends registers on issuing a loop's loads together. Otherwise
  // it saves them, and waits for memory several times a turn. Matrix units may want more blocks.
  return fmt::format("extern \"C\" __global__ void __launch_bounds__({}, {}) {}({}{})",
                     uint64_t{size[0]} * size[1] * size[2], matrices_.resident_groups, entry_point_,
                     parameters.empty() ? "" : "\n    ", fmt::join(parameters, ",\n    "));
}

void Printer::begin_entry_point() {
  for (const std::string& statement : unpacking_) line(statement);
  declare_workgroup_memory();
}

void Printer::declare_workgroup_memory() {
  const auto alignment_of = [&](ir::GlobalId id) {
    return std::max<uint64_t>(id == swizzled_ ? kSwizzleAlignment : kSharedAlignment,
                              module_.types.alignment_of(module_[id].type));
  };
  // The most aligned come first, so that they need no more padding than the requirements count.
  std::ranges::stable_sort(workgroup_memory_, std::greater(), alignment_of);
  const bool dynamic = interface_.program.requirements.workgroup_bytes > kStaticSharedBytes;
  if (dynamic)
    line(fmt::format("extern __shared__ __align__({}) unsigned char dynamic_shared[];",
                     alignment_of(workgroup_memory_[0])));
  uint64_t offset = 0;
  for (const ir::GlobalId id : workgroup_memory_) {
    const std::string type = type_name(module_[id].type);
    const std::string name = capture_name(id.index);
    line(dynamic ? fmt::format("auto& {} = *reinterpret_cast<{}*>(dynamic_shared + {});", name, type, offset)
                 : fmt::format("__shared__ __align__({}) {} {};", alignment_of(id), type, name));
    offset += (module_.types.size_of(module_[id].type) + kSharedAlignment - 1) / kSharedAlignment * kSharedAlignment;
  }
}

std::string Printer::declaration(const ir::Value& value, const std::string& name, const Expression& initial) {
  const bool is_variable = value.op == Op::Variable;
  const std::string type = type_name(is_variable ? module_[value.type].element : value.type);
  std::string_view text = initial.text;
  const bool is_braced =
      initial.precedence == text::Precedence::Postfix && text.starts_with(type + "{") && text.ends_with('}');
  if (is_braced) text.remove_prefix(type.size());
  return fmt::format("{}{} {} = {}", is_variable ? "" : "const ", type, name, text);
}

Expression Printer::zero(ir::TypeId type) {
  return module_[type].kind == TypeKind::Scalar ? constant({.type = type}) : Expression{type_name(type) + "{}"};
}

Expression Printer::constant(const ir::Value& value) {
  return library_.constant(module_[value.type].scalar, value.immediate);
}

Expression Printer::construct(const ir::Value& value) {
  const ir::Type& type = module_[value.type];
  const bool is_splat = type.kind == TypeKind::Vector && value.operands.size() == 1;
  if (value.operands.empty() || (is_splat && module_.constant_bits(value.operands[0]) == 0)) return zero(value.type);
  const text::Expressions parts = expressions(value.operands);
  if (type.kind == TypeKind::Scalar) return parts[0];
  if (is_splat) return library_.splat(shape_of(value.type), parts[0]);
  const std::string list = fmt::format("{{{}}}", text::comma_separated(parts));
  return {type_name(value.type) + (type.kind == TypeKind::Array ? "{" + list + "}" : list)};
}

Expression Printer::part(ValueId whole, uint32_t index) {
  const ir::Value& value = module_[whole];
  if (!name_of(whole).empty()) return text::Printer::part(whole, index);
  if (value.op == Op::SubgroupBallot && index == 0) {
    Operation votes = operation_of(value, value.operands);
    votes.result.count = 1;
    return library_.apply(votes, expressions(value.operands));
  }
  const std::string builtin = value.op == Op::LocalId      ? "threadIdx"
                              : value.op == Op::GroupId    ? "blockIdx"
                              : value.op == Op::GroupCount ? "gridDim"
                                                           : "";
  if (builtin.empty() || index > 2) return text::Printer::part(whole, index);
  return text::member({builtin}, text::component_name(index));
}

Operation Printer::operation_of(const ir::Value& value, std::span<const ValueId> operands) const {
  Operation operation{
      .op = value.op, .result = shape_of(value.type), .mode = value.exact ? FloatMode::Exact : module_.float_mode};
  for (const ValueId operand : operands) operation.operands.push_back(shape_of(module_[operand].type));
  return operation;
}

Expression Printer::memory_at(ValueId pointer, std::string_view qualifier) {
  if (!passes::is_wide_element(module_[pointer])) return expression(pointer);
  const std::string type = type_name(module_.type_of(pointer).element);
  return text::call(fmt::format("reinterpret_cast<{}{}&>", qualifier, type), {expression(pointer)});
}

/// A vec3 in an array is of a padded type, which `?:` and `bit_cast` don't take for the vector.
Expression Printer::load(const ir::Value& value) {
  const Expression place = memory_at(value.operands[0], "const ");
  const ir::Type& type = module_[value.type];
  const bool is_padded =
      type.kind == TypeKind::Vector && type.count == 3 && module_[value.operands[0]].op == Op::Element;
  return is_padded ? text::call(type_name(value.type), {place}) : place;
}

Expression Printer::intrinsic(const ir::Value& value) {
  prelude_.define(value.name, [&] { return matrices_.functions.at(value.name); });
  text::Expressions operands = expressions(value.operands);
  for (size_t i = 0; i < operands.size(); ++i) {
    if (module_.type_of(value.operands[i]).kind == TypeKind::Pointer) operands[i] = text::unary("&", operands[i]);
  }
  return text::call(value.name, operands);
}

Expression Printer::operation(const ir::Value& value) {
  switch (value.op) {
    case Op::Intrinsic: return intrinsic(value);
    case Op::Load: return load(value);
    case Op::Store: return {memory_at(value.operands[0], "").text + " = " + expression(value.operands[1]).text};
    case Op::Construct: return construct(value);
    case Op::Barrier: return {"__syncthreads()"};
    default: break;
  }
  if (value.operands.empty()) return library_.position(value.op);
  if (ir::info(value.op).is(ir::kAtomic)) {
    text::Expressions operands = expressions(value.operands);
    operands[0] = text::unary("&", operands[0]);
    return library_.atomic(value.op, operands);
  }
  std::vector<ValueId> operands = value.operands;
  // Halves are worked on in pairs, for which a splat is wanted.
  if (operands.size() == 2 && !text::symbol_of(value.op, Scalar::U32).empty() &&
      module_[value.type].scalar != Scalar::F16) {
    ValueId& side = without_splat(operands[1]) != operands[1] ? operands[1] : operands[0];
    side = without_splat(side);
  }
  return library_.apply(operation_of(value, operands), expressions(operands));
}

bool Printer::has_compound(const ir::Value& operation) const {
  const Scalar scalar = module_[operation.type].scalar;
  return scalar != Scalar::Bool && !text::symbol_of(operation.op, scalar).empty() &&
         Library::has_operator(operation_of(operation, operation.operands));
}

Expression Printer::compound_operand(const ir::Value& operation) {
  const bool in_pairs = module_[operation.type].scalar == Scalar::F16;
  const ValueId operand = in_pairs ? operation.operands[1] : without_splat(operation.operands[1]);
  library_.define_compound(operation_of(operation, std::array{operation.operands[0], operand}));
  return expression(operand);
}

}  // namespace spate::targets::cuda
