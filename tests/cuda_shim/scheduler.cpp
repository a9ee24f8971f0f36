#include "spate/tests/cuda_shim/scheduler.hpp"

#include <algorithm>
#include <utility>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/scalar.hpp"

namespace spate::test::cuda_shim {
namespace {

constexpr size_t kStackBytes = size_t{1} << 20;
/// What a shuffle reads from a lane that takes no part: a NaN, and no likely integer.
constexpr uint32_t kAbsent = 0x7fdead01;

thread_local Scheduler* starting = nullptr;

Scheduler& scheduler_of(const Host* host) { return *static_cast<Scheduler*>(host->scheduler); }

}  // namespace

Scheduler::Scheduler(const std::array<uint32_t, 3>& block_size, std::function<void(Host*)> kernel)
    : kernel_(std::move(kernel)),
      threads_(size_t{block_size[0]} * block_size[1] * block_size[2]),
      stacks_(std::make_unique_for_overwrite<char[]>(threads_.size() * kStackBytes)) {
  host.block_size = {block_size[0], block_size[1], block_size[2]};
  host.scheduler = this;
  host.barrier = [](Host* self) { scheduler_of(self).suspend(State::AtBarrier); };
  host.exchange = [](Host* self, unsigned mask, unsigned word) { return scheduler_of(self).exchange(mask, word); };
  host.fault = [](Host* self, const char* cause) { scheduler_of(self).fault(cause); };
  host.to_half = [](double value) { return Half::from(value).bits; };
  host.from_half = [](unsigned short bits) { return Half{bits}.value(); };
}

void Scheduler::start() {
  Scheduler& self = *starting;
  self.kernel_(&self.host);
  self.suspend(State::Done);
}

void Scheduler::suspend(State state) {
  threads_[current_].state = state;
  swapcontext(&threads_[current_].context, &context_);
}

void Scheduler::fault(const char* cause) {
  fault_ = cause;
  suspend(State::Done);
}

void Scheduler::wait_until(std::function<bool()> condition) {
  if (condition()) return;
  threads_[current_].condition = std::move(condition);
  suspend(State::AtCondition);
}

const unsigned* Scheduler::exchange(uint32_t mask, uint32_t word) {
  Thread& own = threads_[current_];
  own.mask = mask;
  own.word = word;
  own.state = State::AtExchange;
  if ((mask >> host.lane & 1) == 0) fault("a lane mask leaves out the lane that uses it");

  const uint32_t first = current_ - host.lane;
  std::array<uint32_t, kLanes> words{};
  bool complete = true;
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    words.at(lane) = kAbsent;
    if ((mask >> lane & 1) == 0) continue;
    if (first + lane >= threads_.size()) fault("a lane mask names a lane that wasn't launched");
    const Thread& other = threads_[first + lane];
    complete &= other.state == State::AtExchange && other.mask == mask;
    words.at(lane) = other.word;
  }
  for (uint32_t lane = 0; complete && lane < kLanes; ++lane) {
    if ((mask >> lane & 1) == 0) continue;
    threads_[first + lane].received = words;
    threads_[first + lane].state = State::Ready;
  }
  if (!complete) suspend(State::AtExchange);
  return own.received.data();
}

void Scheduler::resume(uint32_t index) {
  const Host::Index& size = host.block_size;
  current_ = index;
  host.lane = index % kLanes;
  host.thread = {index % size.x, index / size.x % size.y, index / size.x / size.y};
  starting = this;
  swapcontext(&context_, &threads_[index].context);
  if (!fault_.empty()) {
    fail("thread {} of block ({}, {}, {}): {}", index, host.block.x, host.block.y, host.block.z,
         std::exchange(fault_, {}));
  }
}

/// Gives whether any thread is left to run.
bool Scheduler::release_barrier() {
  const auto count = [&](State state) { return std::ranges::count(threads_, state, &Thread::state); };
  for (Thread& thread : threads_) {
    if (thread.state == State::AtCondition && thread.condition()) thread.state = State::Ready;
  }
  if (count(State::Ready) > 0) return true;
  if (count(State::Done) == std::ssize(threads_)) return false;
  if (count(State::AtBarrier) != std::ssize(threads_)) {
    fail("deadlock in block ({}, {}, {}): {} threads wait at a barrier, {} wait for others, and {} have ended",
         host.block.x, host.block.y, host.block.z, count(State::AtBarrier),
         count(State::AtExchange) + count(State::AtCondition), count(State::Done));
  }
  for (Thread& thread : threads_) thread.state = State::Ready;
  return true;
}

void Scheduler::run_block() {
  for (size_t i = 0; i < threads_.size(); ++i) {
    Thread& thread = threads_[i];
    thread.state = State::Ready;
    getcontext(&thread.context);
    thread.context.uc_stack = {.ss_sp = &stacks_[i * kStackBytes], .ss_size = kStackBytes};
    thread.context.uc_link = nullptr;
    makecontext(&thread.context, start, 0);
  }
  do {
    for (uint32_t i = 0; i < threads_.size(); ++i) {
      if (threads_[i].state == State::Ready) resume(i);
    }
  } while (release_barrier());
}

}  // namespace spate::test::cuda_shim
