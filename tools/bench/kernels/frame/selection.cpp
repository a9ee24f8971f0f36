#include "spate/tools/bench/kernels/frame/selection.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <set>
#include <sstream>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"

namespace spate::bench {
namespace {

Sizes with_sizes(Sizes sizes, std::string_view shape) {
  for (const auto part : std::views::split(shape, ' ')) {
    const std::string_view word(part);
    if (word.empty()) continue;
    const std::string_view name = word.substr(0, word.find('='));
    const std::string_view digits = word.substr(std::min(name.size() + 1, word.size()));
    uint32_t number = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    if (name.empty() || error != std::errc{} || end != digits.end()) {
      fail("a size is NAME=N, with N from 0 to {}, not {:?}", UINT32_MAX, word);
    }
    const auto found = std::ranges::find(sizes, name, &Sizes::value_type::first);
    (found != sizes.end() ? *found : sizes.emplace_back(name, 0)).second = number;
  }
  return sizes;
}

std::vector<Sizes> shapes_of(const Benchmark& benchmark, const Selection& selection) {
  const Sizes first = with_sizes({}, benchmark.shapes.at(0));
  std::vector<Sizes> shapes;
  shapes.reserve(benchmark.shapes.size());
  for (const std::string& shape : selection.shapes) shapes.push_back(with_sizes(first, shape));
  if (!shapes.empty()) return shapes;
  if (selection.first_shape) return {first};
  for (const std::string& shape : benchmark.shapes) shapes.push_back(with_sizes({}, shape));
  return shapes;
}

void add_jobs(std::vector<Job>& jobs, const Benchmark& benchmark, const Selection& selection) {
  for (const Sizes& sizes : shapes_of(benchmark, selection)) {
    for (const std::string& dtype : benchmark.dtypes) {
      if (!selection.dtypes.empty() && !std::ranges::contains(selection.dtypes, dtype)) continue;
      const auto same = [&](const Job& job) {
        return job.benchmark->name == benchmark.name && job.dtype == dtype && job.sizes == sizes;
      };
      if (std::ranges::none_of(jobs, same)) jobs.push_back({&benchmark, dtype, sizes});
    }
  }
}

}  // namespace

std::string Job::shape() const {
  std::string text;
  for (const auto& [name, number] : sizes) text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, number);
  return text;
}

std::vector<Job> select_jobs(std::span<const Benchmark> benchmarks, const Selection& selection) {
  std::set<std::string> known;
  for (const Benchmark& benchmark : benchmarks) known.insert(benchmark.name);
  std::vector<Job> jobs;
  for (const std::string& name : selection.names.empty() ? std::vector(known.begin(), known.end()) : selection.names) {
    if (!known.contains(name)) fail("there is no benchmark {:?}; there are {}", name, fmt::join(known, ", "));
    for (const Benchmark& benchmark : benchmarks) {
      if (benchmark.name == name) add_jobs(jobs, benchmark, selection);
    }
  }
  if (jobs.empty()) fail("none of those benchmarks comes in {}", fmt::join(selection.dtypes, " or "));
  return jobs;
}

Job parse_job(std::span<const Benchmark> benchmarks, const std::string& text) {
  std::istringstream words(text);
  std::string name;
  std::string dtype;
  std::string shape;
  if (!std::getline(words >> name >> dtype, shape)) fail("a case is a benchmark, a dtype and sizes, not {:?}", text);
  Job job = select_jobs(benchmarks, {.names = {name}, .dtypes = {dtype}}).front();
  job.sizes = with_sizes({}, shape);
  return job;
}

}  // namespace spate::bench
