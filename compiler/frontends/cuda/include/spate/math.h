#pragma once

#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#define CUDART_INF_F INFINITY
#define CUDART_NAN_F NAN
#define CUDART_PI_F float(M_PI)

__device__ float __fadd_rn(float, float) __SPATE_EXACT("add");
__device__ float __fsub_rn(float, float) __SPATE_EXACT("subtract");
__device__ float __fmul_rn(float, float) __SPATE_EXACT("multiply");
__device__ float __fdiv_rn(float, float) __SPATE_EXACT("divide");
__device__ float __fmaf_rn(float, float, float) __SPATE_EXACT("fma");
__device__ float __fsqrt_rn(float) __SPATE_EXACT("sqrt");
__device__ inline float __frcp_rn(float x) { return __fdiv_rn(1.0f, x); }

__device__ inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
__device__ inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
__device__ inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
__device__ inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }

// C++'s overloads beside each of C's `float` functions. A `double` is computed as a `float`.
#define __SPATE_OVERLOADS_1(name)                                                 \
  __device__ inline float name(float x) { return name##f(x); }                    \
  __device__ inline double name(double x) { return name##f(x); }                  \
  template <class T>                                                              \
    requires std::is_integral_v<T>                                                \
  __device__ double name(T x) { return name##f(x); }                              \
  namespace std { using ::name, ::name##f; }
#define __SPATE_OVERLOADS_2(name)                                                 \
  __device__ inline float name(float a, float b) { return name##f(a, b); }        \
  template <class A, class B>                                                     \
    requires(std::is_arithmetic_v<A> && std::is_arithmetic_v<B>)                  \
  __device__ auto name(A a, B b) {                                                \
    using Result = std::conditional_t<std::is_same_v<decltype(a + b), float>, float, double>; \
    return Result(name##f(a, b));                                                 \
  }                                                                               \
  namespace std { using ::name, ::name##f; }
#define __SPATE_MATH_1(name, op) __device__ float name##f(float) __SPATE_OP(op); __SPATE_OVERLOADS_1(name)
#define __SPATE_MATH_2(name, op) __device__ float name##f(float, float) __SPATE_OP(op); __SPATE_OVERLOADS_2(name)

__SPATE_MATH_1(fabs, "abs")
__SPATE_MATH_1(floor, "floor")
__SPATE_MATH_1(ceil, "ceil")
__SPATE_MATH_1(trunc, "trunc")
__SPATE_MATH_1(rint, "round")
__SPATE_MATH_1(nearbyint, "round")
__SPATE_MATH_1(sqrt, "sqrt")
__SPATE_MATH_1(rsqrt, "inverseSqrt")
__SPATE_MATH_1(exp, "exp")
__SPATE_MATH_1(exp2, "exp2")
__SPATE_MATH_1(log, "log")
__SPATE_MATH_1(log2, "log2")
__SPATE_MATH_1(sin, "sin")
__SPATE_MATH_1(cos, "cos")
__SPATE_MATH_1(tan, "tan")
__SPATE_MATH_1(asin, "asin")
__SPATE_MATH_1(acos, "acos")
__SPATE_MATH_1(atan, "atan")
__SPATE_MATH_1(sinh, "sinh")
__SPATE_MATH_1(cosh, "cosh")
__SPATE_MATH_1(tanh, "tanh")
__SPATE_MATH_1(erf, "erf")
__SPATE_MATH_2(pow, "pow")
__SPATE_MATH_2(atan2, "atan2")
__SPATE_MATH_2(fmod, "remainder")
__SPATE_MATH_2(fmin, "min")
__SPATE_MATH_2(fmax, "max")
__device__ float fmaf(float, float, float) __SPATE_OP("fma");
__device__ float fma(float, float, float) __SPATE_OP("fma");
__device__ float abs(float) __SPATE_OP("abs");
__device__ double abs(double) __SPATE_OP("abs");
__device__ bool isnan(float) __SPATE_OP("is_nan");
__device__ bool isinf(float) __SPATE_OP("is_inf");

#define __SPATE_FLOAT_EXTREME(name)                           \
  __device__ float name(float, float) __SPATE_OP(#name);      \
  __device__ double name(float, double) __SPATE_OP(#name);    \
  __device__ double name(double, float) __SPATE_OP(#name);    \
  __device__ double name(double, double) __SPATE_OP(#name);
__SPATE_FLOAT_EXTREME(min)
__SPATE_FLOAT_EXTREME(max)

__device__ inline bool isfinite(float x) { return (__float_as_uint(x) & 0x7f800000) != 0x7f800000; }
__device__ inline bool signbit(float x) { return __float_as_int(x) < 0; }
__device__ inline float copysignf(float x, float sign) {
  return __uint_as_float((__float_as_uint(x) & 0x7fffffff) | (__float_as_uint(sign) & 0x80000000));
}
__device__ inline float roundf(float x) {
  const float whole = truncf(x);
  return copysignf(fabsf(whole) + (fabsf(x - whole) >= 0.5f ? 1.0f : 0.0f), x);
}
__device__ inline float fdimf(float a, float b) { return a <= b ? 0.0f : a - b; }
__device__ inline float log10f(float x) { return log2f(x) * float(M_LN2 * M_LOG10E); }
__device__ inline float exp10f(float x) { return powf(10.0f, x); }
__device__ inline float cbrtf(float x) { return copysignf(powf(fabsf(x), 1.0f / 3), x); }
__device__ inline float hypotf(float a, float b) {
  const float large = fmaxf(fabsf(a), fabsf(b));
  const float scale = large > 0x1p60f ? 0x1p-70f : large < 0x1p-60f ? 0x1p70f : 1.0f;
  a *= scale;
  b *= scale;
  return isinf(large) ? large : sqrtf(a * a + b * b) / scale;
}
// Near 0, by Taylor's series.
__device__ inline float expm1f(float x) {
  if (!(fabsf(x) < 0.5f)) return expf(x) - 1.0f;
  float sum = 1.0f;
#pragma unroll
  for (int n = 9; n > 1; --n) sum = 1.0f + sum * (x / n);
  return sum * x;
}
// Near 0, as twice the series of atanh(x / (2 + x)).
__device__ inline float log1pf(float x) {
  if (!(x > -0.5f && x < 1.0f)) return logf(1.0f + x);
  const float ratio = x / (2.0f + x);
  float sum = 0.0f;
#pragma unroll
  for (int n = 15; n > 0; n -= 2) sum = sum * (ratio * ratio) + 2.0f / n;
  return sum * ratio;
}
__device__ inline float asinhf(float x) {
  const float size = fabsf(x);
  if (size > 0x1p12f) return copysignf(logf(size) + float(M_LN2), x);
  return copysignf(log1pf(size + x * x / (1.0f + sqrtf(x * x + 1.0f))), x);
}
__device__ inline float acoshf(float x) {
  if (x > 0x1p12f) return logf(x) + float(M_LN2);
  const float over = x - 1.0f;
  return x < 1.0f ? NAN : log1pf(over + sqrtf(over * (x + 1.0f)));
}
__device__ inline float atanhf(float x) { return copysignf(0.5f * log1pf(2.0f * fabsf(x) / (1.0f - fabsf(x))), x); }
// In the tail, by Laplace's continued fraction.
__device__ inline float erfcf(float x) {
  if (!(x > 1.0f && x < 11.0f)) return 1.0f - erff(x);
  float fraction = x;
  for (int n = 48; n > 0; --n) fraction = x + 0.5f * n / fraction;
  return expf(-x * x) * float(M_2_SQRTPI / 2) / fraction;
}
__device__ inline float normcdff(float x) { return 0.5f * erfcf(x * float(-M_SQRT1_2)); }
__device__ inline float sinpif(float x) {
  const float turns = rintf(x);
  const float near = sinf((x - turns) * float(M_PI));
  return truncf(turns * 0.5f) * 2.0f == turns ? near : -near;
}
__device__ inline float cospif(float x) { return sinpif(0.5f - fabsf(x - 2.0f * rintf(x * 0.5f))); }
__SPATE_OVERLOADS_1(round)
__SPATE_OVERLOADS_1(log10)
__SPATE_OVERLOADS_1(exp10)
__SPATE_OVERLOADS_1(cbrt)
__SPATE_OVERLOADS_1(expm1)
__SPATE_OVERLOADS_1(log1p)
__SPATE_OVERLOADS_1(asinh)
__SPATE_OVERLOADS_1(acosh)
__SPATE_OVERLOADS_1(atanh)
__SPATE_OVERLOADS_1(erfc)
__SPATE_OVERLOADS_1(normcdf)
__SPATE_OVERLOADS_1(sinpi)
__SPATE_OVERLOADS_1(cospi)
__SPATE_OVERLOADS_2(copysign)
__SPATE_OVERLOADS_2(fdim)
__SPATE_OVERLOADS_2(hypot)

__device__ inline void sincosf(float x, float* sine, float* cosine) {
  *sine = sinf(x);
  *cosine = cosf(x);
}
__device__ inline void sincospif(float x, float* sine, float* cosine) {
  *sine = sinpif(x);
  *cosine = cospif(x);
}
__device__ inline float modff(float x, float* whole) {
  *whole = truncf(x);
  return copysignf(isinf(x) ? 0.0f : x - truncf(x), x);
}
// In three steps, each a power of two that a float holds.
__device__ inline float ldexpf(float x, int exponent) {
  exponent = min(max(exponent, -378), 378);
  const auto power = [](int n) { return __int_as_float((n + 127) << 23); };
  const int third = exponent / 3;
  const int half = (exponent - third) / 2;
  return __fmul_rn(__fmul_rn(__fmul_rn(x, power(third)), power(half)), power(exponent - third - half));
}
__device__ inline float scalbnf(float x, int exponent) { return ldexpf(x, exponent); }
__device__ inline float frexpf(float x, int* exponent) {
  const unsigned size = __float_as_uint(x) & 0x7fffffff;
  const bool is_plain = size != 0 && isfinite(x);
  const int shift = max(__clz(size) - 8, 0);
  *exponent = is_plain ? int(size << shift >> 23) - 126 - shift : 0;
  return is_plain ? copysignf(__uint_as_float((size << shift & 0x7fffff) | 0x3f000000), x) : x;
}
__device__ inline long lrintf(float x) { return rintf(x); }
__device__ inline long lroundf(float x) { return roundf(x); }
__device__ inline long long llrintf(float x) { return rintf(x); }
__device__ inline long long llroundf(float x) { return roundf(x); }

__device__ float __expf(float) __SPATE_OP("exp");
__device__ float __logf(float) __SPATE_OP("log");
__device__ float __log2f(float) __SPATE_OP("log2");
__device__ float __sinf(float) __SPATE_OP("sin");
__device__ float __cosf(float) __SPATE_OP("cos");
__device__ float __tanf(float) __SPATE_OP("tan");
__device__ float __tanhf(float) __SPATE_OP("tanh");
__device__ float __powf(float, float) __SPATE_OP("pow");
__device__ float __fdividef(float, float) __SPATE_OP("divide");
__device__ float fdividef(float, float) __SPATE_OP("divide");
__device__ inline float __exp10f(float x) { return exp2f(x * float(M_LN10 * M_LOG2E)); }
__device__ inline float __log10f(float x) { return log10f(x); }
__device__ inline void __sincosf(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
__device__ inline float __saturatef(float x) { return fminf(fmaxf(x, 0.0f), 1.0f); }

#define __SPATE_CONVERSIONS(name, T)                                      \
  __device__ inline T __float2##name##_rn(float x) { return rintf(x); }   \
  __device__ inline T __float2##name##_rz(float x) { return x; }          \
  __device__ inline T __float2##name##_ru(float x) { return ceilf(x); }   \
  __device__ inline T __float2##name##_rd(float x) { return floorf(x); }  \
  __device__ inline float __##name##2float_rn(T x) { return x; }
__SPATE_CONVERSIONS(int, int)
__SPATE_CONVERSIONS(uint, unsigned)
__SPATE_CONVERSIONS(ll, long long)
__SPATE_CONVERSIONS(ull, unsigned long long)

namespace std {
using ::abs, ::fma, ::fmaf, ::isfinite, ::isinf, ::isnan, ::signbit;
}
