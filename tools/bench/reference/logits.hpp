#pragma once

#include <filesystem>

#include "spate/hub/models/language_model.hpp"

namespace spate::bench {

/// Activations are f32 whatever the weights are, so every model is held to this.
inline constexpr double kLogitTolerance = 1e-4;

/// The largest relative L2 error, over the positions, of a model's logits against those that random_llama.py saved in
/// its folder. The first quarter of the tokens is fed as a prompt. Throws when a greedy draw isn't the largest logit.
double logit_error(const hub::LanguageModel& model, const Registry& registry, const std::filesystem::path& folder);

}  // namespace spate::bench
