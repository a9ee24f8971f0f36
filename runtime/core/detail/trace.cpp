#include "spate/runtime/core/detail/trace.hpp"

#include <algorithm>

#include <fmt/ranges.h>
#include <unistd.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"

namespace spate::detail {
namespace {

constexpr int kDeviceTrack = 0;

double seconds_of(Trace::Clock::time_point time) {
  return std::chrono::duration<double>(time.time_since_epoch()).count();
}

}  // namespace

Trace* Trace::get() {
  // It is never destroyed, as a recording may outlive every static object.
  static Trace* const kTrace = [] {
    const std::string path = environment("SPATE_TRACE").value_or("");
    return path.empty() ? nullptr : new Trace(path);
  }();
  return kTrace;
}

// The format lets the array stay open, so the file is whole however the process ends.
Trace::Trace(const std::string& path) : file_(path), has_steps_(environment("SPATE_TRACE_STEPS") == "1") {
  file_ << fmt::format(R"([{{"ph":"M","name":"thread_name","pid":1,"tid":{},"args":{{"name":"device"}}}})",
                       kDeviceTrack);
  if (!file_.flush()) fail("SPATE_TRACE names {}, which can't be written", path);
}

void Trace::add(std::string_view name, int track, double start, double seconds, std::string_view details) {
  file_ << ",\n"
        << fmt::format(R"({{"ph":"X","name":{:?},"pid":1,"tid":{},"ts":{:.3f},"dur":{:.3f},"args":{{{}}}}})", name,
                       track, start * 1e6, seconds * 1e6, details);
}

void Trace::add_host(std::string_view name, Clock::time_point start) {
  const double end = seconds_of(Clock::now());
  const std::scoped_lock lock(mutex_);
  add(name, gettid(), seconds_of(start), end - seconds_of(start));
  file_.flush();
}

void Trace::add_replay(Clock::time_point submitted, double seconds, std::span<const StepTime> steps) {
  const std::scoped_lock lock(mutex_);
  // The device's clock isn't the host's, so a replay is put as early as it could have run.
  const double start = std::max(seconds_of(submitted), device_free_at_);
  device_free_at_ = start + seconds;
  if (steps.empty()) add("replay", kDeviceTrack, start, seconds);
  for (const StepTime& step : steps) {
    add(step.kernel ? step.kernel->info().id() : std::string(step.action), kDeviceTrack, start + step.start,
        step.seconds, fmt::format(R"("bytes":{},"workgroups":"{}")", step.bytes, fmt::join(step.groups, " x ")));
  }
  file_.flush();
}

Traced::~Traced() {
  if (trace_ == nullptr) return;
  try {
    trace_->add_host(name_, start_);
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
  }
}

}  // namespace spate::detail
