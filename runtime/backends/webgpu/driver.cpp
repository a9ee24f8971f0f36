#include "spate/runtime/backends/webgpu/driver.hpp"

#include <optional>
#include <string>
#include <utility>

#include "spate/compiler/base/fail.hpp"

namespace spate::backends::webgpu {
namespace {

struct Failure {
  WGPUErrorType type;
  std::string message;
};
thread_local std::optional<Failure> first_failure;

}  // namespace

std::string_view from_wgpu(WGPUStringView text) {
  if (text.data == nullptr) return {};
  return text.length == WGPU_STRLEN ? std::string_view(text.data) : std::string_view(text.data, text.length);
}

void note_error(const WGPUDevice*, WGPUErrorType type, WGPUStringView message, void*, void*) {
  if (!first_failure) first_failure = Failure{type, std::string(from_wgpu(message))};
}

void check(std::string_view doing) {
  if (const auto failure = std::exchange(first_failure, std::nullopt))
    fail("WebGPU: {} failed: {}", doing, failure->message);
}

bool ran_out_of_memory() {
  if (!first_failure || first_failure->type != WGPUErrorType_OutOfMemory) return false;
  first_failure.reset();
  return true;
}

}  // namespace spate::backends::webgpu
