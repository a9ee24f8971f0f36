#include "spate/compiler/base/attributes.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <utility>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"

namespace spate {
namespace {

using namespace std::string_view_literals;

constexpr std::array kStatuses{"stable"sv, "experimental"sv, "deprecated"sv};
constexpr std::array kTargets{"spirv"sv, "wgsl"sv, "cuda"sv};
constexpr std::array kDeviceKinds{"gpu"sv, "cpu"sv};
constexpr std::array kFloatModes{"default"sv, "fast"sv, "exact"sv};
constexpr std::array kNames{"kernel_name"sv, "domain"sv,     "variant"sv, "dtype"sv,       "status"sv,
                            "requires"sv,    "preference"sv, "layout"sv,  "tune_family"sv, "tune_by"sv};

template <typename Enum, size_t Count>
std::optional<Enum> find_named(const std::array<std::string_view, Count>& names, std::string_view name) {
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

template <typename Integer>
std::optional<Integer> whole_number(std::string_view text) {
  Integer value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return value;
}

std::string id_part(std::string_view name, std::string_view value) {
  constexpr size_t kLongest = 100;
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; };
  if (value.empty() || value.size() > kLongest || value[0] == '-' || value[0] == '.' ||
      !std::ranges::all_of(value, allowed)) {
    fail("{} {:?} must be 1 to {} letters, digits, '_', '-' or '.', and start with neither of the last two", name,
         value, kLongest);
  }
  return std::string(value);
}

void add_requirement(Attributes& attributes, std::string_view word) {
  constexpr std::string_view kSubgroupSize = "subgroup_size=";
  if (const auto kind = find_named<DeviceKind>(kDeviceKinds, word)) {
    if (attributes.device_kind.value_or(*kind) != *kind) fail("requires names both gpu and cpu; name one or neither");
    attributes.device_kind = kind;
  } else if (const auto target = target_named(word)) {
    if (attributes.target.value_or(*target) != *target) fail("requires names two targets; name one or none");
    attributes.target = target;
  } else if (word == "matrix_units") {
    attributes.matrix_units = true;
  } else if (word.starts_with(kSubgroupSize)) {
    const uint32_t size = whole_number<uint32_t>(word.substr(kSubgroupSize.size())).value_or(0);
    if (!std::has_single_bit(size) || size < 4 || size > 128) fail("{:?} needs a power of two from 4 to 128", word);
    attributes.subgroup_size = size;
  } else {
    // A source may be written for another engine too, with requirements that the compiler derives here anyway.
    std::string& others = attributes.labels["requires"];
    others += fmt::format("{}{}", others.empty() ? "" : ",", word);
  }
}

}  // namespace

std::string_view name_of(Status status) { return kStatuses.at(std::to_underlying(status)); }
std::string_view name_of(Target target) { return kTargets.at(std::to_underlying(target)); }
std::string_view name_of(DeviceKind kind) { return kDeviceKinds.at(std::to_underlying(kind)); }
std::string_view name_of(FloatMode mode) { return kFloatModes.at(std::to_underlying(mode)); }
std::optional<Status> status_named(std::string_view name) { return find_named<Status>(kStatuses, name); }
std::optional<Target> target_named(std::string_view name) { return find_named<Target>(kTargets, name); }

std::string Attributes::id() const {
  std::string text = fmt::format("{}/{}/{}/{}", domain, kernel_name, variant, dtype);
  for (const TunedConstant& constant : tuned) {
    text += fmt::format("{}{}={}", &constant == tuned.data() ? '/' : ',', constant.name, constant.value);
  }
  return text;
}

bool Attributes::has(std::string_view name) { return std::ranges::contains(kNames, name); }

void Attributes::set(std::string_view name, std::string_view value) {
  if (name == "kernel_name") {
    kernel_name = id_part(name, value);
  } else if (name == "domain") {
    domain = id_part(name, value);
  } else if (name == "variant") {
    variant = id_part(name, value);
  } else if (name == "dtype") {
    dtype = id_part(name, value);
  } else if (name == "status") {
    const auto known = status_named(value);
    if (!known) fail("status {:?} is not one of {}", value, fmt::join(kStatuses, ", "));
    status = *known;
  } else if (name == "requires") {
    for (size_t at = value.find_first_not_of(", "); at != std::string_view::npos;) {
      const size_t end = value.find_first_of(", ", at);
      add_requirement(*this, value.substr(at, end - at));
      at = value.find_first_not_of(", ", end);
    }
  } else if (name == "preference") {
    const auto number = whole_number<int32_t>(value);
    if (!number) fail("preference {:?} is not a whole number", value);
    preference = *number;
  } else if (has(name)) {
    labels[std::string(name)] = value;
  } else {
    fail("there is no attribute {:?}; there are {}", name, fmt::join(kNames, ", "));
  }
}

}  // namespace spate
