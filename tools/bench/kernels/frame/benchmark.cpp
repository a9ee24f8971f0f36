#include "spate/tools/bench/kernels/frame/benchmark.hpp"

#include <algorithm>

#include "spate/compiler/base/fail.hpp"

namespace spate::bench {
namespace {

std::vector<Benchmark>& benchmarks() {
  static std::vector<Benchmark> all;
  return all;
}

}  // namespace

Scalar Case::scalar() const {
  if (const std::optional<Scalar> scalar = scalar_named(dtype_)) return *scalar;
  fail("the dtype {:?} is no scalar type", dtype_);
}

uint32_t Case::size(std::string_view name) const {
  if (!std::ranges::contains(sizes_, name, &Sizes::value_type::first)) fail("the shape must give `{}`", name);
  return size(name, 0);
}

uint32_t Case::size(std::string_view name, uint32_t otherwise) const {
  asked_.emplace(name);
  const auto found = std::ranges::find(sizes_, name, &Sizes::value_type::first);
  return found == sizes_.end() ? otherwise : found->second;
}

Tensor Case::random(Scalar scalar, uint64_t count, double low, double high) {
  return tensors_.emplace_back(Tensor::random(device_, scalar, count, tensors_.size() + 1, low, high));
}

Tensor Case::values(Scalar scalar, const std::vector<double>& numbers) {
  return tensors_.emplace_back(Tensor::of(device_, scalar, numbers));
}

Tensor Case::output(Scalar scalar, uint64_t count) {
  return tensors_.emplace_back(Tensor::poisoned(device_, scalar, count));
}

void Case::expect(Tensor tensor, Reference reference, Tolerance tolerance) {
  expectations_.push_back({std::move(tensor), std::move(reference), tolerance});
}

Registration::Registration(Benchmark benchmark) { benchmarks().push_back(std::move(benchmark)); }

const std::vector<Benchmark>& registered_benchmarks() { return benchmarks(); }

}  // namespace spate::bench
