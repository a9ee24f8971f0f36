#pragma once

#include <filesystem>
#include <memory>

#include "spate/hub/layers/token_pass.hpp"

namespace spate::hub {

/// The cache and the activations of one sequence of tokens. It must not outlive its model.
class Sequence {
 public:
  virtual ~Sequence() = default;

  /// Takes a token through the layers, at the pass's position.
  virtual void absorb(const TokenPass& pass, const Uniform<uint32_t>& token) const = 0;
  /// Gives the logits of the token after the one just absorbed.
  virtual void predict(const TokenPass& pass, const Vector& logits) const = 0;
};

/// A model's weights on a device. An architecture is a folder beside this file.
class LanguageModel {
 public:
  /// Reads config.json and the safetensors files. Throws an Error that names what isn't supported, or doesn't agree.
  static std::unique_ptr<LanguageModel> load(const std::filesystem::path& folder, Device& device);
  virtual ~LanguageModel() = default;

  virtual Device& device() const = 0;
  virtual uint32_t vocabulary() const = 0;
  /// The most tokens that it was trained to see.
  virtual uint32_t longest_context() const = 0;
  virtual std::unique_ptr<Sequence> start(uint32_t capacity) const = 0;
};

}  // namespace spate::hub
