#include "spate/tools/bench/kernels/frame/trial.hpp"

#include <cmath>
#include <numeric>
#include <random>

#include "spate/compiler/base/fail.hpp"

namespace spate::bench {
namespace {

/// The first, the last, and one from each stretch between.
std::vector<uint64_t> sample_indices(uint64_t size, uint64_t count) {
  std::vector<uint64_t> indices(std::min(size, count));
  std::iota(indices.begin(), indices.end(), 0);
  if (size <= count) return indices;
  std::mt19937_64 generator(size);
  for (uint64_t i = 1; i < count; ++i) indices[i] = (i * size / count) + (generator() % (size / count));
  indices.back() = size - 1;
  return indices;
}

}  // namespace

Trial::Trial(const Job& job, Device& device, uint32_t samples) : case_(device, job.dtype, job.sizes) {
  job.benchmark->prepare(case_);
  if (!case_.record || (case_.expectations().empty() && !case_.check)) {
    bug("the benchmark {} must record work, and check it", job.benchmark->name);
  }
  for (const auto& [name, number] : job.sizes) {
    if (!case_.was_asked(name)) fail("{} has no size `{}`", job.benchmark->name, name);
  }
  if (case_.bytes == 0) {
    for (const Tensor& tensor : case_.tensors()) case_.bytes += static_cast<double>(tensor.bytes());
  }
  for (const Expectation& expectation : case_.expectations()) {
    Samples& own = samples_.emplace_back(sample_indices(expectation.tensor.size(), samples));
    for (const uint64_t index : own.indices) own.expected.push_back(expectation.reference(index));
  }
}

void Trial::reset() const {
  for (const Tensor& tensor : case_.tensors()) tensor.fill();
}

void Trial::check() const {
  for (size_t output = 0; output < samples_.size(); ++output) {
    const Expectation& expectation = case_.expectations()[output];
    const auto& [indices, expected] = samples_[output];
    const std::vector<double> actual = expectation.tensor.read(indices);
    const auto allowed = [&](size_t i) {
      return expectation.tolerance.absolute + (expectation.tolerance.relative * std::abs(expected[i]));
    };
    std::vector<size_t> wrong;
    for (size_t i = 0; i < indices.size(); ++i) {
      const bool right = actual[i] == expected[i] || std::abs(actual[i] - expected[i]) <= allowed(i);
      if (!right) wrong.push_back(i);
    }
    if (wrong.empty()) continue;
    const size_t first = wrong.front();
    fail("{} of {} samples of output {} are wrong: element {} is {:.9g}, and should be {:.9g} ± {:.2g}", wrong.size(),
         indices.size(), output, indices[first], actual[first], expected[first], allowed(first));
  }
  if (case_.check) case_.check();
}

}  // namespace spate::bench
