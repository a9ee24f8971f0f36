#pragma once

#include <functional>
#include <string>
#include <vector>

#include "spate/tests/harness/backend_test.hpp"

// The tests use small whole numbers, whose sums are exact in any order, so nearly all compare with no tolerance.
namespace spate::test {

using Numbers = std::vector<double>;

Numbers whole_numbers(size_t count, uint32_t seed, int least = -4, int most = 4);
/// As the type holds them.
Numbers rounded(Scalar scalar, Numbers numbers);
void expect_numbers(const Numbers& actual, const Numbers& expected, double tolerance = 0);

std::vector<std::byte> bytes_from(Scalar scalar, const Numbers& numbers);

/// Numbers on a device, between guard bytes. With `skew`, they start that many elements off a multiple of 16 bytes.
class DeviceNumbers {
 public:
  DeviceNumbers(Device& device, Scalar scalar, const Numbers& numbers, size_t skew = 0);

  Buffer view() const;
  Numbers read() const;

 private:
  Scalar scalar_;
  size_t skipped_bytes_;
  GuardedBuffer buffer_;
};

/// A matrix on the host.
struct Table {
  Table(uint32_t row_count, uint32_t column_count, const std::function<double(uint32_t, uint32_t)>& element);
  static Table random(uint32_t rows, uint32_t columns, uint32_t seed, int least = -4, int most = 4);

  double operator[](uint32_t row, uint32_t column) const { return numbers[(size_t{row} * columns) + column]; }
  Table transposed() const;
  Table times(const Table& other) const;
  /// Row after row, each filled up to `stride` with a number that no test expects.
  Numbers with_stride(uint32_t stride) const;

  uint32_t rows;
  uint32_t columns;
  Numbers numbers;
};

inline constexpr double kUntouched = 99;

class MatrixUnitsTest : public BackendTest {
 protected:
  /// A kernel of a source in this folder. The definitions are words such as `M=16`.
  static Kernel kernel(const std::string& file, const std::string& name, const std::string& definitions);
  /// A software driver takes seconds to compile each kernel, so it gets only the first few cases.
  template <typename Case>
  static std::span<const Case> affordable(const std::vector<Case>& cases, size_t few) {
    const bool is_software =
        device().info().kind == DeviceKind::Cpu && (backend() == Backend::Vulkan || backend() == Backend::WebGpu);
    return std::span(cases).first(is_software ? few : cases.size());
  }
  /// Runs the check in plain code, and with each kind of matrix units that the device has.
  static void at_each_level(const std::function<void()>& check);
};

}  // namespace spate::test
