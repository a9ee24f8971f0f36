#include <gmock/gmock.h>

#include "spate/compiler/base/file.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/process.hpp"

namespace spate::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;

Finished bench(std::vector<std::string> words) {
  words.insert(words.begin(), program_path("spate-bench-kernels"));
  return run_process(words);
}

TEST(BenchKernels, ChecksAndTimesAChangedShape) {
  const Finished done =
      bench({"softmax", "rows=2", "--shape", "columns=9", "--dtype", "f16", "--backend", "cpu", "--json"});
  EXPECT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(done.out, AllOf(HasSubstr(R"("dtype":"f16","shape":"rows=2 columns=9","runner":"cpu")"),
                              HasSubstr(R"("seconds":)")));
}

TEST(BenchKernels, SaysWhatIsWrong) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"softmin"}, "there is no benchmark \"softmin\""},
      {{"--case", "softmax f32"}, "a benchmark, a dtype and sizes"},
      {{"--backend", "metal"}, "\"metal\" is no back end"},
      {{"-D", "a=1"}, "-D is for the sources that --kernels names"},
      {{"--kernels", "absent.splash"}, "absent.splash"},
      {{"--case", "softmax f32 rows=1 columns=1 depth=1", "--backend", "cpu"}, "softmax has no size `depth`"},
  };
  for (const auto& [words, message] : cases) {
    const Finished done = bench(words);
    EXPECT_EQ(done.status, 1) << message;
    EXPECT_THAT(done.out + done.err, HasSubstr(message));
  }
}

TEST(Peers, KnowEveryCaseAndMakeATable) {
  const std::optional<std::string> python = environment("SPATE_ORACLE_PYTHON");
  if (!python) GTEST_SKIP() << "SPATE_ORACLE_PYTHON names no Python with PyTorch";
  const Finished done = run_process(
      {*python, "-B", source_path("tests/tools/bench/peers_agree.py"), program_path("spate-bench-kernels")});
  EXPECT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(
      done.out,
      EndsWith("| cuBLAS | 180.0 | **0.90** (200.0 µs), meets 0.85 | **0.45** (400.0 µs), misses 0.5 | not run |\n"));
}

TEST(BenchSpeech, TimesOnlyRightTranscripts) {
  const std::optional<std::string> python = environment("SPATE_ORACLE_PYTHON");
  if (!python) GTEST_SKIP() << "SPATE_ORACLE_PYTHON names no Python with PyTorch";
  const Finished done =
      run_process({*python, "-B", source_path("tests/tools/bench/speech_checks.py"), program_path("spate-hub")});
  EXPECT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(done.out, AllOf(HasSubstr("Whisper"), HasSubstr("Parakeet")));
}

}  // namespace
}  // namespace spate::test
