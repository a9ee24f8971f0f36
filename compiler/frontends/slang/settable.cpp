#include "spate/compiler/frontends/slang/settable.hpp"

#include <algorithm>
#include <cctype>
#include <memory>
#include <ranges>
#include <span>
#include <vector>

namespace spate::slang_frontend {
namespace {

using Tokens = std::span<const std::string_view>;

bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

/// Words and single marks, without comments and strings.
std::vector<std::string_view> tokens_of(std::string_view text) {
  std::vector<std::string_view> tokens;
  const auto skip_past = [&](std::string_view end, size_t from) {
    const size_t at = text.find(end, from);
    text.remove_prefix(at == std::string_view::npos ? text.size() : at + end.size());
  };
  while (!text.empty()) {
    if (text.starts_with("//")) {
      skip_past("\n", 2);
    } else if (text.starts_with("/*")) {
      skip_past("*/", 2);
    } else if (text[0] == '"') {
      size_t end = 1;
      while (end < text.size() && text[end] != '"' && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
      text.remove_prefix(std::min(end + 1, text.size()));
    } else {
      const auto length = std::max<size_t>(std::ranges::find_if_not(text, is_word_letter) - text.begin(), 1);
      if (std::isspace(static_cast<unsigned char>(text[0])) == 0) tokens.push_back(text.substr(0, length));
      text.remove_prefix(length);
    }
  }
  return tokens;
}

/// From the attribute on, as in `constant_id(1)] const int N = 4;`.
void add_constant_name(Tokens tokens, std::set<std::string>& names) {
  const auto ends_name = [](std::string_view token) { return token == "=" || token == ";"; };
  const auto end = std::find_if(std::ranges::find(tokens, "]"), tokens.end(), ends_name);
  if (end != tokens.end()) names.emplace(end[-1]);
}

/// From the bracket on, as in `<T : IFloat, let N : int = 4>`.
std::map<std::string, std::string> read_generics(Tokens tokens) {
  std::map<std::string, std::string> defaults;
  std::string* current = nullptr;
  const char* value = nullptr;
  int depth = 0;
  for (size_t at = 0; at < tokens.size() && tokens[at] != "{"; ++at) {
    const std::string_view token = tokens[at];
    if (depth == 1 && token.size() == 1 && std::string_view(":=,>").contains(token)) {
      if (current == nullptr) current = &defaults[std::string(tokens[at - 1])];
      if (value != nullptr) current->assign(value, std::to_address(token.begin()));
      if (token == ",") current = nullptr;
      value = token == "=" && at + 1 < tokens.size() ? tokens[at + 1].data() : nullptr;
    }
    if (token == "<" || token == "(") ++depth;
    if ((token == ">" || token == ")") && --depth == 0) break;
  }
  return defaults;
}

}  // namespace

std::set<std::string> settable_names(std::string_view text) {
  const std::vector<std::string_view> tokens = tokens_of(text);
  std::set<std::string> names;
  for (Tokens rest = tokens; rest.size() > 2; rest = rest.subspan(1)) {
    if (rest[0] == "SpecializationConstant" || rest[0] == "specialization_constant" || rest[0] == "constant_id") {
      add_constant_name(rest, names);
    } else if (rest[0] == "void" && rest[2] == "<") {
      names.insert_range(read_generics(rest.subspan(2)) | std::views::keys);
    }
  }
  names.insert_range(link_time_constants(text) | std::views::keys);
  return names;
}

std::map<std::string, std::string> link_time_constants(std::string_view text) {
  const std::vector<std::string_view> tokens = tokens_of(text);
  const auto is_modifier = [](std::string_view token) {
    return token == "extern" || token == "static" || token == "const" || token == "public";
  };
  std::map<std::string, std::string> types;
  for (auto at = tokens.begin(); (at = std::find(at, tokens.end(), "extern")) != tokens.end();) {
    at = std::find_if_not(at, tokens.end(), is_modifier);
    if (tokens.end() - at > 2 && at[0] != "struct" && (at[2] == "=" || at[2] == ";")) types.emplace(at[1], at[0]);
  }
  return types;
}

std::map<std::string, std::string> generic_defaults(std::string_view text) {
  const std::vector<std::string_view> tokens = tokens_of(text);
  return tokens.size() > 1 && tokens[1] == "<" ? read_generics(Tokens(tokens).subspan(1)) : read_generics({});
}

}  // namespace spate::slang_frontend
