#include "spate/hub/ocr/characters.hpp"

#include <algorithm>
#include <ranges>

#include <nlohmann/json.hpp>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/hub/formats/paddle.hpp"
#include "spate/hub/formats/stand_in.hpp"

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

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// A comment starts with a # that follows a blank.
std::string_view without_comment(std::string_view text) {
  text = without_blanks(text);
  return text.starts_with('#') ? "" : without_blanks(text.substr(0, std::min(text.find(" #"), text.find("\t#"))));
}

/// The place of the quote that closes the item's first, or else its size.
size_t closing_quote(std::string_view item) {
  const std::string_view escape = item[0] == '"' ? "\\" : "''";
  size_t at = 1;
  for (; at < item.size(); ++at) {
    if (item.substr(at).starts_with(escape)) {
      ++at;
    } else if (item[at] == item[0]) {
      return at;
    }
  }
  return item.size();
}

/// A YAML scalar of one line, which a comment may follow.
std::optional<std::string> scalar_in(std::string_view item) {
  if (!item.starts_with('"') && !item.starts_with('\'')) {
    const std::string_view plain = without_comment(item);
    return plain.empty() ? std::nullopt : std::optional(std::string(plain));
  }
  const size_t end = closing_quote(item);
  if (end == item.size() || !without_comment(item.substr(end + 1)).empty()) return std::nullopt;
  if (item.starts_with('"')) {
    const nlohmann::json text = nlohmann::json::parse(as_json_string(item.substr(0, end + 1)), nullptr, false);
    return text.is_string() ? std::optional(text.get<std::string>()) : std::nullopt;
  }
  std::string text;
  for (size_t i = 1; i < end; i += item[i] == '\'' ? 2 : 1) text += item[i];
  return text;
}

std::vector<std::string> listed_characters(const std::filesystem::path& file) {
  const std::string text = read_file(file);
  refuse_stand_in(text, file.string());
  std::vector<std::string> characters;
  bool in_list = false;
  for (const std::string& line : lines_in(text)) {
    const std::string_view content = without_comment(line);
    if (!in_list || content.empty()) {
      in_list |= content == "character_dict:";
      continue;
    }
    if (content != "-" && !content.starts_with("- ")) break;
    const std::string_view item = without_blanks(without_blanks(line).substr(1));
    std::optional<std::string> character = scalar_in(item);
    if (!character) fail("{} has the character {:?}, which can't be read", file.string(), item.substr(0, 40));
    characters.push_back(*std::move(character));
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
