#include "spate/hub/models/recognizer.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/models/parakeet/parakeet.hpp"
#include "spate/hub/models/whisper/whisper.hpp"

namespace spate::hub {
namespace hearing {
namespace {

constexpr std::array kArchitectures{Architecture{"parakeet_ctc", parakeet::facts_of, parakeet::load},
                                    Architecture{"whisper", whisper::facts_of, whisper::load}};

const Architecture& architecture_of(const Checkpoint& checkpoint) {
  if (checkpoint.gguf() != nullptr)
    fail("{} is a GGUF file; a speech-to-text model is a folder as transformers saves it", checkpoint.path().string());
  const std::string type = checkpoint.general().text("model_type");
  const auto* found = std::ranges::find(kArchitectures, type, &Architecture::model_type);
  if (found != kArchitectures.end()) return *found;
  const auto known = kArchitectures | std::views::transform(&Architecture::model_type);
  checkpoint.general().refuse("model_type", fmt::format("one of {}", fmt::join(known, ", ")));
}

Scalar precision_on(const DeviceInfo& device, std::optional<Scalar> wanted) {
  const bool has_f16 = device.features.has(Feature::F16) && device.features.has(Feature::Storage16);
  if (!wanted) return has_f16 && device.kind == DeviceKind::Gpu ? Scalar::F16 : Scalar::F32;
  if (wanted != Scalar::F16 && wanted != Scalar::F32) fail("the precision is f16 or f32, not {}", name_of(*wanted));
  if (wanted == Scalar::F16 && !has_f16) fail("{} has no f16, so the precision must be f32", device.name);
  return *wanted;
}

}  // namespace
}  // namespace hearing

RecognizerFacts RecognizerFacts::of(const Checkpoint& checkpoint, const DeviceInfo& device,
                                    const RecognizerOptions& options) {
  return hearing::architecture_of(checkpoint)
      .facts(checkpoint, device, hearing::precision_on(device, options.precision));
}

bool Recognizer::knows(const Checkpoint& checkpoint) {
  return std::ranges::contains(hearing::kArchitectures, checkpoint.general().text(checkpoint.architecture_key()),
                               &hearing::Architecture::model_type);
}

std::unique_ptr<Recognizer> Recognizer::load(const Checkpoint& checkpoint, const Destination& destination,
                                             const Registry& registry, const RecognizerOptions& options) {
  if (destination.device == nullptr) fail("a recognizer needs a device; RecognizerFacts measures one without");
  return hearing::architecture_of(checkpoint)
      .load(checkpoint, destination, registry, hearing::precision_on(destination.device->info(), options.precision));
}

}  // namespace spate::hub
