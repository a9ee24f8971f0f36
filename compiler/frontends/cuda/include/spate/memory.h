// Atomics, and the loads and stores that only add a hint for the cache.
#pragma once

#define __SPATE_ATOMIC(name, op)                                          \
  __device__ int name(int*, int) __SPATE_OP(op);                          \
  __device__ unsigned name(unsigned*, unsigned) __SPATE_OP(op);           \
  __device__ unsigned long long name(unsigned long long*, unsigned long long) __SPATE_REFUSE(" on 64 bits");
__SPATE_ATOMIC(atomicAdd, "atomic_add")
__SPATE_ATOMIC(atomicMin, "atomic_min")
__SPATE_ATOMIC(atomicMax, "atomic_max")
__SPATE_ATOMIC(atomicAnd, "atomic_and")
__SPATE_ATOMIC(atomicOr, "atomic_or")
__SPATE_ATOMIC(atomicXor, "atomic_xor")
__SPATE_ATOMIC(atomicExch, "atomic_exchange")
__device__ float atomicAdd(float*, float) __SPATE_OP("atomic_add");
__device__ int atomicCAS(int*, int, int) __SPATE_OP("atomic_compare_exchange");
__device__ unsigned atomicCAS(unsigned*, unsigned, unsigned) __SPATE_OP("atomic_compare_exchange");
__device__ unsigned long long atomicCAS(unsigned long long*, unsigned long long, unsigned long long)
    __SPATE_REFUSE(" on 64 bits");
__device__ inline int atomicSub(int* place, int value) { return atomicAdd(place, -value); }
__device__ inline unsigned atomicSub(unsigned* place, unsigned value) { return atomicAdd(place, -value); }
__device__ inline float atomicExch(float* place, float value) {
  return __int_as_float(atomicExch(reinterpret_cast<int*>(place), __float_as_int(value)));
}

namespace __spate {
__device__ unsigned atomic_load(unsigned*) __SPATE_OP("atomic_load");

template <class Change>
__device__ unsigned update(unsigned* place, Change change) {
  unsigned seen = atomic_load(place);
  for (;;) {
    const unsigned expected = seen;
    seen = atomicCAS(place, expected, change(expected));
    if (seen == expected) break;
  }
  return seen;
}
}  // namespace __spate

__device__ inline unsigned atomicInc(unsigned* place, unsigned most) {
  return __spate::update(place, [=](unsigned old) { return old >= most ? 0 : old + 1; });
}
__device__ inline unsigned atomicDec(unsigned* place, unsigned most) {
  return __spate::update(place, [=](unsigned old) { return old == 0 || old > most ? most : old - 1; });
}

#define __SPATE_SCOPED(name, scope)    \
  template <class T, class... Values> \
  __device__ T name##scope(T* place, Values... values) { return name(place, T(values)...); }
#define __SPATE_SCOPES(name) __SPATE_SCOPED(name, _block) __SPATE_SCOPED(name, _system)
__SPATE_SCOPES(atomicAdd)
__SPATE_SCOPES(atomicSub)
__SPATE_SCOPES(atomicMin)
__SPATE_SCOPES(atomicMax)
__SPATE_SCOPES(atomicAnd)
__SPATE_SCOPES(atomicOr)
__SPATE_SCOPES(atomicXor)
__SPATE_SCOPES(atomicExch)
__SPATE_SCOPES(atomicCAS)
__SPATE_SCOPES(atomicInc)
__SPATE_SCOPES(atomicDec)

__device__ void __threadfence() __SPATE_REFUSE(": nothing orders two blocks on other GPUs, so use a second kernel");
__device__ void __threadfence_system() __SPATE_REFUSE("");
__device__ void __threadfence_block() __SPATE_REFUSE("; use `__syncthreads()`");

#define __SPATE_LOAD(name) template <class T> __device__ T name(const T* place) { return *place; }
#define __SPATE_STORE(name) \
  template <class T> __device__ void name(T* place, std::remove_cv_t<T> value) { *place = value; }
__SPATE_LOAD(__ldg)
__SPATE_LOAD(__ldca)
__SPATE_LOAD(__ldcg)
__SPATE_LOAD(__ldcs)
__SPATE_LOAD(__ldlu)
__SPATE_STORE(__stcg)
__SPATE_STORE(__stcs)
__SPATE_STORE(__stwb)
__SPATE_STORE(__stwt)
