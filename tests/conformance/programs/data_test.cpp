#include <algorithm>
#include <array>
#include <bit>

#include "program_test.hpp"

namespace spate::test {
namespace {

using Data = BackendTest;
SPATE_ON_EVERY_BACKEND(Data);

TEST_P(Data, IntegersOf64BitsWork) {
  static const Kernel kernel = kernel_with(R"(
    workgroup_size: 32
    x: shader.buffer(u64)
    y: shader.buffer_rw(u64)
    salt: shader.uniform(u64)
    main: fn() {
        let i = local_index()
        let a = self.x[i]
        let b = (a ^ self.salt) >> (i * 2)
        let at = i * 8
        self.y[at] = a + b
        self.y[at + 1] = a * b - self.salt
        self.y[at + 2] = a / (b | 1)
        self.y[at + 3] = u64(i64(a) % i64(b >> 1 | 1))
        self.y[at + 4] = u64(i64(a) >> (i * 2)) ^ (a << (i + 17))
        self.y[at + 5] = u64(min(i64(a), i64(b))) + u64(a < b)
        self.y[at + 6] = u64(i64(i32(a))) + u64(u32(b))
        self.y[at + 7] = u64(f32(a >> 44) * 1048576.0)
    })");
  const Words halves = random_words(64, 1);
  const uint64_t salt = 0x9E3779B97F4A7C15;
  std::vector<uint64_t> expected;
  for (size_t i = 0; i < 32; ++i) {
    const uint64_t a = halves[2 * i] | (uint64_t{halves[(2 * i) + 1]} << 32);
    const uint64_t b = (a ^ salt) >> (i * 2);
    const auto signed_a = static_cast<int64_t>(a);
    expected.insert(
        expected.end(),
        {a + b, (a * b) - salt, a / (b | 1), static_cast<uint64_t>(signed_a % static_cast<int64_t>((b >> 1) | 1)),
         static_cast<uint64_t>(signed_a >> (i * 2)) ^ (a << (i + 17)),
         static_cast<uint64_t>(std::min(signed_a, static_cast<int64_t>(b))) + (a < b ? 1 : 0),
         static_cast<uint64_t>(static_cast<int32_t>(a)) + static_cast<uint32_t>(b), (a >> 44) << 20});
  }
  const auto y = output<uint64_t>(expected.size());
  run(kernel, {{"x", upload(halves)}, {"y", y}, {"salt", salt}}, kOneGroup);
  EXPECT_EQ(y.read(), expected);
}

struct alignas(16) Particle {
  std::array<float, 3> position;
  uint32_t id;
  std::array<int32_t, 2> links;
  std::array<uint32_t, 2> padding;

