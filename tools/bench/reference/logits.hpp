#pragma once

#include <filesystem>

#include "spate/hub/engine/decoder.hpp"

// For the folders that random_model.py makes.
namespace spate::bench {

std::unique_ptr<hub::LanguageModel> load_random_model(const std::filesystem::path& folder, Device& device);

struct LogitError {
  double error = 0;      ///< The largest relative L2 error of a position.
  double tolerance = 0;  ///< Of the precision that was used.
};

/// Compares a model's logits with the saved ones. Each stream takes the tokens before those as a prompt, and one more
/// than the last stream did. Throws when a greedy draw isn't the largest logit.
LogitError logit_error(const hub::LanguageModel& model, const Registry& registry, const std::filesystem::path& folder,
                       const hub::DecoderOptions& options = {});

}  // namespace spate::bench
