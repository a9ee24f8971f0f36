#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "spate/runtime/backends/common/cleanup.hpp"
#include "spate/runtime/vulkan/device.hpp"

namespace spate::test {

/// A Vulkan program of its own, under the validation layers. Anything that they say fails the test, so does an object
/// that is left when it ends.
class Application {
 public:
  struct HostBuffer {
    VkBuffer handle = VK_NULL_HANDLE;
    std::span<uint32_t> words;
  };

  /// Empty when there is a device.
  static const std::string& problem();

  /// `features` is a chain for VkDeviceCreateInfo.
  explicit Application(const void* features = nullptr, const std::vector<const char*>& extensions = {});

  const VulkanHandles& handles() const { return handles_; }

  /// It is mapped.
  HostBuffer make_buffer(size_t words, VkBufferUsageFlags usage);
  // These submit a command with no barrier, and don't wait.
  void fill(const HostBuffer& buffer, uint32_t value);
  void copy(const HostBuffer& from, const HostBuffer& to);
  void wait();

 private:
  void submit(const std::function<void(VkCommandBuffer)>& record);

  VulkanHandles handles_;
  std::vector<const char*> extensions_;
  float priority_ = 1;
  VkDeviceQueueCreateInfo queue_info_{};
  VkDeviceCreateInfo device_info_{};
  VkCommandPool pool_ = VK_NULL_HANDLE;
  backends::Cleanup cleanup_;
};

}  // namespace spate::test
