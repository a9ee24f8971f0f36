#pragma once

#include <filesystem>
#include <string_view>

#include "spate/compiler/base/fail.hpp"
#include "spate/tests/harness/backend_test.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tools/bench/reference/logits.hpp"

namespace spate::test {

/// A folder of random_model.py. Those of oracle.py are beside it.
std::filesystem::path model_folder(std::string_view name);

class ModelTest : public BackendTest {
 protected:
  void SetUp() override;

  static bool on_gpu() { return device().info().kind == DeviceKind::Gpu && backend() != Backend::Cpu; }
  static const Registry& registry();
  /// One that takes the kernels which are meant for GPUs, wherever they can run.
  static Registry registry_for_gpus();
  static std::unique_ptr<hub::LanguageModel> load(std::string_view name) {
    return bench::load_random_model(model_folder(name), device());
  }

  ScratchFolder scratch;
};

}  // namespace spate::test
