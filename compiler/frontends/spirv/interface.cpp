#include "spate/compiler/frontends/spirv/interface.hpp"

#include <algorithm>
#include <bit>
#include <string_view>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/walk.hpp"

namespace spate::spirv_frontend {
namespace {

using ir::ValueId;

constexpr size_t kMostFields = 1024;

Id pointee_of(const Binary& binary, Id variable) { return binary.type_of(variable)[1]; }

bool is_array(const Instruction& type) { return type.op == SpvOpTypeArray || type.op == SpvOpTypeRuntimeArray; }

Id block_of(const Binary& binary, Id variable) {
  const Instruction& type = binary[pointee_of(binary, variable)];
  return is_array(type) ? type[0] : type.result;
}

std::string joined(const std::string& outer, const std::string& inner) {
  return outer.empty() ? inner : outer + "_" + inner;
}

/// A variable's name as a parameter's. Slang gathers loose parameters in two blocks of its own.
std::string parameter_name(std::string name) {
  for (const std::string_view gathered : {"entryPointParams", "globalParams"}) {
    if (name == gathered) return "";
    if (name.starts_with(gathered) && name[gathered.size()] == '.') name.erase(0, gathered.size() + 1);
  }
  std::ranges::replace(name, '.', '_');
  return name;
}

bool is_coherent(const Binary& binary, Id variable) {
  const Id block = block_of(binary, variable);
  bool coherent = binary.has_vulkan_memory_model;  // There each access says, so any may be.
  for (const SpvDecoration decoration : {SpvDecorationCoherent, SpvDecorationVolatile}) {
    coherent = coherent || binary.decoration(variable, decoration);
    for (uint32_t member = 0; member < binary[block].operands.size(); ++member) {
      coherent = coherent || binary.decoration(block, decoration, member);
    }
  }
  return coherent;
}

}  // namespace

Resource resource_of(const Binary& binary, Id variable) {
  const uint32_t storage = binary[variable][0];
  if (storage == SpvStorageClassPushConstant) return Resource::Uniforms;
  if (storage != SpvStorageClassUniform && storage != SpvStorageClassStorageBuffer) return Resource::None;
  const bool several = is_array(binary[pointee_of(binary, variable)]);
  if (several) return Resource::BufferArray;
  const bool is_constant =
      storage == SpvStorageClassUniform && !binary.decoration(block_of(binary, variable), SpvDecorationBufferBlock);
  return is_constant ? Resource::Uniforms : Resource::Buffer;
}

Interface::Interface(const Binary& binary, const Origin& origin, TypeTable& types, ir::Module& module,
                     const Survey* earlier)
    : binary_(binary),
      origin_(origin),
      types_(types),
      module_(module),
      earlier_(earlier),
      declarations_(origin.declarations) {}

void Interface::declare(const std::set<Id>& variables) {
  for (const Instruction* variable : binary_.variables) {
    const Id id = variable->result;
    if (!variables.contains(id)) continue;
    std::vector<uint32_t> path;
    if (resource_of(binary_, id) == Resource::Uniforms) add_fields(id, pointee_of(binary_, id), "", path);
    if (resource_of(binary_, id) == Resource::Buffer) find_buffer(id, {});
  }
  tell_fields_apart();

  std::vector<Parameter> parameters;
  if (earlier_ == nullptr) {
    ir::Builder builder(module_);
    const ir::TypeId words = module_.types.array(module_.types.scalar(Scalar::U32), 0);
    stand_in_ = module_[builder.add_global({.type = words, .writable = true})].pointer;
  } else {
    for (const auto& [key, use] : *earlier_) {
      if (!key.field) add_buffer_parameters(key, use, parameters);
    }
  }
  for (size_t index = 0; index < fields_.size(); ++index) add_field_parameters(index, parameters);
  add_in_order(std::move(parameters));
}

/// Stops counting soon after it is past the limit of an array.
uint64_t Interface::count_uniforms(Id type, uint32_t depth) const {
  if (!has_uniform_parts(binary_[type]) || depth == kDeepestType) return 1;
  uint64_t count = 0;
  for (uint32_t index = 0; index < types_.part_count(type) && count <= kMostUniformsInArray; ++index) {
    count += std::max<uint64_t>(count_uniforms(types_.part(type, index), depth + 1), 1);
  }
  return count;
}

void Interface::add_fields(Id variable, Id type, const std::string& name, std::vector<uint32_t>& path) {
  const SpvOp kind = binary_[type].op;
  const bool is_table = kind == SpvOpTypeArray && count_uniforms(type, 0) > kMostUniformsInArray;
  if (is_table || !has_uniform_parts(binary_[type])) {
    try {
      types_[type];
    } catch (const Error& error) {
      fail("the uniform {:?}: {}", name, error.what());
    }
    if (fields_.size() == kMostFields) fail("there are more than {} uniforms; put the data in a buffer", kMostFields);
    field_at_[{variable, path}] = fields_.size();
    fields_.push_back(
        {.name = name, .block = parameter_name(binary_.name(variable)), .type = type, .is_table = is_table});
    return;
  }
  if (path.size() == kDeepestType) fail("the uniform {:?} nests more than {} deep", name, kDeepestType);
  for (uint32_t index = 0; index < types_.part_count(type); ++index) {
    const std::string part = kind == SpvOpTypeStruct ? types_.member_name(type, index) : std::to_string(index);
    path.push_back(index);
    add_fields(variable, types_.part(type, index), types_.is_wrapper(type) ? name : joined(name, part), path);
    path.pop_back();
  }
}

/// Fields of one name in several blocks take the names of those too.
void Interface::tell_fields_apart() {
  std::map<std::string, std::set<std::string>> blocks;
  for (const Field& field : fields_) blocks[field.name].insert(field.block);
  for (const Declaration& declared : declarations_) {
    if (declared.keep) blocks[declared.name].insert(declared.block);
  }
  const auto rename = [&](auto& one) {
    if (blocks[one.name].size() > 1) one.name = joined(one.block, one.name);
  };
  std::ranges::for_each(fields_, rename);
  std::ranges::for_each(declarations_, rename);
}

void Interface::add_field_parameters(size_t index, std::vector<Parameter>& parameters) {
  Field& field = fields_[index];
  if (field.is_table) {
    const ir::TypeId table = module_.types.array(types_[types_.part(field.type, 0)], 0);
    return parameters.push_back({{.name = field.name, .type = table}, &field.pointer});
  }
  if (earlier_ != nullptr) {
    for (const auto& [key, use] : *earlier_) {
      if (key.field == index) add_buffer_parameters(key, use, parameters);
    }
    if (earlier_->contains({.field = index})) return;
    if (types_.is_device_address(field.type)) return add_buffer_parameters({.field = index}, {}, parameters);
  }
  parameters.push_back({{.name = field.name, .space = ir::Space::Uniform, .type = types_[field.type]}, &field.pointer});
}

void Interface::add_buffer_parameters(const BufferKey& key, const BufferUse& use, std::vector<Parameter>& parameters) {
  std::set<ir::TypeId> views;
  bool natural = true;
  for (const Id block : use.blocks) {
    const Laid first = types_.part(Laid{block}, 0);
    natural = natural && binary_[first.type].op == SpvOpTypeRuntimeArray && types_.offset({block}, 0) == 0 &&
              types_.has_natural_layout(first);
    if (natural) views.insert(types_[types_.part(first.type, 0)]);
  }
  BoundBuffer& bound = buffers_[key];
  bound.written = use.written;
  bound.typed = natural && views.size() == 1 && !(use.in_words && use.written) && !is_untyped(key);

  const auto only = static_cast<Scalar>(std::has_single_bit(use.scalars) ? std::countr_zero(use.scalars) : 0);
  const ir::TypeId word = module_.types.scalar(Scalar::U32);
  const ir::TypeId element = bound.typed ? *views.begin() : (only == Scalar::Bool ? word : module_.types.scalar(only));
  std::string name = key.field ? fields_[*key.field].name : name_of_buffer(use.variable);
  if (key.slot) name = joined(name, key.field ? std::string(1, "xyzw"[*key.slot]) : std::to_string(*key.slot));
  parameters.push_back(
      {{.name = name, .type = module_.types.array(element, 0), .writable = use.written}, &bound.pointer});
  if (use.measured) {
    parameters.push_back({{.name = joined(name, "bytes"), .space = ir::Space::Uniform, .type = word}, &bound.bytes});
  }
}

void Interface::add_in_order(std::vector<Parameter> parameters) {
  const auto is_named = [](const std::string& name) {
    return [&name](const Parameter& parameter) { return parameter.global.name == name; };
  };
  for (const Declaration& declared : declarations_) {
    if (!declared.keep || std::ranges::any_of(parameters, is_named(declared.name))) continue;
    ir::TypeId type = module_.types.vector(declared.scalar, declared.count);
    if (declared.space == ir::Space::Buffer) type = module_.types.array(type, 0);
    parameters.push_back({{.name = declared.name, .space = declared.space, .type = type}});
  }
  std::ranges::stable_sort(parameters, {}, [&](const Parameter& parameter) {
    return std::ranges::find(declarations_, parameter.global.name, &Declaration::name);
  });

  ir::Builder builder(module_);
  for (const Parameter& parameter : parameters) {
    ir::Global global = parameter.global;
    const Declaration* declared = declaration_of(global.name);
    global.span = declared != nullptr ? declared->span : origin_.span;
    if (std::ranges::count_if(parameters, is_named(global.name)) > 1) {
      throw SourceError({.span = global.span,
                         .message = fmt::format("two parameters are named {:?}", global.name),
                         .help = "arguments are bound by name, so rename one"});
    }
    const ValueId pointer = module_[builder.add_global(std::move(global))].pointer;
    if (parameter.pointer != nullptr) *parameter.pointer = pointer;
  }
}

std::string Interface::name_of_buffer(Id variable) const {
  std::string name = binary_.name(variable);
  const Id block = block_of(binary_, variable);
  // A GLSL block may have no name but its members' and its type's.
  if (name.empty()) name = binary_.name(block, binary_[block].operands.size() == 1 ? 0 : Binary::kWhole);
  if (name.empty()) name = fmt::format("buffer{}_{}", binding_of(variable) >> 32U, binding_of(variable) & UINT32_MAX);
  return parameter_name(std::move(name));
}

uint64_t Interface::binding_of(Id variable) const {
  const uint64_t set = binary_.decoration(variable, SpvDecorationDescriptorSet).value_or(0);
  return set << 32U | binary_.decoration(variable, SpvDecorationBinding).value_or(variable);
}

BufferKey Interface::key_of(Id variable, std::optional<uint64_t> slot) const {
  const auto declared = std::ranges::find(origin_.declarations, name_of_buffer(variable), &Declaration::name);
  return {.binding = binding_of(variable),
          .declaration = static_cast<size_t>(declared - origin_.declarations.begin()),
          .slot = slot};
}

const Declaration* Interface::declaration_of(const std::string& name) const {
  const auto found = std::ranges::find(declarations_, name, &Declaration::name);
  return found == declarations_.end() ? nullptr : &*found;
}

bool Interface::is_untyped(const BufferKey& key) const {
  const BufferUse& use = (earlier_ != nullptr ? *earlier_ : survey_).at(key);
  const Declaration* declared = use.variable != 0 ? declaration_of(name_of_buffer(use.variable)) : nullptr;
  return declared != nullptr && declared->untyped;
}

ValueId Interface::load_field(Writer& writer, Id variable, const std::vector<uint32_t>& path) {
  const size_t index = field_at_.at({variable, path});
  const Field& field = fields_[index];
  // A field that has become a buffer has no number. What stands for it is gone from any code that only indexes by it.
  const ValueId value = field.pointer ? writer.load(field.pointer)
                                      : module_.values.add({.op = ir::Op::Parameter, .type = types_[field.type]});
  field_values_[value] = index;
  return value;
}

ValueId Interface::table_at(Id variable, const std::vector<uint32_t>& path) const {
  const auto found = field_at_.find({variable, path});
  return found != field_at_.end() && fields_[found->second].is_table ? fields_[found->second].pointer : ValueId{};
}

std::optional<size_t> Interface::field_of(ValueId value) const {
  while (module_[value].op == ir::Op::Bitcast) value = module_[value].operands[0];
  if (const auto known = field_values_.find(value); known != field_values_.end()) return known->second;
  if (module_[value].op != ir::Op::Load) return std::nullopt;
  const auto loaded = std::ranges::find(fields_, module_[value].operands[0], &Field::pointer);
  return loaded != fields_.end() ? std::optional<size_t>(loaded - fields_.begin()) : std::nullopt;
}

bool Interface::holds_field(ValueId value) const {
  const auto passes_on = [&](const ir::Value& step) {
    return step.op == ir::Op::Extract || step.op == ir::Op::Convert || step.op == ir::Op::Bitcast ||
           (step.op == ir::Op::Add && module_[step.type].scalar == Scalar::U64);
  };
  while (passes_on(module_[value])) value = module_[value].operands[0];
  if (!is_integer(module_.type_of(value).scalar) && module_.type_of(value).is_scalar_or_vector()) return false;
  const auto inner = [&](ValueId part) { return holds_field(part); };
  return field_values_.contains(value) ||
         (module_[value].op == ir::Op::Construct && std::ranges::any_of(module_[value].operands, inner));
}

std::optional<BufferKey> Interface::picked_by(Id variable, ValueId index) const {
  while (module_[index].op == ir::Op::Convert || module_[index].op == ir::Op::Bitcast) {
    index = module_[index].operands[0];
  }
  const ir::Value& source = module_[index];
  if (source.op == ir::Op::Constant) return key_of(variable, source.immediate);
  if (const auto field = field_of(index)) return BufferKey{.field = field};
  if (source.op != ir::Op::Extract) return std::nullopt;
  const BufferKey key{.slot = module_.constant_bits(source.operands[1]), .field = field_of(source.operands[0])};
  if (!key.slot || !key.field) return std::nullopt;
  // A DescriptorHandle is two words, of which a buffer's has one.
  return binary_.name(variable).starts_with("__slang_resource_heap") ? BufferKey{.field = key.field} : key;
}

BufferKey Interface::find_buffer(Id variable, ValueId index) {
  const std::optional<BufferKey> key = index ? picked_by(variable, index) : key_of(variable);
  if (!key) {
    fail("the index into {:?} is computed; it must be a push-constant field or a constant", name_of_buffer(variable));
  }
  BufferUse& use = survey_[*key];
  if (use.variable == 0) use.variable = variable;
  use.blocks.insert(block_of(binary_, variable));
  use.coherent = use.coherent || is_coherent(binary_, variable);
  return *key;
}

BufferKey Interface::pointed_to_by(ValueId field) {
  const BufferKey key{.field = field_of(field)};
  survey_[key].coherent = true;  // Each access says, so any may be.
  return key;
}

std::set<ValueId> Interface::coherent_buffers() const {
  std::set<ValueId> found;
  for (const auto& [key, bound] : buffers_) {
    if (survey_.contains(key) && survey_.at(key).coherent) found.insert(bound.pointer);
  }
  return found;
}

BoundBuffer Interface::buffer(const BufferKey& key) const {
  return earlier_ != nullptr ? buffers_.at(key) : BoundBuffer{.pointer = stand_in_};
}

void Interface::check_index_fields(Diagnostics& diagnostics) const {
  ir::walk(module_, [&](ValueId user) {
    for (const ValueId operand : module_[user].operands) {
      if (module_[operand].op != ir::Op::Parameter || !field_values_.contains(operand)) continue;
      diagnostics.report({.span = module_[user].span,
                          .message = fmt::format("{:?} picks a buffer, so it can't also be used as a number",
                                                 fields_[field_values_.at(operand)].name),
                          .help = "it becomes a buffer parameter; add another field for the number"});
    }
  });
}

}  // namespace spate::spirv_frontend
