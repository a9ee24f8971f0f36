#include "spate/runtime/backends/webgpu/driver.hpp"

#include <atomic>
#include <optional>
#include <string>
#include <utility>

#include "spate/compiler/base/fail.hpp"
#include "spate/runtime/base/device_errors.hpp"

namespace spate::backends::webgpu {
namespace {

struct Failure {
  WGPUErrorType type;
  std::string message;
};
thread_local std::optional<Failure> first_failure;
std::atomic<bool> device_is_lost = false;

}  // namespace

std::string_view from_wgpu(WGPUStringView text) {
  if (text.data == nullptr) return {};
  return text.length == WGPU_STRLEN ? std::string_view(text.data) : std::string_view(text.data, text.length);
}

void note_error(const WGPUDevice*, WGPUErrorType type, WGPUStringView message, void*, void*) {
  if (!first_failure) first_failure = Failure{type, std::string(from_wgpu(message))};
}

void note_loss(WGPUStringView message) {
  first_failure = Failure{WGPUErrorType_Internal, std::string(from_wgpu(message))};
  device_is_lost = true;
}

void check(std::string_view doing) {
  if (device_is_lost) {
    const auto failure = std::exchange(first_failure, std::nullopt);
    throw DeviceLost(fmt::format("WebGPU: {} failed: {}", doing, failure ? failure->message : "the device was lost"));
  }
  if (const auto failure = std::exchange(first_failure, std::nullopt))
    fail("WebGPU: {} failed: {}", doing, failure->message);
}

bool ran_out_of_memory() {
  if (!first_failure) return false;
  // wgpu passes the driver's refusal on as a validation error.
  const bool refused = first_failure->message.contains("Not enough memory left");
  if (first_failure->type != WGPUErrorType_OutOfMemory && !refused) return false;
  first_failure.reset();
  return true;
}

}  // namespace spate::backends::webgpu
