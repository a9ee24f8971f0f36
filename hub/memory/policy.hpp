#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "spate/hub/base/sizes.hpp"

namespace spate::hub {

using Seconds = std::chrono::duration<double>;
using Time = std::chrono::time_point<std::chrono::steady_clock, Seconds>;

/// See docs/memory.md.
struct MemorySettings {
  Seconds measure_every{0.25};
  std::optional<uint64_t> budget;   ///< The most that the hub may hold.
  std::optional<uint64_t> reserve;  ///< By default the smaller of 1,536 MiB and a tenth of the device.
  Seconds patience{4};              ///< How long free memory may be under the reserve.
  bool unload_chat = true;          ///< Whether that may unload a model in use.
  Seconds last_resort{12};          ///< How long a yield must stay short before it does.
  Seconds quiet{60};                ///< After a yield, before anything grows.
  uint64_t margin = 128 * kMiB;     ///< Free over the reserve, before anything grows back.
  Seconds idle_unload{900};         ///< 0 is never.
  uint64_t pictures = 768 * kMiB;   ///< Of the host's memory, for those that are decoded.
};

/// A loaded model.
struct Tenant {
  std::string name;
  bool chat = false;
  bool busy = false;
  bool pinned = false;
  Time last_use;
  uint64_t bytes = 0;
  uint64_t cached = 0;      ///< Of those, what only cached prefixes or an idle workspace hold.
  uint64_t shrinkable = 0;  ///< What a context at its floor would free.
  uint64_t missing = 0;     ///< What its context lacks of the usual size.
  uint64_t tower = 0;       ///< What its vision tower holds, while no request needs that.
};

struct Situation {
  Time now;
  uint64_t total = 0;
  uint64_t free = 0;
  uint64_t own = 0;       ///< All that the hub holds.
  uint64_t pooled = 0;    ///< Of that, what lies idle in the pool.
  uint64_t promised = 0;  ///< What a load under way is still to take.
  std::vector<Tenant> tenants;
};

enum class Measure : uint8_t { TrimPool, DropCached, DropTower, ShrinkContext, Unload, GrowContext };
enum class Cause : uint8_t { Pressure, Request, FailedAllocation, Admission, Idleness, Room };

struct Action {
  Measure measure = Measure::TrimPool;
  Cause cause = Cause::Pressure;
  std::string tenant;
  uint64_t bytes = 0;  ///< To free, or to grow by.

  bool operator==(const Action&) const = default;
};

/// Decides how the hub shares a device. It reads no clock and touches no device: all that it knows is in its arguments.
class Policy {
 public:
  explicit Policy(const MemorySettings& settings) : settings_(settings) {}

  uint64_t reserve(uint64_t total) const;
  /// What a load may take.
  uint64_t room(const Situation& at) const;
  /// What a cache may take: nothing from a yield until it is time to grow back.
  uint64_t room_to_grow(const Situation& at) const { return holding_back_ ? 0 : room(at); }
  bool is_holding_back() const { return holding_back_; }

  /// What makes room for a load; none when nothing can.
  std::optional<std::vector<Action>> admit(const Situation& at, uint64_t need) const;

  /// A program wants the hub to hold that much less.
  void ask(const Situation& at, uint64_t bytes, bool unload);
  /// Whether a request that is still unmet will unload a model in use.
  bool has_last_resort(const Situation& at) const;
  void note_failed_allocation(const Situation& at);

  /// What to do now. Do it, measure again and ask again, until there is nothing.
  std::optional<Action> next(const Situation& at);

 private:
  /// A wish that the hub should hold no more than `goal`.
  struct Claim {
    Cause cause;
    Time since;
    uint64_t goal;
    std::set<std::string> may_unload;  ///< As a last resort.
  };

  /// What a tenant has given up by one measure since `next` last gave nothing.
  struct Giving {
    uint64_t first_spare;
    uint64_t first_own;
    uint64_t last_spare = UINT64_MAX;
  };

  std::set<std::string> last_resorts(const Situation& at) const;
  uint64_t deficit(const Situation& at) const;
  std::optional<Action> gentle_step(const Situation& at, const Claim& claim);
  std::optional<Action> upkeep(const Situation& at);
  std::optional<Action> once(Action action);
  std::optional<Action> while_it_gives(Action action, uint64_t spare, uint64_t own);

  MemorySettings settings_;
  std::optional<Time> low_since_;
  std::vector<Claim> asked_;
  bool holding_back_ = false;
  Time last_yield_;
  /// Since `next` last gave nothing. An action may free less than was hoped, and mustn't be asked for for ever.
  std::set<std::pair<Measure, std::string>> tried_;
  std::map<std::pair<Measure, std::string>, Giving> giving_;
};

}  // namespace spate::hub
