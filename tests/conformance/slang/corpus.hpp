#pragma once

#include <span>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "spate/tests/harness/backend_test.hpp"

namespace spate::test {

/// All that `kernels` holds. Then, if glslang is here, each shader of `foreign` under its own name, and again with
/// "_optimised" after that.
const std::vector<Kernel>& corpus();

/// An argument. A vector is a buffer, and takes what the kernel leaves in that.
struct Given {
  template <typename T>
  Given(std::string_view parameter, std::vector<T>& values)
      : name(parameter), bytes(std::as_writable_bytes(std::span(values))) {}
  template <UniformType T>
  Given(std::string_view parameter, const T& value) : name(parameter), uniform(uniform_value(value)) {}

  std::string_view name;
  std::span<std::byte> bytes;
  std::optional<UniformValue> uniform;
};

/// Runs kernels of the corpus on every back end, and their CUDA under the shim.
class SlangCorpus : public BackendTest {
 protected:
  void SetUp() override;
  /// By id or kernel_name.
  static void launch(std::string_view name, const std::vector<Given>& arguments, Groups groups = {1, 1, 1});
};

/// Whole numbers from -4 to 4, whose sums and products are exact even as halves.
inline std::vector<float> small_numbers(size_t count, uint32_t seed) {
  std::vector<float> numbers;
  for (const uint32_t word : random_words(count, seed)) numbers.push_back(static_cast<float>(word % 9) - 4);
  return numbers;
}

inline auto is_near(const std::vector<float>& expected, float tolerance) {
  return testing::Pointwise(testing::FloatNear(tolerance), expected);
}

}  // namespace spate::test
