// What the two 16-bit floats have in common. Their functions are friends, which a call finds by its arguments.
#pragma once

#define __SPATE_COMPARISONS(each) each(==, eq) each(!=, neu) each(<, lt) each(<=, le) each(>, gt) each(>=, ge)
#define __SPATE_FUNCTIONS(each)                                                                                  \
  each(sqrt) each(rsqrt) each(exp) each(exp2) each(exp10) each(log) each(log2) each(log10) each(sin) each(cos)   \
  each(tanh) each(floor) each(ceil) each(trunc) each(rint)

template <class S>
struct __narrow {
  S __value;

  __narrow() = default;
  template <class T>
    requires(std::is_arithmetic_v<T> || std::is_same_v<T, S>)
  constexpr __narrow(T value) : __value(static_cast<S>(value)) {}
  template <class Other>
  explicit constexpr __narrow(__narrow<Other> other) : __value(static_cast<S>(float(other))) {}
  constexpr operator float() const { return __value; }

#define __SPATE_ARITHMETIC(sign, name)                                                                   \
  friend constexpr __narrow operator sign(__narrow a, __narrow b) { return a.__value sign b.__value; }   \
  friend constexpr __narrow& operator sign##=(__narrow & a, __narrow b) { return a = a sign b; }         \
  friend constexpr __narrow __h##name(__narrow a, __narrow b) { return a sign b; }
  __SPATE_ARITHMETIC(+, add) __SPATE_ARITHMETIC(-, sub) __SPATE_ARITHMETIC(*, mul) __SPATE_ARITHMETIC(/, div)
#undef __SPATE_ARITHMETIC

#define __SPATE_COMPARISON(sign, name)                                                             \
  friend constexpr bool operator sign(__narrow a, __narrow b) { return float(a) sign float(b); }   \
  friend constexpr bool __h##name(__narrow a, __narrow b) { return a sign b; }
  __SPATE_COMPARISONS(__SPATE_COMPARISON)

#define __SPATE_FUNCTION(name) friend __device__ __narrow h##name(__narrow x) { return name##f(x); }
  __SPATE_FUNCTIONS(__SPATE_FUNCTION)
#undef __SPATE_FUNCTION

  friend constexpr __narrow operator+(__narrow x) { return x; }
  friend constexpr __narrow operator-(__narrow x) { return -x.__value; }
  friend constexpr __narrow __hneg(__narrow x) { return -x; }
  friend constexpr bool __hne(__narrow a, __narrow b) { return a < b || a > b; }
  friend __device__ __narrow __hadd_rn(__narrow a, __narrow b) { return __fadd_rn(a, b); }
  friend __device__ __narrow __hsub_rn(__narrow a, __narrow b) { return __fsub_rn(a, b); }
  friend __device__ __narrow __hmul_rn(__narrow a, __narrow b) { return __fmul_rn(a, b); }
  // The product is exact in a float.
  friend __device__ __narrow __hfma(__narrow a, __narrow b, __narrow c) { return float(a) * float(b) + float(c); }
  friend __device__ __narrow __habs(__narrow x) { return fabsf(x); }
  friend __device__ __narrow __hmin(__narrow a, __narrow b) { return fminf(a, b); }
  friend __device__ __narrow __hmax(__narrow a, __narrow b) { return fmaxf(a, b); }
  friend __device__ __narrow hrcp(__narrow x) { return 1.0f / float(x); }
  friend __device__ bool __hisnan(__narrow x) { return isnan(x); }
  friend __device__ int __hisinf(__narrow x) { return isinf(x) ? (signbit(x) ? -1 : 1) : 0; }
};

template <class S>
struct __align__(4) __narrow2 {
  using One = __narrow<S>;
  One x, y;

