#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/runtime/backends/cuda/compiler.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate::backends::cuda {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::StartsWith;

const std::string kSource = R"(extern "C" __global__ void twice(float* y) { y[threadIdx.x] *= 2; })";
constexpr const char* kElf = "\177ELF";

class CudaCompiler : public testing::Test {
 protected:
  void SetUp() override {
    try {
      compiler_.emplace(13, cache());
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
  }

  fs::path cache() const { return folder_.path() / "cache/cuda"; }
  std::vector<fs::path> entries() const { return {fs::directory_iterator(cache()), {}}; }

  test::ScratchFolder folder_;
  std::optional<Compiler> compiler_;
};

TEST_F(CudaCompiler, KeepsOneEntryForEachSourceAndArchitecture) {
  const std::string cubin = compiler_->cubin(kSource, 90);
  EXPECT_THAT(cubin, testing::AllOf(StartsWith(kElf), HasSubstr("twice")));
  ASSERT_EQ(entries().size(), 1U);

  const fs::path entry = entries()[0];
  const fs::file_time_type long_ago = fs::last_write_time(entry) - std::chrono::hours(1);
  fs::last_write_time(entry, long_ago);
  EXPECT_EQ(Compiler(13, cache()).cubin(kSource, 90), cubin);
  EXPECT_EQ(fs::last_write_time(entry), long_ago) << "it was compiled again";

  EXPECT_NE(compiler_->cubin(kSource, 80), cubin);
  compiler_->cubin(kSource + "\n", 90);
  EXPECT_EQ(entries().size(), 3U);
}

TEST_F(CudaCompiler, ReplacesADamagedEntry) {
  const std::string cubin = compiler_->cubin(kSource, 90);
  const fs::path entry = entries().at(0);
  const std::string whole = read_file(entry);
  std::string flipped = whole;
  flipped[whole.size() / 2] ^= 1;

  fs::remove(entry);
  compiler_->cubin(kSource, 80);
  const std::string another_entry = read_file(entries().at(0));

  for (const std::string& damaged :
       {std::string(), whole.substr(0, 5), whole.substr(0, whole.size() - 1), flipped, another_entry}) {
    write_file(entry, damaged);
    EXPECT_EQ(compiler_->cubin(kSource, 90), cubin);
    EXPECT_EQ(read_file(entry), whole);
  }
}

TEST_F(CudaCompiler, WorksWithAnUnwritableCache) {
  folder_.write("cache", "a file where the folder should be");
  EXPECT_THAT(compiler_->cubin(kSource, 90), StartsWith(kElf));
}

TEST_F(CudaCompiler, ReportsAFaultySourceWithTheLog) {
  EXPECT_THAT([&] { compiler_->cubin("__global__ void f() { nonsense; }", 90); },
              testing::ThrowsMessage<Error>(HasSubstr("nonsense")));
  EXPECT_FALSE(fs::exists(cache()));
}

TEST(CudaCompilerLoading, RefusesADriverThatIsTooOld) {
  EXPECT_THAT([] { Compiler(11, {}); }, testing::ThrowsMessage<Error>(HasSubstr("CUDA 11, and 12 is needed")));
}

}  // namespace
}  // namespace spate::backends::cuda
