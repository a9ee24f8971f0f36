// Follows docs/tutorial.md. A block that starts with a comment is the file of that name, and a `console` block is
// commands with what they print.
#include <ranges>
#include <regex>

#include <fnmatch.h>
#include <gmock/gmock.h>

#include "package.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/runtime/tuning/store.hpp"

namespace spate::test {
namespace {

struct Block {
  std::string language;
  std::string text;
};

std::vector<Block> blocks_of(const std::string& page) {
  std::vector<Block> blocks;
  bool inside = false;
  for (const auto piece : std::views::split(page, '\n')) {
    const std::string_view line(piece);
    if (line.starts_with("```")) {
      inside = !inside;
      if (inside) blocks.push_back({.language = std::string(line.substr(3))});
    } else if (inside) {
      blocks.back().text.append(line).push_back('\n');
    }
  }
  return blocks;
}

/// `...` stands for any text.
bool is_as_shown(const std::string& printed, const std::string& shown) {
  const std::string escaped = std::regex_replace(shown, std::regex(R"([*?\[\\])"), R"(\$&)");
  return fnmatch(std::regex_replace(escaped, std::regex(R"(\.\.\.)"), "*").c_str(), printed.c_str(), 0) == 0;
}

class Tutorial : public testing::Test {
 protected:
  /// Only a command whose output shows an error may fail, and it must.
  void expect_session(const std::string& command, const std::string& shown) {
    const Finished finished = run_process(alone({"env", "-C", folder_.path(), "sh", "-c", "exec 2>&1; " + command},
                                                user_variables(home_.path(), this_build().compiler)));
    const std::string printed = std::regex_replace(finished.out, std::regex("note: no GPU driver found[^\n]*\n"), "");
    EXPECT_TRUE(is_as_shown(printed, shown)) << "$ " << command << "\n" << printed << "The page shows:\n" << shown;
    EXPECT_EQ(finished.status, shown.contains("error:") ? 1 : 0) << "$ " << command << "\n" << printed;
  }

  void follow(const Block& block) {
    std::smatch name;
    if (std::regex_search(block.text, name, std::regex(R"(^(//|#) ([\w.]+)\n)"))) {
      folder_.write(name.str(2), block.text);
      return;
    }
    ASSERT_EQ(block.language, "console") << "this block would go untested:\n" << block.text;
    const std::string text = "\n" + block.text;
    for (const auto piece : std::views::split(text, std::string_view("\n$ ")) | std::views::drop(1)) {
      std::string step(piece.begin(), piece.end());
      if (!step.ends_with('\n')) step += '\n';
      expect_session(step.substr(0, step.find('\n')), step.substr(step.find('\n') + 1));
    }
  }

  ScratchFolder folder_;
  ScratchFolder home_;
};

TEST_F(Tutorial, WorksAsWritten) {
  const std::vector<Block> blocks = blocks_of(read_file(source_path("docs/tutorial.md")));
  // The first installs Spate, as `installed` does.
  for (const Block& block : blocks | std::views::drop(1)) follow(block);

  // Whichever tuning won, the program takes the one that is stored.
  const StoreOptions store{.file = home_.path() / ".cache/spate/tuning.tsv"};
  std::vector<Winner> winners = stored_winners(store);
  ASSERT_EQ(winners.size(), 1U);
  expect_session("build/means", "...by " + winners[0].option + "\n");
  winners[0].option =
      std::string("general/mean/generic/f32/workgroup_size=") + (winners[0].option.ends_with("64") ? "32" : "64");
  store_winners(winners, store);
  expect_session("build/means", "49.5\n149.5\n249.5\nby " + winners[0].option + "\n");

  // The page's two mistakes.
  const std::string program = read_file(folder_.path() / "main.cpp");
  for (const auto& [right, wrong, complaint] : {std::array{R"(\.rows = rows,)", "", "deleted function"},
                                                std::array{"allocate<float>", "allocate<int32_t>", "Other = int"}}) {
    folder_.write("main.cpp", std::regex_replace(program, std::regex(right), wrong));
    expect_session("cmake --build build || exit 1", std::string("...error:...") + complaint + "...");
  }
}

}  // namespace
}  // namespace spate::test
