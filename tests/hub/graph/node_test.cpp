// ONNX's own node tests. Each either passes, or is refused; the snapshot counts the refusals by their reason.

#include <cmath>
#include <regex>
#include <set>

#include <fmt/ranges.h>

#include "cases.hpp"
#include "spate/tests/support/snapshot.hpp"

namespace spate::hub::graph {
namespace {

/// With the tolerance of ONNX's runner.
void expect_as_onnx_does(const Array& actual, const Array& expected) {
  ASSERT_EQ(actual.shape, expected.shape);
  EXPECT_EQ(actual.integers, expected.integers);
  ASSERT_EQ(actual.floats.size(), expected.floats.size());
  for (size_t i = 0; i < actual.floats.size(); ++i) {
    const float wanted = expected.floats[i];
    if (actual.floats[i] == wanted || (std::isnan(actual.floats[i]) && std::isnan(wanted))) continue;
    ASSERT_NEAR(actual.floats[i], wanted, 1e-7 + (1e-3 * std::abs(wanted))) << "element " << i;
  }
}

std::string reason_in(const std::string& message) {
  if (message.contains("operators that Spate lacks")) return "it needs an operator that Spate lacks";
  if (message.contains("has the type") || message.contains("the type ") || message.contains("unsupported dtype"))
    return "it has a type other than FLOAT, FLOAT16, INT32 and INT64";
  static const std::regex kPlace(R"(.* can't be run: the (\w+) that gives "[^"]*")");
  return std::regex_replace(message, kPlace, "$1");
}

using NodeTests = test::GraphTest;
SPATE_ON_EVERY_BACKEND(NodeTests);

TEST_P(NodeTests, PassOrAreRefused) {
  std::map<std::string, std::set<std::string>> refused;
  std::map<std::string, int> passed_alone;
  std::array<int, 2> passed{};  // With no dispatch, and with some.
  for (const auto& entry : std::filesystem::directory_iterator(test::folder_of_cases("nodes"))) {
    if (entry.path().extension() != ".onnx") continue;
    const std::string name = entry.path().stem();
    SCOPED_TRACE(name);
    std::vector<Array> actual;
    try {
      Executor executor(test::graph_in(entry.path()), device(), registry(), {.precision = Scalar::F32});
      actual = executor.run(test::arrays_of(entry.path(), "input"));
      ++passed.at(executor.last_recording().stats().dispatches > 0 ? 1 : 0);
    } catch (const Error& error) {
      refused[reason_in(error.what())].insert(name);
      continue;
    }
    const std::vector<Array> expected = test::arrays_of(entry.path(), "output");
    ASSERT_EQ(actual.size(), expected.size());
    for (size_t i = 0; i < actual.size(); ++i) expect_as_onnx_does(actual[i], expected[i]);
    if (const OnnxFile file(entry.path()); file.nodes().size() == 1) ++passed_alone[file.nodes()[0].operation];
  }

  std::string report = fmt::format("{} pass on kernels, and {} with no dispatch\n", passed[1], passed[0]);
  for (const auto& [reason, names] : refused) {
    report += fmt::format("{} refused: {}\n", names.size(), reason);
    if (names.size() <= 20) report += fmt::format("  {}\n", fmt::join(names, " "));
  }
  for (const std::string_view operation : operator_names()) {
    EXPECT_GT(passed_alone[std::string(operation)], 0) << operation;
    report += fmt::format("{} passes {}\n", operation, passed_alone[std::string(operation)]);
  }
  test::expect_snapshot("onnx/node_tests.txt", report);
}

}  // namespace
}  // namespace spate::hub::graph
