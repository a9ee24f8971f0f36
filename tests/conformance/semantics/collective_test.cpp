// The builtins that aren't functions of their operands alone: positions, atomics and subgroup operations.

#include <algorithm>
#include <bit>
#include <numeric>

#include <gmock/gmock.h>

#include "spate/compiler/ir/op.hpp"
#include "sweep.hpp"

namespace spate::test {
namespace {

using testing::ElementsAreArray;

constexpr std::string_view kPositions = R"({ positions: {
  workgroup_size: 4  workgroup_size_y: 2  workgroup_size_z: 2
  out: shader.buffer_rw(vec4u)
  mirror: shader.workgroup(u32, 16)
  code: fn(v) { return v.x + v.y * 100 + v.z * 10000 }
  main: fn() {
    self.mirror[15 - local_index()] = self.code(local_id())
    barrier()
    let g = global_id()
    self.out[(g.z * 6 + g.y) * 8 + g.x] =
      vec4u(self.code(group_id()), self.code(group_count()), local_index(), self.mirror[local_index()])
  }
} })";

constexpr std::string_view kAtomics = R"({ atomics: {
  workgroup_size: 64
  x: shader.buffer(i32)
  cells: shader.buffer_rw(i32)
  olds: shader.buffer_rw(i32)
  total: shader.buffer_rw(f32)
  main: fn() {
    let i = global_id().x
    let x = self.x[i]
    atomic_add(self.cells[0], x)
    atomic_min(self.cells[1], x)
    atomic_max(self.cells[2], x)
    atomic_and(self.cells[3], x | 255)
    atomic_or(self.cells[4], x & 4095)
    atomic_xor(self.cells[5], x)
    self.olds[i] = atomic_exchange(self.cells[6], x)
    if atomic_compare_exchange(self.cells[7], -1, i32(i)) == -1 { atomic_add(self.cells[8], atomic_load(self.cells[9])) }
    atomic_add(self.total[0], f32(x & 15) * 0.25)
  }
} })";

constexpr std::string_view kSubgroups = R"({ subgroups: {
  workgroup_size: 128
  x: shader.buffer(i32)
  out: shader.buffer_rw(i32)
  main: fn() {
    let x = self.x[local_index()]
    let size = subgroup_size()
    let votes = count_ones(subgroup_ballot(x < 0))
    let results = array(i32(size), i32(subgroup_lane()), i32(subgroup_id()), subgroup_add(x), subgroup_min(x),
      i32(subgroup_max(f32(x))), subgroup_first(x), subgroup_shuffle(x, (subgroup_lane() + 3) % size),
      subgroup_shuffle_xor(x, 2), i32(subgroup_inclusive_add(f32(x))), subgroup_exclusive_add(x),
      i32(dot(votes, vec4u(1))))
    for n in 0..12 { self.out[local_index() * 12 + n] = results[n] }
  }
} })";

std::vector<int32_t> small_numbers(size_t count) {
  std::vector<int32_t> numbers;
  for (const uint32_t word : random_words(count, 5)) numbers.push_back(static_cast<int32_t>(word % 20001) - 10000);
  return numbers;
}

using Collectives = BackendTest;
SPATE_ON_EVERY_BACKEND(Collectives);

TEST_P(Collectives, Positions) {
  static const Kernel kKernel = compile_splash(std::string(kPositions));
  constexpr uint32_t kInvocations = 8 * 6 * 4;
  const auto out = output<uint32_t>(size_t{kInvocations} * 4);
  run(kKernel, {{"out", out}}, Groups{2, 3, 2});
  const auto code = [](uint32_t x, uint32_t y, uint32_t z) { return x + (y * 100) + (z * 10000); };
  std::vector<uint32_t> expected;
  for (uint32_t i = 0; i < kInvocations; ++i) {
    const uint32_t x = i % 8;
    const uint32_t y = i / 8 % 6;
    const uint32_t z = i / 48;
    expected.insert(expected.end(), {code(x / 4, y / 2, z / 2), code(2, 3, 2), (x % 4) + (y % 2 * 4) + (z % 2 * 8),
                                     code(3 - (x % 4), 1 - (y % 2), 1 - (z % 2))});
  }
  EXPECT_THAT(out.read(), ElementsAreArray(expected));
}

