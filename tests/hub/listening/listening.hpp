#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "spate/hub/formats/safetensors.hpp"
#include "spate/hub/models/recognizer.hpp"
#include "spate/tests/harness/backend_test.hpp"

namespace spate::test {

/// One of oracle.py's folders: a model, and what transformers makes of some clips with it.
class Reference {
 public:
  explicit Reference(std::string_view name);

  const std::filesystem::path& folder() const { return folder_; }
  const nlohmann::json& expected() const { return expected_; }
  std::vector<float> numbers(const std::string& name) const;
  std::vector<std::vector<float>> clips(const std::vector<int>& indices) const;

 private:
  std::filesystem::path folder_;
  nlohmann::json expected_;
  hub::Safetensors tensors_;
};

bool runs_long_tests();
const Registry& library();
/// One that takes these variants, such as "token_attention/wide/", whatever kind of device they are meant for.
Registry library_with(std::vector<std::string> variants);

double tolerance_of(Scalar precision);
/// Prints the relative errors, for the documentation.
void note_errors(std::string_view model, Scalar precision, double of_features, double of_logits);
std::vector<float> download(Device& device, const Buffer& buffer, Scalar scalar, size_t first, size_t count);
std::vector<hub::Heard> listen(hub::Recognizer& recognizer, const std::vector<std::vector<float>>& clips,
                               const hub::Listening& listening = {});
std::string text_of(const std::vector<hub::TimedText>& pieces);

class ListeningTest : public BackendTest {
 protected:
  void SetUp() override;

  /// The short tests leave most of their checks on a software driver to Vulkan.
  static bool is_thorough() {
    return !interprets() &&
           (backend() != Backend::WebGpu || device().info().kind == DeviceKind::Gpu || runs_long_tests());
  }
  /// f32, and f16 if the device has it and the test is thorough.
  static std::vector<Scalar> precisions();
  static bool interprets() { return backend() == Backend::Cpu; }
  static std::unique_ptr<hub::Recognizer> load(const std::filesystem::path& folder, Scalar precision = Scalar::F32) {
    return hub::Recognizer::load(hub::Checkpoint(folder), {.device = &device()}, library(), {.precision = precision});
  }
};

}  // namespace spate::test
