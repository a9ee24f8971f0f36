#include <fmt/format.h>
#include <gmock/gmock.h>

#include "chromium.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/tests/support/process.hpp"

namespace spate::test {
namespace {

/// The cells, as 1 and 0 row by row, that the example's acorn grows into.
std::string life_after(int generations, int size) {
  const auto place = [&](int x, int y) { return (((y + size) % size) * size) + ((x + size) % size); };
  std::string cells(static_cast<size_t>(size) * size, '0');
  for (const auto& [x, y] : {std::pair(1, 0), {3, 1}, {0, 2}, {1, 2}, {4, 2}, {5, 2}, {6, 2}}) {
    cells[place((size / 2) + x, (size / 2) + y)] = '1';
  }
  for (; generations > 0; --generations) {
    const std::string before = cells;
    for (int at = 0; at < size * size; ++at) {
      int neighbours = 0;
      for (const int k : {0, 1, 2, 3, 5, 6, 7, 8})
        neighbours += before[place((at % size) + (k % 3) - 1, (at / size) + (k / 3) - 1)] - '0';
      cells[at] = neighbours == 3 || (neighbours == 2 && before[at] == '1') ? '1' : '0';
    }
  }
  return cells;
}

std::map<std::string, std::string> files_of(const std::filesystem::path& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    files[entry.path().filename()] = read_file(entry);
  return files;
}

TEST(BrowserExample, ItsKernelsAreWhatSpateWritesToday) {
  const ScratchFolder fresh;
  const std::filesystem::path kept = source_path("examples/browser/kernels");
  const std::filesystem::path folder = environment("SPATE_UPDATE_SNAPSHOTS") ? kept : fresh.path();
  const Finished compiled = run_process({program_path("spate"), "compile", source_path("examples/browser/life.splash"),
                                         "-o", folder, "--target", "wgsl", "--browser", "--plain-interface"});
  ASSERT_EQ(compiled.status, 0) << compiled.err;
  EXPECT_TRUE(files_of(kept) == files_of(folder)) << "run this test with SPATE_UPDATE_SNAPSHOTS=1";
}

TEST(BrowserExample, PlaysLifeWithTheVariantWhoseGuardHolds) {
  if (!BrowserSession::find_chromium()) GTEST_SKIP() << "Chromium isn't on the PATH";
  const ScratchFolder site;
  std::filesystem::copy(source_path("examples/browser"), site.path(), std::filesystem::copy_options::recursive);
  site.write("watch.html", read_file(source_path("tests/conformance/browser/watch_example.html")));
  std::vector<std::string> command{"python3", source_path("tests/conformance/browser/serve.py"), site.path()};
  command.append_range(BrowserSession::command_to_open("{}/watch.html", site.path() / "profile"));
  const std::string log = run_process(command).err;

  using testing::HasSubstr;
  EXPECT_THAT(log,
              HasSubstr(fmt::format("32: Generation 60, by example/life/power_of_two/u32 {};", life_after(60, 32))));
  EXPECT_THAT(log, HasSubstr(fmt::format("21: Generation 60, by example/life/generic/u32 {};", life_after(60, 21))));
  EXPECT_THAT(log, HasSubstr("3: Error: The size must be from 16 to 2048."));
  EXPECT_THAT(life_after(60, 21), HasSubstr("1"));
}

}  // namespace
}  // namespace spate::test
