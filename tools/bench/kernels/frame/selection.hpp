#pragma once

#include <span>
#include <string>
#include <vector>

#include "spate/tools/bench/kernels/frame/benchmark.hpp"

namespace spate::bench {

/// A benchmark at one dtype and shape.
struct Job {
  const Benchmark* benchmark = nullptr;
  std::string dtype;
  Sizes sizes;

  /// "m=4096 n=4096".
  std::string shape() const;
};

/// An empty list stands for all.
struct Selection {
  std::vector<std::string> names;
  std::vector<std::string> dtypes;
  /// In place of each benchmark's own shapes: its first one, with these sizes changed or added.
  std::vector<std::string> shapes;
  bool first_shape = false;
};

/// In the order of the names. Throws an Error for a bad shape, an unknown name, or a selection that holds nothing.
std::vector<Job> select_jobs(std::span<const Benchmark> benchmarks, const Selection& selection);

/// From "matmul f16 m=64 n=64 k=64". Throws an Error.
Job parse_job(std::span<const Benchmark> benchmarks, const std::string& text);

}  // namespace spate::bench
