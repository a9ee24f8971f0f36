#pragma once

namespace __spate {
__device__ unsigned count_ones(unsigned) __SPATE_OP("count_ones");
__device__ unsigned leading_zeros(unsigned) __SPATE_OP("leading_zeros");
__device__ unsigned trailing_zeros(unsigned) __SPATE_OP("trailing_zeros");
__device__ int dot4(unsigned, unsigned) __SPATE_OP("dot4_i8");
__device__ unsigned dot4_unsigned(unsigned, unsigned) __SPATE_OP("dot4_u8");
}  // namespace __spate

// Of a signed and an unsigned number, both are taken as unsigned.
#define __SPATE_EXTREME(name, T)                                                                        \
  __device__ T name(T, T) __SPATE_OP(#name);                                                            \
  __device__ unsigned T name(unsigned T, unsigned T) __SPATE_OP(#name);                                 \
  __device__ inline unsigned T name(T a, unsigned T b) { return name(static_cast<unsigned T>(a), b); }  \
  __device__ inline unsigned T name(unsigned T a, T b) { return name(a, static_cast<unsigned T>(b)); }
#define __SPATE_INTEGERS(T) __SPATE_EXTREME(min, T) __SPATE_EXTREME(max, T) __device__ T abs(T) __SPATE_OP("abs");
__SPATE_INTEGERS(int)
__SPATE_INTEGERS(long)
__SPATE_INTEGERS(long long)
__device__ long labs(long) __SPATE_OP("abs");
__device__ long long llabs(long long) __SPATE_OP("abs");
__device__ unsigned umin(unsigned, unsigned) __SPATE_OP("min");
__device__ unsigned umax(unsigned, unsigned) __SPATE_OP("max");
__device__ long long llmin(long long, long long) __SPATE_OP("min");
__device__ long long llmax(long long, long long) __SPATE_OP("max");

__device__ unsigned __brev(unsigned) __SPATE_OP("reverse_bits");
__device__ inline unsigned long long __brevll(unsigned long long x) {
  return uint64_t(__brev(x)) << 32 | __brev(x >> 32);
}
__device__ inline int __popc(unsigned x) { return __spate::count_ones(x); }
__device__ inline int __popcll(unsigned long long x) { return __popc(x) + __popc(x >> 32); }
__device__ inline int __clz(int x) { return __spate::leading_zeros(x); }
__device__ inline int __clzll(long long x) { return x >> 32 != 0 ? __clz(x >> 32) : 32 + __clz(x); }
__device__ inline int __ffs(int x) { return x != 0 ? __spate::trailing_zeros(x) + 1 : 0; }
__device__ inline int __ffsll(long long x) { return int(x) != 0 || x == 0 ? __ffs(x) : 32 + __ffs(x >> 32); }

__device__ inline int __mulhi(int a, int b) { return int64_t(a) * b >> 32; }
__device__ inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
__device__ inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  const uint64_t middle = (a >> 32) * unsigned(b) + __umulhi(a, b);
  return (a >> 32) * (b >> 32) + (middle >> 32) + ((unsigned(a) * (b >> 32) + unsigned(middle)) >> 32);
}
__device__ inline int __mul24(int a, int b) { return (a << 8 >> 8) * (b << 8 >> 8); }
__device__ inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
__device__ inline unsigned __sad(int a, int b, unsigned sum) { return sum + max(a, b) - min(a, b); }
__device__ inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + max(a, b) - min(a, b); }

__device__ inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return high << (shift & 31) | low >> 1 >> (~shift & 31);
}
__device__ inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return low >> (shift & 31) | high << 1 << (~shift & 31);
}
__device__ inline unsigned __byte_perm(unsigned low, unsigned high, unsigned choices) {
  const auto pick = [&](unsigned choice) { return (choice & 4 ? high : low) >> (choice & 3) * 8 & 255; };
  return pick(choices) | pick(choices >> 4) << 8 | pick(choices >> 8) << 16 | pick(choices >> 12) << 24;
}

__device__ inline int __dp4a(int a, int b, int sum) { return sum + __spate::dot4(a, b); }
__device__ inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) { return sum + __spate::dot4_unsigned(a, b); }
__device__ inline int __dp4a(char4 a, char4 b, int sum) { return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
