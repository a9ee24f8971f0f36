#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <ranges>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "chromium.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/tests/emitter_cases/cases.hpp"
#include "spate/tests/harness/data.hpp"

// wgpu lets through WGSL that browsers reject, so Chromium is asked too.
namespace spate::test {
namespace {

std::vector<std::byte> bytes_from(const std::vector<float>& values) {
  return {std::from_range, std::as_bytes(std::span(values))};
}

std::vector<std::byte> word(uint32_t value) { return {std::from_range, std::as_bytes(std::span(&value, 1))}; }

std::vector<float> floats_from(const std::vector<std::byte>& bytes) {
  std::vector<float> values(bytes.size() / sizeof(float));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

std::string reflection_of(const std::vector<std::string>& reflections, const std::string& kernel) {
  const auto found =
      std::ranges::find_if(reflections, [&](const std::string& name) { return name.contains("." + kernel + "."); });
  return found == reflections.end() ? "no reflection of " + kernel : *found;
}

class Chromium : public testing::Test {
 protected:
  void SetUp() override {
    if (!BrowserSession::find_chromium()) GTEST_SKIP() << "Chromium isn't on the PATH";
  }

  /// Every job must succeed, but those that need f16 where the browser has none. These are counted.
  std::vector<BrowserResult> expect_performed(const std::vector<BrowserJob>& jobs) {
    std::vector<BrowserResult> results = session_.perform(jobs);
    int skipped = 0;
    for (size_t i = 0; i < jobs.size(); ++i) {
      if (results[i].status == "skipped") {
        ++skipped;
      } else {
        EXPECT_EQ(results[i].status, "ok") << jobs[i].reflection << ":" << results[i].reason;
      }
    }
    EXPECT_LT(skipped, std::ssize(jobs));
    RecordProperty("skipped_for_f16", skipped);
    fmt::println("{} jobs, of which {} were skipped because they need f16", jobs.size(), skipped);
    return results;
  }

  static std::vector<BrowserJob> compile_only(const std::vector<std::string>& reflections) {
    std::vector<BrowserJob> jobs;
    jobs.reserve(reflections.size());
    for (const std::string& reflection : reflections) jobs.push_back({reflection});
    return jobs;
  }

  void add_cases(const std::vector<Case>& cases, const std::vector<std::string>& reflections) {
    for (const Case& example : cases) {
      cases_.push_back(&example);
      BrowserJob& job = case_jobs_.emplace_back(reflection_of(reflections, example.name()), kCaseGroups);
      for (const auto& [parameter, bytes] : std::views::zip(example.kernel.info().parameters, example.arguments)) {
        job.arguments[parameter.name] = bytes;
      }
    }
  }

  void expect_cases_right(const std::vector<BrowserResult>& results, uint32_t subgroup_size) const {
    for (const auto& [example, result] : std::views::zip(cases_, results)) {
      if (result.status != "ok") continue;
      ArgumentBytes actual = example->arguments;
      for (auto&& [parameter, bytes] : std::views::zip(example->kernel.info().parameters, actual)) {
        if (parameter.writes) bytes = result.written.at(parameter.name);
      }
      example->expect_right(actual, subgroup_size);
    }
  }

  BrowserSession session_;
  std::vector<const Case*> cases_;
  std::vector<BrowserJob> case_jobs_;
};

TEST_F(Chromium, CompilesTheLibrary) { expect_performed(compile_only(session_.compile({source_path("kernels")}))); }

TEST_F(Chromium, RefusesABarrierThatWgpuAccepts) {
  const std::string reflection = reflection_of(session_.compile({case_file("readable")}), "tiles");
  session_.replace_wgsl(reflection,
                        "@compute @workgroup_size(8)\n"
                        "fn main(@builtin(local_invocation_index) i: u32) { if i < 99 { workgroupBarrier(); } }");
  const BrowserResult result = session_.perform({{reflection}}).at(0);
  EXPECT_EQ(result.status, "failed");
  EXPECT_THAT(result.reason, testing::HasSubstr("uniform control flow"));
}

TEST_F(Chromium, GivesWhatTheInterpreterGivesForEveryCase) {
  for (const std::string_view file : kCaseFiles) add_cases(cases_of(file), session_.compile({case_file(file)}));
  const std::vector<BrowserResult> results = expect_performed(case_jobs_);
  expect_cases_right(results, session_.subgroup_size());
}

TEST_F(Chromium, RunsHalvesAndSubgroupsWithNoFeaturesAndAPlainInterface) {
  const std::filesystem::path file = source_path("tests/conformance/engines/features.splash");
  const std::vector<Case> cases = cases_in(read_file(file));
  add_cases(cases, session_.compile({file}, {"--features=none", "--plain-interface"}));
  const std::vector<BrowserResult> results = expect_performed(case_jobs_);
  EXPECT_THAT(results, testing::Each(testing::Field(&BrowserResult::status, "ok")));
  expect_cases_right(results, 32);
}

TEST_F(Chromium, CompilesTheReferenceKernelsAndRunsThree) {
  const auto kokoro = shared_path("reference-kernels/kokoro.splash");
  const auto swiglu = shared_path("reference-kernels/gate_up_swiglu_bias.slang");
  if (!kokoro || !swiglu) GTEST_SKIP() << "the reference kernels aren't here";
  const std::vector<std::string> reflections = session_.compile({*kokoro, *swiglu});
  ASSERT_EQ(reflections.size(), 9U);

  // Kokoro's rows are whole vec4s; nothing else is a multiple of a tile.
  constexpr size_t kRows = 37, kColumns = 44, kDepth = 52;
  const std::vector<float> a = random_floats(kRows * kDepth, 1);
  const std::vector<float> b = random_floats(kColumns * kDepth, 2);
  const std::vector<float> c = random_floats(kColumns * kDepth, 3);
  const std::vector<float> bias = random_floats(kColumns, 4);
  std::vector<float> product(kRows * kColumns), gated(product.size()), activated(a.size());
  for (size_t row = 0; row < kRows; ++row) {
    for (size_t column = 0; column < kColumns; ++column) {
      double sum = bias[row], gate = bias[column], up = bias[column];
      for (size_t k = 0; k < kDepth; ++k) {
        const double x = a[(row * kDepth) + k];
        sum += x * b[(k * kColumns) + column];
        gate += x * b[(column * kDepth) + k];
        up += x * c[(column * kDepth) + k];
      }
      product[(row * kColumns) + column] = static_cast<float>(sum);
      gated[(row * kColumns) + column] = static_cast<float>(gate / (1 + std::exp(-gate)) * up);
    }
  }
  std::ranges::transform(a, activated.begin(), [](double x) {
    return static_cast<float>(0.5 * x *
                              (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + (0.044715 * x * x * x)))));
  });

