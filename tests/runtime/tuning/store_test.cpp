#include "spate/runtime/tuning/store.hpp"

#include <thread>

#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

Winner winner(const std::string& shape, const std::string& option = "ml/a/generic/f32/tile=8") {
  return {"vulkan: Card\t100%41\n",     "1.2",          "ml/a/*/f32", shape, "usual", option,
          {"ml/a/*/f32", "ml/b/*/f32"}, UINT64_MAX - 1, 1.0 / 3};
}

class Store : public testing::Test {
 protected:
  void store(const std::vector<Winner>& winners) const { store_winners(winners, options_); }
  std::vector<Winner> stored() const { return stored_winners(options_); }

  test::ScratchFolder folder_;
  std::vector<std::string> warnings_;
  StoreOptions options_{.file = folder_.path() / "new/tuning.tsv",
                        .warn = [this](const std::string& message) { warnings_.push_back(message); }};
};

TEST_F(Store, ReplacesOnlyTheWinnerWithTheSameKey) {
  EXPECT_THAT(stored(), IsEmpty());
  Winner other_driver = winner("n=8");
  other_driver.driver = "";
  Winner other_kernels = winner("n=8");
  other_kernels.hash = 7;
  store({winner("n=8"), winner(""), other_driver, other_kernels});
  store({winner("n=8", "better")});
  EXPECT_THAT(stored(), ElementsAre(winner(""), other_driver, other_kernels, winner("n=8", "better")));
  EXPECT_THAT(warnings_, IsEmpty());
}

TEST_F(Store, KeepsWhatEachOfSeveralWritersAdds) {
  constexpr size_t kWriters = 4;
  constexpr size_t kEach = 10;
  {
    std::array<std::jthread, kWriters> writers;
    for (size_t writer = 0; writer < kWriters; ++writer) {
      writers.at(writer) = std::jthread([this, writer] {
        for (size_t i = 0; i < kEach; ++i) store({winner("n=" + std::to_string((writer * kEach) + i))});
      });
    }
  }
  EXPECT_EQ(stored().size(), kWriters * kEach);
  EXPECT_THAT(warnings_, IsEmpty());
}

TEST_F(Store, AnyDamageToALineCostsOnlyThatLine) {
  store({winner("n=1"), winner("n=2")});
  const std::string sound = read_file(options_.file);
  for (size_t at = sound.rfind("vulkan") + 1; at + 1 < sound.size(); ++at) {
    for (const std::string& text : {sound.substr(0, at), std::string(sound).replace(at, 1, "\x7F")}) {
      write_file(options_.file, text);
      warnings_.clear();
      ASSERT_THAT(stored(), ElementsAre(winner("n=1"))) << text;
      ASSERT_THAT(warnings_, ElementsAre(HasSubstr("tuning.tsv is damaged at line 3")));
    }
  }
  const std::string damaged = read_file(options_.file);
  store({winner("n=4")});
  EXPECT_EQ(read_file(warnings_.at(1).substr(warnings_[1].rfind(" in /") + 4)), damaged);
  EXPECT_THAT(stored(), ElementsAre(winner("n=1"), winner("n=4")));
  EXPECT_EQ(warnings_.size(), 2U);
}

TEST_F(Store, LeavesANewerOrAForeignFileAlone) {
  for (const auto& [text, cause] :
       {std::pair("spate-tuning 2\nwho knows\n", "version 2, and this Spate reads version 1"),
        std::pair("my notes\n", "is not a tuning file")}) {
    options_.file = folder_.write("file", text);
    warnings_.clear();
    EXPECT_THAT(stored(), IsEmpty());
    EXPECT_THAT(warnings_, ElementsAre(AllOf(HasSubstr(cause), HasSubstr("untuned"))));
    EXPECT_THAT([&] { store({winner("n=1")}); }, ThrowsMessage<Error>(HasSubstr(cause)));
    EXPECT_EQ(read_file(options_.file), text);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder_.path()), {}), 1);
  }
  options_.file = folder_.path();
  EXPECT_THAT([&] { store({}); }, ThrowsMessage<Error>(HasSubstr("it is no plain file")));
  options_.file = folder_.path() / "file/tuning.tsv";
  EXPECT_THAT([&] { store({}); }, ThrowsMessage<Error>(HasSubstr("Not a directory")));
}

TEST_F(Store, WritesThroughALink) {
  const fs::path target = folder_.write("target", "");
  options_.file = folder_.path() / "link";
  fs::create_symlink(target, options_.file);
  store({winner("n=1")});
  EXPECT_TRUE(fs::is_symlink(options_.file));
  EXPECT_THAT(stored_winners({.file = target}), ElementsAre(winner("n=1")));
}

}  // namespace
}  // namespace spate
