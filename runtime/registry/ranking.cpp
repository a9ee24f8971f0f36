#include "spate/runtime/registry/ranking.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "spate/compiler/package/guard.hpp"
#include "spate/compiler/package/tune_by.hpp"
#include "spate/runtime/core/device_info.hpp"
#include "spate/runtime/core/matrix_units.hpp"
#include "spate/runtime/registry/shape.hpp"

namespace spate::detail {
namespace {

/// What keeps a kernel from being chosen unless it is asked for by name.
std::optional<std::string> reservation(const Attributes& attributes, const Query& query, const DeviceInfo& device) {
  if (attributes.status == Status::Experimental && !query.allow_experimental) {
    return "it is experimental, and was neither named nor opted in to";
  }
  if (attributes.device_kind && attributes.device_kind != device.kind) {
    return fmt::format("it is for a {}, and the device is a {}", name_of(*attributes.device_kind),
                       name_of(device.kind));
  }
  if (attributes.matrix_units && device.matrices.units == MatrixUnits::None) {
    return "it is for matrix units, and the device has none in use";
  }
  const uint32_t size = attributes.subgroup_size;
  if (size != 0 && (size < device.smallest_subgroup || size > device.largest_subgroup)) {
    const std::string most =
        device.largest_subgroup > device.smallest_subgroup ? fmt::format(" to {}", device.largest_subgroup) : "";
    return fmt::format("it is for subgroups of {}, and the device has {}{}", size, device.smallest_subgroup, most);
  }
  return std::nullopt;
}

const ArgumentValue* find_argument(std::span<const Argument> arguments, std::string_view name) {
  const auto found = std::ranges::find(arguments, name, &Argument::name);
  return found != arguments.end() ? &found->value : nullptr;
}

int64_t integer_in(const UniformValue& value, uint32_t component) {
  const uint64_t bits = value.bits.at(component);
  return value.scalar == Scalar::I32 ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits);
}

struct Verdict {
  std::optional<std::string> objection;
  bool unsure = false;
};

/// An argument that is missing or of the wrong type is left for the dispatch to report.
Verdict ask_guard(const KernelInfo& kernel, std::span<const Argument> arguments) {
  if (!kernel.guard) return {};
  std::vector<const UniformValue*> values(kernel.parameters.size());
  for (const GridStep& step : kernel.guard->steps) {
    if (step.op != GridOp::Uniform) continue;
    const Parameter& parameter = kernel.parameters[step.operands[0]];
    const ArgumentValue* given = find_argument(arguments, parameter.name);
    if (given != nullptr && std::holds_alternative<DynamicSlot>(*given)) return {.unsure = true};
    const auto* value = std::get_if<UniformValue>(given);
    if (value == nullptr || value->scalar != parameter.scalar) return {};
    values[step.operands[0]] = value;
  }
  return {guard_objection(kernel, [&](uint32_t at, uint32_t component) { return integer_in(*values[at], component); })};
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

std::string describe(const Query& query) {
  const auto part = [](const std::string& text) { return text.empty() ? "*" : text.c_str(); };
  return fmt::format("{}/{}/{}/{}", part(query.domain), part(query.kernel_name), part(query.variant),
                     part(query.dtype));
}

Ranking::Ranking(const std::vector<Entry>& entries, const Query& query, const DeviceInfo& device,
                 std::span<const Argument> arguments, const std::function<bool(const KernelInfo&)>& admits)
    : query_(query), device_(device), arguments_(arguments) {
  for (const Entry& entry : entries) {
    if (auto reason = consider(entry, admits && admits(entry.kernel.info()))) {
      excluded_.push_back({entry.kernel, std::move(*reason)});
    }
  }
  std::ranges::stable_sort(contenders_, {}, &Contender::demerits);
}

Ranking::Demerits Ranking::demerits_of(const Entry& entry) {
  const Attributes& own = entry.kernel.info().attributes;
  constexpr std::array kByMerit{Status::Experimental, Status::Stable, Status::Deprecated};
  return {.status = static_cast<int>(std::ranges::find(kByMerit, own.status) - kByMerit.begin()),
          .preference = -int64_t{own.preference},
          .age = -int64_t{entry.package},
          .generality = (own.device_kind ? 0 : 1) + (own.target ? 0 : 1) + (own.matrix_units ? 0 : 1),
          .name = {own.domain, own.kernel_name, own.variant, own.dtype},
          .tuning = own.tuning_rank};
}

/// Makes it a contender, or gives the reason not to.
std::optional<std::string> Ranking::consider(const Entry& entry, bool admitted) {
  const KernelInfo& kernel = entry.kernel.info();
  if (auto reason = mismatch(kernel.attributes, query_)) return reason;
  const bool named = !query_.variant.empty();
  std::optional<std::string> reserved = named ? std::nullopt : reservation(kernel.attributes, query_, device_);
  if (reserved && !admitted) return reserved;
  Verdict verdict = ask_guard(kernel, arguments_);
  if (verdict.objection) return std::move(verdict.objection);

  Demerits demerits = demerits_of(entry);
  demerits.admitted = reserved.has_value();
  demerits.unsure = verdict.unsure;
  contenders_.push_back({.kernel = entry.kernel, .demerits = demerits, .unreserved = named || admitted});
  return std::nullopt;
}

std::string Ranking::subject() const {
  const Attributes& best = contenders_.at(0).kernel.info().attributes;
  return describe({best.domain, best.kernel_name, query_.variant, best.dtype});
}

std::string Ranking::shape() const {
  // Of all variants, so that the class doesn't depend on which of them apply.
  std::set<std::string> declared;
  std::set<std::string> all;
  const auto add = [&](const Kernel& kernel) {
    if (kernel.info().attributes.tuning_rank > 0) return;
    declared.insert_range(tune_by(kernel.info().attributes));
    for (const Parameter& parameter : kernel.info().parameters) {
      if (is_size(parameter) && parameter.used()) all.insert(parameter.name);
    }
  };
  for (const Contender& contender : contenders_) add(contender.kernel);
  for (const Candidate& candidate : excluded_) add(candidate.kernel);

  std::vector<Size> sizes;
  for (const std::string& name : declared.empty() ? all : declared) {
    const ArgumentValue* given = find_argument(arguments_, name);
    if (const auto* value = std::get_if<UniformValue>(given)) {
      for (uint32_t i = 0; i < value->components; ++i) sizes.push_back({name, value->bits.at(i)});
    } else if (given != nullptr) {
      sizes.push_back({.name = name});
    }
  }
  return shape_class(sizes);
}

void Ranking::promote(const std::string& id) {
  const auto found = std::ranges::find(contenders_, id, [](const Contender& one) { return one.kernel.info().id(); });
  if (found == contenders_.end()) return;
  found->demerits.untuned = false;
  std::ranges::stable_sort(contenders_, {}, &Contender::demerits);
}

std::optional<std::string> Ranking::why_unfit(const Contender& contender) const {
  if (auto reason = misfit(contender.kernel, device_)) return reason;
  if (contender.unreserved || !contender.kernel.info().attributes.matrix_units) return std::nullopt;
  if (matrix_units_of(contender.kernel, device_) != MatrixUnits::None) return std::nullopt;
  return fmt::format("it is for matrix units, and those of the device ({}) can't do its products",
                     name_of(device_.matrices.units));
}

std::vector<Kernel> Ranking::fitting(size_t most) const {
  std::vector<Kernel> kernels;
  bool has_better = false;
  for (const Contender& contender : contenders_) {
    if (kernels.size() == most) break;
    const bool last_resort =
        contender.demerits.unsure || contender.kernel.info().attributes.status == Status::Deprecated;
    if ((last_resort && has_better && !contender.unreserved) || why_unfit(contender)) continue;
    kernels.push_back(contender.kernel);
    has_better |= !last_resort;
  }
  return kernels;
}

std::string Ranking::why_behind(const Contender& loser, const Contender& winner) {
  const Attributes& own = loser.kernel.info().attributes;
  const Attributes& best = winner.kernel.info().attributes;
  const std::string id = best.id();
  if (loser.demerits.unsure != winner.demerits.unsure) return "its guard reads a uniform that changes between replays";
  if (own.status != best.status)
    return fmt::format("it is {}, and {} is {}", name_of(own.status), id, name_of(best.status));
  if (!winner.demerits.untuned) return fmt::format("{} was the fastest when such shapes were tuned", id);
  if (own.preference != best.preference) {
    return fmt::format("its preference is {}, and that of {} is {}", own.preference, id, best.preference);
  }
  if (loser.demerits.age != winner.demerits.age) return fmt::format("{} is from a later package", id);
  if (loser.demerits.generality != winner.demerits.generality) return fmt::format("{} is written for this device", id);
  if (loser.demerits.name == winner.demerits.name && own.tuning_rank != best.tuning_rank) {
    return fmt::format("such shapes haven't been tuned, and {} is an earlier tuning", id);
  }
  return fmt::format("it ties with {}, whose id comes first", id);
}

Choice Ranking::explain() const {
  Choice choice;
  std::vector<Candidate> unfit;
  const Contender* winner = nullptr;
  for (const Contender& contender : contenders_) {
    if (auto reason = why_unfit(contender)) {
      unfit.push_back({contender.kernel, std::move(*reason)});
      continue;
    }
    choice.candidates.push_back({contender.kernel, winner == nullptr ? "" : why_behind(contender, *winner)});
    if (winner == nullptr) winner = &contender;
  }
  choice.candidates.append_range(excluded_);
  choice.candidates.append_range(unfit);
  return choice;
}

}  // namespace spate::detail
