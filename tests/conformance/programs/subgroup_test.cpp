#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <span>

#include "program_test.hpp"

namespace spate::test {
namespace {

using Subgroups = BackendTest;
SPATE_ON_EVERY_BACKEND(Subgroups);

constexpr uint32_t kResults = 12;
constexpr std::string_view kEveryOperation = R"(
    x: shader.buffer(u32)
    y: shader.buffer_rw(u32)
    main: fn() {
        let id = local_id()
        let own = (id.z * self.workgroup_size_y + id.y) * self.workgroup_size + id.x
        let v = self.x[own]
        let at = local_index() * 12
        self.y[at] = subgroup_size()
        self.y[at + 1] = subgroup_id() * 1000 + subgroup_lane()
        self.y[at + 2] = subgroup_add(v)
        self.y[at + 3] = u32(subgroup_min(i32(v)))
        self.y[at + 4] = u32(subgroup_max(f32(v >> 8)))
        self.y[at + 5] = subgroup_first(v)
        self.y[at + 6] = subgroup_shuffle(v, 3 - subgroup_lane() % 4)
        self.y[at + 7] = subgroup_shuffle_xor(vec2u(0, v), 1).y
        self.y[at + 8] = subgroup_inclusive_add(v)
        self.y[at + 9] = subgroup_exclusive_add(v)
        let votes = subgroup_ballot(v % 3 == 0)
        self.y[at + 10] = votes.x
        self.y[at + 11] = votes.y
    })";

Words every_operation(const Words& x, uint32_t size) {
  Words results;
  for (uint32_t i = 0; i < x.size(); ++i) {
    const uint32_t lane = i % size;
    const auto group = std::span(x).subspan(i - lane, std::min<size_t>(size, x.size() - (i - lane)));
    const uint32_t before = std::accumulate(group.begin(), group.begin() + lane, 0U);
    uint64_t votes = 0;
    for (size_t k = 0; k < std::min<size_t>(group.size(), 64); ++k) votes |= uint64_t{group[k] % 3 == 0} << k;
    results.insert(results.end(),
                   {size, (i / size * 1000) + lane, std::accumulate(group.begin(), group.end(), 0U),
                    std::ranges::min(group, {}, [](uint32_t v) { return static_cast<int32_t>(v); }),
                    std::ranges::max(group) >> 8, group[0], group[3 - (lane % 4)], group[lane ^ 1], before + x[i],
                    before, static_cast<uint32_t>(votes), static_cast<uint32_t>(votes >> 32)});
  }
  return results;
}

TEST_P(Subgroups, AreConsecutiveRunsOfTheRealSize) {
  // 108 invocations leave the last subgroup partly empty.
  static const Kernel kernel =
      kernel_with("workgroup_size: 6  workgroup_size_y: 6  workgroup_size_z: 3" + std::string(kEveryOperation));
  const Words x = random_words(108, 1);
  const auto y = output<uint32_t>(x.size() * kResults);
  run(kernel, {{"x", upload(x)}, {"y", y}}, kOneGroup);
  const Words results = y.read();
  ASSERT_GE(results[0], device().info().smallest_subgroup);
  ASSERT_LE(results[0], device().info().largest_subgroup);
  EXPECT_EQ(results, every_operation(x, results[0]));
}

TEST_P(Subgroups, HaveADeclaredSizeOnAnyDevice) {
  const Words x = random_words(108, 2);
  for (const uint32_t size : {4U, 64U}) {
    const Kernel kernel = kernel_with(fmt::format(
        R"(workgroup_size: 36  workgroup_size_y: 3  requires: "subgroup_size={}" {})", size, kEveryOperation));
    const auto y = output<uint32_t>(x.size() * kResults);
    run(kernel, {{"x", upload(x)}, {"y", y}}, kOneGroup);
    EXPECT_EQ(y.read(), every_operation(x, size)) << "subgroups of " << size;
  }
}

TEST_P(Subgroups, NeedOnlyTheirOwnInvocationsToArrive) {
  static const Kernel kernel = kernel_with(R"(
    workgroup_size: 256
    y: shader.buffer_rw(vec2u)
    main: fn() {
        var total = local_index()
        for turn in 0..subgroup_id() % 3 { total = subgroup_add(total) }
        self.y[local_index()] = vec2u(subgroup_size(), total)
    })");
  const auto y = output<std::array<uint32_t, 2>>(256);
  run(kernel, {{"y", y}}, kOneGroup);
  const auto results = y.read();
  const uint32_t size = results[0][0];
  ASSERT_TRUE(std::has_single_bit(size));
  for (uint32_t i = 0; i < results.size(); ++i) {
    const uint32_t sum = (i / size * size * size) + (size * (size - 1) / 2);
    EXPECT_EQ(results[i][1], (std::array{i, sum, sum * size}.at(i / size % 3))) << "invocation " << i;
  }
}

TEST_P(Subgroups, AreOf32ForAKernelThatShufflesAndNeverAsks) {
  static const Kernel kernel = kernel_with(R"(
    workgroup_size: 96
    x: shader.buffer(f32)
    y: shader.buffer_rw(f32)
    rows: shader.uniform(u32)
    main: fn() {
        for row in 0..self.rows {
            var sum = self.x[row * 96 + local_index()]
            for bit in 0..5 { sum += subgroup_shuffle_xor(sum, 1u << bit) }
            if subgroup_lane() == 31 { self.y[row * 3 + subgroup_id()] = sum }
        }
    })");
  for (const Program& program : kernel.compiled().programs) EXPECT_EQ(program.requirements.subgroup_size, 32U);
  const std::vector<float> x = random_floats(size_t{96} * 5, 3);
  std::vector<float> expected(x.size() / 32);
  for (size_t i = 0; i < x.size(); ++i) expected[i / 32] += x[i];
  const auto y = output<float>(expected.size());
  run(kernel, {{"x", upload(x)}, {"y", y}, {"rows", 5U}}, kOneGroup);
  EXPECT_LT(relative_l2(y.read(), expected), 1e-6);
}

TEST_P(Subgroups, Of32MayGoTheirOwnWays) {
  // A row for each subgroup: the rows differ in length, and the last workgroup has subgroups to spare.
  static const Kernel kernel = kernel_with(R"(
    workgroup_size: 128
    x: shader.buffer(u32)
    y: shader.buffer_rw(u32)
    rows: shader.uniform(u32)
    total: fn(own) {
        var sum = own
        for bit in 0..5 { sum += subgroup_shuffle_xor(sum, 1u << bit) }
        return sum
    }
    main: fn() {
        let row = group_id().x * 4 + local_id().x / 32
        let lane = local_id().x % 32
        if row >= self.rows { return }
        var sum = 0u
        for turn in 0..row {
            if turn == 1 && row == 3 { continue }
            sum += self.total(self.x[turn * 32 + lane])
        }
        if row % 2 == 0 { sum += subgroup_shuffle(lane, 20) } else { sum += subgroup_max(lane) }
        if lane == 0 { self.y[row] = sum }
    })");
  constexpr uint32_t kRows = 6;
  const Words x = random_words(size_t{kRows} * 32, 4);
  Words expected;
  for (uint32_t row = 0; row < kRows; ++row) {
    expected.push_back(row % 2 == 0 ? 20 : 31);
    for (uint32_t i = 0; i < row * 32; ++i) expected.back() += row == 3 && i / 32 == 1 ? 0 : x[i];
  }
  const auto y = output<uint32_t>(kRows);
  run(kernel, {{"x", upload(x)}, {"y", y}, {"rows", kRows}}, Groups{2, 1, 1});
  EXPECT_EQ(y.read(), expected);
}

TEST_P(Subgroups, ThatCannotBeEmulatedAreRefusedWithBothSizes) {
  if (backend() == Backend::Cpu) GTEST_SKIP() << "the interpreter has subgroups of any size";
  const uint32_t has = device().info().largest_subgroup;
  const uint32_t needs = has * 2;
  if (needs > 128) GTEST_SKIP() << "this device has subgroups of the largest size that a kernel can declare";
  const Kernel kernel = kernel_with(fmt::format(R"(workgroup_size: 256  requires: "subgroup_size={}")", needs) + R"(
    y: shader.buffer_rw(u32)
    main: fn() {
        if subgroup_lane() < 2 { self.y[local_index()] = subgroup_shuffle_xor(local_index(), 1) }
    })");
  EXPECT_THAT(refusal([&] { run(kernel, {{"y", output<uint32_t>(256)}}, kOneGroup); }),
              AllOf(HasSubstr(fmt::format("subgroups of {}", needs)), HasSubstr(fmt::format("has {}", has))));
}

}  // namespace
}  // namespace spate::test
