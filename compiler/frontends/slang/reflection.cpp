#include "spate/compiler/frontends/slang/reflection.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>

#include "spate/compiler/base/attributes.hpp"
#include "spate/compiler/base/fail.hpp"

namespace spate::slang_frontend {
namespace {

using spirv_frontend::Declaration;

constexpr size_t kMostDeclarations = 2048;

std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

SlangReflectionFunction* function_of(slang::IEntryPoint& entry) {
  return reinterpret_cast<SlangReflectionFunction*>(entry.getFunctionReflection());
}

/// Where the module declares a name at its top level, if it does.
std::optional<Span> find_declared(const Program& program, std::string_view name) {
  auto* module = reinterpret_cast<SlangReflectionDecl*>(program.module.getModuleReflection());
  const unsigned count = SPATE_SLANG(spReflectionDecl_getChildrenCount)(module);
  for (unsigned index = 0; index < count; ++index) {
    SlangReflectionDecl* child = SPATE_SLANG(spReflectionDecl_getChild)(module, index);
    slang::SourceLocation location;
    if (text_or_empty(SPATE_SLANG(spReflectionDecl_getName)(child)) != name ||
        SLANG_FAILED(
            program.session.getDeclSourceLocation(reinterpret_cast<slang::DeclReflection*>(child), &location))) {
      continue;
    }
    if (const SourceFile* file = program.files.find(text_or_empty(location.filePath))) {
      return spirv_frontend::token_at(*file, static_cast<uint32_t>(location.line),
                                      static_cast<uint32_t>(location.column));
    }
  }
  return std::nullopt;
}

std::optional<Scalar> scalar_of(SlangReflectionType* type) {
  const SlangTypeKind kind = SPATE_SLANG(spReflectionType_GetKind)(type);
  if (kind != SLANG_TYPE_KIND_SCALAR && kind != SLANG_TYPE_KIND_VECTOR && kind != SLANG_TYPE_KIND_MATRIX)
    return std::nullopt;
  switch (SPATE_SLANG(spReflectionType_GetScalarType)(type)) {
    case SLANG_SCALAR_TYPE_BOOL:
    case SLANG_SCALAR_TYPE_INT32: return Scalar::I32;
    case SLANG_SCALAR_TYPE_UINT32: return Scalar::U32;
    case SLANG_SCALAR_TYPE_INT64: return Scalar::I64;
    case SLANG_SCALAR_TYPE_UINT64: return Scalar::U64;
    case SLANG_SCALAR_TYPE_FLOAT16: return Scalar::F16;
    case SLANG_SCALAR_TYPE_FLOAT32: return Scalar::F32;
    default: return std::nullopt;
  }
}

void set_shape(Declaration& declaration, SlangReflectionType* type) {
  const std::optional<Scalar> scalar = scalar_of(type);
  declaration.scalar = scalar.value_or(Scalar::U32);
  declaration.count = scalar ? SPATE_SLANG(spReflectionType_GetColumnCount)(type) : 1;
}

/// Flattens a parameter under the names that the SPIR-V reader gives its parts. A uniform's name starts at its block,
/// and a buffer, which is in no block, is named by the whole `path`.
class Flattener {
 public:
  std::vector<Declaration> declarations;

  void add(SlangReflectionType* type, Declaration declaration, const std::string& path) {
    if (declarations.size() >= kMostDeclarations) return;
    switch (SPATE_SLANG(spReflectionType_GetKind)(type)) {
      case SLANG_TYPE_KIND_SCALAR:
      case SLANG_TYPE_KIND_VECTOR: return add_uniform(type, std::move(declaration));
      case SLANG_TYPE_KIND_MATRIX:
        for (unsigned row = 0; row < SPATE_SLANG(spReflectionType_GetRowCount)(type); ++row) {
          add_uniform(type, part_of(declaration, std::to_string(row)));
        }
        return;
      case SLANG_TYPE_KIND_POINTER: declaration.space = ir::Space::Buffer; return declarations.push_back(declaration);
      case SLANG_TYPE_KIND_RESOURCE: return add_buffer(type, std::move(declaration), path);
      case SLANG_TYPE_KIND_ARRAY: return add_array(type, std::move(declaration), path);
      case SLANG_TYPE_KIND_STRUCT: return add_fields(type, declaration, path);
      case SLANG_TYPE_KIND_CONSTANT_BUFFER:
      case SLANG_TYPE_KIND_PARAMETER_BLOCK:
        declaration.name.clear();
        declaration.block = path;
        return add(SPATE_SLANG(spReflectionType_GetElementType)(type), std::move(declaration), path);
      default: return;
    }
  }

