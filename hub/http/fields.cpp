#include "spate/hub/http/fields.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "spate/hub/formats/json.hpp"

namespace spate::hub::http {

Json parse_body(const Call& call) {
  try {
    return parse_ordered_json(call.body, "the body");
  } catch (const Error& error) {
    throw Refusal(Status::Invalid, "invalid_json", error.what());
  }
}

Fields::Fields(const Json& object, std::string path) : object_(&object), path_(std::move(path)) {
  if (object.is_object()) return;
  throw Refusal(Status::Invalid, "invalid_type",
                fmt::format("{} must be an object", path_.empty() ? "the body" : path_), path_);
}

const Json& Fields::any(const std::string& key) {
  static const Json kAbsent;
  read_.insert(key);
  const auto found = object_->find(key);
  return found == object_->end() ? kAbsent : *found;
}

void Fields::must_be(const std::string& key, std::string_view what) const {
  const std::string path = path_of(key);
  const auto found = object_->find(key);
  if (found == object_->end() || found->is_null()) {
    throw Refusal(Status::Invalid, "missing_required_parameter",
                  fmt::format("{} is missing; it must be {}", path, what), path);
  }
  throw Refusal(Status::Invalid, "invalid_value",
                fmt::format("{} is {:.80}; it must be {}", path, text_of(*found), what), path);
}

void Fields::unsupported(const std::string& key, std::string_view why) const {
  throw Refusal(Status::Invalid, "unsupported_parameter", fmt::format("{} can't be honoured: {}", path_of(key), why),
                path_of(key));
}

std::optional<std::string> Fields::text(const std::string& key) {
  return any(key).is_null() ? std::nullopt : std::optional(required_text(key));
}

std::string Fields::required_text(const std::string& key) {
  if (!any(key).is_string()) must_be(key, "a string");
  return any(key).get<std::string>();
}

std::optional<bool> Fields::flag(const std::string& key) {
  const Json& value = any(key);
  if (value.is_null()) return std::nullopt;
  if (!value.is_boolean()) must_be(key, "true or false");
  return value.get<bool>();
}

std::optional<double> Fields::number(const std::string& key, double least, double most) {
  const Json& value = any(key);
  if (value.is_null()) return std::nullopt;
  if (!value.is_number() || value.get<double>() < least || value.get<double>() > most) {
    must_be(key, fmt::format("a number from {} to {}", least, most));
  }
  return value.get<double>();
}

std::optional<int64_t> Fields::integer(const std::string& key, int64_t least, int64_t most) {
  const Json& value = any(key);
  if (value.is_null()) return std::nullopt;
  bool whole = value.is_number_integer() && (!value.is_number_unsigned() || value.get<uint64_t>() <= INT64_MAX);
  // Such as 1e9.
  if (value.is_number_float())
    whole = std::trunc(value.get<double>()) == value && std::abs(value.get<double>()) < 0x1p53;
  if (!whole || value.get<int64_t>() < least || value.get<int64_t>() > most) {
    must_be(key, fmt::format("a whole number from {} to {}", least, most));
  }
  return value.get<int64_t>();
}

std::optional<Fields> Fields::object(const std::string& key) {
  return any(key).is_null() ? std::nullopt : std::optional(Fields(any(key), path_of(key)));
}

std::vector<Fields> Fields::objects(const std::string& key) {
  const Json& array = any(key);
  if (!array.is_null() && !array.is_array()) must_be(key, "an array");
  std::vector<Fields> all;
  for (const Json& item : array) all.emplace_back(item, fmt::format("{}[{}]", path_of(key), all.size()));
  return all;
}

void Fields::allow_only(const std::string& key, std::initializer_list<Json> values, std::string_view why) {
  if (!any(key).is_null() && !std::ranges::contains(values, any(key))) unsupported(key, why);
}

void Fields::finish() const {
  for (const auto& [key, value] : object_->items()) {
    if (value.is_null() || read_.contains(key)) continue;
    const std::string path = path_of(key.substr(0, 80));
    throw Refusal(Status::Invalid, "unknown_parameter", fmt::format("there is no parameter {}", path), path);
  }
}

}  // namespace spate::hub::http
