#include <future>

#include <gmock/gmock.h>

#include "application.hpp"
#include "spate/compiler/base/error.hpp"
#include "spate/runtime/core/matrix_units.hpp"
#include "spate/runtime/registry/registry.hpp"
#include "spate/tests/harness/compile.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::vector<uint32_t>;

constexpr Groups kOne{1, 1, 1};
constexpr VkBufferUsageFlags kStorage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
constexpr VkBufferUsageFlags kCopies = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
constexpr VkPhysicalDeviceVulkan12Features kAddresses{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                      .bufferDeviceAddress = VK_TRUE};

auto refused(const char* cause) { return testing::ThrowsMessage<Error>(HasSubstr(cause)); }

/// It outlives every device, and so do the kernels' pipelines unless the devices take them along.
const Registry& registry() {
  static const Registry kRegistry = [] {
    Package package;
    for (const Kernel& kernel : compile_file(source_path("tests/runtime/vulkan/kernels.splash"))) {
      package.kernels.push_back(kernel.compiled());
    }
    Registry made;
    made.add(std::move(package));
    return made;
  }();
  return kRegistry;
}

Recording record(Device& device, const char* name, const std::vector<Argument>& arguments) {
  Recorder recorder(device);
  launch({.recorder = recorder, .registry = registry(), .groups = kOne}, "general", name, arguments);
  return recorder.finish();
}

/// What a kernel makes of eight of that number.
Words result_of(Device& device, const char* name, uint32_t x) {
  const auto y = device.allocate<uint32_t>(8);
  record(device, name, {{"x", device.upload(Words(8, x))}, {"y", y}}).run();
  return device.download(y);
}

class OwnDevice : public testing::Test {
 protected:
  void SetUp() override {
    if (!Application::problem().empty()) GTEST_SKIP() << Application::problem();
  }
};

TEST_F(OwnDevice, NeedsNoFeature) {
  const Application application;
  const VulkanDevice vulkan(application.handles());
  Device& device = vulkan.device();
  for (const Feature feature :
       {Feature::F16, Feature::Storage16, Feature::Storage8, Feature::Int64, Feature::DeviceAddresses}) {
    EXPECT_FALSE(device.info().features.has(feature)) << name_of(feature);
  }

  const auto x = device.upload(Words(17, 1));
  Recorder recorder(device);
  const Dynamic<uint32_t> count = recorder.dynamic(8U);
  launch({.recorder = recorder, .registry = registry()}, "general", "add",
         std::vector<Argument>{{"x", x.slice(1, 16)}, {"y", x.slice(1, 16)}, {"amount", 2U}, {"count", count}});
  Recording recording = recorder.finish();
  recording.run();
  recording.set(count, 16);
  recording.run();
  EXPECT_THAT(device.download(x), ElementsAre(1, 5, 5, 5, 5, 5, 5, 5, 5, 3, 3, 3, 3, 3, 3, 3, 3));

  const auto sum = device.upload<float>({0.5});
  std::vector<Argument> arguments{
      {"x", device.upload(std::vector<float>(32, 1))}, {"y", sum}, {"h", std::array{0.F, 0.F, 1000.F}}, {"i", 2000.F}};
  for (const char* name : {"a", "b", "c", "d", "e", "f", "g"})
    arguments.push_back({name, std::array{0.F, 0.F, 0.F, 100.F}});
  record(device, "total", arguments).run();
  EXPECT_THAT(device.download(sum), ElementsAre(3732.5));
}

TEST_F(OwnDevice, GetsTheVariantThatItsFeaturesAllow) {
  const VkPhysicalDeviceFeatures2 wide{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                       .features = {.shaderInt64 = VK_TRUE}};
  const Application with(&wide);
  const Application without;
  for (const Application* application : {&with, &without}) {
    const VulkanDevice vulkan(application->handles());
    const Kernel chosen = registry().select({.kernel_name = "high_word"}, vulkan.device().info());
    EXPECT_EQ(chosen.info().attributes.variant, application == &with ? "wide" : "narrow");
    EXPECT_THAT(result_of(vulkan.device(), "high_word", 3 << 16), Each(9));
  }
}