 private:
  static Declaration part_of(Declaration whole, const std::string& part) {
    whole.name = whole.name.empty() ? part : whole.name + "_" + part;
    return whole;
  }

  void add_uniform(SlangReflectionType* type, Declaration declaration) {
    set_shape(declaration, type);
    declaration.keep = declaration.keep && scalar_of(type).has_value() && !declaration.name.empty();
    declarations.push_back(std::move(declaration));
  }

  void add_fields(SlangReflectionType* type, const Declaration& outer, const std::string& path) {
    const unsigned count = SPATE_SLANG(spReflectionType_GetFieldCount)(type);
    for (unsigned index = 0; index < count; ++index) {
      SlangReflectionVariable* field = SPATE_SLANG(spReflectionType_GetFieldByIndex)(type, index);
      const std::string name = variable_name(field);
      add(SPATE_SLANG(spReflectionVariable_GetType)(field), part_of(outer, name), fmt::format("{}_{}", path, name));
    }
  }

  void add_buffer(SlangReflectionType* type, Declaration declaration, const std::string& path) {
    const auto shape = SPATE_SLANG(spReflectionType_GetResourceShape)(type) & SLANG_RESOURCE_BASE_SHAPE_MASK;
    if (shape != SLANG_STRUCTURED_BUFFER && shape != SLANG_BYTE_ADDRESS_BUFFER) return;
    const SlangResourceAccess access = SPATE_SLANG(spReflectionType_GetResourceAccess)(type);
    const bool counted = access == SLANG_RESOURCE_ACCESS_APPEND || access == SLANG_RESOURCE_ACCESS_CONSUME;
    declaration.name = counted ? path + "_elements" : path;
    declaration.block.clear();
    declaration.space = ir::Space::Buffer;
    declaration.untyped = shape == SLANG_BYTE_ADDRESS_BUFFER;
    if (!declaration.untyped) set_shape(declaration, SPATE_SLANG(spReflectionType_GetResourceResultType)(type));
    declarations.push_back(declaration);
    if (counted) declarations.push_back({.name = path + "_counter", .span = declaration.span});
  }

