#include "spate/hub/ocr/ocr.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "spate/hub/ocr/page.hpp"

namespace spate::hub::ocr {

std::vector<TextLine> find_text(const Picture& picture, const Infer& detect,
                                const std::optional<Recognizer>& recognizer) {
  constexpr float kLeastTextScore = 0.5F;
  const Page page(picture);
  std::vector<TextLine> lines;
  std::vector<Strip> strips;
  for (const Region& region : page.find_lines(detect)) {
    lines.emplace_back(page.in_picture(region.box), region.score);
    if (recognizer) strips.push_back(page.line_in(region.box));
  }
  if (!recognizer) return lines;

  std::vector<Reading> readings = read_lines(strips, *recognizer);
  for (size_t i = 0; i < lines.size(); ++i) lines[i] = {lines[i].box, readings[i].score, std::move(readings[i].text)};
  std::erase_if(lines, [](const TextLine& line) {
    return !(line.score >= kLeastTextScore) || line.text.find_first_not_of(' ') == std::string::npos;
  });
  return lines;
}

std::string json_of(std::span<const TextLine> lines) {
  using Json = nlohmann::ordered_json;
  const auto rounded = [](double number, double parts) { return std::round(number * parts) / parts; };
  std::string text;
  for (const TextLine& line : lines) {
    Json box = Json::array();
    for (const Point corner : line.box) box.push_back({rounded(corner.x, 100), rounded(corner.y, 100)});
    const Json object{{"box", box}, {"score", rounded(line.score, 1e5)}, {"text", line.text}};
    text += (text.empty() ? "\n  " : ",\n  ") + object.dump(-1, ' ', false, Json::error_handler_t::replace);
  }
  return fmt::format("[{}{}]", text, text.empty() ? "" : "\n");
}

}  // namespace spate::hub::ocr
