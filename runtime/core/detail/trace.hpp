#pragma once

#include <chrono>
#include <fstream>
#include <mutex>
#include <span>
#include <string_view>

#include "spate/runtime/core/recorder.hpp"

namespace spate::detail {

/// The file that SPATE_TRACE names: the life of every recording in this process, as Chrome's trace events.
class Trace {
 public:
  using Clock = std::chrono::steady_clock;

  /// None unless the variable is set. Throws an Error if the file can't be written.
  static Trace* get();

  /// Whether replays go one step at a time, for SPATE_TRACE_STEPS.
  bool has_steps() const { return has_steps_; }

  /// What the calling thread has done from `start` until now.
  void add_host(std::string_view name, Clock::time_point start);
  void add_replay(Clock::time_point submitted, double seconds, std::span<const StepTime> steps);

 private:
  explicit Trace(const std::string& path);
  void add(std::string_view name, int track, double start, double seconds, std::string_view details = "");

  std::mutex mutex_;
  std::ofstream file_;
  bool has_steps_;
  double device_free_at_ = 0;
};

/// Adds its own life to the trace, if there is one.
class Traced {
 public:
  explicit Traced(std::string_view name) : name_(name) {}
  Traced(const Traced&) = delete;
  Traced& operator=(const Traced&) = delete;
  ~Traced();

 private:
  std::string_view name_;
  Trace* trace_ = Trace::get();
  Trace::Clock::time_point start_ = trace_ != nullptr ? Trace::Clock::now() : Trace::Clock::time_point();
};

}  // namespace spate::detail