TEST_F(OwnDevice, NamesTheFeatureThatAKernelLacks) {
  const Application bare;
  const VulkanDevice none(bare.handles());
  EXPECT_THAT([&] { result_of(none.device(), "halves", 6); }, refused("it needs the feature f16"));
  EXPECT_THAT([&] { result_of(none.device(), "bytes", 6); }, refused("shaderIntegerDotProduct"));

  const VkPhysicalDeviceVulkan12Features halves{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                .shaderFloat16 = VK_TRUE};
  const Application application(&halves);
  const VulkanDevice some(application.handles());
  EXPECT_THAT(result_of(some.device(), "halves", 6), Each(3));
  EXPECT_THAT([&] { result_of(some.device(), "half_sum", 6); }, refused("shaderSubgroupExtendedTypes"));
}

TEST_F(OwnDevice, HasTheFeaturesOfExtensionsStructures) {
  VkPhysicalDeviceShaderIntegerDotProductFeatures dots{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES,
      .shaderIntegerDotProduct = VK_TRUE};
  VkPhysicalDeviceShaderSubgroupExtendedTypesFeatures types{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES, &dots, VK_TRUE};
  VkPhysicalDeviceShaderFloat16Int8Features halves{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES,
                                                   &types, VK_TRUE};
  VkPhysicalDevice16BitStorageFeatures storage{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES, &halves,
                                               VK_TRUE};
  VkPhysicalDeviceVulkanMemoryModelFeatures model{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES,
                                                  &storage, VK_TRUE, VK_TRUE};
  const VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR, &model, VK_TRUE};
  const Application application(&matrices, {VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME});
  const VulkanDevice vulkan(application.handles());
  Device& device = vulkan.device();
  EXPECT_THAT(result_of(device, "bytes", 0x01020304), Each(10));
  EXPECT_THAT(result_of(device, "half_sum", 6), Each(6 * std::min(device.info().largest_subgroup, 8U)));

  ASSERT_THAT(matrix_levels(device), ElementsAre(MatrixUnits::None, MatrixUnits::CooperativeMatrix));
  const MatrixUnitsInUse in_use(device, MatrixUnits::CooperativeMatrix);
  const auto y = device.allocate<float>(256);
  record(device, "square", {{"x", device.upload(std::vector(256, Half::from(3)))}, {"y", y}}).run();
  EXPECT_THAT(device.download(y), Each(144));
}

TEST_F(OwnDevice, SharesBuffersAndTheQueueWithNoBarrier) {
  for (const VkBufferUsageFlags address : {0, int{VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT}}) {
    Application application(&kAddresses);
    const VkBufferUsageFlags usage = kStorage | kCopies | address;
    const Application::HostBuffer shared = application.make_buffer(9, usage);
    const Application::HostBuffer result = application.make_buffer(9, kCopies);
    VulkanDevice vulkan(application.handles());
    const auto view = [&] { return vulkan.wrap(shared.handle, 36, usage).view(4, 32); };

    Recorder recorder(vulkan.device());
    for (const uint32_t amount : {10, 200}) {
      launch({.recorder = recorder, .registry = registry()}, "general", "add",
             std::vector<Argument>{{"x", view()}, {"y", view()}, {"amount", amount}, {"count", 8U}});
    }
    Recording recording = recorder.finish();
    EXPECT_EQ(recording.stats().barriers, 1U);
    application.fill(shared, 7);
    recording.submit();
    application.copy(shared, result);
    application.wait();
    EXPECT_THAT(result.words, ElementsAre(7, 217, 217, 217, 217, 217, 217, 217, 217));
    EXPECT_THAT(vulkan.device().download(BufferOf<uint32_t>(view())), Each(217));
    EXPECT_EQ(vulkan.device().memory().used, 0U);
  }
}

