#include "spate/tests/harness/backend_test.hpp"

#include <algorithm>
#include <ranges>

#include "spate/compiler/base/error.hpp"
#include "spate/compiler/base/file.hpp"

namespace spate::test {
namespace {

/// A multiple of every type's alignment, and of no device's binding alignment above 32.
constexpr size_t kGuardBytes = 96;
constexpr std::byte kGuard{0xA5};

bool is_required(Backend backend) {
  const std::string list = environment("SPATE_REQUIRE_BACKENDS").value_or("");
  bool required = false;
  for (const auto piece : std::views::split(list, ',')) {
    const std::string_view name(piece);
    if (!backend_named(name)) ADD_FAILURE() << "SPATE_REQUIRE_BACKENDS lists '" << name << "', which is no back end";
    required |= name == name_of(backend);
  }
  return required;
}

}  // namespace

GuardedBuffer::GuardedBuffer(Device& device, std::span<const std::byte> content)
    : device_(&device),
      whole_(device.allocate(content.size() + (2 * kGuardBytes))),
      view_(whole_.view(kGuardBytes, content.size())) {
  std::vector bytes(whole_.bytes(), kGuard);
  std::ranges::copy(content, bytes.begin() + kGuardBytes);
  device.write(whole_, bytes);
}

void GuardedBuffer::read(std::span<std::byte> content) const {
  std::vector<std::byte> bytes(whole_.bytes());
  device_->read(whole_, bytes);
  const auto changed = [](std::span<const std::byte> guard) {
    return guard.size() - std::ranges::count(guard, kGuard);
  };
  EXPECT_EQ(changed(std::span(bytes).first(kGuardBytes)), 0U) << "bytes were written before the output";
  EXPECT_EQ(changed(std::span(bytes).last(kGuardBytes)), 0U) << "bytes were written after the output";
  std::ranges::copy(std::span(bytes).subspan(kGuardBytes, content.size()), content.begin());
}

void BackendTest::SetUp() {
  const bool required = is_required(backend());
  try {
    device();
  } catch (const Error& error) {
    if (required) FAIL() << "SPATE_REQUIRE_BACKENDS lists " << name_of(backend()) << ": " << error.what();
    GTEST_SKIP() << error.what();
  }
}

void BackendTest::run(const Kernel& kernel, const std::vector<Argument>& arguments, std::optional<Groups> groups) {
  Recorder recorder(device());
  recorder.dispatch(kernel, arguments, groups);
  recorder.finish().run();
}

std::string backend_label(const testing::TestParamInfo<Backend>& info) { return std::string(name_of(info.param)); }

}  // namespace spate::test
