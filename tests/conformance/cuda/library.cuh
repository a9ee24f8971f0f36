// each(what the kernel computes of x, the reference in double, the least x, the most x, the error allowed in ulps).
#pragma once

#define FLOAT_FUNCTIONS(each)                                                      \
  each(roundf(x * 4), std::round(x * 4), -8, 8, 0)                                 \
  each(rintf(x * 4), std::rint(x * 4), -8, 8, 0)                                   \
  each(copysignf(2, x), std::copysign(2, x), -8, 8, 0)                             \
  each(fmodf(x, 0.75f), std::fmod(x, 0.75), -8, 8, 0)                              \
  each(fdimf(x, 0), std::fdim(x, 0), -8, 8, 0)                                     \
  each(__saturatef(x), std::clamp(x, 0.0, 1.0), -2, 2, 0)                          \
  each(ldexpf(x, 100), std::ldexp(x, 100), -8, 8, 0)                               \
  each(frexpf(x, &exponent) + exponent, float(std::frexp(x, &exponent)) + exponent, -64, 64, 0) \
  each(modff(x, &whole) - whole, std::fmod(x, 1) - std::trunc(x), -8, 8, 0)        \
  each(__float2int_rd(x), std::floor(x), -8, 8, 0)                                 \
  each(__fdiv_rn(3, x), float(3 / x), 1, 9, 0)                                     \
  each(__fsqrt_rn(x), float(std::sqrt(x)), 0, 9, 0)                                \
  each(__fmaf_rn(x, 0.1f, -0.3f), std::fmaf(x, 0.1F, -0.3F), 2, 4, 0)              \
  each(__fadd_rn(__fmul_rn(x, 0.1f), -0.3f), float(x) * 0.1F - 0.3F, 2, 4, 0)      \
  each(__fsub_rn(__fadd_rn(x, 4096), 4096), float(x + 4096) - 4096, 0, 0.001, 0)   \
  each(expm1f(x), std::expm1(x), -2, 2, 16)                                        \
  each(expm1f(x), std::expm1(x), -1e-6, 1e-6, 16)                                  \
  each(log1pf(x), std::log1p(x), -0.9, 3, 16)                                      \
  each(log1pf(x), std::log1p(x), -1e-6, 1e-6, 16)                                  \
  each(log10f(x), std::log10(x), 2, 1000, 16)                                      \
  each(exp10f(x), std::pow(10, x), -1, 1, 32)                                      \
  each(cbrtf(x), std::cbrt(x), -100, 100, 32)                                      \
  each(hypotf(x, 1e30f), std::hypot(x, 1e30F), -3e30, 3e30, 16)                    \
  each(asinhf(x), std::asinh(x), -4, 4, 16)                                        \
  each(acoshf(x), std::acosh(x), 1, 9000, 16)                                      \
  each(atanhf(x), std::atanh(x), -0.99, 0.99, 16)                                  \
  each(erfcf(x), std::erfc(x), -2, 4, 64)                                          \
  each(sinpif(x), std::sin(x * std::numbers::pi), 1.01, 1.99, 16)                  \
  each(cospif(x), std::cos(x * std::numbers::pi), -3.49, -2.51, 16)                \
  each(std::pow(x, 2) + std::abs(x), x * x + std::abs(x), -8, 8, 16)

// each(what the kernel computes of the unsigned a and b, the reference).
#define INTEGER_FUNCTIONS(each)                                                                            \
  each(__popcll(uint64_t(a) << 32 | b), std::popcount(a) + std::popcount(b))                               \
  each(__clz(a), std::countl_zero(a))                                                                      \
  each(__clzll(uint64_t(a) << 32 | b), std::countl_zero(wide))                                             \
  each(__ffs(a), a == 0 ? 0 : std::countr_zero(a) + 1)                                                     \
  each(__ffsll(uint64_t(a) << 32 | b), wide == 0 ? 0 : std::countr_zero(wide) + 1)                         \
  each(__brev(a) >> 31 | __brevll(b) >> 63 << 1, (a & 1) | (b & 1) << 1)                                   \
  each(__mulhi(a, b), int64_t{int(a)} * int(b) >> 32)                                                      \
  each(__umul64hi(uint64_t(a) << 32 | b, ~uint64_t(b)), __uint128_t{wide} * ~uint64_t{b} >> 64)            \
  each(__funnelshift_l(b, a, b), wide << (b & 31) >> 32)                                                   \
  each(__funnelshift_r(b, a, b), wide >> (b & 31))                                                         \
  each(__byte_perm(a, b, 0x4163), a >> 24 | (b >> 16 & 255) << 8 | (a >> 8 & 255) << 16 | b << 24)         \
  each(__dp4a(int(a & 0xff00ff), int(b), 5), 5 + int8_t(a) * int8_t(b) + int8_t(a >> 16) * int8_t(b >> 16)) \
  each(__usad(a, b, 1), (a > b ? a - b : b - a) + 1)                                                       \
  each(min(int(a), b) ^ max(int(a), int(b)), std::min(a, b) ^ uint32_t(std::max(int(a), int(b))))
