#include "spate/runtime/core/detail/exit.hpp"

#include <atomic>
#include <cstdlib>

namespace spate::detail {
namespace {

std::atomic<bool> exit_has_begun = false;

struct ExitMarker {
  ~ExitMarker() { exit_has_begun = true; }
};

// The main thread's thread-locals are destroyed before any static object, a driver's late ones included.
bool mark_main_thread() {
  static thread_local const ExitMarker marker;
  return true;
}
[[maybe_unused]] const bool kMainThreadMarked = mark_main_thread();

}  // namespace

bool exiting() { return exit_has_begun; }

// This serves when another thread calls exit().
void watch_for_exit() {
  (void)std::atexit([] { exit_has_begun = true; });
}

}  // namespace spate::detail
