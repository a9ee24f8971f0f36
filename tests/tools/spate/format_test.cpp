#include "program.hpp"

namespace spate::test {
namespace {

using testing::HasSubstr;

const std::string kUntidy = "let a=1// one\n";
const std::string kTidy = "let a = 1  // one\n";

class Fmt : public Program {
 protected:
  Finished filter(std::string_view input, const Words& words) const {
    write("input", input);
    return run_process(Words{"sh", "-c", R"(exec "$@" < input)", "sh", program_path("spate"), "fmt"} + words,
                       {"-C", path("")});
  }
};

TEST_F(Fmt, RewritesOnlyTheSplashFilesThatNeedIt) {
  for (const char* name : {"k/a.splash", "k/deep/b.SPLASH", "k/.hidden/c.splash", "k/d.slang"}) write(name, kUntidy);
  write("k/tidy.splash", kTidy);
  const auto before = tree();
  const auto written = std::filesystem::last_write_time(path("k/tidy.splash"));

  const Finished checked = spate({"fmt", "--check", "k", "k/a.splash"});
  EXPECT_EQ(checked.status, 1);
  EXPECT_EQ(checked.out, "k/a.splash\nk/deep/b.SPLASH\n");
  EXPECT_EQ(tree(), before);

  EXPECT_EQ(succeed({"fmt", "k"}), "");
  auto wanted = before;
  wanted["k/a.splash"] = wanted["k/deep/b.SPLASH"] = kTidy;
  EXPECT_EQ(tree(), wanted);
  EXPECT_EQ(std::filesystem::last_write_time(path("k/tidy.splash")), written);
  EXPECT_EQ(succeed({"fmt", "--check", "k"}), "");
}

TEST_F(Fmt, ReplacesAFileWholeAndKeepsItsLinksAndMode) {
  namespace fs = std::filesystem;
  write("a.splash", kUntidy);
  fs::permissions(path("a.splash"), fs::perms::owner_all);
  fs::create_symlink("a.splash", path("link.splash"));
  fs::create_hard_link(path("a.splash"), path("reader"));
  succeed({"fmt", "link.splash"});
  EXPECT_EQ(read("a.splash"), kTidy);
  EXPECT_EQ(read("reader"), kUntidy);
  EXPECT_TRUE(fs::is_symlink(path("link.splash")));
  EXPECT_EQ(fs::status(path("a.splash")).permissions(), fs::perms::owner_all);
}

TEST_F(Fmt, LeavesAFaultyFileAndGoesOn) {
  write("a.splash", "let a=1\nlet b=(2\n");
  write("b.splash", kUntidy);
  expect_refusal({"fmt", "a.splash", "missing.splash", "b.splash"}, 1, "a.splash:2:8: error: expected `)`");
  EXPECT_EQ(read("a.splash"), "let a=1\nlet b=(2\n");
  EXPECT_EQ(read("b.splash"), kTidy);

  write("other/c.slang", "");
  expect_refusal({"fmt", "missing.splash"}, 1, "cannot read missing.splash");
  expect_refusal({"fmt", "other/c.slang"}, 1, "not a Splash file");
  expect_refusal({"fmt", "other"}, 1, "holds no .splash file");
  expect_refusal({"fmt", "-", "b.splash"}, 2, "goes with no other path");
}

TEST_F(Fmt, FiltersStandardInput) {
  EXPECT_EQ(filter(kUntidy, {}).out, kTidy);
  EXPECT_EQ(filter(kUntidy, {"-"}).out, kTidy);
  EXPECT_EQ(filter("", {}).status, 0);
  EXPECT_EQ(filter(kTidy, {"--check"}).status, 0);
  EXPECT_EQ(filter(kUntidy, {"--check"}).status, 1);
  const Finished faulty = filter("let = 1", {});
  EXPECT_EQ(faulty.status, 1);
  EXPECT_EQ(faulty.out, "");
  EXPECT_THAT(faulty.err, HasSubstr("<stdin>:1:5: error: "));
}

}  // namespace
}  // namespace spate::test
