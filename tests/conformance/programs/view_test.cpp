#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "program_test.hpp"

namespace spate::test {
namespace {

using Views = BackendTest;
SPATE_ON_EVERY_BACKEND(Views);

using Bytes = std::vector<uint8_t>;

/// No pair of these is a NaN, or the top of one, in any float type; so a copy keeps every bit.
Bytes tame_bytes(size_t count) {
  Bytes bytes;
  for (const uint32_t word : random_words(count, 1)) bytes.push_back(8 + (word % 0x70));
  return bytes;
}

struct Element {
  std::string_view type;
  uint32_t bytes;
  uint32_t least_alignment;
};

TEST_P(Views, StartAtAnyScalar) {
  const std::array<Element, 8> elements{{{"f32", 4, 4},
                                         {"f16", 2, 2},
                                         {"vec4f", 16, 4},
                                         {"vec4bf16", 8, 2},
                                         {"vec2u64", 16, 8},
                                         {"Triple", 12, 4},
                                         {"Mixed", 8, 4},
                                         {"Narrow", 6, 2}}};
  for (const auto& [type, bytes, least_alignment] : elements) {
    const Kernel kernel = kernel_with(fmt::format("x: shader.buffer({0})  y: shader.buffer_rw({0})", type) + R"(
        workgroup_size: 7
        main: fn() { self.y[local_index()] = self.x[6 - local_index()] })",
                                      R"(let Triple = struct { a: f32  b: u32  c: i32 }
                                         let Mixed = struct { a: f16  b: bf16  c: u32 }
                                         let Narrow = struct { a: bf16  b: f16  c: bf16 })");
    // Whole elements in, on each side of a binding's alignment; then off the element's alignment.
    for (const auto& [from, to] : {std::pair(3 * bytes, 131 * bytes), {131 * least_alignment, 5 * least_alignment}}) {
      SCOPED_TRACE(fmt::format("{} from byte {} to byte {}", type, from, to));
      const Bytes x = tame_bytes(size_t{140} * bytes);
      Bytes expected(x.size(), 0xFF);
      for (size_t i = 0; i < 7; ++i) std::memcpy(&expected[to + (i * bytes)], &x[from + ((6 - i) * bytes)], bytes);
      const auto y = output<uint8_t>(x.size());
      const uint64_t length = uint64_t{7} * bytes;
      run(kernel, {{"x", upload(x).view(from, length)}, {"y", y.view(to, length)}}, kOneGroup);
      EXPECT_EQ(y.read(), expected);
    }
  }
}

TEST_P(Views, OfOneBufferSeeEachOthersWrites) {
  static const Kernel kernel = kernel_with(R"(
    workgroup_size: 64
    x: shader.buffer(u32)
    y: shader.buffer_rw(u32)
    main: fn() {
        let i = local_index()
        let before = self.x[i]
        self.y[i] = before * 2
        let after = self.x[i]
        barrier()
        let far = self.x[63 - i]
        barrier()
        self.y[i] = before + after + far
    })");
  const Words x = random_words(64, 2);
  Words expected(x.size());
  for (size_t i = 0; i < x.size(); ++i) expected[i] = (3 * x[i]) + (2 * x[63 - i]);
  const auto both = output_from(x);
  run(kernel, {{"x", both}, {"y", both}}, kOneGroup);
  EXPECT_EQ(both.read(), expected);
}

TEST_P(Views, OfOneBufferMayDifferInType) {
  static const Kernel kernel = kernel_with(R"(
    workgroup_size: 8
    quads: shader.buffer(vec4f)
    halves: shader.buffer_rw(f16)
    words: shader.buffer_rw(i32)
    main: fn() {
        let i = local_index()
        let quad = self.quads[i]
        self.halves[i] = f16(quad.x + quad.w)
        barrier()
        atomic_min(self.words[0], -i32(self.halves[7 - i]))
    })");
  struct Layout {
    std::array<float, 4> unused;
    std::array<float, 32> quads;
    std::array<uint16_t, 10> halves;
    int32_t word;
  };
  Layout initial{.word = 5};
  for (size_t i = 0; i < initial.quads.size(); ++i) initial.quads.at(i) = static_cast<float>(i);
  initial.halves.fill(0x1234);
  std::array halves = initial.halves;
  for (uint32_t i = 0; i < 8; ++i) halves.at(i + 1) = Half::from((8 * i) + 3).bits;

  const auto whole = output_from(std::vector{initial});
  run(kernel,
      {{"quads", whole.view(offsetof(Layout, quads), 128)},
       {"halves", whole.view(offsetof(Layout, halves) + 2, 16)},
       {"words", whole.view(offsetof(Layout, word), 4)}},
      kOneGroup);
  const Layout result = whole.read()[0];
  EXPECT_EQ(result.quads, initial.quads);
  EXPECT_EQ(result.halves, halves);
  EXPECT_EQ(result.word, -59);
}

TEST_P(Views, ThatAreUnusedOrBehindAFlagNeedNoBuffer) {
  static const Kernel kernel = kernel_with(R"(
    never: shader.buffer_rw(f16)
    optional: shader.buffer(u32)
    only_asserted: shader.buffer(u32)
    y: shader.buffer_rw(u32)
    has_optional: shader.uniform(u32)
    main: fn() {
        assert(self.only_asserted[0] == 1)
        self.y[0] = if self.has_optional != 0 { self.optional[0] } else { 9u }
    })");
  for (const Program& program : kernel.compiled().programs) {
    EXPECT_EQ(program.requirements.buffers, 2U);
    EXPECT_FALSE(program.requirements.features.has(Feature::F16));
  }
  const auto y = output<uint32_t>(1);
  run(kernel, {{"optional", Buffer()}, {"only_asserted", upload(Words{1})}, {"y", y}, {"has_optional", 0U}}, kOneGroup);
  EXPECT_THAT(y.read(), ElementsAre(9));
}

TEST_P(Views, LargerThanABindingWork) {
  // Past lavapipe's 128 MiB, where Vulkan falls back to addresses. A turn too many of a loop would read far outside.
  const uint32_t step = 33 << 20;
  if (device().info().view_bytes <= uint64_t{step} * 4) GTEST_SKIP() << "this device takes no view of 132 MiB";
  const BufferOf<uint32_t> x = device().allocate<uint32_t>(step + 1);
  for (const uint32_t at : {0U, step}) device().write(x.slice(at, 1), std::as_bytes(std::span(&step, 1)));
  for (const std::string_view loop : {
           "while i < self.count { self.add(i)  i += 1 }",
           "while i < self.step && i * i < self.count { self.add(i)  i += 1 }",
           "for k in 0..self.step { self.y[1] = k  if k == self.count { break }  self.add(k) }",
           "for k in 0..self.step { if k == self.count { return }  self.add(k) }",
           "for k in 0..self.count + 2 { if k >= self.count { continue }  self.add(k) }",
           "for k in 0..self.count + 2 { if k < self.count { self.add(k) } }",
       }) {
    const Kernel kernel = kernel_with(fmt::format("main: fn() {{ var i = 0u\n {} }}", loop) + R"(
        x: shader.buffer(u32)
        y: shader.buffer_rw(u32)
        count: shader.uniform(u32)
        step: shader.uniform(u32)
        add: fn(i: u32) { self.y[0] += self.x[i * self.step] })");
    const auto y = output_from(Words(2));
    run(kernel, {{"x", x}, {"y", y}, {"count", 2U}, {"step", step}}, kOneGroup);
    EXPECT_EQ(y.read()[0], 2 * step) << loop;
  }
}

}  // namespace
}  // namespace spate::test
