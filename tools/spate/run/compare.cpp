#include "run/compare.hpp"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "console.hpp"
#include "run/differences.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/serialize.hpp"
#include "spate/runtime/core/device_info.hpp"
#include "spate/runtime/tuning/agreement.hpp"

namespace spate::cli {
namespace {

/// The fast mode's functions may have only 11 good bits.
constexpr double kFastTolerance = 0x1p-9;

/// One back end's part in a comparison.
struct Entrant {
  Backend backend = Backend::Cpu;
  std::optional<Launched> launched;
  std::string problem;  ///< Why it didn't run.
  bool failed = false;
  Verdict verdict = Verdict::Same;
};

/// One buffer, as each back end left it.
struct Comparison {
  std::string name;
  Slots slots;
  std::vector<std::string> contents;  ///< Of each entrant that ran, in their order.
  std::vector<Differences> differences;
};

Entrant enter(const DeviceListing& listing, const Kernel& kernel, const RunCommand& command) {
  Entrant entrant{.backend = listing.backend};
  try {
    if (const auto reason = listing.info ? misfit(kernel, *listing.info) : "no device: " + listing.problem) {
      entrant.problem = *reason;
    } else {
      entrant.launched.emplace(launch(Device::shared(listing.backend), kernel, command));
    }
  } catch (const Error& error) {
    entrant.problem = error.what();
    entrant.failed = true;
  }
  return entrant;
}

/// The reference is first.
std::vector<Entrant> launch_everywhere(const Kernel& kernel, const RunCommand& command, Backend reference) {
  // What the checker refuses has no defined result, and may crash a driver, so its fault ends the command.
  Device& checker = command.subgroup_size ? Device::interpreter(*command.subgroup_size) : Device::shared(Backend::Cpu);
  Launched checked = launch(checker, kernel, command);

  std::vector<Entrant> entrants;
  std::vector<DeviceListing> listings = Device::list();
  std::ranges::stable_partition(listings, [&](const DeviceListing& listing) { return listing.backend == reference; });
  for (const DeviceListing& listing : listings) {
    entrants.push_back(listing.backend == Backend::Cpu ? Entrant{.launched = checked}
                                                       : enter(listing, kernel, command));
    if (!entrants[0].launched) fail("{} can't be the reference: {}", name_of(reference), entrants[0].problem);
  }
  return entrants;
}

double tolerance_for(Scalar scalar, const KernelInfo& kernel) {
  if (kernel.float_mode == FloatMode::Exact) return 0;
  // Sums of 16-bit numbers may have been rounded to 16 bits on the way to an f32.
  const Scalar dtype = scalar_named(kernel.attributes.dtype).value_or(Scalar::F32);
  const double least = kernel.float_mode == FloatMode::Fast ? kFastTolerance : 0;
  return std::max({usual_tolerance(scalar), usual_tolerance(dtype), least});
}

std::vector<Comparison> compare_buffers(const Kernel& kernel, const RunCommand& command,
                                        std::vector<Entrant>& entrants) {
  const ir::ValidModule module = ir::deserialize(kernel.compiled().ir);
  const auto tolerance = [&](Scalar scalar) {
    return command.tolerance.value_or(tolerance_for(scalar, kernel.info()));
  };
  std::vector<Comparison> comparisons;
  for (uint32_t index = 0; index < kernel.info().parameters.size(); ++index) {
    const Parameter& parameter = kernel.info().parameters[index];
    if (!parameter.writes || !entrants[0].launched->arguments.has_buffer(parameter.name)) continue;
    Comparison& made = comparisons.emplace_back(parameter.name, Slots(*module, index));
    for (Entrant& entrant : entrants) {
      if (!entrant.launched) continue;
      made.contents.push_back(entrant.launched->download(parameter.name).bytes);
      made.differences.push_back(find_differences(made.slots, made.contents[0], made.contents.back(), tolerance));
      entrant.verdict = std::max(entrant.verdict, made.differences.back().verdict());
    }
  }
  return comparisons;
}

std::string outcome_of(const Entrant& entrant) {
  if (!entrant.launched) return (entrant.failed ? "failed: " : "skipped: ") + entrant.problem;
  if (entrant.verdict == Verdict::Same) return "the same bits";
  return entrant.verdict == Verdict::Close ? "within the tolerance" : "differs";
}

/// A line for each back end that doesn't have the reference's bits, and a table of their first and largest differences.
std::string describe_comparison(const Comparison& buffer, const std::vector<std::string>& backends) {
  std::string text;
  std::set<uint64_t> shown;
  for (size_t at = 1; at < backends.size(); ++at) {
    const Differences& found = buffer.differences[at];
    if (found.verdict() == Verdict::Same) continue;
    const bool differs = found.verdict() == Verdict::Different;
    const Tally& tally = differs ? found.different : found.close;
    text += fmt::format("{} on {}: {} of {} values {}, by up to {} at {}{}{}\n", buffer.name, backends[at], tally.count,
                        buffer.slots.count(buffer.contents[0]), differs ? "differ" : "are off within the tolerance",
                        tally.largest_text(), buffer.name, buffer.slots.label(tally.largest_at),
                        differs && found.close.count > 0
                            ? fmt::format("; {} more are off within the tolerance", found.close.count)
                            : "");
    shown.insert(tally.largest_at);
    if (differs) shown.insert(tally.first.begin(), tally.first.end());
  }
  if (shown.empty()) return "";

  std::vector<std::vector<std::string>> rows{{""}};
  rows[0].append_range(backends);
  for (const uint64_t slot : shown) {
    std::vector<std::string>& row = rows.emplace_back(1, fmt::format("  {}{}", buffer.name, buffer.slots.label(slot)));
    for (const std::string& content : buffer.contents) row.push_back(buffer.slots.text(content, slot));
  }
  return '\n' + text + format_table(rows);
}

}  // namespace

Exit compare_backends(const RunCommand& command, const std::function<void(const Launched&)>& take_reference) {
  const Backend reference = requested_backend(command).value_or(Backend::Cpu);
  // With only its IR, it is emitted for each device; so a target that can't take it doesn't stop the others.
  const std::optional<Kernel> kernel = requested_kernel(command, Backend::Cpu);
  if (!kernel) return Exit::Fault;
  std::vector<Entrant> entrants = launch_everywhere(*kernel, command, reference);
  const std::vector<Comparison> comparisons = compare_buffers(*kernel, command, entrants);
  if (comparisons.empty()) fail("there is nothing to compare: {} writes to none of its buffers", kernel->info().id());

  std::vector<std::vector<std::string>> rows;
  std::vector<std::string> ran;
  for (const Entrant& entrant : entrants) {
    rows.push_back(
        {fmt::format("{}:", name_of(entrant.backend)), rows.empty() ? "the reference" : outcome_of(entrant)});
    if (entrant.launched) ran.emplace_back(name_of(entrant.backend));
  }
  print_result(format_table(rows));
  for (const Comparison& buffer : comparisons) print_result(describe_comparison(buffer, ran));
  take_reference(*entrants[0].launched);

  if (ran.size() == 1) fail("there is nothing to compare: only {} ran the kernel", ran[0]);
  const auto is_at_fault = [](const Entrant& entrant) {
    return entrant.failed || entrant.verdict == Verdict::Different;
  };
  return std::ranges::any_of(entrants, is_at_fault) ? Exit::Fault : Exit::Done;
}

}  // namespace spate::cli