  void add_array(SlangReflectionType* type, Declaration declaration, const std::string& path) {
    SlangReflectionType* element = SPATE_SLANG(spReflectionType_GetElementType)(type);
    const SlangTypeKind kind = SPATE_SLANG(spReflectionType_GetKind)(element);
    if (kind == SLANG_TYPE_KIND_CONSTANT_BUFFER) return;
    if (kind == SLANG_TYPE_KIND_RESOURCE) {
      declaration.keep = false;  // Only what indexes it becomes a parameter.
      return add_buffer(element, std::move(declaration), path);
    }
    const size_t first = declarations.size();
    const size_t count = std::min(SPATE_SLANG(spReflectionType_GetElementCount)(type), kMostDeclarations);
    for (size_t index = 0; index < count; ++index) {
      add(element, part_of(declaration, std::to_string(index)), fmt::format("{}_{}", path, index));
      const auto is_nested_table = [](const Declaration& one) { return one.is_table; };
      if (declarations.size() - first <= spirv_frontend::kMostUniformsInArray &&
          std::ranges::none_of(std::span(declarations).subspan(first), is_nested_table)) {
        continue;
      }
      declarations.resize(first);
      declaration.space = ir::Space::Buffer;
      declaration.is_table = true;
      set_shape(declaration, element);
      return declarations.push_back(std::move(declaration));
    }
  }
};

/// Adds a parameter that the host gives: not a system value, nor a specialisation constant.
void add_parameter(Flattener& flattener, SlangReflectionVariableLayout* layout, Declaration declaration) {
  SlangReflectionTypeLayout* type = SPATE_SLANG(spReflectionVariableLayout_GetTypeLayout)(layout);
  const SlangParameterCategory category = SPATE_SLANG(spReflectionTypeLayout_GetParameterCategory)(type);
  if (category == SLANG_PARAMETER_CATEGORY_NONE || category == SLANG_PARAMETER_CATEGORY_VARYING_INPUT ||
      category == SLANG_PARAMETER_CATEGORY_SPECIALIZATION_CONSTANT) {
    return;
  }
  const std::string path = declaration.name;
  flattener.add(SPATE_SLANG(spReflectionTypeLayout_GetType)(type), std::move(declaration), path);
}

std::string name_of(SlangReflectionVariableLayout* layout) {
  return variable_name(SPATE_SLANG(spReflectionVariableLayout_GetVariable)(layout));
}

}  // namespace

std::string variable_name(SlangReflectionVariable* variable) {
  return text_or_empty(SPATE_SLANG(spReflectionVariable_GetName)(variable));
}

std::vector<std::pair<std::string, std::string>> attributes_of(slang::IEntryPoint& entry) {
  SlangReflectionFunction* function = function_of(entry);
  std::vector<std::pair<std::string, std::string>> attributes;
  const unsigned count = SPATE_SLANG(spReflectionFunction_GetUserAttributeCount)(function);
  for (unsigned index = 0; index < count; ++index) {
    SlangReflectionUserAttribute* attribute = SPATE_SLANG(spReflectionFunction_GetUserAttribute)(function, index);
    const std::string name = text_or_empty(SPATE_SLANG(spReflectionUserAttribute_GetName)(attribute));
    if (!Attributes::has(name)) continue;  // The user's own, for other tools.
    size_t size = 0;
    const char* text = SPATE_SLANG(spReflectionUserAttribute_GetArgumentValueString)(attribute, 0, &size);
    if (text == nullptr) fail("the attribute {} takes one string in quotes", name);
    attributes.emplace_back(name, std::string(text, size));
  }
  return attributes;
}

Reflection describe(const Program& program, slang::IEntryPoint& entry) {
  const std::string name = text_or_empty(SPATE_SLANG(spReflectionFunction_GetName)(function_of(entry)));
  return {.name = name, .span = find_declared(program, name).value_or(Span{.file = &program.file})};
}

void reflect(const Program& program, slang::ProgramLayout& layout, Reflection& reflection) {
  auto* whole = reinterpret_cast<SlangReflection*>(&layout);
  SlangReflectionEntryPoint* point = SPATE_SLANG(spReflection_getEntryPointByIndex)(whole, 0);
  reflection.is_compute = SPATE_SLANG(spReflectionEntryPoint_getStage)(point) == SLANG_STAGE_COMPUTE;
  SlangUInt wave_size = 0;
  SPATE_SLANG(spReflectionEntryPoint_getComputeWaveSize)(point, &wave_size);
  if (wave_size != 0) reflection.attributes.emplace_back("requires", fmt::format("subgroup_size={}", wave_size));

  Flattener flattener;
  const bool alone = program.module.getDefinedEntryPointCount() == 1;
  for (unsigned index = 0; index < SPATE_SLANG(spReflection_GetParameterCount)(whole); ++index) {
    SlangReflectionVariableLayout* global = SPATE_SLANG(spReflection_GetParameterByIndex)(whole, index);
    const std::string name = name_of(global);
    const Span span = find_declared(program, name).value_or(reflection.span);
    add_parameter(flattener, global, {.name = name, .span = span, .keep = alone});
  }
  for (unsigned index = 0; index < SPATE_SLANG(spReflectionEntryPoint_getParameterCount)(point); ++index) {
    SlangReflectionVariableLayout* own = SPATE_SLANG(spReflectionEntryPoint_getParameterByIndex)(point, index);
    add_parameter(flattener, own, {.name = name_of(own), .span = reflection.span, .keep = true});
  }
  reflection.parameters = std::move(flattener.declarations);
}

}  // namespace spate::slang_frontend
