#pragma once

#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "spate/compiler/base/file.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/process.hpp"

namespace spate::test {

using Words = std::vector<std::string>;

inline Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

inline constexpr std::string_view kScaleSource = R"({
  scale: {
    domain: "ml"
    dtype: ["f32", "f16"]
    workgroup_size: 2
    x: shader.buffer(T)
    y: shader.buffer_rw(T)
    spare: shader.buffer(u32)
    n: shader.uniform(u32)
    factor: shader.uniform(f32)
    grid: shader.grid((self.n + 1) / 2)
    main: fn() {
      let i = global_id().x
      if i < self.n { self.y[i] = T(f32(self.x[i]) * self.factor) }
    }
  }
  place: {
    status: "experimental"
    y: shader.buffer_rw(u32)
    main: fn() {
      let at = group_id()
      let count = group_count()
      self.y[(at.z * count.y + at.y) * count.x + at.x] = 100 * count.x + 10 * count.y + count.z
    }
  }
})";

inline constexpr std::string_view kSlangSource = R"(import attributes;
RWStructuredBuffer<float> y;
[kernel_name("seven")] [domain("audio")] [shader("compute")] [numthreads(1, 1, 1)]
void main() { y[0] = VALUE; }
)";

/// Runs the real `spate` in a folder of the test's own, which holds scale.splash.
class Program : public testing::Test {
 protected:
  Program() { write("scale.splash", kScaleSource); }

  /// `settings` are options of `env`, then NAME=VALUE.
  Finished spate(const Words& words, const Words& settings = {}) const {
    return run_process(Words{program_path("spate")} + words, Words{"-C", folder_.path()} + settings);
  }

  /// Gives standard output.
  std::string succeed(const Words& words, const Words& settings = {}) const {
    const Finished finished = spate(words, settings);
    EXPECT_EQ(finished.status, 0) << finished.err;
    return finished.out;
  }

  void expect_refusal(const Words& words, int status, std::string_view message) const {
    const Finished finished = spate(words);
    EXPECT_EQ(finished.status, status) << testing::PrintToString(words) << finished.err;
    EXPECT_THAT(finished.err, testing::HasSubstr(message));
    EXPECT_EQ(finished.out, "");
  }

  std::filesystem::path path(std::string_view name) const { return folder_.path() / name; }
  void write(std::string_view name, std::string_view content) const { folder_.write(name, content); }
  std::string read(std::string_view name) const { return read_file(path(name)); }

  /// Everything under a folder, with each file's content.
  std::map<std::string, std::string> tree(std::string_view name = "") const {
    std::map<std::string, std::string> found;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path(name))) {
      found[entry.path().lexically_relative(path(name))] = entry.is_directory() ? "" : read_file(entry.path());
    }
    return found;
  }

  Words files_in(std::string_view name) const {
    Words names;
    for (const auto& entry : tree(name)) names.push_back(entry.first);
    return names;
  }

 private:
  ScratchFolder folder_;
};

/// For tests that launch kernels.
class ProgramWithDevice : public Program {
 protected:
  void SetUp() override {
    if (!SPATE_HAS_RUNTIME) GTEST_SKIP() << "spate was built without the runtime";
  }
};

}  // namespace spate::test
