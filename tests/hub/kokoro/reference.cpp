#include "reference.hpp"

#include <cmath>
#include <cstring>
#include <map>

#include <fmt/ranges.h>

#include "../formats/oracle.hpp"
#include "spate/kernels/package.hpp"

namespace spate::test {
namespace {

std::filesystem::path consult_oracle(const Utterance& utterance, const std::filesystem::path& folder) {
  std::vector<std::string> arguments{shared_path("data/voices/" + utterance.voice + ".bin").value(),
                                     folder / hub::kWeightsFile, fmt::to_string(utterance.speed)};
  for (const uint32_t id : utterance.phonemes) arguments.push_back(std::to_string(id));
  return run_oracle("tests/hub/kokoro/oracle.py", arguments);
}

}  // namespace

Utterance short_utterance() { return {{50, 83, 54, 156, 31}, "af_heart", 2}; }

std::vector<Utterance> long_utterances() {
  // ðə kwˈɪk bɹˈWn fˈɑks ʤˈʌmps ˈOvəɹ ðə lˈAzi dˈɔɡ. həlˈO, wˈɜɹld!
  const std::vector<uint32_t> sentences{81,  83, 16, 53, 65,  156, 102, 53,  16, 44,  123, 156, 39,  56, 16, 48,
                                        156, 69, 53, 61, 16,  82,  156, 138, 55, 58,  61,  16,  156, 31, 64, 83,
                                        123, 16, 81, 83, 16,  54,  156, 24,  68, 51,  16,  46,  156, 76, 92, 4,
                                        16,  50, 83, 54, 156, 31,  3,   16,  65, 156, 87,  123, 54,  46, 5};
  return {{sentences, "am_michael", 1}, {{sentences.begin() + 49, sentences.end()}, "bf_emma", 0.8F}};
}

Utterance shortest_utterance() { return {{24}, "af_heart", 4}; }

const Reference& Reference::of(const Utterance& utterance) {
  static std::map<std::string, Reference> made;
  const std::string key = fmt::format("{} {} {}", utterance.phonemes, utterance.voice, utterance.speed);
  return made.try_emplace(key, utterance).first->second;
}

Reference::Reference(const Utterance& utterance)
    : model_(consult_oracle(utterance, folder_.path())),
      stages_(hub::Safetensors::open_folder(folder_.path())),
      style_((*this)["style"]) {}

std::vector<float> Reference::operator[](std::string_view stage) const {
  const std::span<const std::byte> bytes = stages_.at(stage).bytes;
  std::vector<float> numbers(bytes.size() / sizeof(float));
  std::memcpy(numbers.data(), bytes.data(), bytes.size());
  return numbers;
}

std::vector<uint32_t> Reference::durations() const {
  const std::vector<float> frames = (*this)["durations"];
  return {frames.begin(), frames.end()};
}

double relative_error(std::span<const float> actual, std::span<const float> expected) {
  if (actual.size() != expected.size()) return INFINITY;
  double error = 0;
  double size = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    error += std::pow(double{actual[i]} - expected[i], 2);
    size += std::pow(expected[i], 2);
  }
  return std::sqrt(error / size);
}

void KokoroTest::SetUp() {
  if (!environment("SPATE_ORACLE_PYTHON")) GTEST_SKIP() << "SPATE_ORACLE_PYTHON names no Python with onnxruntime";
  if (!shared_path("data/voices")) GTEST_SKIP() << "the shared folder has no data/voices";
  if (backend() == Backend::Cpu) GTEST_SKIP() << "Kokoro is too large for the interpreter";
  BackendTest::SetUp();
  if (IsSkipped() || HasFatalFailure()) return;
  if (backend() != Backend::Vulkan && !has_time()) GTEST_SKIP() << "SPATE_LONG_TESTS isn't set";
}

bool KokoroTest::has_time() { return environment("SPATE_LONG_TESTS") || device().info().kind == DeviceKind::Gpu; }

const Registry& KokoroTest::registry() {
  static const Registry* const made = [] {
    auto* filled = new Registry;
    filled->add(kernels::package());
    return filled;
  }();
  return *made;
}

}  // namespace spate::test
