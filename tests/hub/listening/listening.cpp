#include "listening.hpp"

#include <cstring>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/hub/formats/json.hpp"
#include "spate/kernels/package.hpp"
#include "spate/runtime/registry/steering.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/process.hpp"

namespace spate::test {
namespace {

const std::filesystem::path& oracle_folder() {
  static const ScratchFolder folder;
  static const Finished made = [] {
    std::vector<std::string> command{environment("SPATE_ORACLE_PYTHON").value(), "-B",
                                     source_path("tests/hub/listening/oracle.py"), folder.path()};
    if (const auto speech = shared_path("data/jfk.wav")) command.push_back(*speech);
    return run_process(command);
  }();
  if (made.status != 0) fail("{}", made.err);
  return folder.path();
}

}  // namespace

Reference::Reference(std::string_view name)
    : folder_(oracle_folder() / name),
      expected_(hub::read_json(folder_ / "expected.json")),
      tensors_(hub::Safetensors::open_folder(folder_ / "reference")) {}

std::vector<float> Reference::numbers(const std::string& name) const {
  const std::span<const std::byte> bytes = tensors_.at(name).bytes;
  std::vector<float> values(bytes.size() / sizeof(float));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

std::vector<std::vector<float>> Reference::clips(const std::vector<int>& indices) const {
  std::vector<std::vector<float>> chosen;
  chosen.reserve(indices.size());
  for (const int index : indices) chosen.push_back(numbers(fmt::format("clip{}", index)));
  return chosen;
}

bool runs_long_tests() { return !environment("SPATE_LONG_TESTS").value_or("").empty(); }

const Registry& library() {
  static const Registry* const made = [] {
    auto* filled = new Registry;
    filled->add(kernels::package());
    return filled;
  }();
  return *made;
}

Registry library_with(std::vector<std::string> variants) {
  const auto choose = [variants = std::move(variants)](const Decision& decision) {
    for (const std::string& variant : variants) {
      for (size_t i = 0; i < decision.options.size(); ++i) {
        if (decision.options[i].contains(variant)) return i;
      }
      const std::string operation = "/" + variant.substr(0, variant.find('/') + 1);
      if (decision.subject.contains(operation)) fail("{} can't run here", variant);
    }
    return decision.own;
  };
  return library().steered({.choose = choose, .admits = [](const KernelInfo&) { return true; }});
}

double tolerance_of(Scalar precision) { return precision == Scalar::F32 ? 1e-4 : 1e-2; }

void note_errors(std::string_view model, Scalar precision, double of_features, double of_logits) {
  fmt::println("{} in {}: features {:.1e}, logits {:.1e}", model, name_of(precision), of_features, of_logits);
}

std::vector<float> download(Device& device, const Buffer& buffer, Scalar scalar, size_t first, size_t count) {
  if (scalar == Scalar::F32) return device.download(BufferOf<float>(buffer).slice(first, count));
  std::vector<float> values;
  for (const Half half : device.download(BufferOf<Half>(buffer).slice(first, count))) values.push_back(half.value());
  return values;
}

std::vector<hub::Heard> listen(hub::Recognizer& recognizer, const std::vector<std::vector<float>>& clips,
                               const hub::Listening& listening) {
  recognizer.begin(clips, listening);
  while (true) {
    if (auto heard = recognizer.advance()) return std::move(*heard);
  }
}

std::string text_of(const std::vector<hub::TimedText>& pieces) {
  std::string text;
  for (const hub::TimedText& piece : pieces) text += piece.text;
  return text;
}

void ListeningTest::SetUp() {
  if (!environment("SPATE_ORACLE_PYTHON")) GTEST_SKIP() << "SPATE_ORACLE_PYTHON names no Python with transformers";
  BackendTest::SetUp();
}

std::vector<Scalar> ListeningTest::precisions() {
  const Features& features = device().info().features;
  if (is_thorough() && features.has(Feature::F16) && features.has(Feature::Storage16))
    return {Scalar::F32, Scalar::F16};
  return {Scalar::F32};
}

}  // namespace spate::test
