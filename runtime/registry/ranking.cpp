#include "spate/runtime/registry/ranking.hpp"

#include <algorithm>
#include <compare>

#include <fmt/format.h>

#include "spate/runtime/core/device_info.hpp"

namespace spate::detail {
namespace {

/// What counts against a kernel, weightiest first: the least wins.
struct Demerits {
  int status = 0;
  int64_t preference = 0;
  int64_t age = 0;
  int generality = 0;
  std::string id;

  auto operator<=>(const Demerits&) const = default;
};

struct Contender {
  Kernel kernel;
  Demerits demerits;
};

Demerits demerits_of(const Entry& entry) {
  const Attributes& attributes = entry.kernel.info().attributes;
  constexpr std::array kByMerit{Status::Experimental, Status::Stable, Status::Deprecated};
  return {.status = static_cast<int>(std::ranges::find(kByMerit, attributes.status) - kByMerit.begin()),
          .preference = -int64_t{attributes.preference},
          .age = -int64_t{entry.package},
          .generality = (attributes.device_kind ? 0 : 1) + (attributes.target ? 0 : 1),
          .id = attributes.id()};
}

std::string why_behind(const Contender& loser, const Contender& winner) {
  const Attributes& own = loser.kernel.info().attributes;
  const Attributes& best = winner.kernel.info().attributes;
  const std::string& id = winner.demerits.id;
  if (own.status != best.status)
    return fmt::format("it is {}, and {} is {}", name_of(own.status), id, name_of(best.status));
  if (own.preference != best.preference) {
    return fmt::format("its preference is {}, and that of {} is {}", own.preference, id, best.preference);
  }
  if (loser.demerits.age != winner.demerits.age) return fmt::format("{} is from a later package", id);
  if (loser.demerits.generality != winner.demerits.generality) return fmt::format("{} is written for this device", id);
  return fmt::format("it ties with {}, whose id comes first", id);
}

/// What keeps a kernel from being chosen unless it is asked for by name.
std::optional<std::string> reservation(const Attributes& attributes, const Query& query, const DeviceInfo& device) {
  if (attributes.status == Status::Experimental && !query.allow_experimental) {
    return "it is experimental, and was neither named nor opted in to";
  }
  if (attributes.device_kind && attributes.device_kind != device.kind) {
    return fmt::format("it is for a {}, and the device is a {}", name_of(*attributes.device_kind),
                       name_of(device.kind));
  }
  const uint32_t size = attributes.subgroup_size;
  if (size != 0 && (size < device.smallest_subgroup || size > device.largest_subgroup)) {
    const std::string most =
        device.largest_subgroup > device.smallest_subgroup ? fmt::format(" to {}", device.largest_subgroup) : "";
    return fmt::format("it is for subgroups of {}, and the device has {}{}", size, device.smallest_subgroup, most);
  }
  return std::nullopt;
}

std::optional<std::string> objection(const Kernel& kernel, const Query& query, const DeviceInfo& device) {
  const Attributes& attributes = kernel.info().attributes;
  std::optional<std::string> reason = mismatch(attributes, query);
  if (!reason && query.variant.empty()) reason = reservation(attributes, query, device);
  return reason ? reason : misfit(kernel, device);
}

}  // namespace

std::optional<std::string> mismatch(const Attributes& attributes, const Query& query) {
  const auto differs = [](std::string_view name, const std::string& own, const std::string& wanted) {
    return wanted.empty() || own == wanted ? std::nullopt
                                           : std::optional(fmt::format("its {} is {}, not {}", name, own, wanted));
  };
  if (auto reason = differs("domain", attributes.domain, query.domain)) return reason;
  if (auto reason = differs("dtype", attributes.dtype, query.dtype)) return reason;
  return differs("variant", attributes.variant, query.variant);
}

Choice rank(const std::vector<Entry>& entries, const Query& query, const DeviceInfo& device) {
  std::vector<Contender> contenders;
  std::vector<Candidate> excluded;
  for (const Entry& entry : entries) {
    if (auto reason = objection(entry.kernel, query, device)) {
      excluded.push_back({entry.kernel, std::move(*reason)});
    } else {
      contenders.push_back({entry.kernel, demerits_of(entry)});
    }
  }
  std::ranges::stable_sort(contenders, {}, &Contender::demerits);

  Choice choice;
  for (const Contender& contender : contenders) {
    choice.candidates.push_back(
        {contender.kernel, choice.candidates.empty() ? "" : why_behind(contender, contenders[0])});
  }
  choice.candidates.insert(choice.candidates.end(), excluded.begin(), excluded.end());
  return choice;
}

}  // namespace spate::detail
