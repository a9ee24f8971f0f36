#include "spate/tests/cuda_shim/translate.hpp"

#include <algorithm>
#include <ranges>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "spate/tests/cuda_shim/host.hpp"

#define SPATE_QUOTE(...) #__VA_ARGS__
#define SPATE_EXPAND_AND_QUOTE(...) SPATE_QUOTE(__VA_ARGS__)

namespace spate::test::cuda_shim {
namespace {

/// CUDA's builtins and PTX's instructions, as NVIDIA's manuals define them. The shim's own names start with two
/// underscores, which a kernel's never do.
constexpr std::string_view kBuiltins = R"(
static Host* __host;
#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(threads, blocks)
#define __grid_constant__
#define __shared__ static
#define __align__(bytes) __attribute__((aligned(bytes)))
#define threadIdx __host->thread
#define blockIdx __host->block
#define blockDim __host->block_size
#define gridDim __host->grid_size
#define memcpy __builtin_memcpy

#define __UNDEFINED(handler, cause, ...) \
  extern "C" void __ubsan_handle_##handler(__VA_ARGS__) { __host->fault(__host, cause); }
__UNDEFINED(add_overflow, "signed overflow", void*, void*, void*)
__UNDEFINED(sub_overflow, "signed overflow", void*, void*, void*)
__UNDEFINED(mul_overflow, "signed overflow", void*, void*, void*)
__UNDEFINED(negate_overflow, "signed overflow", void*, void*)
__UNDEFINED(divrem_overflow, "an undefined division", void*, void*, void*)
__UNDEFINED(shift_out_of_bounds, "an undefined shift", void*, void*, void*)
__UNDEFINED(float_cast_overflow, "an undefined conversion", void*, void*)
__UNDEFINED(type_mismatch_v1, "a misaligned access", void*, void*)

template <class To, class From> To __as(From from) { To to; memcpy(&to, &from, sizeof to); return to; }
struct __Argument {
  const char* block;
  unsigned offset, size;
  template <class T> operator T() const {
    if (sizeof(T) != size || offset % alignof(T) != 0) __host->fault(__host, "an argument differs from its field");
    T value;
    memcpy(&value, block + offset, size);
    return value;
  }
};

inline float __uint_as_float(unsigned x) { return __as<float>(x); }
inline float __int_as_float(int x) { return __as<float>(x); }
inline unsigned __float_as_uint(float x) { return __as<unsigned>(x); }
inline int __float_as_int(float x) { return __as<int>(x); }
template <class T> T __saturate(float x, T least, T most, T nan) {
  return x != x ? nan : x <= float(least) ? least : x >= float(most) ? most : T(x);
}
inline int __float2int_rz(float x) { return __saturate<int>(x, 1u << 31, ~0u >> 1, 0); }
inline unsigned __float2uint_rz(float x) { return __saturate<unsigned>(x, 0, ~0u, 0); }
inline long long __float2ll_rz(float x) { return __saturate<long long>(x, 1ull << 63, ~0ull >> 1, 1ull << 63); }
inline unsigned long long __float2ull_rz(float x) { return __saturate<unsigned long long>(x, 0, ~0ull, 1ull << 63); }

template <class T> T min(T a, T b) { return b < a ? b : a; }
template <class T> T max(T a, T b) { return b > a ? b : a; }
inline float fminf(float a, float b) { return a != a || b < a || (a == b && __builtin_signbit(b)) ? b : a; }
inline float fmaxf(float a, float b) { return a != a || b > a || (a == b && __builtin_signbit(a)) ? b : a; }
extern "C" float fabsf(float), floorf(float), ceilf(float), rintf(float), truncf(float), sqrtf(float), expf(float),
    exp2f(float), logf(float), log2f(float), sinf(float), cosf(float), tanf(float), asinf(float), acosf(float),
    atanf(float), sinhf(float), coshf(float), tanhf(float), erff(float), fmodf(float, float), powf(float, float),
    atan2f(float, float), fmaf(float, float, float);
#define __fsqrt_rn sqrtf
#define __fmaf_rn fmaf
#define __logf logf
#define __log2f log2f
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
inline float rsqrtf(float x) { return 1 / __builtin_sqrt(x); }
inline float __powf(float x, float y) { return exp2f(y * log2f(x)); }
inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __fdividef(float a, float b) { return a / b; }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline unsigned __brev(unsigned x) {
  unsigned reversed = 0;
  for (int i = 0; i < 32; ++i) reversed |= (x >> i & 1) << (31 - i);
  return reversed;
}
template <class Byte, class T> T __dot4(T a, T b, T sum) {
  for (int i = 0; i < 32; i += 8) sum += Byte(a >> i) * Byte(b >> i);
  return sum;
}
inline int __dp4a(int a, int b, int sum) { return __dot4<signed char>(a, b, sum); }
inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) { return __dot4<unsigned char>(a, b, sum); }

template <class T> T atomicExch(T* place, T x) { const T old = *place; *place = x; return old; }
template <class T> T atomicAdd(T* place, T x) { return atomicExch(place, T(unsigned(*place) + unsigned(x))); }
inline float atomicAdd(float* place, float x) { return atomicExch(place, *place + x); }
template <class T> T atomicMin(T* place, T x) { return atomicExch(place, min(*place, x)); }
template <class T> T atomicMax(T* place, T x) { return atomicExch(place, max(*place, x)); }
template <class T> T atomicAnd(T* place, T x) { return atomicExch(place, *place & x); }
template <class T> T atomicOr(T* place, T x) { return atomicExch(place, *place | x); }
template <class T> T atomicXor(T* place, T x) { return atomicExch(place, *place ^ x); }
template <class T> T atomicCAS(T* place, T expected, T x) { return atomicExch(place, *place == expected ? x : *place); }

inline void __syncthreads() { __host->barrier(__host); }
template <class T> T __shfl_sync(unsigned mask, T x, unsigned lane) {
  return __as<T>(__host->exchange(__host, mask, __as<unsigned>(x))[lane % 32]);
}
template <class T> T __shfl_xor_sync(unsigned mask, T x, unsigned bits) {
  return __shfl_sync(mask, x, __host->lane ^ bits);
}
template <class T> T __shfl_up_sync(unsigned mask, T x, unsigned distance) {
  return __shfl_sync(mask, x, __host->lane < distance ? __host->lane : __host->lane - distance);
}
inline unsigned __ballot_sync(unsigned mask, int vote) {
  const unsigned* votes = __host->exchange(__host, mask, vote != 0);
  unsigned ballot = 0;
  for (int lane = 0; lane < 32; ++lane) ballot |= (votes[lane] & 1) << lane;
  return ballot & mask;
}

inline void __syncwarp() { __host->exchange(__host, ~0u, 0); }
inline unsigned __cvta_generic_to_shared(const void* place) { return __host->shared_address(__host, place); }
template <class... T> void __ptx(const char* text, T&&... operands) {
  void* places[] = {(void*)&operands..., nullptr};
  if (*text) __host->instruction(__host, text, places);
}

inline double __wide(unsigned short half) { return __host->from_half(half); }
inline void __cvt_f32_f16(float& out, unsigned short a) { out = __wide(a); }
inline void __cvt_rn_f16_f32(unsigned short& out, float a) { out = __host->to_half(a); }
inline void __cvt_rn_f16x2_f32(unsigned& out, float high, float low) {
  out = unsigned(__host->to_half(high)) << 16 | __host->to_half(low);
}
inline void __cvt_rn_bf16x2_f32(unsigned& out, float high, float low) {
  auto round = [](float x) { unsigned b = __as<unsigned>(x); return x != x ? 0x7fff : (b + 0x7fff + (b >> 16 & 1)) >> 16; };
  out = round(high) << 16 | round(low);
}
#define __HALF(name, formula) \
  inline void __##name##_f16(unsigned short& out, unsigned short a, unsigned short b, unsigned short c = 0) { \
    out = __host->to_half(formula); \
  } \
  inline void __##name##_f16x2(unsigned& out, unsigned a, unsigned b, unsigned c = 0) { \
    unsigned short low, high; \
    __##name##_f16(low, a, b, c); \
    __##name##_f16(high, a >> 16, b >> 16, c >> 16); \
    out = low | unsigned(high) << 16; \
  }
