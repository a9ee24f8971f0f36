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

}  // namespace

Resource resource_of(const Binary& binary, Id variable) {
  const uint32_t storage = binary[variable][0];
  if (storage == SpvStorageClassPushConstant) return Resource::Uniforms;
  if (storage != SpvStorageClassUniform && storage != SpvStorageClassStorageBuffer) return Resource::None;
  const bool several = is_array(binary[pointee_of(binary, variable)]);
  if (storage == SpvStorageClassUniform && !binary.decoration(block_of(binary, variable), SpvDecorationBufferBlock)) {
    if (several) fail("{:?} is an array of constant buffers, which is not supported", binary.name(variable));
    return Resource::Uniforms;
  }
  return several ? Resource::BufferArray : Resource::Buffer;
}

Interface::Interface(const Binary& binary, const Origin& origin, TypeTable& types, ir::Module& module,
                     const Survey* earlier)
    : binary_(binary), origin_(origin), types_(types), module_(module), earlier_(earlier) {}

void Interface::declare(const std::set<Id>& variables) {
  for (const Instruction* variable : binary_.variables) {
    const Id id = variable->result;
    if (!variables.contains(id)) continue;
    std::vector<uint32_t> path;
    if (resource_of(binary_, id) == Resource::Uniforms) add_fields(id, pointee_of(binary_, id), "", path);
    if (resource_of(binary_, id) == Resource::Buffer) find_buffer(id, {});
  }

  std::vector<Parameter> parameters;
  if (earlier_ == nullptr) {
    ir::Builder builder(module_);
    const ir::TypeId words = module_.types.array(module_.types.scalar(Scalar::U32), 0);
    stand_in_ = module_[builder.add_global({.type = words, .writable = true})].pointer;
  } else {
    for (const auto& [key, use] : *earlier_) {
      if (!key.field) parameters.push_back(buffer_parameter(key, use));
    }
  }
  for (size_t index = 0; index < fields_.size(); ++index) {
    Field& field = fields_[index];
    const BufferKey key{.field = index};
    if (earlier_ != nullptr && earlier_->contains(key)) {
      parameters.push_back(buffer_parameter(key, earlier_->at(key)));
    } else {
      parameters.push_back(
          {{.name = field.name, .space = ir::Space::Uniform, .type = types_[field.type]}, &field.pointer});
    }
  }
  add_in_order(std::move(parameters));
}

void Interface::add_fields(Id variable, Id type, const std::string& name, std::vector<uint32_t>& path) {
  const SpvOp kind = binary_[type].op;
  if (kind != SpvOpTypeStruct && kind != SpvOpTypeArray) {
    try {
      types_[type];
    } catch (const Error& error) {
      fail("the uniform {:?}: {}", name, error.what());
    }
    if (fields_.size() == kMostFields) fail("there are more than {} uniforms; put the data in a buffer", kMostFields);
    field_at_[{variable, path}] = fields_.size();
    fields_.push_back({.name = name, .type = type});
    return;
  }
  if (path.size() == kDeepestType) fail("the uniform {:?} nests more than {} deep", name, kDeepestType);
  for (uint32_t index = 0; index < types_.part_count(type); ++index) {
    const std::string part = kind == SpvOpTypeArray ? std::to_string(index) : types_.member_name(type, index);
    path.push_back(index);
    add_fields(variable, types_.part(type, index), types_.is_wrapper(type) ? name : joined(name, part), path);
    path.pop_back();
  }
}

