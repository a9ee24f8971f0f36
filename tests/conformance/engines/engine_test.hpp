#pragma once

#include <functional>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "spate/tests/emitter_cases/cases.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/process.hpp"
#include "vulkan_host.hpp"

namespace spate::test {

using Flags = std::vector<std::string>;

/// What the real `spate compile` wrote of one kernel.
struct Written {
  Json reflection;
  std::filesystem::path folder;

  const Json& target(const std::string& name) const { return reflection.at("targets").at(name); }
  std::filesystem::path file(const std::string& name) const {
    return folder / target(name).at("file").get<std::string>();
  }
  std::string code(const std::string& name) const;
  /// SPIR-V as it is; GLSL and HLSL once glslang has compiled them. Throws an Error with what glslang said.
  std::string as_spirv(const std::string& name) const;
  std::optional<std::vector<Bytes>> launch(const std::string& name, const HostLaunch& launch) const;
};

class EngineTest : public testing::Test {
 protected:
  /// A file beside these tests.
  static std::filesystem::path source(std::string_view name);
  /// Each kernel by its kernel_name, or by its id if that is taken. Throws an Error with the diagnostics.
  std::map<std::string, Written> compile(const std::filesystem::path& source, const Flags& flags);
  /// Expects exit status 1 and nothing written, and gives the diagnostics.
  std::string refusal(std::string_view text, const Flags& flags);
  std::filesystem::path write(std::string_view text, std::string_view name = "kernel.splash") const {
    return scratch_.write(name, text);
  }

 private:
  ScratchFolder scratch_;
  int compiles_ = 0;
};

/// Skips without Vulkan's validation layer, glslang or spirv-val.
class EngineWithDevice : public EngineTest {
 protected:
  void SetUp() override;

  /// Compiles the wanted cases of a file, runs each in the raw host and compares with the interpreter. One that needs
  /// subgroups of another size than the device's is only compiled.
  std::map<std::string, Written> expect_cases_right(
      const std::filesystem::path& file, const std::string& target, Flags flags,
      const std::function<bool(const std::string& name)>& wanted = [](const std::string&) { return true; });
  /// One of features.splash.
  Written expect_only_case_right(const std::string& name, const std::string& target, const Flags& flags) {
    return expect_cases_right(source("features.splash"), target, flags,
                              [&](const std::string& other) { return other == name; })
        .at(name);
  }
};

template <typename Number>
Bytes bytes_of_numbers(const std::vector<Number>& numbers) {
  return {std::from_range, std::as_bytes(std::span(numbers))};
}

}  // namespace spate::test
