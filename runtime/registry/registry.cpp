#include "spate/runtime/registry/registry.hpp"

#include <algorithm>
#include <cstdio>
#include <map>
#include <mutex>
#include <ranges>
#include <set>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/compiler/base/text.hpp"
#include "spate/compiler/package/hash.hpp"
#include "spate/runtime/registry/ranking.hpp"
#include "spate/runtime/registry/shape.hpp"
#include "spate/runtime/registry/steering.hpp"

namespace spate {
namespace {

using detail::Entry;
using detail::Ranking;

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

  uint64_t hash_of(std::span<const std::string> operations) const {
    uint64_t sum = 0;  // So that the order of packages doesn't count.
    for (const std::string& subject : operations) {
      const auto parts = std::views::split(subject, '/') | std::ranges::to<std::vector<std::string>>();
      if (parts.size() != 4) continue;
      for (const Entry& entry : entries_named(parts[1])) {
        const Query query{.domain = parts[0], .dtype = parts[3]};
        if (!detail::mismatch(entry.kernel.info().attributes, query)) sum += entry.hash;
      }
    }
    return sum;
  }

  /// The one for the nearest shape class, of those that are still true.
  const Winner* winner_for(const std::string& subject, const std::string& shape, const std::string& usual,
                           const DeviceInfo& device) {
    const std::string key = device_key(device);
    const Winner* nearest = nullptr;
    const Winner* stale = nullptr;
    uint32_t least = UINT32_MAX;
    for (auto [entry, last] = winners.equal_range(subject); entry != last; ++entry) {
      const Winner& winner = *entry->second;
      const std::optional<uint32_t> distance =
          winner.device == key && winner.usual == usual ? class_distance(winner.shape, shape) : std::nullopt;
      if (!distance || *distance > least) continue;
      if (winner.driver != device.driver || winner.hash != hash_of(winner.operations)) {
        stale = &winner;
        continue;
      }
      nearest = &winner;
      least = *distance;
    }
    if (nearest == nullptr && stale != nullptr && is_first(warned, subject)) {
      options.warn(fmt::format("the tuning of {} is stale, as {}; defaults serve until `spate tune` is run again",
                               subject,
                               stale->driver != device.driver ? "the driver has changed" : "its kernels have changed"));
    }
    return nearest;
  }

  Ranking rank(Query query, const DeviceInfo& device, std::span<const Argument> arguments,
               const std::function<bool(const KernelInfo&)>& admits = {}) {
    query.allow_experimental |= options.allow_experimental;
    Ranking ranking(entries_named(query.kernel_name), query, device, arguments, admits);
    if (winners.empty() || ranking.empty()) return ranking;
    const std::string subject = ranking.subject();
    const std::vector<Kernel> usual = winners.contains(subject) ? ranking.fitting(1) : std::vector<Kernel>();
    if (usual.empty()) return ranking;
    const Winner* winner = winner_for(subject, ranking.shape(), usual[0].info().id(), device);
    if (winner != nullptr) ranking.promote(winner->option);
    return ranking;
  }

  /// Who asks, and for what.
  struct Request {
    const Query& query;
    const DeviceInfo& device;
    std::span<const Argument> arguments;
    const Steering* steering = nullptr;
    bool recorded = false;
  };

  std::optional<Kernel> find(const Request& request) {
    const Steering* steering = request.steering;
    const Ranking ranking =
        rank(request.query, request.device, request.arguments, steering != nullptr ? steering->admits : nullptr);
    const std::vector<Kernel> fitting = ranking.fitting(steering != nullptr ? SIZE_MAX : 1);
    if (fitting.empty()) return std::nullopt;
    if (steering == nullptr) return fitting[0];
    Decision decision{.subject = ranking.subject(), .shape = ranking.shape(), .recorded = request.recorded};
    for (const Kernel& kernel : fitting) decision.options.push_back(kernel.info().id());
    return fitting.at(steering->choose(decision));
  }

  Kernel select(const Request& request) {
    const auto& [query, device, arguments, steering, recorded] = request;
    const std::optional<Kernel> winner = find(request);
    if (!winner) {
      fail("no kernel fits {} on {} ({}):{}", detail::describe(query), name_of(device.backend), device.name,
           explain_miss(query, rank(query, device, arguments).explain()));
    }
    if (is_first(selected, &winner->info()) && winner->info().attributes.status == Status::Deprecated) {
      options.warn(
          fmt::format("{} is deprecated, but no other kernel fits {}", winner->info().id(), detail::describe(query)));
    }
    return *winner;
  }

