// Whole graphs, against ONNX Runtime.

#include <random>
#include <ranges>
#include <set>

#include "cases.hpp"
#include "spate/runtime/core/matrix_units.hpp"
#include "spate/runtime/core/memory_account.hpp"

namespace spate::hub::graph {
namespace {

using testing::Contains;
using testing::HasSubstr;

class Graphs : public test::GraphTest {
 protected:
  void SetUp() override {
    GraphTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    // It has the node tests, and would compile all these kernels again.
    if (backend() == Backend::WebGpu && !environment("SPATE_LONG_TESTS")) GTEST_SKIP() << "SPATE_LONG_TESTS isn't set";
  }

  static std::filesystem::path file_of(const std::string& name) {
    return test::folder_of_cases(std::isdigit(name[0]) != 0 ? "random" : "graphs") / (name + ".onnx");
  }
  static Executor executor_of(const std::string& name, const ExecutorOptions& options = {Scalar::F32}) {
    return {test::graph_in(file_of(name)), device(), registry(), options};
  }

  /// Gives the ids of the kernels.
  static std::vector<std::string> expect_match(Executor& executor, const std::string& name,
                                               std::optional<double> bound = std::nullopt) {
    const std::vector<Array> actual = executor.run(test::arrays_of(file_of(name), "input"));
    const std::vector<Array> expected = test::arrays_of(file_of(name), "output");
    EXPECT_EQ(actual.size(), expected.size());
    for (size_t i = 0; i < std::min(actual.size(), expected.size()); ++i) {
      EXPECT_EQ(actual[i].shape, expected[i].shape) << name << ", output " << i;
      EXPECT_LT(test::relative_l2(actual[i].floats, expected[i].floats),
                bound.value_or(executor.precision() == Scalar::F32 ? 1e-5 : 1e-2))
          << name << ", output " << i;
    }
    std::vector<std::string> ids;
    for (const Kernel& kernel : executor.last_recording().kernels()) ids.push_back(kernel.info().id());
    return ids;
  }

  static std::set<std::string> expect_all_match(const Registry& kernels, Scalar precision,
                                                std::initializer_list<const char*> names) {
    std::set<std::string> ids;
    for (const std::string name : names) {
      if (name == "long" && backend() == Backend::Cpu) continue;  // It would take the interpreter minutes.
      Executor executor(test::graph_in(file_of(name)), device(), kernels, {precision});
      ids.insert_range(expect_match(executor, name));
    }
    return ids;
  }

