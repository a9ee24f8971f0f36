#include "spate/hub/store/settings.hpp"

#include <algorithm>
#include <cctype>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"

namespace spate::hub {
namespace {

namespace fs = std::filesystem;

fs::path home() {
  const auto folder = environment("HOME");
  if (!folder) fail("can't find the Hugging Face cache: set HF_HOME or HOME");
  return *folder;
}

std::optional<fs::path> path_variable(const char* name) {
  const auto value = environment(name);
  if (!value) return std::nullopt;
  if (*value == "~") return home();
  return value->starts_with("~/") ? home() / value->substr(2) : fs::absolute(*value);
}

fs::path hugging_face_home() {
  if (const auto folder = path_variable("HF_HOME")) return *folder;
  const auto caches = path_variable("XDG_CACHE_HOME");
  return (caches ? *caches : home() / ".cache") / "huggingface";
}

bool is_on(const char* name) {
  std::string value = environment(name).value_or("");
  for (char& letter : value) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

}  // namespace

HubSettings HubSettings::from_environment() {
  HubSettings settings{.endpoint = environment("HF_ENDPOINT").value_or("https://huggingface.co"),
                       .offline = is_on("HF_HUB_OFFLINE")};
  while (settings.endpoint.ends_with('/')) settings.endpoint.pop_back();
  auto cache = path_variable("HF_HUB_CACHE");
  if (!cache) cache = path_variable("HUGGINGFACE_HUB_CACHE");
  settings.cache = cache ? *cache : hugging_face_home() / "hub";
  if (const auto file = path_variable("HF_TOKEN_PATH")) {
    settings.token_file = *file;
  } else if (environment("HF_HOME") || environment("XDG_CACHE_HOME") || environment("HOME")) {
    settings.token_file = hugging_face_home() / "token";
  }
  return settings;
}

std::optional<std::string> HubSettings::token() const {
  const auto variable = environment("HF_TOKEN");
  std::error_code ignored;
  if (!variable && !fs::is_regular_file(token_file, ignored)) return std::nullopt;
  std::string text = variable ? *variable : read_file(token_file);
  if (text.starts_with("\uFEFF")) text.erase(0, 3);
  constexpr std::string_view kSpace = " \t\r\n";
  text.erase(0, text.find_first_not_of(kSpace));
  text.erase(text.find_last_not_of(kSpace) + 1);
  if (text.empty()) return std::nullopt;
  if (!std::ranges::all_of(text, [](unsigned char letter) { return letter > ' ' && letter < 0x7F; })) {
    fail("the token in {} should be one word of printable ASCII", variable ? "HF_TOKEN" : token_file.string());
  }
  return text;
}

}  // namespace spate::hub
