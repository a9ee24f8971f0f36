#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "spate/runtime/core/recorder.hpp"
#include "spate/tests/harness/compile.hpp"
#include "spate/tests/harness/data.hpp"

namespace spate::test {

/// A view with guard bytes on both sides, so it doesn't start where its allocation does.
class GuardedBuffer {
 public:
  GuardedBuffer(Device& device, std::span<const std::byte> content);

  const Buffer& view() const { return view_; }
  /// Fails the test if a guard byte has changed.
  void read(std::span<std::byte> content) const;

 private:
  Device* device_;
  Buffer whole_;
  Buffer view_;
};

/// Passes as a buffer argument.
template <typename T>
class Output : public BufferOf<T> {
 public:
  explicit Output(GuardedBuffer guarded) : BufferOf<T>(guarded.view()), guarded_(std::move(guarded)) {}

  std::vector<T> read() const {
    std::vector<T> values(this->size());
    guarded_.read(std::as_writable_bytes(std::span(values)));
    return values;
  }

 private:
  GuardedBuffer guarded_;
};

/// A test on every back end. One with no device is skipped, or fails if $SPATE_REQUIRE_BACKENDS lists it.
///
///   using Doubling = test::BackendTest;
///   SPATE_ON_EVERY_BACKEND(Doubling);
///   TEST_P(Doubling, Works) {
///     static const Kernel kernel = test::compile_splash("...");
///     const auto y = output<float>(3);
///     run(kernel, {{"x", upload<float>({1, 2, 3})}, {"y", y}, {"n", 3U}}, Groups{1, 1, 1});
///     EXPECT_THAT(y.read(), ElementsAre(2, 4, 6));
///   }
class BackendTest : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override;

  static Backend backend() { return GetParam(); }
  static Device& device() { return Device::shared(backend()); }

  template <typename T>
  static BufferOf<T> upload(const std::vector<T>& values) {
    return device().upload(values);
  }
  /// Every byte starts as 0xFF, which in a float is a NaN.
  template <typename T>
  static Output<T> output(size_t count) {
    return Output<T>({device(), std::vector(count * sizeof(T), std::byte{0xFF})});
  }
  template <typename T>
  static Output<T> output_from(const std::vector<T>& initial) {
    return Output<T>({device(), std::as_bytes(std::span(initial))});
  }

  /// One dispatch, to its end.
  static void run(const Kernel& kernel, const std::vector<Argument>& arguments,
                  std::optional<Groups> groups = std::nullopt);
};

std::string backend_label(const testing::TestParamInfo<Backend>& info);

}  // namespace spate::test

#define SPATE_ON_EVERY_BACKEND(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(spate::kBackends), spate::test::backend_label)
