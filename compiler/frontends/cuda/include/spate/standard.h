// The parts of C's and C++'s libraries that device code uses.
#pragma once

typedef unsigned long size_t, uintptr_t, uint64_t, ulong;
typedef long ssize_t, ptrdiff_t, intptr_t, int64_t, clock_t;
typedef unsigned uint32_t, uint;
typedef int int32_t;
typedef unsigned short uint16_t, ushort;
typedef short int16_t;
typedef unsigned char uint8_t;
typedef signed char int8_t;

#define NULL __null
#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-INT_MAX - 1)
#define INT_MAX 2147483647
#define UINT_MAX 4294967295U
#define LONG_MIN (-LONG_MAX - 1)
#define LONG_MAX 9223372036854775807L
#define ULONG_MAX 18446744073709551615UL
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 9223372036854775807LL
#define ULLONG_MAX 18446744073709551615ULL
#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LONG_MIN
#define INT64_MAX LONG_MAX
#define UINT64_MAX ULONG_MAX
#define SIZE_MAX ULONG_MAX
#define INT64_C(number) number##L
#define UINT32_C(number) number##U
#define UINT64_C(number) number##UL
#define FLT_MIN __FLT_MIN__
#define FLT_MAX __FLT_MAX__
#define FLT_EPSILON __FLT_EPSILON__
#define INFINITY __builtin_inff()
#define HUGE_VALF __builtin_inff()
#define NAN __builtin_nanf("")

__device__ void __spate_assert(bool holds, const char* text) __SPATE_OP("assert");
#ifdef NDEBUG
#define assert(...) static_cast<void>(0)
#else
#define assert(...) __spate_assert(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__)
#endif
__device__ int printf(const char* format, ...) __SPATE_OP("print");
__device__ void memcpy(void* to, const void* from, size_t bytes) __SPATE_OP("copy_bytes");
__device__ void* malloc(size_t) __SPATE_REFUSE("; pass a buffer for scratch memory");
__device__ void free(void*) __SPATE_REFUSE("");
__device__ clock_t clock() __SPATE_REFUSE("; `spate bench` times a kernel");
__device__ long long clock64() __SPATE_REFUSE("; `spate bench` times a kernel");
__device__ void __trap() __SPATE_REFUSE("; the checker tests an `assert`");

namespace std {

using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::ptrdiff_t, ::size_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uint8_t;
using ::memcpy, ::printf;
using nullptr_t = decltype(nullptr);

template <class T, T V>
struct integral_constant {
  static constexpr T value = V;
  constexpr operator T() const { return V; }
};
template <bool V>
using bool_constant = integral_constant<bool, V>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;

template <class A, class B>
constexpr bool is_same_v = __is_same(A, B);
template <class A, class B>
struct is_same : bool_constant<is_same_v<A, B>> {};

#define __SPATE_TRAIT(name)                 \
  template <class T>                        \
  constexpr bool name##_v = __##name(T);    \
  template <class T>                        \
  struct name : bool_constant<name##_v<T>> {};
__SPATE_TRAIT(is_arithmetic)
__SPATE_TRAIT(is_floating_point)
__SPATE_TRAIT(is_integral)
__SPATE_TRAIT(is_signed)
__SPATE_TRAIT(is_unsigned)

#define __SPATE_TRANSFORM(name, result) \
  template <class T>                    \
  using name##_t = result(T);           \
  template <class T>                    \
  struct name {                         \
    using type = result(T);             \
  };
__SPATE_TRANSFORM(decay, __decay)
__SPATE_TRANSFORM(make_unsigned, __make_unsigned)
__SPATE_TRANSFORM(remove_const, __remove_const)
__SPATE_TRANSFORM(remove_cv, __remove_cv)
__SPATE_TRANSFORM(remove_reference, __remove_reference_t)

template <bool, class T = void>
struct enable_if {};
template <class T>
struct enable_if<true, T> {
  using type = T;
};
template <bool V, class T = void>
using enable_if_t = typename enable_if<V, T>::type;

template <bool, class A, class B>
struct conditional {
  using type = A;
};
template <class A, class B>
struct conditional<false, A, B> {
  using type = B;
};
template <bool V, class A, class B>
using conditional_t = typename conditional<V, A, B>::type;

template <class T>
struct numeric_limits {
  static_assert(is_integral_v<T>, "numeric_limits knows the integers and float");
  static constexpr T max() { return T(make_unsigned_t<T>(-1) >> is_signed_v<T>); }
  static constexpr T min() { return is_signed_v<T> ? -max() - 1 : 0; }
  static constexpr T lowest() { return min(); }
};
template <>
struct numeric_limits<float> {
  static constexpr float max() { return FLT_MAX; }
  static constexpr float min() { return FLT_MIN; }
  static constexpr float lowest() { return -FLT_MAX; }
  static constexpr float epsilon() { return FLT_EPSILON; }
  static constexpr float infinity() { return INFINITY; }
  static constexpr float quiet_NaN() { return NAN; }
};

template <class T>
constexpr remove_reference_t<T>&& move(T&& value) { return static_cast<remove_reference_t<T>&&>(value); }
template <class T>
constexpr T&& forward(remove_reference_t<T>& value) { return static_cast<T&&>(value); }
template <class To, class From>
constexpr To bit_cast(From value) { return __builtin_bit_cast(To, value); }
template <class T>
constexpr T min(T a, T b) { return b < a ? b : a; }
template <class T>
constexpr T max(T a, T b) { return a < b ? b : a; }
template <class T>
constexpr T clamp(T x, T low, T high) { return x < low ? low : high < x ? high : x; }
template <class T>
constexpr void swap(T& a, T& b) {
  T first = a;
  a = b;
  b = first;
}

}  // namespace std

namespace cuda {
namespace std = ::std;
}