  const std::vector<std::byte> blank(product.size() * sizeof(float));
  std::vector<BrowserJob> jobs{{reflection_of(reflections, "kokoro_gemm"),
                                {{2, 2, 1}},
                                {{"a", bytes_from(a)},
                                 {"b", bytes_from(b)},
                                 {"bias", bytes_from(bias)},
                                 {"dst", blank},
                                 {"m", word(kRows)},
                                 {"n", word(kColumns)},
                                 {"k", word(kDepth)},
                                 {"astride", word(kDepth)},
                                 {"bstride", word(kColumns)},
                                 {"has_bias", word(1)}}},
                               {reflection_of(reflections, "gate_up_swiglu_bias"),
                                {{2, 2, 1}},
                                {{"input_index", bytes_from(a)},
                                 {"gate_weight_index", bytes_from(b)},
                                 {"up_weight_index", bytes_from(c)},
                                 {"gate_bias_index", bytes_from(bias)},
                                 {"up_bias_index", bytes_from(bias)},
                                 {"output_index", blank},
                                 {"m", word(kRows)},
                                 {"n", word(kColumns)},
                                 {"k", word(kDepth)}}},
                               {reflection_of(reflections, "kokoro_element"),
                                {{4, 1, 1}},
                                {{"x", bytes_from(a)},
                                 {"b", bytes_from(a)},
                                 {"alpha", bytes_from(bias)},
                                 {"dst", bytes_from(a)},
                                 {"count", word(kRows * kDepth)},
                                 {"stride", word(kDepth)},
                                 {"op", word(4)},
                                 {"scale", bytes_from({1})}}}};
  jobs.append_range(compile_only(reflections));
  std::vector<BrowserResult> results = expect_performed(jobs);
  EXPECT_LT(relative_l2(floats_from(results[0].written["dst"]), product), 1e-5);
  EXPECT_LT(relative_l2(floats_from(results[1].written["output_index"]), gated), 1e-5);
  EXPECT_LT(relative_l2(floats_from(results[2].written["dst"]), activated), 1e-5);
}

}  // namespace
}  // namespace spate::test