TEST_P(Collectives, Atomics) {
  static const Kernel kKernel = compile_splash(std::string(kAtomics));
  const std::vector<int32_t> x = small_numbers(192);
  const auto cells = output_from<int32_t>({0, 0, 0, -1, 0, 0, x[0], -1, 0, 77});
  const auto olds = output<int32_t>(x.size());
  const auto total = output_from<float>({1});
  run(kKernel, {{"x", upload(x)}, {"cells", cells}, {"olds", olds}, {"total", total}}, Groups{3, 1, 1});

  std::vector<int32_t> folded{0, 0, 0, -1, 0, 0};
  float sum = 1;
  for (const int32_t v : x) {
    folded = {folded[0] + v,         std::min(folded[1], v), std::max(folded[2], v),
              folded[3] & (v | 255), folded[4] | (v & 4095), folded[5] ^ v};
    sum += static_cast<float>(v & 15) * 0.25F;
  }
  const std::vector<int32_t> after = cells.read();
  EXPECT_THAT(std::span(after).first(6), ElementsAreArray(folded));
  EXPECT_EQ(total.read()[0], sum);
  EXPECT_EQ(after[8], 77) << "exactly one compare-exchange wins";

  // Whatever the order, the exchanges pass on every value once.
  std::vector<int32_t> taken = olds.read();
  std::vector<int32_t> given = x;
  taken.push_back(after[6]);
  given.push_back(x[0]);
  std::ranges::sort(taken);
  std::ranges::sort(given);
  EXPECT_EQ(taken, given);
}

TEST_P(Collectives, SubgroupOperations) {
  if (!device().info().features.has(Feature::Subgroups)) GTEST_SKIP() << "the device has no subgroup operations";
  static const Kernel kKernel = compile_splash(std::string(kSubgroups));
  const std::vector<int32_t> x = small_numbers(128);
  const auto out = output<int32_t>(x.size() * 12);
  run(kKernel, {{"x", upload(x)}, {"out", out}}, Groups{1, 1, 1});

  const std::vector<int32_t> actual = out.read();
  const int32_t size = actual[0];
  ASSERT_TRUE(size >= 4 && size <= 128 && std::has_single_bit(static_cast<uint32_t>(size))) << size;
  for (int32_t i = 0; i < 128; ++i) {
    const int32_t lane = i % size;
    const auto own = std::span(x).subspan(i - lane, size);
    const auto sum_to = [&](int32_t end) { return std::accumulate(own.begin(), own.begin() + end, 0); };
    const auto votes = static_cast<int32_t>(std::ranges::count_if(own, [](int32_t v) { return v < 0; }));
    ASSERT_THAT(
        std::span(actual).subspan(size_t{12} * i, 12),
        ElementsAreArray({size, lane, i / size, sum_to(size), std::ranges::min(own), std::ranges::max(own), own[0],
                          own[(lane + 3) % size], own[lane ^ 2], sum_to(lane + 1), sum_to(lane), votes}))
        << "invocation " << i;
  }
}

TEST(Builtins, AreAllCheckedOnEveryBackEnd) {
  std::string text = swept_integer_text() + swept_float_text();
  text.append(kPositions).append(kAtomics).append(kSubgroups);
  for (const ir::OpInfo& op : ir::all_ops()) {
    // ValueRules.EveryHalfSurvivesUnpackingAndPacking has these two.
    if (!op.is(ir::kBuiltin) || op.name.ends_with("pack_half2")) continue;
    EXPECT_THAT(text, testing::ContainsRegex("(^|[^a-z_])" + std::string(op.name) + "\\(")) << op.name;
  }
}

}  // namespace
}  // namespace spate::test