  bool operator==(const Particle& other) const {
    return position == other.position && id == other.id && links == other.links;
  }
};

TEST_P(Data, StructsHaveOneLayoutInEverySpace) {
  static const Kernel kernel = kernel_with(R"(
    workgroup_size: 5
    x: shader.buffer(Particle)
    y: shader.buffer_rw(Particle)
    staged: shader.workgroup(Particle, 5)
    moved: fn(given: Particle) -> Particle {
        var particle = given
        particle.position.y += 0.5
        particle.links[particle.id % 2] = -1
        return particle
    }
    main: fn() {
        let i = local_index()
        self.staged[i] = self.x[i]
        barrier()
        self.y[i] = self.moved(self.staged[4 - i])
        self.y[i].position[i % 3] = f32(self.x[i].links[1])
    })",
                                           "let Particle = struct { position: vec3f  id: u32  links: array(i32, 2) }");
  std::vector<Particle> x;
  x.reserve(5);
  for (int32_t i = 0; i < 5; ++i) {
    const auto at = static_cast<float>(i);
    x.push_back({.position = {at, at + 10, at + 20}, .id = static_cast<uint32_t>(i), .links = {i + 30, i + 40}});
  }
  std::vector expected(x.rbegin(), x.rend());
  for (size_t i = 0; i < expected.size(); ++i) {
    expected[i].position[1] += 0.5;
    expected[i].links.at(expected[i].id % 2) = -1;
    expected[i].position.at(i % 3) = static_cast<float>(x[i].links[1]);
  }
  const auto y = output<Particle>(x.size());
  run(kernel, {{"x", upload(x)}, {"y", y}}, kOneGroup);
  EXPECT_EQ(y.read(), expected);
}

TEST_P(Data, AtomicsCountEveryInvocation) {
  static const Kernel kernel = kernel_with(R"(
    workgroup_size: 64
    x: shader.buffer(u32)
    words: shader.buffer_rw(u32)
    tally: shader.buffer_rw(Tally)
    tickets: shader.buffer_rw(u32)
    arrived: shader.workgroup(u32, 1)
    main: fn() {
        let v = self.x[global_id().x]
        if local_index() == 0 { self.arrived[0] = 0 }
        barrier()
        atomic_add(self.arrived[0], 1)
        barrier()
        self.tickets[atomic_add(self.words[0], 1)] = self.arrived[0]
        atomic_max(self.words[1], v)
        atomic_xor(self.words[2], v)
        atomic_or(self.words[3], 1u << v % 20)
        atomic_and(self.words[4], !(1u << v % 20))
        if atomic_compare_exchange(self.words[5], 0, 7) == 0 { atomic_add(self.words[6], 1) }
        atomic_add(self.words[8], atomic_exchange(self.words[7], 2))
        atomic_min(self.tally[1].lowest, i32(v))
        atomic_add(self.tally[1].sum, f32(v % 16) * 0.25)
    })",
                                           "let Tally = struct { lowest: i32  sum: f32 }");
  struct Tally {
    int32_t lowest;
    float sum;
  };
  const Words x = random_words(320, 2);
  Tally expected{};
  uint32_t parity = 0;
  for (const uint32_t v : x) {
    expected = {std::min(expected.lowest, static_cast<int32_t>(v)), expected.sum + (static_cast<float>(v % 16) / 4)};
    parity ^= v;
  }
  const auto words = output_from(Words{0, 0, 0, 0, UINT32_MAX, 0, 0, 1, 0});
  const auto tally = output_from(std::vector<Tally>(2));
  const auto tickets = output<uint32_t>(x.size());
  run(kernel, {{"x", upload(x)}, {"words", words}, {"tally", tally}, {"tickets", tickets}}, Groups{5, 1, 1});
  EXPECT_THAT(words.read(), ElementsAre(320, std::ranges::max(x), parity, 0xFFFFF, 0xFFF00000, 7, 1, 2, 1 + (319 * 2)));
  EXPECT_EQ(tickets.read(), Words(x.size(), 64));
  EXPECT_EQ(tally.read()[1].lowest, expected.lowest);
  EXPECT_EQ(tally.read()[1].sum, expected.sum);
}

TEST_P(Data, NarrowStoresLeaveTheirNeighbours) {
  static const Kernel kernel = kernel_with(R"(
    workgroup_size: 37
    x: shader.buffer(bf16)
    y: shader.buffer_rw(bf16)
    staged: shader.workgroup(bf16, 37)
    main: fn() {
        let i = local_index()
        self.staged[i] = self.x[i]
        barrier()
        if i % 3 != 1 { self.y[i] = -self.staged[36 - i] }
    })");
  std::vector<uint16_t> x;
  for (const float value : random_floats(38, 3)) x.push_back(BFloat16::from(value).bits);
  std::vector<uint16_t> expected(40, 0xFFFF);
  for (size_t i = 0; i < 37; ++i) {
    if (i % 3 != 1) expected[i + 1] = x[37 - i] ^ 0x8000;
  }
  const auto y = output<uint16_t>(expected.size());
  run(kernel, {{"x", upload(x).slice(1, 37)}, {"y", y.slice(1, 37)}}, kOneGroup);
  EXPECT_EQ(y.read(), expected);
}

}  // namespace
}  // namespace spate::test
