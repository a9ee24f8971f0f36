#pragma once

#include <span>
#include <vector>

#include "spate/hub/text/token.hpp"
#include "spate/kernels/sampling/sampling.hpp"

namespace spate::hub {

inline constexpr uint32_t kMostAlternatives = 20;

struct Alternative {
  Token token = 0;
  float log_probability = 0;
};

/// By the model's own logits, before any penalty, temperature or filter.
struct Odds {
  float log_probability = 0;  ///< Of the drawn token.
  std::vector<Alternative> likeliest;
};

/// How a stream's tokens are drawn.
struct Draw {
  kernels::Sampling sampling;
  std::span<const Token> seen;  ///< What its penalties count so far.
  bool wants_odds = false;
};

/// The end of a step: it draws each row's token on the device.
class Sampler {
 public:
  struct Results {
    Readback drawn;
    Readback drawn_odds;
    Readback likeliest;
    Readback likeliest_odds;
  };

  Sampler(Device& device, uint32_t rows, uint32_t vocabulary);
  static uint64_t bytes_for(uint32_t rows, uint32_t vocabulary);

  /// Sets what the rows do in the following steps.
  void begin(std::span<const Draw> draws);
  /// What those steps need beyond a plain draw. A recording serves only steps with the same.
  uint32_t extras() const { return (counts_tokens_ ? 1U : 0U) | (gives_odds_ ? 2U : 0U); }

  Results record(const Launch& launch, const BufferOf<float>& logits, const Uniform<uint32_t>& step,
                 const BufferOf<uint32_t>& drawn) const;
  Odds odds(Recording& recording, const Results& results, uint32_t row) const;

 private:
  Device& device_;
  uint32_t vocabulary_;
  uint32_t alternatives_;
  BufferOf<kernels::Sampling> settings_;
  kernels::SamplingScratch scratch_;
  BufferOf<uint32_t> counts_;  ///< None until a row has a penalty.
  bool counts_tokens_ = false;
  bool gives_odds_ = false;
};

}  // namespace spate::hub
