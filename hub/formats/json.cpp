#include "spate/hub/formats/json.hpp"

#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/hub/formats/stand_in.hpp"

namespace spate::hub {
namespace {

// Copying, comparing and printing a value recurse.
constexpr size_t kMostDepth = 128;

/// Checks the depth, and quotes the Infinity and NaN that Python writes into configs: whoever wants a number refuses
/// them.
std::string made_standard(std::string_view text, std::string_view subject) {
  std::string result;
  size_t copied = 0;
  size_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
    } else if (c == '[' || c == '{') {
      if (++depth > kMostDepth) fail("{} nests more than {} deep", subject, kMostDepth);
    } else if (c == ']' || c == '}') {
      depth -= depth > 0 ? 1 : 0;
    } else if (c == '-' || c == 'I' || c == 'N') {
      for (const std::string_view word : {"-Infinity", "Infinity", "NaN"}) {
        if (!text.substr(at).starts_with(word)) continue;
        result.append(text.substr(copied, at - copied)).append(fmt::format("\"{}\"", word));
        copied = at + word.size();
        at = copied - 1;
        break;
      }
    }
  }
  return result.append(text.substr(copied));
}

/// An ordered object takes time quadratic in its members.
void check_bounds(std::string_view text, std::string_view subject) {
  constexpr size_t kMostMembers = 1024;
  std::vector<size_t> members;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
    } else if (c == '[' || c == '{') {
      members.push_back(0);
      if (members.size() > kMostDepth) fail("{} nests more than {} deep", subject, kMostDepth);
    } else if ((c == ']' || c == '}') && !members.empty()) {
      members.pop_back();
    } else if (c == ':' && !members.empty() && ++members.back() > kMostMembers) {
      fail("{} has an object of more than {} members", subject, kMostMembers);
    }
  }
}

}  // namespace

nlohmann::json read_json(const std::filesystem::path& path) { return parse_json(read_file(path), path.string()); }

nlohmann::json parse_json(std::string_view text, std::string_view subject) {
  refuse_stand_in(text, subject);
  try {
    return nlohmann::json::parse(made_standard(text, subject));
  } catch (const nlohmann::json::exception& error) {
    fail("{} is not valid JSON: {:.300}", subject, cause_of(error));
  }
}

nlohmann::ordered_json parse_ordered_json(std::string_view text, std::string_view subject) {
  check_bounds(text, subject);
  try {
    return nlohmann::ordered_json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    fail("{} is not valid JSON: {:.300}", subject, cause_of(error));
  }
}

const nlohmann::json& member(const nlohmann::json& object, std::string_view key) {
  static const nlohmann::json kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

std::string_view cause_of(const std::exception& json_error) {
  const std::string_view what = json_error.what();
  const size_t end = what.find("] ");
  return end == std::string_view::npos ? what : what.substr(end + 2);
}

}  // namespace spate::hub
