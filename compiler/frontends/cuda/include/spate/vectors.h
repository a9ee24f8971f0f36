#pragma once

#define __SPATE_VECTORS(name, T)                                                           \
  struct name##1 { T x; };                                                                 \
  struct __align__(2 * sizeof(T)) name##2 { T x, y; };                                     \
  struct name##3 { T x, y, z; };                                                           \
  struct __align__(sizeof(T) < 8 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };          \
  constexpr name##1 make_##name##1(T x) { return {x}; }                                    \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }                            \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                    \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
__SPATE_VECTORS(char, signed char)
__SPATE_VECTORS(uchar, unsigned char)
__SPATE_VECTORS(short, short)
__SPATE_VECTORS(ushort, unsigned short)
__SPATE_VECTORS(int, int)
__SPATE_VECTORS(uint, unsigned)
__SPATE_VECTORS(long, long)
__SPATE_VECTORS(ulong, unsigned long)
__SPATE_VECTORS(longlong, long long)
__SPATE_VECTORS(ulonglong, unsigned long long)
__SPATE_VECTORS(float, float)
__SPATE_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