  static constexpr auto kAll = {"fused",  "unfusable",       "dense",     "long",   "grouped", "transposed",
                                "lines",  "pyramid",         "attention", "padded", "resized", "old_resized",
                                "normed", "computed_filters"};
};
SPATE_ON_EVERY_BACKEND(Graphs);

TEST_P(Graphs, MatchInF32) { expect_all_match(registry(), Scalar::F32, kAll); }

TEST_P(Graphs, MatchInF16) {
  if (!device().info().features.has(Feature::F16)) GTEST_SKIP() << "the device has no f16";
  expect_all_match(registry(), Scalar::F16, kAll);
}

TEST_P(Graphs, FiltersKeepTheirSumsInF16) {
  if (!device().info().features.has(Feature::F16)) GTEST_SKIP() << "the device has no f16";
  Executor executor = executor_of("paper", {Scalar::F16});
  expect_match(executor, "paper", 5e-4);
}

TEST_P(Graphs, RefuseAConstantBeyondF16) {
  if (!device().info().features.has(Feature::F16)) GTEST_SKIP() << "the device has no f16";
  const std::array inputs{Array{{1, 1, 1, 2}, {-1, 1}}};
  EXPECT_THAT(test::error_of([&] { executor_of("beyond_f16", {Scalar::F16}).run(inputs); }),
              HasSubstr("its constant -1e+09; the precision must be f32"));
  EXPECT_THAT(executor_of("beyond_f16").run(inputs)[0].floats, testing::ElementsAre(0, -1e9F));
}

TEST_P(Graphs, MatchAtRandom) {
  int seed = 0;
  for (; std::filesystem::exists(file_of(std::to_string(seed))); ++seed) {
    EXPECT_NO_THROW({
      Executor executor = executor_of(std::to_string(seed));
      expect_match(executor, std::to_string(seed), 1e-4);  // Some outputs are a few numbers, whose terms cancel.
    });
  }
  EXPECT_GT(seed, 0);
}

/// The library, with one variant of the convolution, which any device then takes.
Registry with_only_convolution(std::string_view variant) {
  Package package = kernels::package();
  std::erase_if(package.kernels, [&](const auto& kernel) {
    const Attributes& own = kernel.info.attributes;
    return own.domain == "graph" && own.kernel_name == "pixel_convolution" && own.variant != variant;
  });
  Registry registry;
  registry.add(std::move(package));
  return registry;
}

TEST_P(Graphs, MatchWithTheConvolutionForGpus) {
  EXPECT_THAT(
      expect_all_match(with_only_convolution("direct"), Scalar::F32, {"fused", "dense", "grouped", "transposed"}),
      Contains(HasSubstr("convolution/direct")));
}

TEST_P(Graphs, MatchWithEachTuningOfTheConvolutionInBlocks) {
  if (backend() == Backend::Cpu && !environment("SPATE_LONG_TESTS")) GTEST_SKIP() << "SPATE_LONG_TESTS isn't set";
  EXPECT_THAT(expect_all_match(with_only_convolution("blocks"), Scalar::F32, {"blocks"}),
              Contains(HasSubstr("convolution/blocks")).Times(6));
}

TEST_P(Graphs, MatchOnMatrixUnits) {
  if (matrix_levels(device()).size() < 2) GTEST_SKIP() << "the device has no matrix units";
  for (const MatrixUnits level : matrix_levels(device()) | std::views::drop(1)) {
    const MatrixUnitsInUse in_use(device(), level);
    const auto ids = expect_all_match(registry(), Scalar::F16, {"fused", "dense", "long"});
    EXPECT_THAT(ids, Contains(HasSubstr("convolution/matrix")).Times(3));
  }
}

TEST_P(Graphs, ConvolutionsTakeInWhatFollowsThem) {
  Executor executor = executor_of("fused");
  // The first and the last dispatch move the channels.
  EXPECT_EQ(expect_match(executor, "fused").size(), 1 + 5 + 1);
}

TEST_P(Graphs, ChannelsStayLastThroughAGate) {
  Executor executor = executor_of("gated");
  // Between those moves: a convolution, its mean, another, and a multiply-add.
  EXPECT_EQ(expect_match(executor, "gated").size(), 1 + 4 + 1);
}

TEST_P(Graphs, ActivationsShareMemory) {
  const std::vector<Array> inputs = test::arrays_of(file_of("chain"), "input");
  const Footprint footprint = footprint_of(*test::graph_in(file_of("chain")), inputs, device().info(), {Scalar::F32});
  // The input and two others, for 20 layers.
  EXPECT_EQ(footprint.activations, 3 * inputs[0].floats.size() * sizeof(float));

  const MemoryAccount account;
  const Charge charge(account);
  Executor executor = executor_of("chain");
  executor.load_weights(inputs);
  EXPECT_EQ(account.asked(), footprint.weights);
  expect_match(executor, "chain");
  EXPECT_EQ(account.asked(), footprint.weights + footprint.activations);
  executor.release();
  EXPECT_EQ(account.asked(), footprint.weights);
  expect_match(executor, "chain");
}

TEST_P(Graphs, KeepAFewRecordingsOnOneMemory) {
  const MemoryAccount account;
  const Charge charge(account);
  Executor executor = executor_of("fused", {.precision = Scalar::F32, .most_recordings = 3});
  const auto run_at = [&](int64_t width) {
    executor.run(std::array{Array{{1, 3, 2, width}, test::random_floats(6 * width, 1)}});
    return &executor.last_recording();
  };
  run_at(2);
  expect_match(executor, "fused");
  EXPECT_EQ(executor.recordings(), 1) << "the memory has grown";
  const uint64_t held = account.asked();
  const Recording* const often = run_at(2);
  for (int64_t width = 3; width < 8; ++width) {
    run_at(width);
    EXPECT_EQ(run_at(2), often);
  }
  EXPECT_EQ(executor.recordings(), 3);
  EXPECT_EQ(account.asked(), held);
  expect_match(executor, "fused");
}

TEST_P(Graphs, NameTheirFaults) {
  const auto error_of = [](const std::string& name, const Array& input = {{1, 3, 4, 4}, std::vector<float>(48)}) {
    const std::string message = test::error_of([&] { executor_of(name).run(std::span(&input, 1)); });
    EXPECT_THAT(message, HasSubstr(name + ".onnx can't be run: "));
    return message;
  };
  EXPECT_THAT(test::error_of([] { test::graph_in(file_of("lacking")); }),
              testing::EndsWith("operators that Spate lacks: Cos, Hardmax, com.example.Frob"));
  EXPECT_THAT(error_of("cycle"), HasSubstr(R"("t1" is read, but nothing before gives it)"));
  EXPECT_THAT(error_of("old"), HasSubstr("its opset is 6"));
  EXPECT_THAT(error_of("channels"),
              HasSubstr(R"(the Conv that gives "t0": weights of the shape [4, 5, 1, 1] in 1 groups don't suit)"));
  EXPECT_THAT(error_of("stride"), HasSubstr("its strides [0, 1] must be 2 numbers from 1"));
  EXPECT_THAT(error_of("window"), HasSubstr("a window of 9 doesn't fit the shape [1, 3, 4, 4]"));
  EXPECT_THAT(error_of("bias"), HasSubstr("its bias has the shape [5], and there are 4 channels"));
  EXPECT_THAT(error_of("operands"), HasSubstr("it lacks its input 1"));
  EXPECT_THAT(error_of("broadcast"), HasSubstr("the shapes [1, 3, 4, 4] and [5] don't broadcast"));
  EXPECT_THAT(error_of("huge"), HasSubstr("has over 2147483647 elements"));
  EXPECT_THAT(error_of("index"), HasSubstr("an axis of 3 has no index 3"));
  EXPECT_THAT(error_of("computed"), HasSubstr("it needs to know a tensor before the run"));
  EXPECT_THAT(error_of("fused", {{3, 4}}), HasSubstr("has the shape [3, 4], and must have [-1, -1, -1, -1]"));
  EXPECT_THAT(error_of("fused", {{1, 3, 4, 4}, {1, 2}}), HasSubstr("has 2 floats"));
}

/// A damaged file may still be a model. Anything but that or an Error ends the test.
TEST_P(Graphs, RefuseDamagedFilesOrPlanThem) {
  if (backend() != Backend::Cpu) GTEST_SKIP() << "planning is the same on every back end";
  const test::ScratchFolder folder;
  std::mt19937 random(test::random_words(1, 1).front());
  const int runs = std::stoi(environment("SPATE_FUZZ_RUNS").value_or("150"));
  for (const std::string name : {"pyramid", "lines", "unfusable", "transposed", "attention"}) {
    const std::string whole = read_file(file_of(name));
    const std::vector<Array> inputs = test::arrays_of(file_of(name), "input");
    int refused = 0;
    for (int run = 0; run < runs; ++run) {
      std::string damaged = whole;
      // The nodes come first, and small numbers most often leave them readable.
      damaged[random() % std::min<size_t>(whole.size(), 3000)] = static_cast<char>(random() % (run % 2 == 0 ? 8 : 256));
      if (run % 50 == 0) damaged.resize(random() % whole.size());
      try {
        footprint_of(*test::graph_in(folder.write("damaged.onnx", damaged)), inputs, device().info());
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), HasSubstr("damaged.onnx"));
        ++refused;
      }
    }
    EXPECT_GT(refused, runs / 10) << name;
  }
}

}  // namespace
}  // namespace spate::hub::graph
