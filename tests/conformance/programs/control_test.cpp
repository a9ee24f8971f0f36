#include <algorithm>

#include "program_test.hpp"

namespace spate::test {
namespace {

using Control = BackendTest;
SPATE_ON_EVERY_BACKEND(Control);

/// `note` appends a digit to log[0], so that word spells the order of the calls.
constexpr std::string_view kNotes = R"(
    log: shader.buffer_rw(u32)
    flag: shader.uniform(u32)
    note: fn(digit: u32) -> u32 {
        self.log[0] = self.log[0] * 10 + digit
        return digit
    }
)";

TEST_P(Control, OperandsAndArgumentsGoLeftToRight) {
  static const Kernel kernel = kernel_with(std::string(kNotes) + R"(
    digits: fn(a: u32, b: u32, c: u32) -> u32 { return a * 100 + b * 10 + c }
    main: fn() {
        self.log[1] = self.note(2) * self.note(3) - self.note(1)
        self.log[2] = self.digits(self.log[0] % 10, self.note(4), self.log[0] % 10)
        let pair = vec2u(self.note(5), self.note(6))
        self.log[3] = min(self.note(8), self.note(7)) + pair.y
        self.log[4] = self.log[0] - self.note(9)
    })");
  const auto log = output_from(Words(5));
  run(kernel, {{"log", log}}, kOneGroup);
  EXPECT_THAT(log.read(), ElementsAre(231456879, 5, 144, 13, 23145687 - 9));
}

TEST_P(Control, TheSideNotTakenIsSkipped) {
  static const Kernel kernel = kernel_with(std::string(kNotes) + R"(
    main: fn() {
        let yes = self.flag == 1
        self.log[1] = u32(yes && self.note(1) == 1) + 2 * u32(yes || self.note(2) == 9)
        self.log[2] = if yes { self.note(3) } else { self.note(4) }
        while yes && self.note(5) == 0 { self.note(6) }
    })");
  for (const auto& [flag, expected] : {std::pair(1U, Words{135, 3, 3}), {0U, Words{24, 0, 4}}}) {
    const auto log = output_from(Words(3));
    run(kernel, {{"log", log}, {"flag", flag}}, kOneGroup);
    EXPECT_EQ(log.read(), expected);
  }
}

TEST_P(Control, AnyIdentifierCompiles) {
  static const Kernel kernel = kernel_with(R"(
    shared: shader.workgroup(u32, 1)
    half: shader.uniform(u32)
    target: shader.buffer_rw(u32)
    target_offset: shader.uniform(u32)
    filter: shader.buffer(class)
    threadIdx: fn(ref: u32, __x: u32) -> u32 {
        var type = ref * 10
        type += __x
        return type
    }
    main: fn() {
        let gl_Position = self.filter[0]
        let arguments = gl_Position.int + gl_Position.override
        self.shared[0] = self.threadIdx(self.half, arguments)
        let _ = self.target_offset
        let min = self.shared[0] + _
        self.target[0] = min
    })",
                                           "let class = struct { int: u32  override: u32 }");
  const auto target = output<uint32_t>(1);
  run(kernel, {{"half", 4U}, {"target", target}, {"target_offset", 100U}, {"filter", upload(Words{1, 2})}}, kOneGroup);
  EXPECT_THAT(target.read(), ElementsAre(143));
}

uint32_t walk(const Words& x, uint32_t limit) {
  uint32_t total = 0;
  for (uint32_t i = 0; i < limit; ++i) {
    if (x[i] % 3 == 0) continue;
    for (uint32_t j = 0; x[j] % 5 != i % 5; ++j) {
      if (j == i) break;
      total += x[j] >> 8;
      if (total % 61 == 0) return i;
    }
  }
  return total;
}

TEST_P(Control, LoopsBreakContinueAndReturn) {
  static const Kernel kernel = kernel_with(R"(
    workgroup_size: 23
    x: shader.buffer(u32)
    y: shader.buffer_rw(u32)
    walk: fn(limit: u32) -> u32 {
        var total = 0u
        for i in 0..limit {
            if self.x[i] % 3 == 0 { continue }
            var j = 0u
            while self.x[j] % 5 != i % 5 {
                if j == i { break }
                total += self.x[j] >> 8
                if total % 61 == 0 { return i }
                j += 1
            }
        }
        return total
    }
    main: fn() { self.y[local_index()] = self.walk(local_index()) })");
  const Words x = random_words(23, 1);
  Words expected(x.size());
  for (uint32_t i = 0; i < expected.size(); ++i) expected[i] = walk(x, i);
  const auto y = output<uint32_t>(x.size());
  run(kernel, {{"x", upload(x)}, {"y", y}}, kOneGroup);
  EXPECT_EQ(y.read(), expected);
}

TEST_P(Control, ABarrierOrdersBuffersAndWorkgroupMemory) {
  static const Kernel kernel = kernel_with(R"(
    workgroup_size: 96
    x: shader.buffer_rw(u32)
    rounds: shader.uniform(u32)
    relay: shader.workgroup(u32, 96)
    main: fn() {
        let own = local_index()
        let base = group_id().x * 96
        for round in 0..self.rounds {
            self.relay[own] = self.x[base + (own + 37) % 96]
            barrier()
            self.x[base + own] = self.relay[(own + 4) % 96] * 3 + round
            barrier()
        }
    })");
  const uint32_t rounds = 9;
  Words expected = random_words(size_t{96} * 3, 2);
  const auto x = output_from(expected);
  for (uint32_t round = 0; round < rounds; ++round) {
    for (auto group = expected.begin(); group != expected.end(); group += 96)
      std::rotate(group, group + 41, group + 96);
    for (uint32_t& word : expected) word = (word * 3) + round;
  }
  run(kernel, {{"x", x}, {"rounds", rounds}}, Groups{3, 1, 1});
  EXPECT_EQ(x.read(), expected);
}

}  // namespace
}  // namespace spate::test
