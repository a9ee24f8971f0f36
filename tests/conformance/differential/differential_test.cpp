#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <set>

#include <gmock/gmock.h>

#include "campaign.hpp"
#include "generator.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/compiler/ir/serialize.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate::test::differential {
namespace {

using testing::ContainsRegex;
using testing::IsEmpty;

constexpr uint64_t kQuickRuns = 32;

/// No random kernel is compiled twice, so caches would only fill the disk.
class WithoutCaches : public testing::Environment {
  void SetUp() override {
    setenv("SPATE_CACHE_DIR", "/dev/null", 1);
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
    setenv("__GL_SHADER_DISK_CACHE", "0", 1);
  }
};
const testing::Environment* const kWithoutCaches = testing::AddGlobalTestEnvironment(new WithoutCaches);

std::optional<uint64_t> number_in(const char* variable) {
  const std::optional<std::string> text = environment(variable);
  if (!text) return std::nullopt;
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text->data(), text->data() + text->size(), number);
  if (error != std::errc{} || *end != '\0') fail("{} is '{}', which is no whole number", variable, *text);
  return number;
}

void print(const std::string& text) {
  std::puts(text.c_str());
  std::fflush(stdout);
}

TEST(Differential, EveryBackEndAgreesWithTheInterpreter) {
  const Campaign campaign{.first_seed = number_in("SPATE_FUZZ_SEED").value_or(0),
                          .runs = number_in("SPATE_FUZZ_RUNS").value_or(kQuickRuns),
                          .seconds = number_in("SPATE_FUZZ_SECONDS"),
                          .runners = open_runners(environment("SPATE_FUZZ_BACKENDS")),
                          .keep = environment("SPATE_FUZZ_KEEP"),
                          .on_report = print};
  if (campaign.runners.empty()) GTEST_SKIP() << "there is no device, and no C++ compiler for the shim";
  const Outcome outcome = run_campaign(campaign);
  print(summarise(outcome));
  for (const auto& [name, tally] : outcome) {
    EXPECT_EQ(tally.failed_seeds.size(), 0U) << name;
    EXPECT_GT(tally.agreed, 0U) << name;
  }
}

TEST(Generator, TheQuickRunUsesEveryOperationAndType) {
  std::set<ir::Op> ops{ir::Op::Constant, ir::Op::Global, ir::Op::Parameter};  // These are in no block.
  std::set<std::pair<Scalar, uint32_t>> types;
  for (uint64_t seed = 0; seed < kQuickRuns; ++seed) {
    const ir::ValidModule module = ir::deserialize(compile_case(generate(seed), {}).ir);
    ir::walk(*module, [&](ir::ValueId id) {
      ops.insert((*module)[id].op);
      const ir::Type& type = module->type_of(id);
      if (type.is_scalar_or_vector()) types.emplace(type.scalar, type.count);
    });
  }
  for (const ir::OpInfo& op : ir::all_ops()) {
    // No source can spell the first. Matrices and tiles sum in any order, and have tests/conformance/tiles.
    if (op.op == ir::Op::Intrinsic || op.is(ir::kOnMatrices) || op.is(ir::kOnTiles)) continue;
    EXPECT_TRUE(ops.contains(op.op)) << op.name;
  }
  for (uint32_t i = 0; i < kScalarCount; ++i) {
    const auto scalar = static_cast<Scalar>(i);
    if (scalar == Scalar::U8 || scalar == Scalar::U16) continue;  // Splash has neither.
    for (const uint32_t count : {1, 2, 3, 4}) EXPECT_TRUE(types.contains({scalar, count})) << name_of(scalar) << count;
  }
}

struct PlantedBug {
  const char* backend;
  std::string_view right;
  std::string_view wrong;
  uint64_t runs;  ///< On a device, most launches get code that is emitted anew, which has no bug.
};

/// An emitter that prints nothing for `abs`.
class Planted : public testing::TestWithParam<PlantedBug> {};
INSTANTIATE_TEST_SUITE_P(, Planted,
                         testing::Values(PlantedBug{"shim", "fabsf(", "(", 2}, PlantedBug{"webgpu", "abs(", "(", 10}),
                         [](const auto& bug) { return bug.param.backend; });

TEST_P(Planted, EmitterBugIsCaughtAndShrunk) {
  const PlantedBug& planted = GetParam();
  const ScratchFolder folder;
  std::string report;
  Campaign campaign{.runs = planted.runs, .keep = folder.path(), .most_reports = 1};
  campaign.on_report = [&](const std::string& text) { report = text; };
  campaign.tamper = [&](Program& program) {
    for (size_t at = 0; (at = program.code.find(planted.right, at)) != std::string::npos;) {
      program.code.replace(at, planted.right.size(), planted.wrong);
    }
  };
  try {
    campaign.runners = open_runners(planted.backend);
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }

  const std::vector<uint64_t> seeds = run_campaign(campaign).at(planted.backend).failed_seeds;
  ASSERT_THAT(seeds, testing::Not(IsEmpty()));
  EXPECT_THAT(report, ContainsRegex("^seed [0-9]+ on " + std::string(planted.backend)));
  EXPECT_THAT(report, ContainsRegex("is .*0x.*, and the interpreter's is .*0x"));
  const uint64_t seed = std::stoull(report.substr(5));
  const std::string whole = read_file(folder.path() / fmt::format("seed_{}.splash", seed));
  EXPECT_EQ(whole, generate(seed).source);
  EXPECT_LT(read_file(folder.path() / fmt::format("seed_{}_{}.splash", seed, planted.backend)).size(), whole.size());
}

}  // namespace
}  // namespace spate::test::differential
