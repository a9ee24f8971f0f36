#include "spate/hub/base/allowance.hpp"

#include <atomic>
#include <future>

#include <gtest/gtest.h>

#include "spate/hub/base/refusal.hpp"

namespace spate::hub {
namespace {

/// Made once it is known to wait, which its client being asked about shows.
struct Waiter {
  Waiter(Allowance& allowance, uint64_t amount) {
    share = std::async(std::launch::async, [this, &allowance, amount] {
      return allowance.take(amount, [this] {
        waits = true;
        return leaves.load();
      });
    });
    while (!waits && share.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
    }
  }

  std::atomic<bool> waits = false;
  std::atomic<bool> leaves = false;
  std::future<std::shared_ptr<void>> share;
};

TEST(Allowance, ASmallAmountWaitsBehindALargeOneUntilItsClientLeaves) {
  Allowance allowance(10);
  std::shared_ptr<void> held = allowance.take(6, {});
  Waiter large(allowance, 10);
  Waiter small(allowance, 4);
  EXPECT_TRUE(large.waits && small.waits);
  EXPECT_FALSE(Waiter(allowance, 0).waits);

  large.leaves = true;
  EXPECT_THROW(large.share.get(), Refusal);
  const std::shared_ptr<void> rest = small.share.get();
  Waiter last(allowance, 6);
  EXPECT_TRUE(last.waits);
  held.reset();
  EXPECT_EQ(last.share.get().use_count(), 1);
}

}  // namespace
}  // namespace spate::hub
