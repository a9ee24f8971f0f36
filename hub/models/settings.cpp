#include "spate/hub/models/settings.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <nlohmann/json.hpp>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/formats/gguf.hpp"
#include "spate/hub/formats/json.hpp"

namespace spate::hub {
namespace {

constexpr uint32_t kLargestSize = 1U << 24;

bool is_whole(const nlohmann::json& value, double least) {
  const double number = value.is_number() ? value.get<double>() : -1;
  return number >= least && number <= kLargestSize && number == std::floor(number);
}

}  // namespace

Settings Settings::read(const std::filesystem::path& file) {
  auto object = std::make_shared<const nlohmann::json>(read_json(file));
  if (!object->is_object()) fail("{} holds a JSON {}, not an object", file.string(), object->type_name());
  return {std::move(object), file.string() + ": "};
}

Settings Settings::read(const Gguf& file, std::string_view prefix) {
  return {std::make_shared<const nlohmann::json>(file.metadata(prefix)), fmt::format("{}: {}", file.origin(), prefix)};
}

bool Settings::has(std::string_view key) const { return !member(*object_, key).is_null(); }

uint32_t Settings::size(std::string_view key, std::optional<uint32_t> fallback) const {
  if (!has(key) && fallback) return *fallback;
  const nlohmann::json& value = member(*object_, key);
  if (!is_whole(value, 1)) refuse(key, fmt::format("a whole number from 1 to {}", kLargestSize));
  return value.get<uint32_t>();
}

double Settings::positive(std::string_view key, std::optional<double> fallback) const {
  if (!has(key) && fallback) return *fallback;
  const nlohmann::json& value = member(*object_, key);
  if (!value.is_number() || value.get<double>() <= 0) refuse(key, "a number above 0");
  if (value.get<double>() > std::numeric_limits<float>::max()) refuse(key, "within the range of f32");
  return value.get<double>();
}

double Settings::fraction(std::string_view key, double fallback) const {
  if (!has(key)) return fallback;
  const nlohmann::json& value = member(*object_, key);
  if (!value.is_number() || value.get<double>() < 0 || value.get<double>() > 1) refuse(key, "a number from 0 to 1");
  return value.get<double>();
}

bool Settings::equals(std::string_view key, int number) const { return member(*object_, key) == number; }

bool Settings::is_null(std::string_view key) const { return object_->contains(key) && !has(key); }

bool Settings::flag(std::string_view key, bool fallback) const {
  if (!has(key)) return fallback;
  if (!member(*object_, key).is_boolean()) refuse(key, "true or false");
  return member(*object_, key).get<bool>();
}

std::string Settings::text(std::string_view key, std::optional<std::string> fallback) const {
  if (!has(key) && fallback) return *fallback;
  if (!member(*object_, key).is_string()) refuse(key, "a string");
  return member(*object_, key).get<std::string>();
}

std::vector<double> Settings::numbers(std::string_view key, std::span<const double> fallback) const {
  if (!has(key)) return {fallback.begin(), fallback.end()};
  const nlohmann::json& list = member(*object_, key);
  if (!list.is_array() || list.size() != fallback.size() || !std::ranges::all_of(list, &nlohmann::json::is_number))
    refuse(key, fmt::format("a list of {} numbers", fallback.size()));
  return list.get<std::vector<double>>();
}

std::vector<uint32_t> Settings::tokens(std::string_view key) const {
  std::vector<uint32_t> ids;
  // Iterating gives nothing of null, and a number itself.
  for (const nlohmann::json& id : member(*object_, key)) {
    if (!is_whole(id, 0)) refuse(key, "a token id or a list of them");
    ids.push_back(id.get<uint32_t>());
  }
  return ids;
}

std::vector<bool> Settings::marks(std::string_view key, std::string_view text) const {
  const nlohmann::json& list = member(*object_, key);
  if (has(key) && !list.is_array()) refuse(key, "a list");
  std::vector<bool> marked(list.size());
  for (size_t i = 0; i < list.size(); ++i) marked[i] = list[i] == text || list[i] == true;
  return marked;
}

Settings Settings::object(std::string_view key) const {
  const nlohmann::json& value = member(*object_, key);
  if (has(key) && !value.is_object()) refuse(key, "an object");
  return {{object_, &value}, fmt::format("{}{}.", prefix_, key)};
}

std::vector<std::string> Settings::keys() const {
  std::vector<std::string> names;
  for (const auto& item : object_->items()) names.push_back(item.key());
  return names;
}

void Settings::refuse(std::string_view key, std::string_view wanted) const {
  if (!has(key)) fail("{}{} is missing; it must be {}", prefix_, key, wanted);
  const std::string value = member(*object_, key).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  fail("{}{} is {:.80}; it must be {}", prefix_, key, value, wanted);
}

}  // namespace spate::hub
