#include "spate/hub/models/parakeet/parakeet.hpp"

#include <cmath>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/models/parakeet/network.hpp"
#include "spate/hub/models/parakeet/path.hpp"

namespace spate::hub::parakeet {
namespace {

uint32_t clips_on(const DeviceInfo& device) { return device.kind == DeviceKind::Gpu ? 16 : 4; }

class Parakeet : public Recognizer {
 public:
  Parakeet(const Checkpoint& checkpoint, const Destination& destination, const Registry& registry, Scalar precision)
      : device_(*destination.device),
        registry_(registry),
        precision_(precision),
        config_(checkpoint),
        tokenizer_(Tokenizer::load_for_decoding(checkpoint.path())),
        weights_(load_checked(checkpoint, destination)) {}

  uint32_t most_clips() const override { return clips_on(device_.info()); }

  void begin(std::span<const std::vector<float>> clips, const Listening& listening) override {
    pending_ = false;
    hearing::check_clips(clips, most_clips());
    if (!network_) network_.emplace(device_, registry_, config_, weights_, precision_, most_clips());
    network_->take(clips);
    in_segments_ = listening.timestamps;
    pending_ = true;
  }

  std::optional<std::vector<Heard>> advance() override {
    if (!pending_) fail("the recognizer has no clips to work on");
    const auto paths = network_->run();
    pending_ = false;
    std::vector<Heard> results;
    for (size_t i = 0; i < paths.size(); ++i) {
      for (const auto& [token, log_probability] : paths[i]) {
        if (token >= config_.vocabulary || !std::isfinite(log_probability)) hearing::fail_for_overflow(precision_);
      }
      results.push_back(read_path(paths[i], tokenizer_,
                                  {.blank = config_.blank,
                                   .row_seconds = static_cast<double>(config_.reduction) * hearing::kHop / kHearingRate,
                                   .clip_seconds = static_cast<double>(network_->lengths()[i]) / kHearingRate,
                                   .in_segments = in_segments_}));
    }
    return results;
  }

 private:
  Weights load_checked(const Checkpoint& checkpoint, const Destination& destination) const {
    // The blank may have no entry.
    if (tokenizer_.size() + 1 < config_.vocabulary) {
      fail("{}: tokenizer.json has {} tokens, but config.json has a vocab_size of {}", checkpoint.path().string(),
           tokenizer_.size(), config_.vocabulary);
    }
    return hearing::load_weights<Weights>(checkpoint, destination, precision_, config_);
  }

  Device& device_;
  const Registry& registry_;
  Scalar precision_;
  Config config_;
  Tokenizer tokenizer_;
  Weights weights_;
  std::optional<Network> network_;

  bool in_segments_ = false;
  bool pending_ = false;
};

}  // namespace

RecognizerFacts facts_of(const Checkpoint& checkpoint, const DeviceInfo& device, Scalar precision) {
  const Config config(checkpoint);
  const uint64_t weights = hearing::measure_weights<Weights>(checkpoint, precision, config).bytes();
  hearing::Arena arena(nullptr, precision);
  const Memory measured(arena, config, clips_on(device));
  return {.weight_bytes = weights, .need = hearing::need_for(weights, arena.bytes()), .times_words = true};
}

std::unique_ptr<Recognizer> load(const Checkpoint& checkpoint, const Destination& destination, const Registry& registry,
                                 Scalar precision) {
  return std::make_unique<Parakeet>(checkpoint, destination, registry, precision);
}

}  // namespace spate::hub::parakeet
