#include "spate/hub/openai/picture_parts.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace spate::hub::openai {
namespace {

/// Small files can hold large pictures, and all of a request's are in memory together.
constexpr uint64_t kMostPixelsOfRequest = 4 * kMostPixels;
constexpr size_t kMostPicturesOfRequest = 256;

constexpr uint8_t kNoDigit = 255;
constexpr std::array<uint8_t, 256> kDigits = [] {
  constexpr std::string_view kAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::array<uint8_t, 256> digits{};
  digits.fill(kNoDigit);
  for (size_t i = 0; i < kAlphabet.size(); ++i) digits.at(kAlphabet[i]) = static_cast<uint8_t>(i);
  return digits;
}();

/// It takes line breaks, as the `base64` program writes them, and needs no padding.
std::optional<std::string> from_base64(std::string_view text) {
  text = text.substr(0, text.find_last_not_of("=\r\n") + 1);
  std::string bytes((text.size() / 4 * 3) + 2, '\0');
  size_t size = 0;
  uint32_t bits = 0;
  uint32_t count = 0;
  for (const char letter : text) {
    const uint8_t digit = kDigits[static_cast<uint8_t>(letter)];
    if (digit == kNoDigit) {
      if (letter == '\r' || letter == '\n') continue;
      return std::nullopt;
    }
    bits = (bits << 6) | digit;
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes[size++] = static_cast<char>(bits >> count);
  }
  bytes.resize(size);
  return bytes;
}

/// The media type isn't heeded, since clients often call every picture a JPEG.
std::string file_in(http::Fields& image) {
  const std::string url = image.required_text("url");
  const size_t comma = url.find(',');
  std::string head = url.substr(0, comma);
  std::ranges::transform(head, head.begin(), [](unsigned char c) { return std::tolower(c); });
  if (comma == std::string::npos || !head.starts_with("data:") || !head.ends_with(";base64"))
    image.must_be("url", "a data URL, as in data:image/png;base64,...: the hub fetches no URL and opens no file");
  std::optional<std::string> bytes = from_base64(std::string_view(url).substr(comma + 1));
  if (!bytes) image.must_be("url", "base64 after its comma");
  return *std::move(bytes);
}

Detail detail_in(http::Fields& image) {
  const std::string detail = image.text("detail").value_or("auto");
  if (detail != "low" && detail != "high" && detail != "auto") image.must_be("detail", "low, high or auto");
  return detail == "low" ? Detail::Low : Detail::High;
}

}  // namespace

PromptPictures read_pictures(std::vector<http::Fields> parts, const ChatText& text, const std::string& model) {
  if (parts.empty()) return {};
  if (!text.vision()) parts[0].unsupported("type", fmt::format("{} takes no images: {}", model, text.vision().error()));
  if (parts.size() > kMostPicturesOfRequest)
    parts[kMostPicturesOfRequest].unsupported("type",
                                              fmt::format("a request holds {} pictures", kMostPicturesOfRequest));
  PromptPictures pictures;
  uint64_t pixels = 0;
  for (http::Fields& part : parts) {
    std::optional<http::Fields> image = part.object("image_url");
    if (!image) part.must_be("image_url", "an object with a url");
    const Detail detail = detail_in(*image);
    std::string file = file_in(*image);
    image->finish();
    const std::string name = fmt::format("picture {}", pictures.size() + 1);
    pictures.push_back(blaming("messages", [&] {
      Picture picture = decode_picture(file, name);
      return PromptPicture::make(*text.vision(), std::move(picture), detail, std::move(file), name);
    }));
    pixels += uint64_t{pictures.back()->picture.width} * pictures.back()->picture.height;
    if (pixels > kMostPixelsOfRequest)
      image->unsupported("url", fmt::format("a request's pictures can have {} pixels in all", kMostPixelsOfRequest));
  }
  return pictures;
}

}  // namespace spate::hub::openai