  template <typename Key>
  bool is_first(std::set<Key>& earlier, const Key& key) {
    const std::scoped_lock lock(mutex);
    return earlier.insert(key).second;
  }

  RegistryOptions options;
  std::multimap<std::string, const Winner*> winners;  ///< The options', by subject.
  mutable std::mutex mutex;
  std::vector<Entry> entries;
  std::multimap<std::string, size_t> by_name;
  uint32_t packages = 0;
  std::set<const KernelInfo*> selected;
  std::set<std::string> warned;
};

std::string device_key(const DeviceInfo& device) {
  const MatrixUnits units = device.matrices.units;
  return fmt::format("{}{}{}: {}", name_of(device.backend), units == MatrixUnits::None ? "" : "+",
                     units == MatrixUnits::None ? "" : name_of(units), device.name);
}

const Kernel* Choice::winner() const {
  return !candidates.empty() && candidates.front().reason.empty() ? &candidates.front().kernel : nullptr;
}

Registry::Registry(RegistryOptions options) : state_(std::make_shared<State>()) {
  if (!options.warn) options.warn = [](const std::string& message) { fmt::print(stderr, "warning: {}\n", message); };
  state_->options = std::move(options);
  for (const Winner& winner : state_->options.winners) state_->winners.emplace(winner.subject, &winner);
}
Registry::Registry(std::shared_ptr<State> state, std::shared_ptr<const Steering> steering)
    : state_(std::move(state)), steering_(std::move(steering)) {}
Registry::Registry(Registry&&) noexcept = default;
Registry& Registry::operator=(Registry&&) noexcept = default;
Registry::~Registry() = default;

void Registry::add(Package package) {
  const std::scoped_lock lock(state_->mutex);
  for (CompiledKernel& kernel : package.kernels) {
    state_->by_name.emplace(kernel.info.attributes.kernel_name, state_->entries.size());
    const uint64_t hash = content_hash(kernel.ir, content_hash(kernel.info.id()));
    state_->entries.push_back({.kernel = Kernel(std::move(kernel)), .package = state_->packages, .hash = hash});
  }
  ++state_->packages;
}

void Registry::add_file(const std::string& path) { add(decode_package(read_file(path), path)); }

std::vector<Kernel> Registry::kernels() const {
  std::vector<Kernel> result;
  for (const Entry& entry : state_->entries_named("")) result.push_back(entry.kernel);
  return result;
}

Choice Registry::explain(const Query& query, const DeviceInfo& device, std::span<const Argument> arguments) const {
  return state_->rank(query, device, arguments).explain();
}

std::optional<Kernel> Registry::find(const Query& query, const DeviceInfo& device,
                                     std::span<const Argument> arguments) const {
  return state_->find({query, device, arguments, steering_.get()});
}

Kernel Registry::select(const Query& query, const DeviceInfo& device, std::span<const Argument> arguments) const {
  return state_->select({query, device, arguments, steering_.get()});
}

size_t Registry::decide(Decision decision, const DeviceInfo& device) const {
  const std::string& usual = decision.options.at(decision.own);
  if (const Winner* winner = state_->winner_for(decision.subject, decision.shape, usual, device)) {
    const auto found = std::ranges::find(decision.options, winner->option);
    if (found != decision.options.end()) decision.own = found - decision.options.begin();
  }
  return steering_ ? steering_->choose(decision) : decision.own;
}

Registry Registry::steered(Steering steering) const {
  return {state_, std::make_shared<const Steering>(std::move(steering))};
}

uint64_t Registry::hash_of(std::span<const std::string> operations) const { return state_->hash_of(operations); }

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
  Registry::State& state = *how.registry.state_;
  if (how.dtype.empty()) {
    // Buffers carry no type, so a guess would read them as the wrong one.
    std::set<std::string> dtypes;
    for (const Entry& entry : state.entries_named(query.kernel_name)) {
      const Attributes& attributes = entry.kernel.info().attributes;
      if (!detail::mismatch(attributes, query)) dtypes.insert(attributes.dtype);
    }
    if (dtypes.size() > 1)
      fail("{}/{} comes in {}: the launch must name one", domain, kernel_name, fmt::join(dtypes, ", "));
  }
  const Steering* steering = how.registry.steering_.get();
  const Kernel kernel = state.select({query, how.recorder.device().info(), arguments, steering, /*recorded=*/true});
  if (steering == nullptr || !steering->dry) how.recorder.dispatch(kernel, arguments, how.groups);
}

}  // namespace spate
