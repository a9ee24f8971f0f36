#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "spate/runtime/measure/tensor.hpp"
#include "spate/runtime/registry/registry.hpp"

// What a family's file needs in order to add to spate-bench-kernels:
//
//   void prepare_scale(Case& c) {
//     const uint32_t n = c.size("n");
//     const Tensor x = c.random(c.scalar(), n);
//     const Tensor y = c.output(c.scalar(), n);
//     c.flops = n;
//     c.record = [=](const Launch& launch) { kernels::scale(launch, {.x = x, .y = y, .factor = 2}); };
//     c.expect(y, [=](uint64_t i) { return 2 * x[i]; }, {.absolute = 1e-6});
//   }
//   const Registration kScale({.name = "scale", .dtypes = {"f32", "f16"}, .shapes = {"n=4096", "n=4099"},
//                              .prepare = prepare_scale});
namespace spate::bench {

using Sizes = std::vector<std::pair<std::string, uint32_t>>;

/// An element may be off by `absolute + relative * |expected|`.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

/// What element `index` should be. It is called for a few dozen elements, once each, the first and the last among them.
using Reference = std::function<double(uint64_t index)>;

struct Expectation {
  Tensor tensor;
  Reference reference;
  Tolerance tolerance;
};

/// One benchmark at one dtype and shape, which its `prepare` fills in.
class Case {
 public:
  Case(Device& device, std::string dtype, Sizes sizes)
      : device_(device), dtype_(std::move(dtype)), sizes_(std::move(sizes)) {}

  Device& device() const { return device_; }
  const std::string& dtype() const { return dtype_; }
  Scalar scalar() const;
  /// Throws an Error when the shape doesn't give it.
  uint32_t size(std::string_view name) const;
  uint32_t size(std::string_view name, uint32_t otherwise) const;
  /// A size that `prepare` never asks for is a slip on the command line.
  bool was_asked(const std::string& name) const { return asked_.contains(name); }

  // The frame fills all tensors before each check, so an operation may also work in place.

  /// Evenly spread over [low, high), and different for each tensor. `tensor[i]` is element i, exactly as stored.
  Tensor random(Scalar scalar, uint64_t count, double low = -1, double high = 1);
  /// Rounded to the scalar.
  Tensor values(Scalar scalar, const std::vector<double>& numbers);
  /// Starts as NaNs, or as an integer of all ones.
  Tensor output(Scalar scalar, uint64_t count);

  void expect(Tensor tensor, Reference reference, Tolerance tolerance);

  double flops = 0;
  double bytes = 0;  ///< When left at 0, the sum of the tensors' sizes.
  /// Records the operation; the launch has the case's dtype. It is called once for each variant, on any thread.
  std::function<void(const Launch&)> record;
  /// In place of `expect`, or besides: called after one run, and throws an Error when the result is wrong.
  std::function<void()> check;

  const std::vector<Tensor>& tensors() const { return tensors_; }
  const std::vector<Expectation>& expectations() const { return expectations_; }

 private:
  Device& device_;
  std::string dtype_;
  Sizes sizes_;
  mutable std::set<std::string> asked_;
  std::vector<Tensor> tensors_;
  std::vector<Expectation> expectations_;
};

/// A case for each dtype and shape. Several may share a name.
struct Benchmark {
  std::string name;
  std::vector<std::string> dtypes;
  std::vector<std::string> shapes;  ///< Such as "m=4096 n=4096 k=4096". The command line can change the numbers.
  std::function<void(Case&)> prepare;
};

/// Adds a benchmark to the program, as a constant of a family's file.
struct Registration {
  explicit Registration(Benchmark benchmark);
};

const std::vector<Benchmark>& registered_benchmarks();

inline double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

}  // namespace spate::bench
