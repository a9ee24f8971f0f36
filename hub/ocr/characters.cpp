#include "spate/hub/ocr/characters.hpp"

#include <algorithm>
#include <ranges>

#include <nlohmann/json.hpp>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/hub/formats/paddle.hpp"

namespace spate::hub::ocr {
namespace {

std::vector<std::string> lines_in(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  std::vector<std::string> lines;
  for (const auto line : text | std::views::split('\n')) {
    if (lines.emplace_back(std::string_view(line)).ends_with('\r')) lines.back().pop_back();
  }
  return lines;
}

/// YAML's escapes that JSON lacks, as JSON's.
std::string as_json_string(std::string_view quoted) {
  static const std::map<char, std::string_view> kSpellings{{'x', "\\u00"},   {'_', "\\u00A0"}, {'N', "\\u0085"},
                                                           {'L', "\\u2028"}, {'P', "\\u2029"}, {' ', " "}};
  std::string json;
  for (size_t i = 0; i < quoted.size(); ++i) {
    const char escaped = quoted[i] == '\\' && i + 1 < quoted.size() ? quoted[++i] : '\0';
    if (escaped == 'U') {
      const uint64_t beyond = std::strtoul(std::string(quoted.substr(i + 1, 8)).c_str(), nullptr, 16) - 0x10000;
      json += fmt::format("\\u{:04X}\\u{:04X}", 0xD800 + (beyond >> 10), 0xDC00 + (beyond & 0x3FF));
      i += 8;
    } else if (kSpellings.contains(escaped)) {
      json += kSpellings.at(escaped);
    } else {
      json += escaped == '\0' ? quoted.substr(i, 1) : quoted.substr(i - 1, 2);
    }
  }
  return json;
}

/// A YAML scalar of one line.
std::string unquoted(std::string_view item, const std::filesystem::path& file) {
  if (item.starts_with('"')) {
    const nlohmann::json text = nlohmann::json::parse(as_json_string(item), nullptr, false);
    if (!text.is_string()) fail("{} has the character {:.40?}, which can't be read", file.string(), item);
    return text;
  }
  if (item.size() < 2 || !item.starts_with('\'')) return std::string(item);
  std::string text;
  for (size_t i = 1; i + 1 < item.size(); i += item[i] == '\'' ? 2 : 1) text += item[i];
  return text;
}

std::vector<std::string> listed_characters(const std::filesystem::path& file) {
  std::vector<std::string> characters;
  bool in_list = false;
  for (const std::string& line : lines_in(read_file(file))) {
    const std::string_view content = std::string_view(line).substr(std::min(line.find_first_not_of(' '), line.size()));
    if (in_list && !content.starts_with("- ")) break;
    if (in_list) characters.push_back(unquoted(content.substr(2), file));
    in_list |= content == "character_dict:";
  }
  if (characters.empty()) fail("{} has no list character_dict", file.string());
  return characters;
}

}  // namespace

std::vector<std::string> characters_of(const OnnxFile& file, const std::filesystem::path& path) {
  if (file.metadata().contains("character")) return lines_in(file.metadata().at("character"));
  const std::filesystem::path settings = path.parent_path() / kPaddleSettings;
  if (std::error_code ignored; !std::filesystem::exists(settings, ignored))
    fail("{} has no metadata `character`, and there is no {} beside it", file.origin(), kPaddleSettings);
  return listed_characters(settings);
}

}  // namespace spate::hub::ocr
