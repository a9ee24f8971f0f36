#include "spate/hub/picture/picture.hpp"

#include <random>
#include <sstream>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/process.hpp"

namespace spate::hub {
namespace {

using testing::HasSubstr;

struct Samples {
  explicit Samples(const std::string& python)
      : made(test::run_process({python, test::source_path("tests/hub/picture/pictures.py"), folder.path()})) {}

  test::ScratchFolder folder;
  test::Finished made;
};

class Pictures : public testing::Test {
 protected:
  void SetUp() override {
    const std::optional<std::string> python = environment("SPATE_ORACLE_PYTHON");
    if (!python) GTEST_SKIP() << "SPATE_ORACLE_PYTHON names no Python with transformers";
    static const Samples samples(*python);
    ASSERT_EQ(samples.made.status, 0) << samples.made.err;
    folder = samples.folder.path();
    std::istringstream lines(samples.made.out);
    for (std::string name; lines >> name;) names.push_back(name);
    ASSERT_GT(names.size(), 30);
  }

  std::string bytes_of(const std::string& name) const { return read_file(folder / name); }

  static std::string refusal_of(std::string_view bytes) {
    try {
      const Picture picture = decode_picture(bytes, "the picture");
      EXPECT_EQ(picture.rgb.size(), size_t{3} * picture.width * picture.height);
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  }

  std::filesystem::path folder;
  std::vector<std::string> names;
};

TEST_F(Pictures, EveryFormHasPillowsPixels) {
  for (const std::string& name : names) {
    const Picture picture = read_picture(folder / name);
    std::string ours = fmt::format("P6\n{} {}\n255\n", picture.width, picture.height);
    ours.append_range(picture.rgb);
    EXPECT_TRUE(ours == bytes_of(name + ".ppm")) << name;
    EXPECT_EQ(decoded_bytes(bytes_of(name), name), picture.rgb.size()) << name;
  }
}

TEST_F(Pictures, OneThatIsCutShortIsRefused) {
  for (const char* name :
       {"RGB.png", "interlaced.png", "subsampled-2.jpg", "progressive.jpg", "lossy.webp", "clear.webp"}) {
    const std::string bytes = bytes_of(name);
    for (size_t size = 12; size + 2 < bytes.size(); ++size)
      ASSERT_THAT(refusal_of(bytes.substr(0, size)), HasSubstr("cut short")) << name << " at " << size;
  }
}

TEST_F(Pictures, DamageIsNamed) {
  std::string png = bytes_of("RGB.png");
  png[png.size() / 2] ^= 1;
  EXPECT_THAT(refusal_of(png), HasSubstr("the picture is a damaged PNG: "));
  std::string jpeg = bytes_of("subsampled-2.jpg");
  jpeg.erase(jpeg.size() - 200, 198);
  EXPECT_THAT(refusal_of(jpeg), HasSubstr("premature end of data segment"));
  std::string webp = bytes_of("lossless.webp");
  webp.replace(26, 40, 40, '\xFF');
  EXPECT_THAT(refusal_of(webp), HasSubstr("a damaged WebP"));
}

TEST_F(Pictures, TooManyPixelsAreRefusedFromTheHeader) {
  // The first two are given no pixels to decode.
  for (const std::string& bytes :
       {bytes_of("huge.png").substr(0, 50), bytes_of("huge.jpg").substr(0, 400), bytes_of("huge.webp")})
    EXPECT_THAT(refusal_of(bytes), HasSubstr("too large: 8193 by 8192 pixels, and the limit is 67108864"));
  EXPECT_THAT(refusal_of(bytes_of("long.png").substr(0, 50)),
              HasSubstr("65536 by 1 pixels, and a side can have 65535"));
}

TEST_F(Pictures, EndlessScansAreRefused) {
  std::string bytes = bytes_of("progressive.jpg");
  const size_t first = bytes.find("\xFF\xDA");
  std::string scan = bytes.substr(first, bytes.find("\xFF\xC4", first) - first);
  // A scan that leaves no bits for later is the only kind that may be repeated.
  constexpr size_t kBitsLeft = 13;
  scan[kBitsLeft] = 0;
  for (int i = 0; i < 100; ++i) bytes.insert(first, scan);
  EXPECT_THAT(refusal_of(bytes), HasSubstr("more than 100 scans"));
}

TEST_F(Pictures, OtherKindsAreNamed) {
  for (const auto& [name, kind] : {std::pair("gif", "GIF"), {"bmp", "BMP"}, {"tiff", "TIFF"}, {"pdf", "PDF"}})
    EXPECT_THAT(refusal_of(bytes_of(std::string("other.") + name)),
                HasSubstr(fmt::format("the picture is a {}; convert", kind)));
  EXPECT_THAT(refusal_of(""), HasSubstr("the picture is empty"));
  EXPECT_THAT(refusal_of("<html>Not found</html>"), HasSubstr("the picture is not PNG, JPEG or WebP"));
}

TEST_F(Pictures, ChangedBytesGiveAWholePictureOrAnError) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same cases on each run.
  size_t refused = 0;
  for (const std::string& name : names) {
    const std::string whole = bytes_of(name);
    for (int i = 0; i < 50; ++i) {
      std::string bytes = whole;
      bytes[random() % bytes.size()] = static_cast<char>(random());
      refused += refusal_of(bytes).empty() ? 0 : 1;
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace spate::hub
