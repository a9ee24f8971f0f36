#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <ranges>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "spate/compiler/base/file.hpp"
#include "spate/tests/harness/backend_test.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate {
namespace {

/// What each kernel's `// gives` comments say, by its name.
std::map<std::string, std::string> expectations_in(std::string_view text) {
  std::map<std::string, std::string> expected;
  std::string kernel;
  bool among_kernels = false;
  for (const auto piece : std::views::split(text, '\n')) {
    const std::string_view line(piece);
    among_kernels |= line == "{";
    if (among_kernels && line.find_first_not_of(' ') == 4 && line.contains(':')) {
      kernel = line.substr(4, line.find(':') - 4);
    } else if (line.starts_with("mod.")) {
      const std::string_view path = line.substr(0, line.find(' '));
      kernel = path.substr(path.rfind('.') + 1);
    }
    constexpr std::string_view kMark = "// gives";
    if (const size_t at = line.find(kMark); at != std::string_view::npos)
      expected[kernel] += line.substr(at + kMark.size());
  }
  return expected;
}

/// Reads what recorder.splash writes.
std::string text_of(std::span<const uint32_t> record) {
  std::string text;
  for (size_t entry = 0; entry < record[0] && (3 * entry) + 4 <= record.size(); ++entry) {
    const std::span words = record.subspan((3 * entry) + 1, 3);
    const uint64_t wide = uint64_t{words[2]} << 32 | words[1];
    const auto real = std::bit_cast<float>(words[1]);
    const std::array forms{fmt::format("{}", wide != 0),
                           fmt::format("{}i", static_cast<int32_t>(wide)),
                           fmt::format("{}u", wide),
                           fmt::format("{}f", real),
                           fmt::format("{}h", real),
                           fmt::format("{}bf", real),
                           fmt::format("{}i64", static_cast<int64_t>(wide)),
                           fmt::format("{}u64", wide)};
    text += ' ' + forms.at(words[0]);
  }
  return text;
}

class Programs : public test::BackendTest {
 protected:
  static void expect_as_commented(const std::string& name) {
    static std::map<std::string, std::vector<Kernel>> compiled;
    const auto path = test::source_path("tests/dsl/run/programs") / (name + ".splash");
    if (!compiled.contains(name)) compiled[name] = test::compile_file(path);
    const auto expected = expectations_in(read_file(path));
    EXPECT_EQ(compiled[name].size(), expected.size());
    for (const auto& [kernel, values] : expected) {
      const auto record = output_from(std::vector<uint32_t>(256));
      run(test::find_kernel(compiled[name], kernel), {{"record", record}, {"one", 1U}}, Groups{1, 1, 1});
      EXPECT_EQ(text_of(record.read()), values) << "in the kernel " << kernel;
    }
  }
};
SPATE_ON_EVERY_BACKEND(Programs);

TEST_P(Programs, Text) { expect_as_commented("text"); }
TEST_P(Programs, Objects) { expect_as_commented("objects"); }
TEST_P(Programs, Numbers) { expect_as_commented("numbers"); }
TEST_P(Programs, WideIntegers) { expect_as_commented("wide_integers"); }
TEST_P(Programs, Control) { expect_as_commented("control"); }
TEST_P(Programs, Aggregates) { expect_as_commented("aggregates"); }

TEST_P(Programs, StructsInBuffersHaveTheHostsLayout) {
  struct Particle {
    uint32_t id;
    alignas(16) std::array<float, 3> position;
    float mass;
  };
  static const Kernel kKernel = test::compile_splash(R"(
      let Particle = struct { id: u32, position: vec3f, mass: f32 }
      { move: {
          before: shader.buffer(Particle)
          after: shader.buffer_rw(Particle)
          count: shader.uniform(u32)
          grid: shader.grid(ceil_div(self.count, self.workgroup_size))
          workgroup_size: 2
          main: fn() {
              let i = global_id().x
              if i >= self.count { return }
              self.after[i] = self.before[self.count - 1 - i]
              self.after[i].position.z += self.after[i].mass
          }
      } })");
  const std::vector<Particle> before{{1, {1, 2, 3}, 10}, {2, {4, 5, 6}, 20}, {3, {7, 8, 9}, 30}};
  const auto after = output<Particle>(3);
  run(kKernel, {{"before", upload(before)}, {"after", after}, {"count", 3U}});
  const std::vector<Particle> moved = after.read();
  EXPECT_EQ(moved[0].id, 3U);
  EXPECT_THAT(moved[0].position, testing::ElementsAre(7, 8, 39));
  EXPECT_THAT(moved[2].position, testing::ElementsAre(1, 2, 13));
  EXPECT_EQ(moved[2].mass, 10);
}

}  // namespace
}  // namespace spate
