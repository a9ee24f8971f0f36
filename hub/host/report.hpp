#pragma once

#include <deque>

#include "spate/hub/host/served_model.hpp"

namespace spate::hub {

enum class Residence : uint8_t { Unloaded, Loading, Loaded };
inline constexpr std::array<std::string_view, 3> kResidenceNames{"unloaded", "loading", "loaded"};
inline constexpr std::array<std::string_view, 6> kMeasureNames{"trim_pool",      "drop_cached", "drop_tower",
                                                               "shrink_context", "unload",      "grow_context"};
inline constexpr std::array<std::string_view, 6> kCauseNames{"pressure",  "request",  "failed_allocation",
                                                             "admission", "idleness", "room"};

struct ModelReport {
  std::string name;
  ModelType type = ModelType::Chat;
  Residence residence = Residence::Unloaded;
  bool pinned = false;
  uint32_t context = 0;
  MemorySplit memory;
  Usage usage;
};

/// In bytes. The hub's parts come from its allocator and from one measurement at start-up, never from the driver's
/// figure of the moment, which can therefore check them.
struct DeviceReport {
  uint64_t total = 0;
  uint64_t free = 0;
  uint64_t reserve = 0;
  std::optional<uint64_t> budget;
  std::optional<uint64_t> by_driver;  ///< What the driver says that the process holds.
  uint64_t models = 0;
  uint64_t pooled = 0;
  uint64_t allocator = 0;  ///< Its staging, its recordings' buffers, and the unused part of its blocks.
  uint64_t overhead = 0;   ///< The driver's own.

  std::array<NamedBytes, 4> parts() const {
    return {{{"models", models}, {"pooled", pooled}, {"allocator", allocator}, {"overhead", overhead}}};
  }
  uint64_t hub() const { return models + pooled + allocator + overhead; }
  uint64_t others() const { return excess(total, free + by_driver.value_or(hub())); }
};

/// Something that the policy had done.
struct MemoryEvent {
  Measure measure = Measure::TrimPool;
  Cause cause = Cause::Pressure;
  std::string model;
  uint64_t bytes = 0;  ///< Given back to the driver; or taken, for growth.
  std::chrono::system_clock::time_point time;
  Seconds took{};
};

struct Yielded {
  std::vector<MemoryEvent> events;
  bool will_unload = false;  ///< A model in use goes later, if the hub is still short then.
};

struct HostReport {
  DeviceReport device;
  std::vector<ModelReport> models;
  bool holding_back = false;
  std::deque<MemoryEvent> events;                       ///< The latest few, oldest first.
  std::array<uint64_t, kCauseNames.size()> released{};  ///< All bytes so far, for each cause.
};

}  // namespace spate::hub
