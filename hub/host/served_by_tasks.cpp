#include "spate/hub/host/served_by_tasks.hpp"

namespace spate::hub {
namespace {

Refusal client_has_left() { return {Status::ClientLeft, "client_left", "the client closed the connection"}; }

}  // namespace

void ServedByTasks::run(std::function<bool()> step, const std::function<bool()>& client_left) {
  need();
  // Tasks that end before the first look below would go on for nobody.
  if (client_left()) throw client_has_left();
  const auto task = std::make_shared<Task>(std::move(step));
  std::future<void> done = task->done.get_future();
  {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(task);
  }
  facilities_.wake();
  while (done.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
    if (!client_left()) continue;
    task->cancelled = true;
    const std::scoped_lock lock(mutex_);
    std::erase(waiting_, task);
    throw client_has_left();
  }
  done.get();
}

void ServedByTasks::load(const std::function<void()>& on_progress) {
  {
    const Charge charge(weights_);
    load_weights({&facilities_.device, on_progress});
  }
  on_progress();
  const Charge charge(activations_);
  warm_up();
}

MemorySplit ServedByTasks::memory() const {
  return {.weights = weights_.asked(),
          .activations = activations_.asked(),
          .overhead = excess(weights_.held() + activations_.held(), weights_.asked() + activations_.asked())};
}

Usage ServedByTasks::usage() const {
  const std::scoped_lock lock(mutex_);
  return {.requests = places_.taken(), .has_work = !waiting_.empty() || running_};
}

void ServedByTasks::turn_away(const Refusal& why) {
  const std::scoped_lock lock(mutex_);
  for (const auto& task : std::exchange(waiting_, {})) task->done.set_exception(std::make_exception_ptr(why));
}

std::shared_ptr<ServedByTasks::Task> ServedByTasks::next_task() {
  const std::scoped_lock lock(mutex_);
  if (waiting_.empty()) return nullptr;
  std::shared_ptr<Task> task = std::move(waiting_.front());
  waiting_.pop_front();
  return task;
}

bool ServedByTasks::advance() {
  if (!running_) {
    running_ = next_task();
    if (!running_) return false;
    // Its activations are taken as tasks need them, and others may have had that memory since it loaded.
    // A need has margins that are never taken.
    const uint64_t more = excess(need() / 8 * 7, memory().total() + (24 * kMiB));
    if (!facilities_.make_room(more, *this, false)) {
      const Refusal why(Status::Unavailable, "out_of_memory",
                        fmt::format("{} may need {} more, and there is no room", name(), in_mib(more)));
      std::exchange(running_, nullptr)->done.set_exception(std::make_exception_ptr(why));
      return true;
    }
  }
  const Charge charge(activations_);
  if (running_->cancelled || running_->step()) std::exchange(running_, nullptr)->done.set_value();
  return true;
}

void ServedByTasks::unload(const Refusal& why) {
  if (running_) std::exchange(running_, nullptr)->done.set_exception(std::make_exception_ptr(why));
  // Else they would load it again at once.
  turn_away(why);
  free_all();
}

}  // namespace spate::hub
