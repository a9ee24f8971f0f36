// Functions of two numbers from -40 to 40. The host's compiler builds them too, and its results are the reference.
#pragma once
#ifndef __CUDACC__
#pragma GCC system_header
#define __device__
#endif

#include <cstdint>
#include <cstring>

namespace language {

__device__ inline int first_divisor(int n, int from) {
  if (n < 0) return -1;
  for (int i = from; i < 6; ++i) {
    for (int j = 2; j < 5; ++j) {
      if (j == i) continue;
      if (n % (i * j) == 0) return i * 10 + j;
      if (n == j) break;
    }
    if (n == i + 20) return 0;
  }
  if (n > 30) {
    if (n & 1) return 7;
    n -= 30;
  }
  return n;
}
__device__ inline int early_returns(int a, int b) { return first_divisor(a, 1) * 100 + first_divisor(b, 3); }

__device__ inline int switches(int a, int b) {
  int total = 0;
  for (int i = 0; i < 4; ++i) {
    switch ((a + i * b) % 7) {
      int kept;
      case 0: total += 1;
      case 1:
      case -1: total += 10; break;
      default: total += 100;
      case 2:
        if (b > 5) continue;
        if (b < -5) break;
        total *= 2;
      case 3: kept = total; total = kept + 3; break;
      case 4: return -total;
      case -4: {
        switch (b & 1) {
          case 0: total -= 7; break;
          default: continue;
        }
      }
    }
    total += 1000;
  }
  return total;
}

__device__ inline int loops(int a, int b) {
  int total = 0, n = a;
  do {
    if (++n % 3 == 0) continue;
    if (n == b) break;
    total += n;
  } while (n < 20);
  while (int left = b-- / 8) {
    if (b < -45) break;
    total ^= left;
  }
  for (int i = 0, j = 9; i < j; ++i, j -= 2) total += i * j;
  return total;
}

__device__ inline bool bump(int& count, bool result) { return ++count, result; }
__device__ inline int short_circuits(int a, int b) {
  int count = 0;
  const int table[3] = {4, 0, 6};
  const bool found = a >= 0 && a < 3 && table[a] != 0;
  const bool either = bump(count, a > 0) || (bump(count, b > 0) && bump(count, a < b));
  int x = 1, y = 2;
  (a < b ? x : y) += 40;
  return found + 2 * either + 4 * count + 16 * x + 1024 * y + (b != 0 ? a / b + a % b : 0) * 65536;
}

__device__ inline int narrow_integers(int a, int b) {
  int8_t small = a * 7;
  uint8_t byte = b * 9;
  short middle = a * 1500;
  uint16_t wide = b * 3000;
  small += 100;
  byte -= 200;
  middle >>= 2;
  ++wide;
  const char letter = 'a' + (a & 3);
  return small * 3 + byte * 5 + middle + wide + (small < byte) + letter + bool(a) + (unsigned(a) < unsigned(b));
}

__device__ inline int long_integers(int a, int b) {
  const size_t big = (size_t(a + 41) << 33) + b;
  const size_t small = size_t(a + 40) * 1000;
  const size_t divisor = b + 41;
  const long long negative = -1000000007LL * a - b;
  const uint64_t mixed = big / divisor ^ big % divisor * 3 ^ small / divisor * 5 ^ small % divisor * 7 ^ big / 64 ^
                         big % 16 ^ small / (big | 1) ^ uint64_t(negative / (b | 1) + negative % 1000 + negative / 8) ^
                         uint64_t((long long)a / 3 + (negative >> 40)) ^ (uint64_t(1) << (a + 40) % 64);
  return int(mixed ^ mixed >> 32) + (size_t(a) < size_t(100)) + int(big * 3 - small << 2);
}

__device__ inline int counters(int a, int b) {
  int total = 0;
  for (int i = a; i < 10; i += 7) total += i / 4 + i % 4 + (i >> 1);
  for (int i = 0; i < 50; i += 7) total += i / 4 + (i - 20) % 8;
  for (int i = 0, turn = 0; turn < 3; i += b, ++turn) total += i / 4;
  return total;
}

__device__ inline int sum_of(const int* first, const int* last) {
  int total = 0;
  while (first < last) total += *first++;
  return total;
}
__device__ inline int* larger(int* a, int* b) {
  if (*a > *b) return a;
  return b;
}
__device__ inline int pointers(int a, int b) {
  int grid[3][4], other[4] = {a, b};
  int* flat = &grid[0][0];
  for (int i = 0; i < 12; ++i) flat[i] = i * a + b;
  int* end = flat + 12;
  int* maybe = a > 0 ? &other[1] : nullptr;
  int** indirect = &maybe;
  if (b > 20) *indirect = end - 2;
  if (maybe) *maybe += 1000;
  *larger(&grid[1][b & 3], other) = -5;
  int(*rows)[4] = grid + 1;
  return sum_of(flat + (a & 7), end) + sum_of(other, other + 4) + rows[1][3] + end[-1] + int(end - &grid[1][b & 3]) +
         (maybe == nullptr) + 2 * (maybe == other + 1);
}

__device__ inline int swapped_pointers(int a, int b) {
  int first[4] = {a, b, 1, 2}, second[4] = {};
  int *from = first, *to = second;
  for (int turn = 0; turn < (a & 3) + 1; ++turn) {
    for (int i = 0; i < 4; ++i) to[i] = from[i] + from[(i + 1) % 4];
    int* was = from;
    from = to;
    to = was;
  }
  int* both[2] = {first, second + 1};
  both[b & 1][1] += 5;
  int total = 0;
  for (int each : first) total = total * 3 + each;
  return total + from[2] + second[2];
}

struct Point {
  int x = 3, y = 4;
  __device__ Point operator+(const Point& other) const { return {x + other.x, y + other.y}; }
  __device__ Point& operator*=(int factor) { return x *= factor, y *= factor, *this; }
};
struct Tagged {
  char tag;
  __device__ explicit Tagged(int tag) : tag(tag) {}
};
struct Body : Tagged, Point {
  short history[3];
  bool alive;
  __device__ Body(int a, int b) : Tagged(a), Point{a, b}, history{1, 2}, alive(a > b) {}
  __device__ Body() : Body(9, 8) {}
  __device__ short& last() { return history[2]; }
};
__device__ inline int structs(int a, int b) {
  Body bodies[2];
  bodies[a & 1] = Body(a, b);
  Body copy = bodies[b & 1];
  copy.last() = b;
  Point& point = copy;
  (point *= 2) *= 3;
  const auto [x, y] = point + Point{};
  return x * 7 + y + copy.tag + copy.history[a & 1] + copy.history[2] + copy.alive * 1000 + bodies[0].x + sizeof(Body);
}

template <class T, int Columns>
struct View {
  T* data;
  int stride;
  __device__ T& operator()(int row, int column) const { return data[row * stride + column % Columns]; }
  __device__ View below() const { return {data + stride, stride}; }
};
struct Stack {
  int items[4];
  int* top;
  __device__ Stack() : top(items) {}
};
__device__ inline int views(int a, int b) {
  int cells[12] = {};
  View<int, 3> view{cells, 4};
  for (int row = 0; row < (b & 1) + 1; ++row) view = view.below();
  view(0, a & 7) = b;
  Stack stack;
  stack.top[1] = a;
  return cells[4] + cells[5] * 3 + cells[9] * 5 + cells[10] * 7 + stack.items[1] * 1000;
}

template <class Function, class... Rest>
__device__ int apply_all(Function function, Rest... rest) { return (function(rest) + ...); }
__device__ inline int doubled(int x) { return 2 * x; }
__device__ inline int lambdas(int a, int b) {
  int calls = 0;
  const int table[2] = {a, b};
  auto scaled = [&calls, table, factor = b + 1](auto x) mutable {
    if (++calls == 2) return int(x);
    return table[x & 1] * ++factor;
  };
  const int total = apply_all(scaled, a, b, 3L);
  return total * 10 + calls + apply_all(doubled, a, b) + (*&doubled)(b) + [](int x = 5) { return x; }();
}

__device__ inline int puns(int a, int b) {
  union {
    float real;
    uint32_t word;
    uint8_t bytes[4];
    int16_t halves[2];
  } pun = {a * 1.25f};
  pun.bytes[b & 1] = b;
  struct Mixed {
    uint8_t low;
    int16_t middle;
    int64_t high;
  } mixed;
  const uint32_t words[4] = {pun.word, 0, uint32_t(a), uint32_t(b)};
  memcpy(&mixed, words, sizeof mixed);
  float real = b + 0.5f;
  *reinterpret_cast<uint32_t*>(&real) ^= 0x80000000u;
  return pun.halves[1] + mixed.low + mixed.middle + int(mixed.high >> 20) + int(real * 2) +
         reinterpret_cast<const int8_t*>(words)[8 + (a & 7)];
}

enum class Mode : uint8_t { Add, Subtract = 5 };
constexpr int kPrimes[2][3] = {{2, 3, 5}, {7, 11, 13}};
constexpr int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
template <Mode mode>
__device__ int combine(int a, int b = kPrimes[1][2]) {
  if constexpr (mode == Mode::Add) {
    return a + b;
  } else {
    return a - b;
  }
}
__device__ inline int constants(int a, int b) {
  static const float kWeights[] = {0.5f, -1.5f, 2.0f};
  constexpr double kThird = 1.0 / 3;
  const Mode mode = a > b ? Mode::Add : Mode::Subtract;
  return (mode == Mode::Add ? combine<Mode::Add>(a, b) : combine<Mode::Subtract>(a)) + kPrimes[a & 1][(b + 40) % 3] * 100 +
         factorial(5) + int(kWeights[(a + 40) % 3] * b) + int(float(kThird * 300)) + int(mode);
}

}  // namespace language

#define LANGUAGE_CASES(each)                                                                                        \
  each(early_returns) each(switches) each(loops) each(short_circuits) each(narrow_integers) each(long_integers)    \
  each(counters) each(pointers) each(swapped_pointers) each(structs) each(views) each(lambdas) each(puns)           \
  each(constants)
