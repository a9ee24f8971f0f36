// The runtime on a driver that counts memory, and goes wrong on request.

#include <cstdlib>

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../mock_driver/controls.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/runtime/core/elastic_buffer.hpp"
#include "spate/runtime/core/recorder.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
constexpr uint64_t kMiB = 1 << 20;

class Faults : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override {
    const std::filesystem::path manifest = executable_folder().parent_path() / "mock_driver.json";
    if (!std::filesystem::exists(manifest)) GTEST_SKIP() << "the mock driver isn't beside the tests";
    if (driver != nullptr) return;
    static const ScratchFolder scratch;
    const std::filesystem::path file = scratch.path() / "controls";
    write_file(file, std::string(sizeof(DriverControls), '\0'));
    const int descriptor = open(file.c_str(), O_RDWR);
    driver =
        static_cast<DriverControls*>(mmap(nullptr, sizeof *driver, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0));
    close(descriptor);
    driver->total = 4096 * kMiB;
    setenv("SPATE_MOCK_DRIVER", file.c_str(), 1);
    setenv("VK_DRIVER_FILES", manifest.c_str(), 1);
  }
  static Device& device() { return Device::shared(GetParam()); }

  static inline DriverControls* driver = nullptr;
};

TEST_P(Faults, WorkThatTheDriverDropsIsAnErrorAndLeavesNoResult) {
  const auto dropped = ThrowsMessage<Error>(HasSubstr("didn't run to its end"));
  const BufferOf<uint32_t> x = device().upload<uint32_t>({1});
  Recorder recorder(device());
  const Readback readback = recorder.read(x);
  Recording recording = recorder.finish();
  recording.run();
  device().write(x, std::as_bytes(std::span<const uint32_t>(std::array{2U})));

  driver->drop_submission = 1;
  EXPECT_THAT([&] { recording.run(); }, dropped);
  EXPECT_THROW(recording.result(readback), Error);
  driver->drop_submission = 1;
  EXPECT_THAT([&] { device().download(x); }, dropped);
  driver->drop_submission = 1;
  EXPECT_THAT([&] { device().write(x, std::as_bytes(std::span<const uint32_t>(std::array{3U}))); }, dropped);

  recording.run();
  EXPECT_EQ(recording.result(readback)[0], std::byte{2});
}

TEST_P(Faults, FreeMemoryIsTheDrivers) {
  driver->others = 1000 * kMiB;
  const Buffer large = device().allocate(100 * kMiB);
  const DriverMemory memory = device().driver_memory().value();
  EXPECT_EQ(memory.total, 4096 * kMiB);
  EXPECT_EQ(memory.free, (3096 * kMiB) - driver->held);
  driver->others = 4090 * kMiB;
  EXPECT_THROW(device().allocate(500 * kMiB), OutOfMemory);
  driver->others = 0;
}

INSTANTIATE_TEST_SUITE_P(, Faults, testing::Values(Backend::Vulkan, Backend::WebGpu),
                         [](const auto& each) { return std::string(name_of(each.param)); });

class VulkanFaults : public Faults {};

TEST_P(VulkanFaults, AnElasticBufferGivesItsMemoryToTheDriverAndSurvivesARefusal) {
  ElasticBuffer elastic(device(), 512 * kMiB);
  ASSERT_TRUE(elastic.in_place());
  const uint64_t before = driver->held;
  elastic.resize(100 * kMiB);
  EXPECT_EQ(driver->held - before, 100 * kMiB);
  const uint64_t foreseen = elastic.held_at((40 * kMiB) + 1);
  elastic.resize((40 * kMiB) + 1);
  EXPECT_EQ(driver->held - before, foreseen);
  const uint64_t snug = elastic.snug_size(30 * kMiB);
  EXPECT_GE(snug, 24 * kMiB);
  elastic.resize(snug);
  EXPECT_EQ(driver->held - before, snug);

  device().trim();
  const uint64_t held = driver->held;
  driver->others = driver->total - held - (50 * kMiB);
  EXPECT_THROW(elastic.resize(200 * kMiB), OutOfMemory);
  driver->others = 0;
  EXPECT_EQ(elastic.bytes(), snug);
  EXPECT_EQ(driver->held, held);
}

TEST_P(VulkanFaults, ALostDeviceHasItsOwnError) {
  const Buffer x = device().allocate(4);
  driver->lost = 1;
  EXPECT_THROW(device().download(BufferOf<uint32_t>(x)), DeviceLost);
  driver->lost = 0;
}

INSTANTIATE_TEST_SUITE_P(, VulkanFaults, testing::Values(Backend::Vulkan));

}  // namespace
}  // namespace spate::test
