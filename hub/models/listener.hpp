#pragma once

#include <string_view>

#include "spate/hub/layers/hearing/loader.hpp"
#include "spate/hub/models/recognizer.hpp"

// What the speech-to-text architectures have in common.
namespace spate::hub::hearing {

struct Architecture {
  std::string_view model_type;
  RecognizerFacts (*facts)(const Checkpoint&, const DeviceInfo&, Scalar precision);
  std::unique_ptr<Recognizer> (*load)(const Checkpoint&, const Destination&, const Registry&, Scalar precision);
};

/// The feature extractor's settings, which are empty when the folder has none. Throws an Error unless they are for
/// `mels` filters, and for our rate and hop.
Settings feature_settings(const Checkpoint& checkpoint, uint32_t mels);

/// A size that must be a multiple of `unit`.
uint32_t size_in_units(const Settings& settings, std::string_view key, uint32_t fallback, uint32_t unit);
/// For a setting of which only one value is supported.
void require(const Settings& settings, std::string_view key, uint32_t value);
void require(const Settings& settings, std::string_view key, const std::string& value);

/// Throws an Error that names what is wrong with the count of clips, a length or a sample.
void check_clips(std::span<const std::vector<float>> clips, uint32_t most);
/// The Error for logits that aren't numbers.
[[noreturn]] void fail_for_overflow(Scalar precision);

/// The most memory that a model takes whose buffers were asked to hold these.
uint64_t need_for(uint64_t weight_bytes, uint64_t working_bytes);

/// A space that has measured `Weights(loader, arguments...)`.
template <typename Weights>
WeightSpace measure_weights(const Checkpoint& checkpoint, Scalar precision, const auto&... arguments) {
  WeightSpace space({});
  Loader loader(checkpoint.tensors(), space, precision);
  const Weights checked(loader, arguments...);
  return space;
}

/// Checks them all before it allocates any.
template <typename Weights>
Weights load_weights(const Checkpoint& checkpoint, const Destination& destination, Scalar precision,
                     const auto&... arguments) {
  WeightSpace space(destination, measure_weights<Weights>(checkpoint, precision, arguments...).sizes());
  Loader loader(checkpoint.tensors(), space, precision);
  return Weights(loader, arguments...);
}

}  // namespace spate::hub::hearing