__HALF(add, __wide(a) + __wide(b)) __HALF(add_rn, __wide(a) + __wide(b))
__HALF(sub, __wide(a) - __wide(b)) __HALF(sub_rn, __wide(a) - __wide(b))
__HALF(mul, __wide(a) * __wide(b)) __HALF(mul_rn, __wide(a) * __wide(b))
__HALF(fma_rn, __wide(a) * __wide(b) + __wide(c))
inline void __sqrt_approx_ftz_f32(float& out, float a) { out = sqrtf(a); }
inline void __rsqrt_approx_ftz_f32(float& out, float a) { out = rsqrtf(a); }
inline void __ex2_approx_ftz_f32(float& out, float a) { out = exp2f(a); }
inline void __tanh_approx_f32(float& out, float a) { out = tanhf(a); }
)";

/// `asm("add.f16 %0, %1, %2;" : "=h"(x) : "h"(y), "h"(z));` becomes `__add_f16((x), (y), (z));`.
std::string call_for_instruction(std::string_view statement) {
  const std::vector<std::string> pieces =
      std::views::split(statement, '"') | std::ranges::to<std::vector<std::string>>();
  const std::string& instruction = pieces.at(1);
  std::string name = instruction.substr(0, instruction.find(' '));
  std::ranges::replace(name, '.', '_');
  std::vector<std::string> operands;
  for (size_t at = instruction.find('%'); at != std::string::npos; at = instruction.find('%', at + 1)) {
    std::string operand = pieces.at(4 + (2 * static_cast<size_t>(instruction.at(at + 1) - '0')));
    if (operand.ends_with(");")) operand.resize(operand.size() - 2);
    operands.push_back(operand.substr(0, operand.rfind(')') + 1));
  }
  return fmt::format("__{}({});", name, fmt::join(operands, ", "));
}

