#include "spate/hub/openai/picture_parts.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include <openssl/sha.h>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub::openai {
namespace {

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
  if (!image.any("url").is_string()) image.must_be("url", "a string");
  const auto& url = image.any("url").get_ref<const std::string&>();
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

struct SentPicture {
  SentPicture(http::Fields& part, size_t number) : name(fmt::format("picture {}", number)) {
    std::optional<http::Fields> image = part.object("image_url");
    if (!image) part.must_be("image_url", "an object with a url");
    detail = detail_in(*image);
    file = file_in(*image);
    image->finish();
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256(reinterpret_cast<const unsigned char*>(file.data()), file.size(), digest.data());
    identity = std::string(std::from_range, digest) + (detail == Detail::Low ? "low" : "high");
  }

  /// Its pixels hold `memory` for as long as they live.
  PromptPicture decode(const std::shared_ptr<const Vision>& vision, const std::shared_ptr<void>& memory) const {
    const auto both = std::make_shared<std::pair<std::shared_ptr<void>, Picture>>(memory, decode_picture(file, name));
    return PromptPicture::make(vision, {both, &both->second}, detail, identity, name);
  }

  std::string name;
  Detail detail = Detail::High;
  std::string file;
  std::string identity;
};

}  // namespace

PromptPictures read_pictures(std::vector<http::Fields> parts, ServedChat& model,
                             const std::function<bool()>& client_left) {
  if (parts.empty()) return {};
  const auto& vision = model.text().vision();
  if (!vision) parts[0].unsupported("type", fmt::format("{} takes no images: {}", model.name(), vision.error()));
  if (parts.size() > kMostPicturesOfRequest)
    parts[kMostPicturesOfRequest].unsupported("type",
                                              fmt::format("a request holds {} pictures", kMostPicturesOfRequest));
  std::vector<SentPicture> sent;
  std::map<std::string, PromptPicture> distinct;
  uint64_t bytes = 0;
  for (http::Fields& part : parts) {
    const SentPicture& one = sent.emplace_back(part, sent.size() + 1);
    if (distinct.contains(one.identity)) continue;
    PromptPicture& picture = distinct[one.identity];
    if (const auto known = model.known_pictures().find_encoded(one.identity)) {
      picture = {.vision = *vision, .tiling = known->tiling, .identity = one.identity, .known = known};
    } else {
      bytes += decoded_bytes(one.file, one.name);
    }
  }

  Allowance& allowance = model.picture_memory();
  if (bytes > allowance.most()) {
    fail("the new pictures take {} once decoded, and the hub's --picture-memory is {}; send fewer, or smaller ones",
         in_mib(bytes), in_mib(allowance.most()));
  }
  const std::shared_ptr<void> memory = allowance.take(bytes, client_left);
  PromptPictures pictures;
  for (const SentPicture& one : sent) {
    PromptPicture& picture = distinct.at(one.identity);
    if (!picture.vision) picture = one.decode(*vision, memory);
    pictures.push_back(picture);
  }
  return pictures;
}

}  // namespace spate::hub::openai
