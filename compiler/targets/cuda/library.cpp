#include "spate/compiler/targets/cuda/library.hpp"

#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/evaluate.hpp"

namespace spate::targets::cuda {
namespace {

using ir::Op;
using ir::Shape;
using text::call;
using text::Expression;

constexpr Shape kPosition{Scalar::U32, 3};

std::string vector_name(Shape shape) {
  const std::string_view scalar = name_of(shape.scalar);
  if (shape.scalar == Scalar::F16) return fmt::format("vec{}h", shape.count);
  return fmt::format("vec{}{}", shape.count, bytes_of(shape.scalar) == 4 ? scalar.substr(0, 1) : scalar);
}

}  // namespace

std::string Library::type_name(Shape shape) {
  if (shape.count > 1) {
    const std::string name = vector_name(shape);
    prelude_.define(name, [&] {
      const std::string scalar = type_name({shape.scalar, 1});
      const bool aligned = shape.count != 3 && shape.scalar != Scalar::Bool;
      const std::string alignment = aligned ? fmt::format("alignas({}) ", shape.count * bytes_of(shape.scalar)) : "";
      const std::string_view components = std::string_view("x, y, z, w").substr(0, (3 * shape.count) - 2);
      if (!subscripted_.contains({shape.scalar, shape.count})) {
        return fmt::format("struct {}{} {{ {} {}; }};", alignment, name, scalar, components);
      }
      return fmt::format(
          "struct {0}{1} {{\n  {2} {3};\n"
          "  {4} {2}& operator[](unsigned i) {{ return reinterpret_cast<{2}*>(this)[i]; }}\n"
          "  {4} {2} operator[](unsigned i) const {{ return reinterpret_cast<const {2}*>(this)[i]; }}\n}};",
          alignment, name, scalar, components, kDeviceFunction);
    });
    return name;
  }
  const auto alias = [&](std::string_view type) {
    const std::string name(name_of(shape.scalar));
    prelude_.define(name, [&] { return fmt::format("using {} = {};", name, type); });
    return name;
  };
  switch (shape.scalar) {
    case Scalar::Bool: return "bool";
    case Scalar::I32: return "int";
    case Scalar::U32: return "unsigned";
    case Scalar::F32: return "float";
    case Scalar::I64: return alias("long long");
    case Scalar::U64: return alias("unsigned long long");
    case Scalar::U8: return alias("unsigned char");
    case Scalar::U16: return alias("unsigned short");
    case Scalar::F16: prelude_.define("half", [] { return "struct half { unsigned short bits; };"; }); return "half";
    case Scalar::BF16: break;
  }
  bug("{} reached the CUDA printer", name_of(shape.scalar));
}

std::string Library::element_name(Shape shape) {
  if (shape.count != 3) return type_name(shape);
  prelude_.define("padded", [] {
    return fmt::format(
        "template <class V>\nstruct alignas(sizeof(V) / 3 * 4) padded : V {{\n"
        "  {0} void operator=(const V& v) {{ V::operator=(v); }}\n"
        "  {0} void operator=(const padded& v) {{ V::operator=(v); }}\n}};",
        kDeviceFunction);
  });
  return fmt::format("padded<{}>", type_name(shape));
}

std::string Library::array_name(const std::string& element, uint32_t count) {
  prelude_.define("array", [] {
    return fmt::format(
        "template <class T, unsigned N>\nstruct array {{\n  T elements[N];\n"
        "  {0} T& operator[](unsigned i) {{ return elements[i]; }}\n"
        "  {0} const T& operator[](unsigned i) const {{ return elements[i]; }}\n}};",
        kDeviceFunction);
  });
  return fmt::format("array<{}, {}>", element, count);
}

Expression Library::constant(Scalar scalar, uint64_t bits) {
  switch (scalar) {
    case Scalar::Bool: return {bits != 0 ? "true" : "false"};
    case Scalar::U32: return text::unsigned_literal(bits, "u");
    case Scalar::U64: return text::unsigned_literal(bits, "ull");
    case Scalar::I32:
    case Scalar::I64: {
      const std::string_view suffix = scalar == Scalar::I64 ? "ll" : "";
      const int64_t number = ir::to_integer(scalar, bits);
      if (number != (scalar == Scalar::I64 ? INT64_MIN : INT32_MIN)) return text::signed_literal(number, suffix);
      return text::binary(text::signed_literal(number + 1, suffix), "-", {"1"});
    }
    case Scalar::F32: {
      const double number = ir::to_number(scalar, bits);
      if (std::isfinite(number)) return text::float_literal(static_cast<float>(number), "f");
      return {fmt::format("__uint_as_float({:#x}u /* {} */)", bits, ir::to_text(scalar, bits))};
    }
    case Scalar::F16:
      return {fmt::format("{}{{{:#06x} /* {} */}}", type_name({scalar, 1}), bits, ir::to_text(scalar, bits))};
    default: return call(type_name({scalar, 1}), {text::unsigned_literal(bits, "")});
  }
}

void Library::define(const std::string& name, const Operation& operation, const Body& body) {
  std::vector<std::string> declarations;
  Expressions parameters;
  for (const Shape shape : operation.operands) {
    parameters.push_back({std::string(1, static_cast<char>('a' + parameters.size()))});
    const bool is_updated = declarations.empty() && operation.op == Op::Store;
    declarations.push_back(fmt::format("{}{} {}", type_name(shape), is_updated ? "&" : "", parameters.back().text));
  }
  const std::string key = fmt::format("{}({})", name, fmt::join(declarations, ", "));
  prelude_.define(key, [&] {
    const std::string result = operation.op == Op::Store ? "void" : type_name(operation.result);
    const std::string statements = body(parameters);
    const bool is_short = !statements.contains('\n') && key.size() + statements.size() < 80;
    return is_short ? fmt::format("{} {} {} {{ {} }}", kDeviceFunction, result, key, statements)
                    : fmt::format("{} {} {} {{\n  {}\n}}", kDeviceFunction, result, key, statements);
  });
}

Expression Library::call_helper(const std::string& name, const Operation& operation, const Expressions& operands,
                                const Body& body) {
  define(name, operation, body);
  return call(name, operands);
}

void Library::define_compound(const Operation& operation) {
  if (operation.result.count == 1 && operation.result.scalar != Scalar::F16) return;
  define(fmt::format("operator{}=", text::symbol_of(operation.op, operation.result.scalar)),
         {.op = Op::Store, .operands = operation.operands},
         [&](const Expressions& parameters) { return fmt::format("a = {};", apply(operation, parameters).text); });
}

Expression Library::splat(Shape vector, const Expression& scalar) {
  return call_helper("splat_" + type_name(vector), {.result = vector, .operands = {{vector.scalar, 1}}}, {scalar},
                     [&](const Expressions& parameters) {
                       return fmt::format("return {{{}}};",
                                          text::comma_separated(Expressions(vector.count, parameters[0])));
                     });
}

Expression Library::bit_cast(Shape to, const Expression& value) {
  prelude_.define("bit_cast", [] {
    return fmt::format(
        "template <class To, class From>\n{} To bit_cast(From from) {{\n"
        "  To to;\n  memcpy(&to, &from, sizeof to);\n  return to;\n}}",
        kDeviceFunction);
  });
  return call(fmt::format("bit_cast<{}>", type_name(to)), {value});
}

Expression Library::position(Op op) {
  const auto& size = workgroup_size_;
  const auto function = [&](Shape result, const std::string& expression) {
    return call_helper(std::string(ir::info(op).name), {.result = result}, {},
                       [&](const Expressions&) { return fmt::format("return {};", expression); });
  };
  const auto global = [&](uint32_t axis) {
    const std::string_view name = text::component_name(axis);
    return size.at(axis) == 1 ? fmt::format("blockIdx.{}", name)
                              : fmt::format("blockIdx.{0} * {1}u + threadIdx.{0}", name, size.at(axis));
  };
  switch (op) {
    case Op::LocalId: return function(kPosition, "{threadIdx.x, threadIdx.y, threadIdx.z}");
    case Op::GroupId: return function(kPosition, "{blockIdx.x, blockIdx.y, blockIdx.z}");
    case Op::GroupCount: return function(kPosition, "{gridDim.x, gridDim.y, gridDim.z}");
    case Op::GlobalId: return function(kPosition, fmt::format("{{{}, {}, {}}}", global(0), global(1), global(2)));
    case Op::LocalIndex: {
      if (size[1] == 1 && size[2] == 1) return {"threadIdx.x"};
      const std::string row = size[2] == 1 ? "threadIdx.y" : fmt::format("(threadIdx.z * {}u + threadIdx.y)", size[1]);
      return function({Scalar::U32, 1}, fmt::format("{} * {}u + threadIdx.x", row, size[0]));
    }
    case Op::SubgroupLane: return text::binary(position(Op::LocalIndex), "%", {"32u"});
    case Op::SubgroupId: return text::binary(position(Op::LocalIndex), "/", {"32u"});
    default: bug("{} reached the CUDA printer", ir::info(op).name);
  }
}

Expression Library::atomic(Op op, const Expressions& operands) {
  switch (op) {
    case Op::AtomicAdd: return call("atomicAdd", operands);
    case Op::AtomicMin: return call("atomicMin", operands);
    case Op::AtomicMax: return call("atomicMax", operands);
    case Op::AtomicAnd: return call("atomicAnd", operands);
    case Op::AtomicOr: return call("atomicOr", operands);
    case Op::AtomicXor: return call("atomicXor", operands);
    case Op::AtomicExchange: return call("atomicExch", operands);
    case Op::AtomicCompareExchange: return call("atomicCAS", operands);
    default:
      prelude_.define("atomic_load", [] {
        return fmt::format("template <class T>\n{} T atomic_load(const volatile T* place) {{ return *place; }}",
                           kDeviceFunction);
      });
      return call("atomic_load", operands);
  }
}

}  // namespace spate::targets::cuda
