#include "spate/compiler/frontends/slang/reflection.hpp"

#include <optional>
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

std::vector<std::pair<std::string, std::string>> attributes_of(SlangReflectionFunction* function) {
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

std::optional<Scalar> scalar_of(SlangReflectionType* type) {
  const SlangTypeKind kind = SPATE_SLANG(spReflectionType_GetKind)(type);
  if (kind != SLANG_TYPE_KIND_SCALAR && kind != SLANG_TYPE_KIND_VECTOR) return std::nullopt;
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

/// Flattens a parameter under the names that the SPIR-V reader gives its parts.
class Flattener {
 public:
  std::vector<Declaration> declarations;

  void add(SlangReflectionType* type, Declaration declaration) {
    if (declarations.size() >= kMostDeclarations) return;
    switch (SPATE_SLANG(spReflectionType_GetKind)(type)) {
      case SLANG_TYPE_KIND_SCALAR:
      case SLANG_TYPE_KIND_VECTOR:
        set_shape(declaration, type);
        declaration.keep = declaration.keep && scalar_of(type).has_value();
        return declarations.push_back(std::move(declaration));
      case SLANG_TYPE_KIND_RESOURCE: return add_buffer(type, std::move(declaration));
      case SLANG_TYPE_KIND_ARRAY: return add_array(type, std::move(declaration));
      case SLANG_TYPE_KIND_STRUCT: return add_fields(type, declaration, declaration.name + "_");
      case SLANG_TYPE_KIND_CONSTANT_BUFFER:
      case SLANG_TYPE_KIND_PARAMETER_BLOCK:
        return add_fields(SPATE_SLANG(spReflectionType_GetElementType)(type), declaration, "");
      default: return;
    }
  }

  void add_fields(SlangReflectionType* type, const Declaration& outer, const std::string& prefix) {
    const unsigned count = SPATE_SLANG(spReflectionType_GetFieldCount)(type);
    for (unsigned index = 0; index < count; ++index) {
      SlangReflectionVariable* field = SPATE_SLANG(spReflectionType_GetFieldByIndex)(type, index);
      SlangReflectionType* inner = SPATE_SLANG(spReflectionVariable_GetType)(field);
      Declaration declaration = outer;
      // A buffer is in no block of uniforms, so it keeps the whole of its path.
      const bool is_buffer = SPATE_SLANG(spReflectionType_GetKind)(inner) == SLANG_TYPE_KIND_RESOURCE;
      declaration.name =
          (is_buffer ? outer.name + "_" : prefix) + text_or_empty(SPATE_SLANG(spReflectionVariable_GetName)(field));
      add(inner, std::move(declaration));
    }
  }

 private:
  void add_buffer(SlangReflectionType* type, Declaration declaration) {
    const auto shape = SPATE_SLANG(spReflectionType_GetResourceShape)(type) & SLANG_RESOURCE_BASE_SHAPE_MASK;
    if (shape != SLANG_STRUCTURED_BUFFER && shape != SLANG_BYTE_ADDRESS_BUFFER) return;
    declaration.space = ir::Space::Buffer;
    declaration.untyped = shape == SLANG_BYTE_ADDRESS_BUFFER;
    if (!declaration.untyped) set_shape(declaration, SPATE_SLANG(spReflectionType_GetResourceResultType)(type));
    declarations.push_back(std::move(declaration));
  }

  void add_array(SlangReflectionType* type, Declaration declaration) {
    SlangReflectionType* element = SPATE_SLANG(spReflectionType_GetElementType)(type);
    if (SPATE_SLANG(spReflectionType_GetKind)(element) == SLANG_TYPE_KIND_RESOURCE) {
      declaration.keep = false;  // Only what indexes it becomes a parameter.
      return add_buffer(element, std::move(declaration));
    }
    const std::string name = declaration.name;
    const size_t count = std::min(SPATE_SLANG(spReflectionType_GetElementCount)(type), kMostDeclarations);
    for (size_t index = 0; index < count && declarations.size() < kMostDeclarations; ++index) {
      declaration.name = name + "_" + std::to_string(index);
      add(element, declaration);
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
  flattener.add(SPATE_SLANG(spReflectionTypeLayout_GetType)(type), std::move(declaration));
}

std::string name_of(SlangReflectionVariableLayout* layout) {
  SlangReflectionVariable* variable = SPATE_SLANG(spReflectionVariableLayout_GetVariable)(layout);
  return text_or_empty(SPATE_SLANG(spReflectionVariable_GetName)(variable));
}

}  // namespace

Reflection describe(const Program& program, slang::IEntryPoint& entry) {
  const std::string name = text_or_empty(SPATE_SLANG(spReflectionFunction_GetName)(function_of(entry)));
  return {.name = name, .span = find_declared(program, name).value_or(Span{.file = &program.file})};
}

void reflect(const Program& program, slang::IEntryPoint& entry, slang::ProgramLayout& layout, Reflection& reflection) {
  auto* whole = reinterpret_cast<SlangReflection*>(&layout);
  SlangReflectionEntryPoint* point = SPATE_SLANG(spReflection_getEntryPointByIndex)(whole, 0);
  reflection.is_compute = SPATE_SLANG(spReflectionEntryPoint_getStage)(point) == SLANG_STAGE_COMPUTE;
  reflection.attributes = attributes_of(function_of(entry));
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
