#include "spate/hub/host/host.hpp"

namespace spate::hub {
namespace {

Refusal device_lost(const Error& error) {
  return {Status::Unavailable, "device_lost", fmt::format("{}; the hub is starting again", error.what())};
}

}  // namespace

Host::Host(Device& device, const Registry& registry, HostOptions options)
    : options_(std::move(options)),
      facilities_{.device = device,
                  .registry = registry,
                  .picture_memory = picture_memory_,
                  .wake = [this] { wake(); },
                  .room_to_grow = [this] { return residents_.room_to_grow(); },
                  .make_room = std::bind_front(&Residents::make_room, &residents_),
                  .note_failed_allocation = [this] { residents_.note_failed_allocation(); }},
      residents_(device, options_.memory, facilities_.wake, options_.on_event),
      thread_([this] { run(); }) {}

Host::~Host() {
  close({Status::Unavailable, "shutting_down", "the hub is stopping"});
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake();
  thread_.join();
}

void Host::wake() {
  const std::scoped_lock lock(mutex_);
  has_news_ = true;
  woken_.notify_one();
}

template <typename Work>
auto Host::on_own_thread(Work work) {
  const auto task = std::make_shared<std::packaged_task<decltype(work())()>>([this, work] {
    try {
      return work();
    } catch (const DeviceLost& error) {
      lose(error);
      throw device_lost(error);
    }
  });
  auto result = task->get_future();
  {
    const std::scoped_lock lock(mutex_);
    errands_.emplace_back([task] { (*task)(); });
  }
  wake();
  return result.get();
}

void Host::lose(const Error& error) {
  residents_.close(device_lost(error));
  if (const auto tell = std::exchange(options_.on_device_lost, {})) tell(error.what());
}

void Host::run() {
  Time next_measurement;
  for (bool busy = false;;) {
    std::vector<std::function<void()>> errands;
    {
      std::unique_lock lock(mutex_);
      if (!busy) woken_.wait_until(lock, next_measurement, [this] { return has_news_; });
      if (stopping_) return;
      has_news_ = false;
      errands.swap(errands_);
    }
    for (const auto& errand : errands) errand();
    try {
      if (const Time now = std::chrono::steady_clock::now(); now >= next_measurement) {
        next_measurement = now + options_.memory.measure_every;
        residents_.follow_policy();
      }
      busy = residents_.advance();
    } catch (const Error& error) {
      // Models' own failures don't get this far. A device that can't even be measured is as good as lost.
      lose(error);
    }
  }
}

void Host::add(const std::shared_ptr<ServedModel>& model) {
  const std::scoped_lock lock(mutex_);
  errands_.emplace_back([this, model] { residents_.entry_of(model); });
}

bool Host::withdraw(const std::shared_ptr<ServedModel>& model) {
  return on_own_thread([&] {
    Residents::Entry& entry = residents_.entry_of(model);
    const bool loaded = entry.residence == Residence::Loaded;
    if (entry.residence == Residence::Loading || (loaded && (entry.pinned || model->usage().requests > 0)))
      return false;
    residents_.unload(entry, {Status::Unavailable, "model_unloaded", "the model's files have changed"});
    return entry.withdrawn = true;
  });
}

void Host::load(const std::shared_ptr<ServedModel>& model) {
  model->need();
  on_own_thread([&] {
    Residents::Entry& entry = residents_.entry_of(model);
    entry.last_use = std::chrono::steady_clock::now();
    return entry.awaited.emplace_back().get_future();
  }).get();
}

void Host::unload(const std::shared_ptr<ServedModel>& model, bool force) {
  on_own_thread([&] {
    Residents::Entry& entry = residents_.entry_of(model);
    const auto refuse = [&](std::string_view why) {
      throw Refusal(Status::Conflict, "model_in_use", fmt::format("{} {}", model->name(), why));
    };
    if (entry.residence == Residence::Loading) refuse("is still loading");
    if (!force && entry.pinned) refuse(R"(is pinned; "force": true unloads it anyway)");
    if (!force && model->usage().requests > 0) refuse(R"(has requests; "force": true ends them)");
    const Refusal why(Status::Unavailable, "model_unloaded", fmt::format("{} was unloaded on request", model->name()));
    entry.pinned = false;
    model->turn_away(why);
    residents_.unload(entry, why);
  });
}

bool Host::pin(const std::shared_ptr<ServedModel>& model, bool pinned) {
  return on_own_thread([&] { return std::exchange(residents_.entry_of(model).pinned, pinned); });
}

Yielded Host::yield(uint64_t bytes, bool unload) {
  return on_own_thread([&] { return residents_.yield(bytes, unload); });
}

HostReport Host::report() {
  return on_own_thread([&] { return residents_.report(); });
}

void Host::close(const Refusal& why) {
  on_own_thread([&] { residents_.close(why); });
}

}  // namespace spate::hub
