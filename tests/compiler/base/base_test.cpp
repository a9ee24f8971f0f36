#include <bit>
#include <cmath>

#include <gmock/gmock.h>

#include "spate/compiler/base/bytes.hpp"
#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/compiler/base/scalar.hpp"
#include "spate/compiler/base/text.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Half, AgreesWithTheCompilersOwnOnEveryValueAndEveryTie) {
  for (uint32_t bits = 0; bits <= 0xFFFF; ++bits) {
    const float value = std::bit_cast<_Float16>(static_cast<uint16_t>(bits));
    const float ours = Half{static_cast<uint16_t>(bits)}.value();
    if (std::isnan(value)) {
      ASSERT_TRUE(std::isnan(ours) && std::isnan(Half::from(value).value())) << bits;
      continue;
    }
    ASSERT_EQ(std::bit_cast<uint32_t>(ours), std::bit_cast<uint32_t>(value)) << bits;
    if (std::isinf(value)) continue;
    const float next = std::bit_cast<_Float16>(static_cast<uint16_t>(bits + 1));
    const float tie = std::isinf(next) ? std::copysign(65520.0F, value) : (value + next) / 2;
    for (const float near : {value, tie, std::nextafter(tie, value), std::nextafter(tie, next)}) {
      ASSERT_EQ(Half::from(near).bits, std::bit_cast<uint16_t>(static_cast<_Float16>(near))) << near;
    }
  }
}

TEST(BFloat16, RoundsToNearestEvenAndKeepsNan) {
  EXPECT_EQ(BFloat16::from(257).value(), 256);
  EXPECT_EQ(BFloat16::from(259).value(), 260);
  EXPECT_EQ(BFloat16::from(257.01F).value(), 258);
  EXPECT_TRUE(std::isnan(BFloat16::from(std::bit_cast<float>(0x7F800001U)).value()));
}

TEST(Diagnostics, PointAtCharactersPastTabsAndNonAsciiText) {
  const SourceFile file("a.splash", "\xEF\xBB\xBFone\r\n\té = bad\r\n");
  const Diagnostic diagnostic{.span = {&file, 2, 7, 3},
                              .message = "no \x1B such name",
                              .help = "mend it",
                              .notes = {{.span = {&file, 1, 1, 1}, .message = "from here"}}};
  EXPECT_EQ(render(diagnostic),
            "a.splash:2:6: error: no ? such name\n"
            "    2 |     é = bad\n"
            "      |         ^~~\n"
            "      = help: mend it\n"
            "a.splash:1:1: note: from here\n"
            "    1 | one\n"
            "      | ^\n");
}

TEST(Diagnostics, KeepOneOfEachAndNeverLetWarningsHideAnError) {
  Diagnostics diagnostics;
  for (int i = 0; i < 500; ++i) diagnostics.warning({}, std::to_string(i));
  EXPECT_FALSE(diagnostics.has_errors());
  diagnostics.error({}, "the fault");
  diagnostics.error({}, "the fault");
  EXPECT_EQ(diagnostics.errors_reported(), 2U);
  EXPECT_THAT(diagnostics.render(), testing::EndsWith("warning: 49\nerror: the fault\nnote: 450 more are not shown\n"));
}

TEST(Attributes, RefuseWhatCouldLeaveTheOutputFolder) {
  Attributes attributes;
  for (const char* name : {"", "../up", "a/b", ".hidden", "-flag", "two words", "new\nline"}) {
    EXPECT_THROW(attributes.set("variant", name), Error) << name;
  }
  EXPECT_THAT([&] { attributes.set("status", "beta"); },
              ThrowsMessage<Error>(HasSubstr("stable, experimental, deprecated")));
}

TEST(Attributes, SurviveTheBinaryFormAndNoTruncationOfItIsRead) {
  Attributes attributes{.kernel_name = "k", .dtype = "q4_k", .status = Status::Deprecated};
  attributes.set("requires", "gpu, cuda subgroup_size=32");
  attributes.set("preference", "-3");
  attributes.set("layout", "row major");
  EXPECT_EQ(attributes.target, Target::Cuda);
  EXPECT_EQ(attributes.subgroup_size, 32U);
  ByteWriter writer;
  writer.attributes(attributes);
  const std::string bytes = writer.take();
  EXPECT_EQ(ByteReader(bytes, "it").attributes(), attributes);
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(ByteReader(std::string_view(bytes).substr(0, size), "it").attributes(), Error) << size;
  }
}

TEST(ClosestWord, FindsSlipsAndNothingFarOff) {
  const std::vector<std::string> words{"barrier", "local_id", "group_id"};
  EXPECT_EQ(closest_word("barreir", words), "barrier");
  EXPECT_EQ(closest_word("LocalId", words), "local_id");
  EXPECT_EQ(closest_word("banana", words), std::nullopt);
}

TEST(Excerpt, ClosesItsQuotesAndCutsBetweenCharacters) {
  EXPECT_EQ(excerpt(""), R"("")");
  EXPECT_EQ(excerpt("a\n\"é"), R"("a\n\"é")");
  const std::string start(199, 'x');
  EXPECT_EQ(excerpt(start + "y"), '"' + start + "y\"");
  EXPECT_EQ(excerpt(start + "é"), '"' + start + "\"...");
}

TEST(Files, AFailedWriteLeavesNothingBehind) {
  const test::ScratchFolder folder;
  const auto kept = folder.write("taken/file", "kept");
  EXPECT_THAT([&] { write_file(kept.parent_path(), "new"); }, ThrowsMessage<Error>(HasSubstr("Is a directory")));
  EXPECT_THAT([&] { read_file(kept.parent_path()); }, ThrowsMessage<Error>(HasSubstr("Is a directory")));
  EXPECT_EQ(read_file(kept), "kept");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
}  // namespace spate
