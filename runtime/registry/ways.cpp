#include "spate/runtime/registry/ways.hpp"

#include <algorithm>
#include <deque>
#include <ranges>
#include <set>
#include <tuple>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/runtime/registry/steering.hpp"

namespace spate {
namespace {

size_t follow(const Way& way, const Decision& decision) {
  for (const std::string& wish : std::views::reverse(way.preferred)) {
    const auto found = std::ranges::find(decision.options, wish);
    if (found != decision.options.end()) return found - decision.options.begin();
  }
  return decision.own;
}

/// Keeps track of the options that have been seen, and of those that have been taken.
class Explorer {
 public:
  explicit Explorer(const WayOptions& options) : options_(options) {}

  void explore(Device& device, const Registry& registry, const std::string& dtype, bool dry,
               const std::function<void(const Launch&, const Way&)>& run) {
    for (std::optional<Way> way = Way{.preferred = options_.preferred}; way; way = next()) {
      const auto choose = [&](const Decision& decision) { return decide(*way, decision); };
      const Registry steered = registry.steered({.choose = choose, .admits = options_.admits, .dry = dry});
      Recorder recorder(device);
      run({.recorder = recorder, .registry = steered, .dtype = dtype}, *way);
      if (options_.go_on && !options_.go_on(*way)) return;
    }
  }

 private:
  /// A subject, a shape and an option.
  using Branch = std::tuple<std::string, std::string, std::string>;

  size_t decide(Way& way, const Decision& decision) {
    const size_t chosen = follow(way, decision);
    if (!decision.recorded) return chosen;
    const std::string& taken = decision.options[chosen];
    if (!std::ranges::contains(way.taken, taken)) way.taken.push_back(taken);
    taken_.emplace(decision.subject, decision.shape, taken);
    if (decision.of_kernels && !options_.vary_kernels) return chosen;
    for (const std::string& option : decision.options) {
      Branch branch(decision.subject, decision.shape, option);
      if (!seen_.insert(branch).second) continue;
      waiting_.emplace_back(std::move(branch), Way{.preferred = way.preferred}).second.preferred.push_back(option);
    }
    return chosen;
  }

  std::optional<Way> next() {
    while (!waiting_.empty()) {
      auto [branch, way] = std::move(waiting_.front());
      waiting_.pop_front();
      if (!taken_.contains(branch)) return way;
    }
    return std::nullopt;
  }

  const WayOptions& options_;
  std::set<Branch> seen_;
  std::set<Branch> taken_;
  std::deque<std::pair<Branch, Way>> waiting_;
};

}  // namespace

void launch_one_of(const Launch& how, std::string_view operation, std::initializer_list<Size> shape,
                   std::initializer_list<Implementation> implementations) {
  const auto sizes = [&] {
    std::string text;
    for (const auto& [name, value] : shape) text += fmt::format(" {}={}", name, value ? std::to_string(*value) : "*");
    return text;
  };
  if (const auto* named = std::ranges::find(implementations, how.variant, &Implementation::name);
      named != implementations.end()) {
    if (!named->applies) fail("{}: the implementation {} doesn't apply to{}", operation, named->name, sizes());
    Launch inner = how;
    inner.variant.clear();
    named->record(inner);
    return;
  }

  Decision decision{.subject = fmt::format("{}/{}", operation, how.dtype.empty() ? "*" : how.dtype),
                    .shape = shape_class(shape),
                    .of_kernels = false};
  std::vector<const Implementation*> legal;
  for (const Implementation& implementation : implementations) {
    if (!implementation.applies) continue;
    legal.push_back(&implementation);
    decision.options.push_back(fmt::format("{}:{}", operation, implementation.name));
  }
  if (legal.empty()) fail("{}: no implementation applies to{}", operation, sizes());
  if (const auto favoured = std::ranges::find_if(legal, &Implementation::favoured); favoured != legal.end()) {
    decision.own = favoured - legal.begin();
  }
  legal.at(how.registry.decide(std::move(decision), how.recorder.device().info()))->record(how);
}

std::string Way::name() const { return fmt::format("{}", fmt::join(taken, " + ")); }

void for_each_way(Device& device, const Registry& registry, const std::string& dtype,
                  const std::function<void(const Launch&, const Way&)>& run, const WayOptions& options) {
  Explorer(options).explore(device, registry, dtype, /*dry=*/false, run);
}

std::vector<Way> list_ways(Device& device, const Registry& registry, const std::string& dtype, const Recipe& record) {
  std::vector<Way> ways;
  const WayOptions options;
  Explorer(options).explore(device, registry, dtype, /*dry=*/true, [&](const Launch& launch, const Way& way) {
    record(launch);
    ways.push_back(way);
  });
  return ways;
}

Recording record_way(Device& device, const Registry& registry, const std::string& dtype, const Way& way,
                     const Recipe& record) {
  const Registry steered =
      registry.steered({.choose = [&](const Decision& decision) { return follow(way, decision); }});
  Recorder recorder(device);
  record({.recorder = recorder, .registry = way.preferred.empty() ? registry : steered, .dtype = dtype});
  return recorder.finish();
}

}  // namespace spate
