#include "spate/hub/formats/gguf.hpp"

#include <cstring>

#include <nlohmann/json.hpp>

#include "oracle.hpp"

namespace spate::hub {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class GgufFiles : public test::OracleTest {
 protected:
  static std::filesystem::path written(std::string_view name) {
    static const test::ScratchFolder folder;
    if (std::filesystem::is_empty(folder.path())) test::run_oracle("tests/hub/formats/gguf_oracle.py", {folder.path()});
    return folder.path() / name;
  }

  std::string fault_in(std::string_view content, std::string_view name = "damaged.gguf") const {
    return test::error_of([&] { Gguf::open(scratch_.write(name, content)).metadata(""); });
  }

 private:
  test::ScratchFolder scratch_;
};

TEST_F(GgufFiles, HoldWhatTheGgufPackageWrote) {
  for (const char* name : {"whole.gguf", "split-00002-of-00003.gguf"}) {
    const Gguf file = Gguf::open(written(name));
    EXPECT_EQ(file.metadata("test."), nlohmann::json::parse(R"({"u8": 200, "i16": -3, "u64": 1099511627776,
        "f32": 0.25, "nan": "nan", "flag": true, "words": ["é", "two"], "numbers": [1, -2]})"));
    EXPECT_THAT(file.strings("test.words"), ElementsAre("é", "two"));
    EXPECT_THAT(file.numbers("test.numbers"), ElementsAre(1, -2));
    EXPECT_THAT(test::error_of([&] { file.numbers("test.words"); }), HasSubstr("test.words is not a list of numbers"));

    const Tensor& floats = file.at("floats");
    const std::array<float, 6> expected{0, 1, 2, 3, 4, 5};
    EXPECT_THAT(floats.shape, ElementsAre(2, 3));
    EXPECT_TRUE(std::ranges::equal(floats.bytes, std::as_bytes(std::span(expected))));
    const Tensor& blocks = file.at("blocks");
    EXPECT_EQ(blocks.dtype(), "q8_0");
    EXPECT_THAT(blocks.shape, ElementsAre(16, 64));
    EXPECT_TRUE(std::ranges::equal(blocks.bytes, std::vector(size_t{16} * 68, std::byte{7})));
    EXPECT_THAT(test::error_of([&] { file.at("exotic"); }), HasSubstr("has the unsupported dtype Q3_K"));
  }
}

TEST_F(GgufFiles, EachShorterFileIsTruncated) {
  const std::string whole = read_file(written("whole.gguf"));
  for (size_t size = 1; size < whole.size(); ++size)
    ASSERT_THAT(fault_in(whole.substr(0, size)), HasSubstr("truncated")) << size;
}

TEST_F(GgufFiles, AnyChangedByteIsReadOrRefusedByTheFilesName) {
  const std::string whole = read_file(written("whole.gguf"));
  size_t refused = 0;
  for (size_t at = 0; at < whole.find("blocks") + 40; ++at) {
    for (const char byte : {'\0', '\x09', '\xff'}) {
      std::string changed = whole;
      changed[at] = byte;
      const std::string fault = fault_in(changed);
      if (fault == "(no error)") continue;
      ASSERT_THAT(fault, HasSubstr("damaged.gguf")) << at;
      ++refused;
    }
  }
  EXPECT_GT(refused, 400U);
}

TEST_F(GgufFiles, FaultsAreNamed) {
  using namespace std::string_view_literals;
  const std::vector<std::array<std::string_view, 3>> cases{
      {"GGUF", "GGML", "is not a GGUF file"},
      {"GGUF\3"sv, "GGUF\1"sv, "is of GGUF version 1"},
      {"GGUF\3\0\0\0"sv, "GGUF\0\0\0\3"sv, "is big-endian"},
      {"test.i16", "test.u64", R"(the value of "test.u64" is given twice)"},
      {"exotic", "floats", R"(tensor "floats" is given twice)"},
      {"alignment\4\0\0\0\x40"sv, "alignment\4\0\0\0\x41"sv, "general.alignment is not a power of two"},
      {"blocks\2\0\0\0\x40"sv, "blocks\2\0\0\0\x41"sv, "has rows of 65, which aren't whole blocks of 32"},
      {"floats\2\0\0\0\x03"sv, "floats\2\0\0\0\x30"sv, "inside the one before it"}};
  for (const auto& [from, to, message] : cases) {
    std::string content = read_file(written("whole.gguf"));
    EXPECT_THAT(fault_in(content.replace(content.find(from), from.size(), to)), HasSubstr(message));
  }
  const std::string first = read_file(written("split-00001-of-00003.gguf"));
  EXPECT_THAT(fault_in(first), HasSubstr("is one of 3 files"));
  EXPECT_THAT(fault_in(first, "a-00001-of-00003.gguf"), HasSubstr("a-00002-of-00003.gguf"));
  EXPECT_THAT(fault_in("version https://git-lfs.github.com/spec/v1\n"), HasSubstr("Git LFS"));
}

}  // namespace
}  // namespace spate::hub
