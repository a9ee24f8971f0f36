#include "spate/compiler/base/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <system_error>
#include <thread>
#include <vector>

namespace spate {

void run_in_parallel(size_t count, const std::function<void(size_t)>& run) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < count; index = next++) run(index);
  };
  const size_t threads = std::min<size_t>(std::thread::hardware_concurrency(), count);
  std::vector<std::jthread> workers;
  try {
    while (workers.size() + 1 < threads) workers.emplace_back(work);
  } catch (const std::system_error&) {
    work();  // The system grants no more threads; those that there are do it all.
    return;
  }
  work();
}

}  // namespace spate