/// `asm volatile("text" : "=r"(x) : "r"(y) : "memory");` becomes `__ptx("text", (x), (y));`.
std::string with_calls_for_statements(std::string code) {
  constexpr std::string_view kOpening = "asm volatile(";
  for (size_t at = code.find(kOpening); at != std::string::npos; at = code.find(kOpening, at)) {
    const size_t length = code.find(");\n", at) - at;
    const auto pieces = std::views::split(code.substr(at, length), '"') | std::ranges::to<std::vector<std::string>>();
    std::string call = fmt::format("__ptx(\"{}\"", pieces.at(1));
    for (size_t i = 4; i < pieces.size(); i += 2) {
      if (pieces[i].starts_with('(')) call += ", " + pieces[i].substr(0, pieces[i].rfind(')') + 1);
    }
    code.replace(at, length, call);
  }
  return code;
}

std::string translate_line(std::string_view line) {
  constexpr std::string_view kLinkage = "extern \"C\" ";
  const std::string_view statement = line.substr(std::min(line.find_first_not_of(' '), line.size()));
  if (statement.starts_with("asm(")) return call_for_instruction(statement);
  // GCC reads `if (bool(f(unsigned(x[i]) << 16u)))` as a declaration, and stops at its array's length.
  for (const std::string_view opening : {"if (", "} else if (", "while ("}) {
    if (statement.starts_with(opening)) return fmt::format("{}true && {}", opening, statement.substr(opening.size()));
  }
  if (statement.starts_with("extern __shared__")) return "unsigned char* dynamic_shared = __host->dynamic_shared;";
  return std::string(statement.starts_with(kLinkage) ? statement.substr(kLinkage.size()) : line);
}

}  // namespace

std::string translate(std::span<const Program> programs) {
  std::string text = fmt::format("{}\n{}", SPATE_EXPAND_AND_QUOTE(SPATE_CUDA_SHIM_HOST), kBuiltins);
  for (size_t i = 0; i < programs.size(); ++i) {
    const Program& program = programs[i];
    text += fmt::format("namespace __program_{0} {{\n#line 1 \"program {0}\"\n", i);
    for (const auto line : std::views::split(with_calls_for_statements(program.code), '\n'))
      text += translate_line(std::string_view(line)) + "\n";
    std::vector<std::string> arguments;
    arguments.reserve(program.fields.size());
    for (const Field& field : program.fields) {
      arguments.push_back(fmt::format("__Argument{{block, {}, {}}}", field.offset, field.size));
    }
    text += fmt::format(
        "}}\nextern \"C\" void launch_{0}(Host* host, const char* block) {{\n"
        "  __host = host;\n  __program_{0}::spate::{1}({2});\n}}\n",
        i, program.entry_point, fmt::join(arguments, ", "));
  }
  return text;
}

}  // namespace spate::test::cuda_shim
