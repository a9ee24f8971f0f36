#include "numbers.hpp"

#include <cmath>
#include <cstring>
#include <map>
#include <sstream>

#include "spate/runtime/core/matrix_units.hpp"
#include "spate/tests/support/numbers.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tools/driver/compile.hpp"

namespace spate::test {
namespace {

Numbers after_zeros(size_t count, const Numbers& numbers) {
  Numbers all(count);
  all.append_range(numbers);
  return all;
}

}  // namespace

Numbers whole_numbers(size_t count, uint32_t seed, int least, int most) {
  Numbers numbers;
  for (const uint32_t word : random_words(count, seed))
    numbers.push_back(least + static_cast<int>((word >> 8) % static_cast<uint32_t>(most - least + 1)));
  return numbers;
}

Numbers rounded(Scalar scalar, Numbers numbers) {
  for (double& number : numbers) number = number_from(scalar, bits_from(scalar, number));
  return numbers;
}

void expect_numbers(const Numbers& actual, const Numbers& expected, double tolerance) {
  ASSERT_EQ(actual.size(), expected.size());
  std::vector<size_t> wrong;
  for (size_t i = 0; i < actual.size(); ++i) {
    if (!(std::abs(actual[i] - expected[i]) <= tolerance)) wrong.push_back(i);
  }
  if (wrong.empty()) return;
  ADD_FAILURE() << wrong.size() << " of " << actual.size() << " numbers are wrong, from index " << wrong.front()
                << " to " << wrong.back() << "; the first is " << actual[wrong[0]] << ", not " << expected[wrong[0]];
}

std::vector<std::byte> bytes_from(Scalar scalar, const Numbers& numbers) {
  std::vector<std::byte> bytes;
  for (const double number : numbers) {
    const uint64_t bits = bits_from(scalar, number);
    bytes.append_range(std::as_bytes(std::span(&bits, 1)).first(bytes_of(scalar)));
  }
  return bytes;
}

DeviceNumbers::DeviceNumbers(Device& device, Scalar scalar, const Numbers& numbers, size_t skew)
    : scalar_(scalar),
      skipped_bytes_(skew * bytes_of(scalar)),
      buffer_(device, bytes_from(scalar, after_zeros(skew, numbers))) {}

Buffer DeviceNumbers::view() const {
  return buffer_.view().view(skipped_bytes_, buffer_.view().bytes() - skipped_bytes_);
}

Numbers DeviceNumbers::read() const {
  std::vector<std::byte> bytes(buffer_.view().bytes());
  buffer_.read(bytes);
  Numbers numbers;
  for (size_t at = skipped_bytes_; at < bytes.size(); at += bytes_of(scalar_)) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[at], bytes_of(scalar_));
    numbers.push_back(number_from(scalar_, bits));
  }
  return numbers;
}

Table::Table(uint32_t row_count, uint32_t column_count, const std::function<double(uint32_t, uint32_t)>& element)
    : rows(row_count), columns(column_count) {
  for (uint32_t i = 0; i < rows * columns; ++i) numbers.push_back(element(i / columns, i % columns));
}

Table Table::random(uint32_t rows, uint32_t columns, uint32_t seed, int least, int most) {
  const Numbers drawn = whole_numbers(size_t{rows} * columns, seed, least, most);
  return {rows, columns, [&](uint32_t row, uint32_t column) { return drawn[(size_t{row} * columns) + column]; }};
}

Table Table::transposed() const {
  return {columns, rows, [&](uint32_t across, uint32_t down) { return (*this)[down, across]; }};
}

Table Table::times(const Table& other) const {
  return {rows, other.columns, [&](uint32_t row, uint32_t column) {
            double sum = 0;
            for (uint32_t k = 0; k < columns; ++k) sum += (*this)[row, k] * other[k, column];
            return sum;
          }};
}

Numbers Table::with_stride(uint32_t stride) const {
  return Table(rows, stride,
               [&](uint32_t row, uint32_t column) { return column < columns ? (*this)[row, column] : kUntouched; })
      .numbers;
}

Kernel MatrixUnitsTest::kernel(const std::string& file, const std::string& name, const std::string& definitions) {
  static std::map<std::string, Kernel> compiled;
  const std::string key = file + ' ' + name + ' ' + definitions;
  if (const auto known = compiled.find(key); known != compiled.end()) return known->second;
  driver::Options options;
  options.kernels = {name};
  std::istringstream words(definitions);
  for (std::string word; words >> word;)
    options.defines.emplace_back(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
  Package package = driver::compile({source_path("tests/conformance/tiles/" + file).string()}, options).take_or_fail();
  return compiled.emplace(key, Kernel(std::move(package.kernels.at(0)))).first->second;
}

void MatrixUnitsTest::at_each_level(const std::function<void()>& check) {
  for (const MatrixUnits level : matrix_levels(device())) {
    SCOPED_TRACE(name_of(level));
    const MatrixUnitsInUse use(device(), level);
    check();
  }
}

}  // namespace spate::test
