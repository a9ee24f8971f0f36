#include "spate/hub/host/residents.hpp"

#include <algorithm>

namespace spate::hub {
namespace {

constexpr size_t kRememberedEvents = 50;
constexpr uint64_t kAllocatorSlack = 32 * kMiB;

Time time_now() { return std::chrono::steady_clock::now(); }

Refusal out_of_memory(const std::string& message) { return {Status::Unavailable, "out_of_memory", message}; }

}  // namespace

Residents::Residents(Device& device, const MemorySettings& settings, std::function<void()> wake,
                     std::function<void(const MemoryEvent&)> on_event)
    : device_(device),
      settings_(settings),
      policy_(settings),
      overhead_(device.measure_overhead()),
      wake_(std::move(wake)),
      on_event_(std::move(on_event)) {}

Residents::Entry& Residents::entry_of(const std::shared_ptr<ServedModel>& model) {
  const auto found = std::ranges::find(entries_, model, &Entry::model);
  return found != entries_.end() ? *found : entries_.emplace_back(model);
}

DeviceReport Residents::measure() const {
  const MemoryStats pool = device_.memory();
  DeviceReport report{.budget = settings_.budget, .pooled = pool.idle, .overhead = overhead_};
  for (const Entry& entry : entries_) report.models += entry.model->memory().total();
  if (const std::optional<DriverMemory> driver = device_.driver_memory()) {
    report.total = driver->total;
    report.free = driver->free;
    report.by_driver = driver->process;
    report.allocator = excess(driver->allocated.value_or(0), pool.used + pool.idle);
  } else {
    // All that can be done is to keep within the device's size.
    report.total = device_.info().memory_bytes != 0 ? device_.info().memory_bytes : uint64_t{1} << 40;
    report.free = excess(report.total, report.hub());
  }
  report.reserve = policy_.reserve(report.total);
  return report;
}

Situation Residents::situation() const {
  const DeviceReport device = measure();
  Situation at{
      .now = time_now(), .total = device.total, .free = device.free, .own = device.hub(), .pooled = device.pooled};
  if (loading_ != nullptr) at.promised = excess(loading_need_, loading_->model->memory().total());
  for (const Entry& entry : entries_) {
    if (entry.residence != Residence::Loaded) continue;
    const ServedModel& model = *entry.model;
    const Elasticity elasticity = model.elasticity();
    at.tenants.push_back({.name = model.name(),
                          .chat = model.type() == ModelType::Chat || model.type() == ModelType::Vision,
                          .busy = model.usage().requests > 0 || !entry.awaited.empty(),
                          .pinned = entry.pinned,
                          .last_use = entry.last_use,
                          .bytes = model.memory().total(),
                          .cached = elasticity.cached,
                          .shrinkable = elasticity.shrinkable,
                          .missing = elasticity.missing,
                          .tower = elasticity.tower});
  }
  return at;
}

HostReport Residents::report() const {
  HostReport report{
      .device = measure(), .holding_back = policy_.is_holding_back(), .events = events_, .released = released_};
  for (const Entry& entry : entries_) {
    if (entry.withdrawn) continue;
    const ServedModel& model = *entry.model;
    const uint32_t context = entry.residence == Residence::Loaded ? model.elasticity().context : 0;
    report.models.push_back(
        {model.name(), model.type(), entry.residence, entry.pinned, context, model.memory(), model.usage()});
  }
  return report;
}

void Residents::turn_away(Entry& entry, const Refusal& why) {
  entry.model->turn_away(why);
  for (std::promise<void>& promise : std::exchange(entry.awaited, {}))
    promise.set_exception(std::make_exception_ptr(why));
}

void Residents::unload(Entry& entry, const Refusal& why) {
  entry.model->unload(why);
  entry.residence = Residence::Unloaded;
  device_.trim();
}

/// After a failure nothing that the model holds on the device can be trusted. Its next request loads it again.
bool Residents::attempt(Entry& entry, const std::function<void()>& work) {
  std::optional<Refusal> failure;
  bool driver_refused = false;
  try {
    work();
    return true;
  } catch (const DeviceLost&) {
    throw;
  } catch (const Refusal& refusal) {
    failure = refusal;
  } catch (const OutOfMemory& error) {
    failure = out_of_memory(error.what());
    driver_refused = true;
  } catch (const std::exception& error) {
    failure = Refusal(Status::Failed, "model_failed", error.what());
  }
  if (entry.residence != Residence::Loaded) turn_away(entry, *failure);
  if (driver_refused) note_failed_allocation();
  unload(entry, *failure);
  return false;
}

std::optional<MemoryEvent> Residents::perform(const Action& action, const ServedModel* asking) {
  const Time start = time_now();
  const uint64_t before = measure().hub();
  if (action.measure != Measure::TrimPool) {
    const auto found = std::ranges::find_if(entries_, [&](const Entry& one) {
      return one.residence == Residence::Loaded && one.model->name() == action.tenant;
    });
    if (found == entries_.end()) return std::nullopt;
    Entry& entry = *found;
    if (action.measure == Measure::Unload) {
      unload(entry, out_of_memory(
                        fmt::format("{} was unloaded, as another program needs the device's memory", action.tenant)));
    } else if (entry.model.get() == asking) {
      entry.model->resize(action);
    } else {
      attempt(entry, [&] { entry.model->resize(action); });
    }
  }
  device_.trim();
  const uint64_t after = measure().hub();
  const bool grows = action.measure == Measure::GrowContext;
  const uint64_t bytes = grows ? excess(after, before) : excess(before, after);
  if (bytes == 0 && action.measure != Measure::Unload) return std::nullopt;

  MemoryEvent event{action.measure,    action.cause, action.tenant, bytes, std::chrono::system_clock::now(),
                    time_now() - start};
  if (!grows) released_.at(std::to_underlying(action.cause)) += bytes;
  events_.push_back(event);
  if (events_.size() > kRememberedEvents) events_.pop_front();
  if (on_event_) on_event_(event);
  return event;
}

std::vector<MemoryEvent> Residents::follow_policy() {
  std::vector<MemoryEvent> done;
  while (const std::optional<Action> action = closed_ ? std::nullopt : policy_.next(situation())) {
    if (auto event = perform(*action)) done.push_back(std::move(*event));
  }
  return done;
}

Yielded Residents::yield(uint64_t bytes, bool unload) {
  policy_.ask(situation(), bytes, unload);
  return {follow_policy(), policy_.has_last_resort(situation())};
}

bool Residents::make_room(uint64_t bytes, const ServedModel& asking, bool growth) {
  if (growth && policy_.is_holding_back()) return false;
  // A step can free less than was counted on, so it plans again for as long as that frees anything.
  for (uint64_t before = UINT64_MAX;;) {
    Situation at = situation();
    if (policy_.room(at) >= bytes) return true;
    if (const auto own = std::ranges::find(at.tenants, asking.name(), &Tenant::name); own != at.tenants.end())
      *own = {.name = own->name, .busy = true, .last_use = Time::max(), .shrinkable = growth ? 0 : own->shrinkable};
    const std::optional<std::vector<Action>> actions = policy_.admit(at, bytes);
    if (!actions || at.own >= std::exchange(before, at.own)) return false;
    for (Action action : *actions) {
      // The asker's conversations are in use, so it loses no more than it asks for.
      if (action.tenant == asking.name()) action.bytes = std::min(action.bytes, bytes);
      perform(action, &asking);
    }
  }
}

void Residents::admit(uint64_t need, const ServedModel& model) {
  if (make_room(need, model, false)) return;
  const Situation at = situation();
  const std::string budget = settings_.budget ? fmt::format(" of its budget of {}", in_mib(*settings_.budget)) : "";
  throw out_of_memory(
      fmt::format("{} needs {}, and there is room for {}: {} of the device's {} are free, the reserve is {}, and the "
                  "hub holds {}{}",
                  model.name(), in_mib(need), in_mib(policy_.room(at)), in_mib(at.free), in_mib(at.total),
                  in_mib(policy_.reserve(at.total)), in_mib(at.own), budget));
}

void Residents::start_load(Entry& entry) {
  loading_need_ = entry.model->need();
  admit(loading_need_, *entry.model);
  const auto check = [this, model = entry.model, need = loading_need_, reserve = measure().reserve] {
    if (load_must_end_) throw Refusal(Status::Unavailable, "shutting_down", "the hub is stopping");
    const std::optional<DriverMemory> driver = device_.driver_memory();
    // Some of the need is room for the allocator's rounding, which the driver may have counted already.
    const uint64_t still_to_come = excess(need, model->memory().total() + kAllocatorSlack);
    if (!driver || driver->free + device_.memory().idle >= reserve + still_to_come) return;
    throw out_of_memory(fmt::format("{} no longer fits: another program took memory while it loaded, and {} are free",
                                    model->name(), in_mib(driver->free)));
  };
  load_has_ended_ = false;
  load_ = std::async(std::launch::async, [this, check, model = entry.model] {
    const std::shared_ptr<void> at_end(nullptr, [this](void*) {
      load_has_ended_ = true;
      wake_();
    });
    model->load(check);
  });
  entry.residence = Residence::Loading;
  loading_ = &entry;
}

void Residents::finish_load() {
  Entry& entry = *std::exchange(loading_, nullptr);
  if (!attempt(entry, [&] { load_.get(); })) return;
  entry.residence = Residence::Loaded;
  entry.last_use = time_now();
  follow_policy();
}

bool Residents::advance() {
  if (loading_ != nullptr && load_has_ended_) finish_load();
  bool worked = false;
  for (Entry& entry : entries_) {
    if (closed_) {
      turn_away(entry, *closed_);
    } else if (entry.withdrawn) {
      turn_away(entry, {Status::Unavailable, "model_unloaded", "the model's files have just changed; try again"});
    } else if (entry.residence == Residence::Loaded) {
      for (std::promise<void>& promise : std::exchange(entry.awaited, {})) promise.set_value();
      bool had_work = true;
      attempt(entry, [&] { had_work = entry.model->advance(); });
      if (had_work) entry.last_use = time_now();
      worked |= had_work;
    } else if (loading_ == nullptr && (!entry.awaited.empty() || entry.model->usage().has_work)) {
      attempt(entry, [&] { start_load(entry); });
    }
  }
  return worked;
}

void Residents::close(const Refusal& why) {
  if (closed_) return;
  closed_ = why;
  load_must_end_ = true;
  if (std::exchange(loading_, nullptr) != nullptr) load_.wait();
  for (Entry& entry : entries_) {
    turn_away(entry, why);
    unload(entry, why);
  }
}

}  // namespace spate::hub
