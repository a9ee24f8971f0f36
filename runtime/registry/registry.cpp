#include "spate/runtime/registry/registry.hpp"

#include <algorithm>
#include <cstdio>
#include <map>
#include <mutex>
#include <set>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/compiler/base/text.hpp"
#include "spate/runtime/registry/ranking.hpp"

namespace spate {
namespace {

using detail::Entry;

std::string describe(const Query& query) {
  const auto part = [](const std::string& text) { return text.empty() ? "*" : text.c_str(); };
  return fmt::format("{}/{}/{}/{}", part(query.domain), part(query.kernel_name), part(query.variant),
                     part(query.dtype));
}

}  // namespace

struct Registry::State {
  /// The kernels with a name, or all of them for an empty one, in the order in which they were added.
  std::vector<Entry> entries_named(const std::string& name) const {
    const std::scoped_lock lock(mutex);
    if (name.empty()) return entries;
    std::vector<Entry> found;
    const auto [first, last] = by_name.equal_range(name);
    for (auto entry = first; entry != last; ++entry) found.push_back(entries[entry->second]);
    return found;
  }

  std::string explain_miss(const Query& query, const Choice& choice) const {
    std::string text;
    for (const Candidate& loser : choice.candidates)
      text += fmt::format("\n  {}: {}", loser.kernel.info().id(), loser.reason);
    if (!text.empty()) return text;

    std::vector<std::string> names;
    for (const Entry& entry : entries_named("")) names.push_back(entry.kernel.info().attributes.kernel_name);
    if (names.empty()) return " the registry is empty";
    const std::optional<std::string> nearest = closest_word(query.kernel_name, names);
    return fmt::format(" none is named '{}'{}", query.kernel_name, nearest ? "; did you mean '" + *nearest + "'?" : "");
  }

  /// Whether this is the first time.
  bool note_selected(const Kernel& kernel) {
    const std::scoped_lock lock(mutex);
    return selected.insert(&kernel.info()).second;
  }

  RegistryOptions options;
  mutable std::mutex mutex;
  std::vector<Entry> entries;
  std::multimap<std::string, size_t> by_name;
  uint32_t packages = 0;
  std::set<const KernelInfo*> selected;
};

const Kernel* Choice::winner() const {
  return !candidates.empty() && candidates.front().reason.empty() ? &candidates.front().kernel : nullptr;
}

Registry::Registry(RegistryOptions options) : state_(std::make_unique<State>()) {
  if (!options.warn) options.warn = [](const std::string& message) { fmt::print(stderr, "warning: {}\n", message); };
  state_->options = std::move(options);
}
Registry::Registry(Registry&&) noexcept = default;
Registry& Registry::operator=(Registry&&) noexcept = default;
Registry::~Registry() = default;

void Registry::add(Package package) {
  const std::scoped_lock lock(state_->mutex);
  for (CompiledKernel& kernel : package.kernels) {
    state_->by_name.emplace(kernel.info.attributes.kernel_name, state_->entries.size());
    state_->entries.push_back({.kernel = Kernel(std::move(kernel)), .package = state_->packages});
  }
  ++state_->packages;
}

void Registry::add_file(const std::string& path) { add(decode_package(read_file(path), path)); }

std::vector<Kernel> Registry::kernels() const {
  std::vector<Kernel> result;
  for (const Entry& entry : state_->entries_named("")) result.push_back(entry.kernel);
  return result;
}

Choice Registry::explain(const Query& query, const DeviceInfo& device) const {
  Query full = query;
  full.allow_experimental |= state_->options.allow_experimental;
  return detail::rank(state_->entries_named(query.kernel_name), full, device);
}

Kernel Registry::select(const Query& query, const DeviceInfo& device) const {
  const Choice choice = explain(query, device);
  const Kernel* winner = choice.winner();
  if (winner == nullptr) {
    fail("no kernel fits {} on {} ({}):{}", describe(query), name_of(device.backend), device.name,
         state_->explain_miss(query, choice));
  }
  if (state_->note_selected(*winner) && winner->info().attributes.status == Status::Deprecated) {
    state_->options.warn(
        fmt::format("{} is deprecated, but no other kernel fits {}", winner->info().id(), describe(query)));
  }
  return *winner;
}

std::vector<std::string> Registry::selected_ids() const {
  const std::scoped_lock lock(state_->mutex);
  std::set<std::string> ids;
  for (const KernelInfo* kernel : state_->selected) ids.insert(kernel->id());
  return {ids.begin(), ids.end()};
}

void launch(const Launch& how, std::string_view domain, std::string_view kernel_name,
            std::span<const Argument> arguments) {
  const Query query{.domain = std::string(domain),
                    .kernel_name = std::string(kernel_name),
                    .variant = how.variant,
                    .dtype = how.dtype};
  const DeviceInfo& device = how.recorder.device().info();
  if (how.dtype.empty()) {
    // Buffers carry no type, so a guess would read them as the wrong one.
    std::set<std::string> dtypes;
    for (const Candidate& candidate : how.registry.explain(query, device).candidates) {
      const Attributes& attributes = candidate.kernel.info().attributes;
      if (!detail::mismatch(attributes, query)) dtypes.insert(attributes.dtype);
    }
    if (dtypes.size() > 1)
      fail("{}/{} comes in {}: the launch must name one", domain, kernel_name, fmt::join(dtypes, ", "));
  }
  how.recorder.dispatch(how.registry.select(query, device), arguments, how.groups);
}

}  // namespace spate