Interface::Parameter Interface::buffer_parameter(const BufferKey& key, const BufferUse& use) {
  std::set<ir::TypeId> views;
  bool natural = true;
  for (const Id block : use.blocks) {
    const Id first = types_.part(block, 0);
    natural = natural && binary_[first].op == SpvOpTypeRuntimeArray && types_.offset(block, 0) == 0 &&
              types_.has_natural_layout(first);
    if (natural) views.insert(types_[types_.part(first, 0)]);
  }
  BoundBuffer& bound = buffers_[key];
  bound.written = use.written;
  bound.typed = natural && views.size() == 1 && !is_untyped(key);

  const auto only = static_cast<Scalar>(std::has_single_bit(use.scalars) ? std::countr_zero(use.scalars) : 0);
  const ir::TypeId element =
      bound.typed ? *views.begin() : module_.types.scalar(only == Scalar::Bool ? Scalar::U32 : only);
  std::string name = key.field ? fields_[*key.field].name : name_of_buffer(use.variable);
  if (key.slot) name = joined(name, std::to_string(*key.slot));
  return {{.name = std::move(name), .type = module_.types.array(element, 0), .writable = use.written}, &bound.pointer};
}

void Interface::add_in_order(std::vector<Parameter> parameters) {
  const auto is_named = [](const std::string& name) {
    return [&name](const Parameter& parameter) { return parameter.global.name == name; };
  };
  for (const Declaration& declared : origin_.declarations) {
    if (!declared.keep || std::ranges::any_of(parameters, is_named(declared.name))) continue;
    ir::TypeId type = module_.types.vector(declared.scalar, declared.count);
    if (declared.space == ir::Space::Buffer) type = module_.types.array(type, 0);
    parameters.push_back({{.name = declared.name, .space = declared.space, .type = type}});
  }
  std::ranges::stable_sort(parameters, {}, [&](const Parameter& parameter) {
    return std::ranges::find(origin_.declarations, parameter.global.name, &Declaration::name);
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
  constexpr std::string_view kEntryPrefix = "entryPointParams.";
  if (name.starts_with(kEntryPrefix)) name.erase(0, kEntryPrefix.size());
  std::ranges::replace(name, '.', '_');
  return name;
}

uint64_t Interface::binding_of(Id variable) const {
  const uint64_t set = binary_.decoration(variable, SpvDecorationDescriptorSet).value_or(0);
  return set << 32U | binary_.decoration(variable, SpvDecorationBinding).value_or(variable);
}

const Declaration* Interface::declaration_of(const std::string& name) const {
  const auto found = std::ranges::find(origin_.declarations, name, &Declaration::name);
  return found == origin_.declarations.end() ? nullptr : &*found;
}

bool Interface::is_untyped(const BufferKey& key) const {
  const BufferUse& use = (earlier_ != nullptr ? *earlier_ : survey_).at(key);
  const Declaration* declared = declaration_of(name_of_buffer(use.variable));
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

bool Interface::holds_field(ValueId value) const {
  const auto inner = [&](ValueId part) { return holds_field(part); };
  return field_values_.contains(value) ||
         (module_[value].op == ir::Op::Construct && std::ranges::any_of(module_[value].operands, inner));
}

BufferKey Interface::find_buffer(Id variable, ValueId index) {
  BufferKey key{.binding = binding_of(variable)};
  if (index) {
    while (module_[index].op == ir::Op::Convert || module_[index].op == ir::Op::Bitcast) {
      index = module_[index].operands[0];
    }
    const ir::Value& source = module_[index];
    const auto is_loaded = [&](const Field& field) {
      return source.op == ir::Op::Load && source.operands[0] == field.pointer;
    };
    if (const auto loaded = std::ranges::find_if(fields_, is_loaded); loaded != fields_.end()) {
      key = {.field = loaded - fields_.begin()};
    } else if (field_values_.contains(index)) {
      key = {.field = field_values_.at(index)};
    } else if (source.op == ir::Op::Constant) {
      key.slot = source.immediate;
    } else {
      fail("the index into {:?} is computed; it must be a push-constant field or a constant", name_of_buffer(variable));
    }
  }
  BufferUse& use = survey_[key];
  if (use.variable == 0) use.variable = variable;
  use.blocks.insert(block_of(binary_, variable));
  return key;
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
