#include "spate/compiler/targets/wgsl/printer.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/evaluate.hpp"
#include "spate/compiler/targets/wgsl/fences.hpp"
#include "spate/compiler/targets/wgsl/reserved.hpp"

namespace spate::targets::wgsl {
namespace {

using ir::Op;
using ir::TypeKind;
using text::Expression;

/// The entry point's parameters. A capture is an index into this.
struct BuiltinInput {
  Op op;
  std::string_view builtin;
  std::string_view type;
};
constexpr std::array<BuiltinInput, 7> kInputs{{
    {Op::GlobalId, "global_invocation_id", "vec3u"},
    {Op::GroupId, "workgroup_id", "vec3u"},
    {Op::GroupCount, "num_workgroups", "vec3u"},
    {Op::LocalId, "local_invocation_id", "vec3u"},
    {Op::LocalIndex, "local_invocation_index", "u32"},
    {Op::SubgroupSize, "subgroup_size", "u32"},
    {Op::SubgroupLane, "subgroup_invocation_id", "u32"},
}};

uint32_t input_index(Op op) {
  return static_cast<uint32_t>(std::ranges::find(kInputs, op, &BuiltinInput::op) - kInputs.begin());
}

}  // namespace

Printer::Printer(const ir::ValidModule& module, const Interface& interface, const PrintOptions& options)
    : text::Printer(*module, {.is_reserved = is_reserved, .has_continuing = true}),
      interface_(interface),
      options_(options),
      uses_(ir::global_uses(module_, module_.entry)),
      barriers_order_buffers_(barriers_order_buffers(module_)) {}

std::string Printer::print() && {
  const std::string declarations = globals();
  name_builtin_inputs();
  ir::walk(module_, [&](ir::ValueId id) {
    if (module_[id].op != Op::AtomicCompareExchange) return;
    const ir::GlobalId global = module_[ir::root_of(module_, module_[id].operands[0])].global();
    std::string& name = exchanger_names_[global];
    if (name.empty()) name = names_.claim("compare_exchange_" + module_[global].name, "");
  });
  const std::string code = functions();
  return heading() + directives() + declarations + prelude_.text() + code;
}

std::string Printer::directives() const {
  const Features& features = interface_.program.requirements.features;
  std::string lines;
  if (features.has(Feature::F16)) lines += "enable f16;\n";
  // A subgroup operation needs only those to arrive who do.
  if (features.has(Feature::Subgroups) && options_.browser) {
    lines += "enable subgroups;\ndiagnostic(off, subgroup_uniformity);\n";
  }
  return lines.empty() ? lines : lines + "\n";
}

std::string Printer::type_name(ir::TypeId id) {
  const ir::Type& type = module_[id];
  switch (type.kind) {
    case TypeKind::Scalar: return std::string(spate::name_of(type.scalar));
    case TypeKind::Vector:
      if (type.scalar == Scalar::Bool) return fmt::format("vec{}<bool>", type.count);
      return fmt::format("vec{}{}", type.count, type.scalar == Scalar::F16 ? 'h' : spate::name_of(type.scalar)[0]);
    case TypeKind::Array:
      if (type.count == 0) return fmt::format("array<{}>", type_name(type.element));
      return fmt::format("array<{}, {}>", type_name(type.element), type.count);
    case TypeKind::Struct: {
      const StructNames& names = names_of(id);
      prelude_.define(names.name, [&] {
        std::string members;
        for (size_t i = 0; i < type.members.size(); ++i) {
          members += fmt::format("  {}: {},\n", names.members[i], type_name(type.members[i].type));
        }
        return fmt::format("struct {} {{\n{}}}", names.name, members);
      });
      return names.name;
    }
    default: bug("WGSL can't name the type {}", module_.types.name(id));
  }
}

std::string Printer::memory_type(ir::GlobalId id) {
  const ir::TypeId type = module_[id].type;
  if (!uses_[id.index].atomic) return type_name(type);
  std::string word = fmt::format("atomic<{}>", spate::name_of(module_.types.first_scalar(type)));
  if (module_[type].kind == TypeKind::Scalar) return word;
  return module_[type].count == 0 ? fmt::format("array<{}>", word)
                                  : fmt::format("array<{}, {}>", word, module_[type].count);
}

/// The members of the uniforms' struct. WGSL lays them out as lay_out did, once its gaps are filled.
std::string Printer::argument_members() {
  text::Names members(is_reserved);
  std::string lines;
  const std::vector<Field>& fields = interface_.program.fields;
  uint32_t end = 0;
  for (size_t i = 0; i < fields.size(); ++i) {
    const ir::Global& global = module_[interface_.field_globals[i]];
    for (; end + module_.types.alignment_of(global.type) <= fields[i].offset; end += 4) {
      lines += fmt::format("  {}: u32,\n", members.claim("unused", ""));
    }
    end = fields[i].offset + fields[i].size;
    name_of(global.pointer) = members.claim(global.name, "uniform_value");
    lines += fmt::format("  {}: {},\n", name_of(global.pointer), type_name(global.type));
  }
  return lines;
}

std::string Printer::globals() {
  std::string block;
  std::string lines;
  for (size_t i = 0; i < interface_.program.bindings.size(); ++i) {
    const Binding& binding = interface_.program.bindings[i];
    lines += fmt::format("@group(0) @binding({}) ", binding.slot);
    if (binding.kind == BindingKind::Arguments) {
      const std::string type = names_.claim("Arguments", "");
      const std::string name = names_.claim("args", "");
      block = fmt::format("struct {} {{\n{}}}\n\n", type, argument_members());
      for (const ir::GlobalId id : interface_.field_globals) name_of(module_[id].pointer).insert(0, name + ".");
      lines += fmt::format("var<uniform> {}: {};\n", name, type);
      continue;
    }
    const ir::GlobalId id = interface_.binding_globals[i];
    const std::string& name = name_of(module_[id].pointer) = names_.claim(module_[id].name, "buffer");
    lines += fmt::format("var<storage, {}> {}: {};\n", binding.writable ? "read_write" : "read", name, memory_type(id));
  }
  for (ir::GlobalId id{0}; id.index < uses_.size(); ++id.index) {
    if (module_[id].space != ir::Space::Workgroup || !uses_[id.index].used()) continue;
    const std::string& name = name_of(module_[id].pointer) = names_.claim(module_[id].name, "memory");
    lines += fmt::format("var<workgroup> {}: {};\n", name, memory_type(id));
  }
  return lines.empty() ? lines : block + lines + "\n";
}

void Printer::name_builtin_inputs() {
  text::Captures used;
  ir::walk(module_, [&](ir::ValueId id) { add_captures(module_[id], used); });
  for (const uint32_t input : used) input_names_[input] = names_.claim(ir::info(kInputs.at(input).op).name, "");
}

// They are passed as arguments, since what a private variable holds is never uniform to WGSL.
void Printer::add_captures(const ir::Value& value, text::Captures& captures) const {
  if (value.op == Op::SubgroupId) captures.insert({input_index(Op::LocalIndex), input_index(Op::SubgroupSize)});
  if (value.op == Op::SubgroupShuffleXor && !module_.constant_bits(value.operands[1])) {
    captures.insert(input_index(Op::SubgroupLane));
  }
  if (input_index(value.op) < kInputs.size()) captures.insert(input_index(value.op));
}

std::string Printer::capture_name(uint32_t capture) { return input_names_.at(capture); }

Expression Printer::builtin_input(Op op) { return {capture_name(input_index(op))}; }

std::string Printer::signature(ir::FunctionId id, const std::string& name, const text::Captures& captures) {
  const ir::Function& function = module_[id];
  const bool is_entry = id == module_.entry;
  std::vector<std::string> parameters;
  parameters.reserve(function.parameters.size() + captures.size());
  for (const ir::ValueId parameter : function.parameters) {
    parameters.push_back(fmt::format("{}: {}", name_of(parameter), type_name(module_[parameter].type)));
  }
  for (const uint32_t capture : captures) {
    const BuiltinInput& input = kInputs.at(capture);
    const std::string attribute = is_entry ? fmt::format("@builtin({}) ", input.builtin) : "";
    parameters.push_back(fmt::format("{}{}: {}", attribute, capture_name(capture), input.type));
  }
  if (is_entry) {
    std::span<const uint32_t> size = module_.workgroup_size;
    while (size.size() > 1 && size.back() == 1) size = size.first(size.size() - 1);
    return fmt::format("@compute @workgroup_size({})\nfn {}({})", fmt::join(size, ", "), kEntryPoint,
                       fmt::join(parameters, ",\n        "));
  }
  const std::string result = module_[function.result].kind == TypeKind::Void ? "" : " -> " + type_name(function.result);
  return fmt::format("fn {}({}){}", name, fmt::join(parameters, ", "), result);
}

// A variable is always given its zero: wgpu would clear it only once, however often a loop declares it.
std::string Printer::declaration(const ir::Value& value, const std::string& name, const Expression& initial) {
  return fmt::format("{} {} = {}", value.op == Op::Variable ? "var" : "let", name, initial.text);
}

Expression Printer::zero(ir::TypeId type) {
  return module_[type].kind == TypeKind::Scalar ? constant({.type = type}) : text::call(type_name(type), {});
}

Expression Printer::constant(const ir::Value& value) {
  const Scalar scalar = module_[value.type].scalar;
  switch (scalar) {
    case Scalar::Bool: return {value.immediate != 0 ? "true" : "false"};
    case Scalar::U32: return text::unsigned_literal(value.immediate, "u");
    case Scalar::I32: {
      const int64_t number = ir::to_integer(scalar, value.immediate);
      return number == INT32_MIN ? Expression{"i32(-2147483648)"} : text::signed_literal(number, "i");
    }
    case Scalar::F32: return text::float_literal(static_cast<float>(ir::to_number(scalar, value.immediate)), "f");
    case Scalar::F16: return text::exact_literal(ir::to_number(scalar, value.immediate), "h");
    default: bug("WGSL has no {} constant", spate::name_of(scalar));
  }
}

}  // namespace spate::targets::wgsl
