#include "spate/tests/support/process.hpp"

#include <filesystem>

#include "fixture.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// Runs some of this program's tests again, in a process that has only `variables` and the places of our own files.
Finished run_tests(const std::string& filter, const std::vector<std::string>& variables = {}) {
  std::vector<std::string> command{"/usr/bin/env", "-i", "SPATE_SOURCE_DIR=" + source_path("").string()};
  for (const char* name : {"HOME", "LD_LIBRARY_PATH", "VK_DRIVER_FILES"}) {
    if (const auto value = environment(name)) command.push_back(name + ("=" + *value));
  }
  command.insert(command.end(), variables.begin(), variables.end());
  command.push_back(std::filesystem::read_symlink("/proc/self/exe"));
  command.push_back("--gtest_filter=" + filter);
  return run_process(command);
}

class Processes : public testing::Test {
 protected:
  void SetUp() override {
    for (const DeviceListing& listing : Device::list()) {
      if (listing.backend != Backend::Vulkan) continue;
      if (!listing.info) GTEST_SKIP() << listing.problem;
      software_ = listing.info->kind == DeviceKind::Cpu;
    }
  }

  bool software_ = false;
};

TEST(Devices, TheBestIsAGpuOrElseSoftwareVulkan) {
  std::optional<Backend> best;
  for (const DeviceListing& listing : Device::list()) {
    EXPECT_NE(listing.info.has_value(), !listing.problem.empty());
    if (!listing.info) {
      EXPECT_THAT([&] { Device::shared(listing.backend); }, fails_with(listing.problem));
    } else if (!best && listing.info->kind == DeviceKind::Gpu) {
      best = listing.backend;
    }
  }
  EXPECT_EQ(&Device::shared(), &Device::shared(best.value_or(Backend::Vulkan)));
}

TEST_F(Processes, NeedNoEnvironmentTellOfSoftwareOnceAndExitCleanly) {
  const Finished child = run_tests("Recordings.StaticObjects*");
  EXPECT_EQ(child.status, 0) << child.out << child.err;
  EXPECT_THAT(child.out, HasSubstr("OK ] Recordings.StaticObjectsMayOutliveTheDriver/vulkan"));
  if (software_) {
    EXPECT_THAT(child.err, testing::MatchesRegex("note: [^\n]*software Vulkan driver[^\n]*\n"));
  }
}

TEST_F(Processes, RespectTheUsersChoiceOfDriver) {
  const Finished child = run_tests("Recordings.MisuseIsRefused/*", {"VK_DRIVER_FILES=/nowhere/icd.json"});
  EXPECT_EQ(child.status, 0) << child.out << child.err;
  EXPECT_THAT(child.out, HasSubstr("there is no vulkan device: the Vulkan loader found no driver"));
  EXPECT_THAT(child.out, HasSubstr("there is no webgpu device"));
}

TEST_F(Processes, VulkanIsCleanUnderValidation) {
  const Finished child = run_tests("*/vulkan-*Thousands*:*AnotherDevice*", {"SPATE_VULKAN_VALIDATION=1"});
  if (child.out.contains("validation layers are not installed"))
    GTEST_SKIP() << "the validation layers are not installed";
  EXPECT_EQ(child.status, 0) << child.out << child.err;
  EXPECT_THAT(child.out, Not(HasSubstr("SKIPPED")));
  EXPECT_THAT(child.err, Not(HasSubstr("validation")));
}

}  // namespace
}  // namespace spate::test
