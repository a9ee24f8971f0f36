#include "spate/runtime/tuning/agreement.hpp"

#include <cmath>
#include <cstring>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/evaluate.hpp"

namespace spate {
namespace {

struct Elements {
  std::span<const std::byte> bytes;
  Scalar scalar;

  size_t size() const { return bytes.size() / bytes_of(scalar); }
  uint64_t bits(size_t index) const {
    uint64_t value = 0;
    std::memcpy(&value, &bytes[index * bytes_of(scalar)], bytes_of(scalar));
    return value;
  }
  double number(size_t index) const { return ir::to_number(scalar, bits(index)); }
};

/// Of those that are finite and not zero, so that masked or unwritten elements don't count.
double root_mean_square(const Elements& elements) {
  double sum = 0;
  size_t count = 0;
  for (size_t i = 0; i < elements.size(); ++i) {
    const double number = elements.number(i);
    if (!std::isnormal(number)) continue;
    sum += number * number;
    ++count;
  }
  return count == 0 ? 0 : std::sqrt(sum / static_cast<double>(count));
}

void compare(const Agreement::Output& output, const Elements& actual, const Elements& expected) {
  const bool is_loose = is_float(output.scalar) && output.tolerance > 0;
  const double typical = is_loose ? root_mean_square(expected) : 0;
  const auto agrees = [&](size_t i) {
    if (actual.bits(i) == expected.bits(i)) return true;
    const double own = actual.number(i);
    const double wanted = expected.number(i);
    if (!std::isfinite(wanted)) return std::isnan(wanted) && std::isnan(own);
    return is_loose && std::abs(own - wanted) <= output.tolerance * (std::abs(wanted) + typical);
  };
  size_t wrong = 0;
  size_t first = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    if (!agrees(i) && wrong++ == 0) first = i;
  }
  if (wrong == 0) return;
  fail("{} of {} elements of `{}` differ from the first way's: [{}] is {}, not {}", wrong, actual.size(), output.name,
       first, ir::to_text(output.scalar, actual.bits(first)), ir::to_text(output.scalar, expected.bits(first)));
}

}  // namespace

Agreement::Agreement(Device& device, std::vector<Output> outputs) : device_(device), outputs_(std::move(outputs)) {
  Recorder save(device);
  Recorder restore(device);
  for (const Output& output : outputs_) {
    const Buffer copy = device.allocate(output.buffer.bytes());
    save.copy(output.buffer, copy);
    restore.copy(copy, output.buffer);
  }
  save.finish().run();
  restore_ = restore.finish();
}

void Agreement::reset() { restore_.run(); }

void Agreement::check() {
  for (size_t at = 0; at < outputs_.size(); ++at) {
    const Output& output = outputs_[at];
    std::vector<std::byte> actual = device_.download(BufferOf<std::byte>(output.buffer));
    if (at == expected_.size()) {
      expected_.push_back(std::move(actual));
    } else if (actual != expected_[at]) {
      compare(output, {actual, output.scalar}, {expected_[at], output.scalar});
    }
  }
}

double usual_tolerance(Scalar scalar) {
  if (scalar == Scalar::BF16) return 0x1p-5;
  return scalar == Scalar::F16 ? 0x1p-8 : 0x1p-13;
}

}  // namespace spate