  __narrow2() = default;
  constexpr __narrow2(One x, One y) : x(x), y(y) {}

#define __SPATE_BY_HALVES(name, single) \
  friend __device__ __narrow2 name(__narrow2 a, __narrow2 b) { return {single(a.x, b.x), single(a.y, b.y)}; }
#define __SPATE_ARITHMETIC(sign, name, single)                                                           \
  __SPATE_BY_HALVES(operator sign, single)                                                               \
  __SPATE_BY_HALVES(name, single)                                                                        \
  friend __device__ __narrow2& operator sign##=(__narrow2 & a, __narrow2 b) { return a = a sign b; }
  __SPATE_ARITHMETIC(+, __hadd2, __hadd) __SPATE_ARITHMETIC(-, __hsub2, __hsub)
  __SPATE_ARITHMETIC(*, __hmul2, __hmul) __SPATE_ARITHMETIC(/, __h2div, __hdiv)
  __SPATE_BY_HALVES(__hmin2, __hmin) __SPATE_BY_HALVES(__hmax2, __hmax)

#define __SPATE_PAIR_COMPARISON(sign, name) __SPATE_BY_HALVES(__h##name##2, __h##name)
  __SPATE_COMPARISONS(__SPATE_PAIR_COMPARISON)

#define __SPATE_FUNCTION(name) \
  friend __device__ __narrow2 h2##name(__narrow2 a) { return {h##name(a.x), h##name(a.y)}; }
  __SPATE_FUNCTIONS(__SPATE_FUNCTION) __SPATE_FUNCTION(rcp)

  friend constexpr __narrow2 operator-(__narrow2 a) { return {-a.x, -a.y}; }
  friend constexpr __narrow2 __hneg2(__narrow2 a) { return -a; }
  friend __device__ __narrow2 __habs2(__narrow2 a) { return {__habs(a.x), __habs(a.y)}; }
  friend __device__ __narrow2 __hfma2(__narrow2 a, __narrow2 b, __narrow2 c) {
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
  }
  friend constexpr float __low2float(__narrow2 a) { return a.x; }
  friend constexpr float __high2float(__narrow2 a) { return a.y; }
  friend constexpr __narrow2 __lowhigh2highlow(__narrow2 a) { return {a.y, a.x}; }
  friend __device__ __narrow2 atomicAdd(__narrow2* place, __narrow2 value) {
    const auto add = [=](unsigned old) { return std::bit_cast<unsigned>(std::bit_cast<__narrow2>(old) + value); };
    return std::bit_cast<__narrow2>(__spate::update(reinterpret_cast<unsigned*>(place), add));
  }
};

// The conversions, whose names hold the type's.
#define __SPATE_CONVERSIONS_OF(name, One, Two)                                                                \
  constexpr One __float2##name(float x) { return x; }                                                         \
  constexpr One __float2##name##_rn(float x) { return x; }                                                    \
  constexpr float __##name##2float(One x) { return x; }                                                       \
  constexpr One __int2##name##_rn(int x) { return x; }                                                        \
  constexpr One __uint2##name##_rn(unsigned x) { return x; }                                                  \
  __device__ inline int __##name##2int_rn(One x) { return rintf(x); }                                         \
  __device__ inline int __##name##2int_rz(One x) { return float(x); }                                         \
  constexpr unsigned short __##name##_as_ushort(One x) { return __builtin_bit_cast(unsigned short, x); }      \
  constexpr short __##name##_as_short(One x) { return __builtin_bit_cast(short, x); }                         \
  constexpr One __ushort_as_##name(unsigned short x) { return __builtin_bit_cast(One, x); }                   \
  constexpr One __short_as_##name(short x) { return __builtin_bit_cast(One, x); }                             \
  constexpr Two make_##name##2(One x, One y) { return {x, y}; }                                               \
  constexpr Two __halves2##name##2(One x, One y) { return {x, y}; }                                           \
  constexpr Two __##name##2##name##2(One x) { return {x, x}; }                                                \
  constexpr Two __float2##name##2_rn(float x) { return {x, x}; }                                              \
  constexpr Two __floats2##name##2_rn(float x, float y) { return {x, y}; }                                    \
  constexpr Two __float22##name##2_rn(float2 a) { return {a.x, a.y}; }                                        \
  constexpr float2 __##name##22float2(Two a) { return {a.x, a.y}; }                                           \
  constexpr One __low2##name(Two a) { return a.x; }                                                           \
  constexpr One __high2##name(Two a) { return a.y; }                                                          \
  constexpr Two __low2##name##2(Two a) { return {a.x, a.x}; }                                                 \
  constexpr Two __high2##name##2(Two a) { return {a.y, a.y}; }                                                \
  __device__ One atomicAdd(One*, One) __SPATE_REFUSE(" on 16 bits; add pairs, or floats");
