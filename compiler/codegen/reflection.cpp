#include "spate/compiler/codegen/reflection.hpp"

#include <array>
#include <utility>

#include <nlohmann/json.hpp>

#include "spate/compiler/codegen/file_names.hpp"

namespace spate::codegen {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array kGridOps{"constant", "uniform",   "add",        "subtract",    "multiply", "divide", "remainder",
                              "min",      "max",       "shift_left", "shift_right", "and",      "or",     "xor",
                              "equal",    "not_equal", "less",       "less_equal",  "select"};
static_assert(kGridOps.size() == std::to_underlying(GridOp::Select) + 1);
constexpr std::array kFieldKinds{"uniform",      "address",     "element_offset", "dynamic_address", "dynamic_index",
                                 "group_offset", "group_count", "zero",           "tensor_map"};
static_assert(kFieldKinds.size() == std::to_underlying(FieldKind::TensorMap) + 1);
constexpr std::array kBindingKinds{"buffer", "dynamic_values", "arguments"};
static_assert(kBindingKinds.size() == std::to_underlying(BindingKind::Arguments) + 1);

std::string text_of(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

template <typename Item, typename Describe>
Json array_of(const std::vector<Item>& items, const Describe& describe) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(describe(item));
  return array;
}

const char* access_name(bool writable) { return writable ? "read_write" : "read"; }

Json describe_parameter(const Parameter& parameter) {
  const bool is_buffer = parameter.kind == ParameterKind::Buffer;
  Json json{{"name", parameter.name},
            {"kind", is_buffer ? "buffer" : "uniform"},
            {"type", parameter.type},
            {"scalar", name_of(parameter.scalar)},
            {"components", parameter.components},
            {"used", parameter.used()}};
  if (is_buffer) {
    json["access"] = access_name(parameter.writable);
    json["reads"] = parameter.reads;
    json["writes"] = parameter.writes;
    json["stride"] = parameter.stride;
    json["alignment"] = parameter.alignment;
  }
  return json;
}

Json describe_step(const KernelInfo& kernel, const GridStep& step) {
  Json json{{"op", kGridOps.at(std::to_underlying(step.op))}};
  const auto [first, second, third] = step.operands;
  switch (step.op) {
    case GridOp::Constant: json["value"] = step.constant; break;
    case GridOp::Uniform:
      json["parameter"] = kernel.parameters.at(first).name;
      json["component"] = second;
      break;
    case GridOp::Select: json["operands"] = {first, second, third}; break;
    default: json["operands"] = {first, second};
  }
  return json;
}

Json describe_kernel(const KernelInfo& kernel) {
  const Attributes& attributes = kernel.attributes;
  Json declared_needs = Json::object();
  if (attributes.device_kind) declared_needs["device"] = name_of(*attributes.device_kind);
  if (attributes.target) declared_needs["target"] = name_of(*attributes.target);
  if (attributes.subgroup_size != 0) declared_needs["subgroup_size"] = attributes.subgroup_size;
  if (attributes.matrix_units) declared_needs["matrix_units"] = true;
  Json tuned = Json::object();
  for (const TunedConstant& constant : attributes.tuned) tuned[constant.name] = constant.value;
  const auto describe = [&](const GridStep& step) { return describe_step(kernel, step); };
  Json grid;
  if (kernel.grid) grid = {{"steps", array_of(kernel.grid->steps, describe)}, {"results", kernel.grid->results}};
  Json guard;
  if (kernel.guard) guard = {{"steps", array_of(kernel.guard->steps, describe)}, {"result", kernel.guard->result}};
  return {{"id", kernel.id()},
          {"kernel_name", attributes.kernel_name},
          {"domain", attributes.domain},
          {"variant", attributes.variant},
          {"dtype", attributes.dtype},
          {"status", name_of(attributes.status)},
          {"requires", declared_needs},
          {"preference", attributes.preference},
          {"labels", attributes.labels},
          {"tuned", tuned},
          {"tuning_rank", attributes.tuning_rank},
          {"uses_matrices", kernel.uses_matrices},
          {"float_mode", name_of(kernel.float_mode)},
          {"workgroup_size", kernel.workgroup_size},
          {"parameters", array_of(kernel.parameters, describe_parameter)},
          {"grid", grid},
          {"guard", guard}};
}

Json describe_tensor_map(const KernelInfo& kernel, const TensorMap& map) {
  return {{"scalar", name_of(map.scalar)},
          {"steps", array_of(map.steps, [&](const GridStep& step) { return describe_step(kernel, step); })},
          {"sizes", map.sizes},
          {"strides", map.strides},
          {"box", map.box},
          {"swizzle_bytes", map.swizzle_bytes}};
}

Json describe_field(const KernelInfo& kernel, const Program& program, const Field& field) {
  Json json{{"kind", kFieldKinds.at(std::to_underlying(field.kind))}};
  if (field.kind == FieldKind::Uniform || field.kind == FieldKind::Address || field.kind == FieldKind::ElementOffset ||
      field.kind == FieldKind::DynamicIndex || field.kind == FieldKind::TensorMap) {
    json["parameter"] = kernel.parameters.at(field.parameter).name;
  }
  json["offset"] = field.offset;
  json["size"] = field.size;
  if (field.kind == FieldKind::ElementOffset) json["unit"] = field.unit;
  if (field.kind == FieldKind::TensorMap)
    json.update(describe_tensor_map(kernel, program.tensor_maps.at(field.unit - 1)));
  return json;
}

Json names_of(const KernelInfo& kernel, const std::vector<uint32_t>& parameters) {
  return array_of(parameters, [&](uint32_t at) { return kernel.parameters.at(at).name; });
}

Json describe_binding(const KernelInfo& kernel, Output output, const Binding& binding) {
  Json json{{"group", 0},
            {"binding", binding.slot},
            {"kind", kBindingKinds.at(std::to_underlying(binding.kind))},
            {"access", access_name(binding.writable)},
            {"parameters", names_of(kernel, binding.parameters)}};
  if (output == Output::Hlsl) {
    const char letter = binding.kind == BindingKind::Arguments ? 'b' : binding.writable ? 'u' : 't';
    json["register"] = letter + std::to_string(binding.slot);
  }
  return json;
}

Json describe_matrix_shape(const MatrixShape& shape) {
  const auto input = [&](bool is_signed) { return is_signed ? "i8" : name_of(shape.input); };
  return {{"m", shape.m},
          {"n", shape.n},
          {"k", shape.k},
          {"a", input(shape.a_signed)},
          {"b", input(shape.b_signed)},
          {"accumulator", name_of(shape.accumulator)}};
}

Json describe_requirements(const KernelFile& file) {
  const Requirements& needs = file.program.requirements;
  Json features = Json::array();
  for (uint32_t index = 0; index < kFeatureCount; ++index) {
    if (const auto feature = static_cast<Feature>(index); needs.features.has(feature)) {
      features.push_back(name_of(feature));
    }
  }
  if (file.integer_dot) features.push_back("integer_dot");
  if (file.float_controls) features.push_back("float_controls");
  return {{"features", features},
          {"subgroup_size", needs.subgroup_size},
          {"workgroup_bytes", needs.workgroup_bytes},
          {"buffers", needs.buffers},
          {"matrix_units", name_of(needs.matrix_units)},
          {"matrix_shapes", array_of(needs.matrix_shapes, describe_matrix_shape)}};
}

Json describe_api(const ApiNeeds& api) {
  return {{"name", api.name},
          {"version", api.version},
          {"extensions", api.extensions},
          {"features", api.features},
          {"properties", api.properties}};
}

Json describe_file(const KernelInfo& kernel, const KernelFile& file) {
  const Program& program = file.program;
  const Json fields =
      array_of(program.fields, [&](const Field& field) { return describe_field(kernel, program, field); });
  const Json bindings =
      array_of(program.bindings, [&](const Binding& one) { return describe_binding(kernel, file.output, one); });
  Json alignments = Json::object();
  for (const auto& [parameter, bytes] : file.view_alignments) alignments[kernel.parameters.at(parameter).name] = bytes;
  return {
      {"file", program_file_name(kernel.attributes, file.output)},
      {"entry_point", program.entry_point},
      {"language_version", file.language_version},
      {"api", describe_api(file.api)},
      {"requirements", describe_requirements(file)},
      {"workgroup_size", file.workgroup_size},
      {"arguments", {{"bytes", program.argument_bytes}, {"inline_bytes", program.inline_bytes}, {"fields", fields}}},
      {"bindings", bindings},
      {"view_alignments", alignments}};
}

}  // namespace

std::string reflection_json(const KernelFiles& kernel) {
  Json json{{"format", kReflectionFormat}, {"version", kReflectionVersion}};
  json.update(describe_kernel(kernel.info));
  json["aliases"] = array_of(kernel.aliases, [&](const auto& set) { return names_of(kernel.info, set); });
  Json& files = json["targets"] = Json::object();
  for (const KernelFile& file : kernel.files) files[name_of(file.output)] = describe_file(kernel.info, file);
  return text_of(json);
}

std::string listing_json(std::span<const KernelInfo> kernels) {
  Json array = Json::array();
  for (const KernelInfo& kernel : kernels) array.push_back(describe_kernel(kernel));
  return text_of(array);
}

}  // namespace spate::codegen