TEST_F(OwnDevice, WaitsForTheQueuesMutex) {
  const Application application;
  std::mutex mutex;
  VulkanHandles handles = application.handles();
  handles.queue_mutex = &mutex;
  const VulkanDevice vulkan(handles);
  std::unique_lock lock(mutex);
  auto upload = std::async(std::launch::async, [&] { vulkan.device().upload(Words(8)); });
  EXPECT_EQ(upload.wait_for(std::chrono::milliseconds(200)), std::future_status::timeout);
  lock.unlock();
  upload.get();
}

TEST_F(OwnDevice, RefusesUnfitHandles) {
  const Application application;
  const auto with = [&]<typename T>(T VulkanHandles::* member, std::type_identity_t<T> value) {
    return [&application, member, value] {
      VulkanHandles handles = application.handles();
      handles.*member = value;
      const VulkanDevice vulkan(handles);
    };
  };
  EXPECT_THAT(with(&VulkanHandles::get_instance_proc_addr, nullptr), refused("get_instance_proc_addr is null"));
  EXPECT_THAT(with(&VulkanHandles::instance, nullptr), refused("instance is null"));
  EXPECT_THAT(with(&VulkanHandles::physical_device, nullptr), refused("physical_device is null"));
  EXPECT_THAT(with(&VulkanHandles::device, nullptr), refused("::device is null"));
  EXPECT_THAT(with(&VulkanHandles::create_info, nullptr), refused("create_info is null"));
  EXPECT_THAT(with(&VulkanHandles::queue, nullptr), refused("queue is null"));
  EXPECT_THAT(with(&VulkanHandles::api_version, VK_API_VERSION_1_2), refused("api_version is 1.2"));
  EXPECT_THAT(with(&VulkanHandles::queue_family, 7), refused("no queue of that family"));
}

TEST_F(OwnDevice, RefusesUnfitBuffers) {
  Application application;
  VkBuffer handle = application.make_buffer(8, kStorage).handle;
  VulkanDevice vulkan(application.handles());
  Device& device = vulkan.device();
  EXPECT_THAT([&] { vulkan.wrap(VK_NULL_HANDLE, 32, kStorage); }, refused("is null"));
  EXPECT_THAT([&] { vulkan.wrap(handle, 30, kStorage); }, refused("has 30 bytes"));
  EXPECT_THAT([&] { vulkan.wrap(handle, VK_WHOLE_SIZE, kStorage); }, refused("a multiple of 4"));
  EXPECT_THAT([&] { vulkan.wrap(handle, 32, kCopies); }, refused("STORAGE_BUFFER_BIT"));

  const BufferOf<uint32_t> buffer(vulkan.wrap(handle, 32, kStorage));
  EXPECT_THAT([&] { vulkan.wrap(handle, 16, kStorage); }, refused("already wrapped with 32"));
  EXPECT_THAT([&] { device.download(buffer); }, refused("TRANSFER_SRC_BIT"));
  Recorder recorder(device);
  recorder.zero(buffer);
  EXPECT_THAT([&] { recorder.finish(); }, refused("TRANSFER_DST_BIT"));

  const VulkanDevice other(application.handles());
  EXPECT_THAT([&] { other.device().download(buffer); }, refused("a buffer of another vulkan device"));
  EXPECT_THAT(result_of(device, "high_word", 1 << 17), Each(4));
}

TEST_F(OwnDevice, WarnsWhenItGoesBeforeItsBuffers) {
  // Never destroyed, as what the runtime leaves on it would fail the test.
  static const Application* const application = new Application;
  Buffer buffer;
  testing::internal::CaptureStderr();
  buffer = VulkanDevice(application->handles()).device().allocate(64);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("before its buffers or recordings"));
  EXPECT_EQ(buffer.bytes(), 64U);
}

}  // namespace
}  // namespace spate::test
