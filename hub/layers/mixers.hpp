#pragma once

#include <array>

#include "spate/hub/layers/weights.hpp"

// The layers in which a token learns of those before it.
namespace spate::hub {

inline constexpr uint32_t kWidestHead = 256;

struct AttentionShape {
  uint32_t heads = 0;
  uint32_t kv_heads = 0;
  uint32_t head_size = 0;

  /// The cache pads a head to whole octets.
  uint32_t stored_size() const { return (head_size + 7) / 8 * 8; }
};

struct Attention {
  AttentionShape shape;
  Linear in;  ///< [queries | keys | values], and then the gates of the result if it is `gated`.
  Linear out;
  BufferOf<float> frequencies;         ///< Of the rotation.
  std::array<uint32_t, 2> sections{};  ///< How many of its pairs turn by a picture's places down, and across.
  BufferOf<float> head_gains;          ///< Of RMS norms of each query, then of each key; or none.
  float epsilon = 0;
  bool gated = false;
};

inline constexpr uint32_t kWidestDeltaHead = 128;
inline constexpr uint32_t kMostDeltaTaps = 4;

struct DeltaShape {
  uint32_t key_heads = 0;
  uint32_t key_size = 0;
  uint32_t value_heads = 0;
  uint32_t value_size = 0;

  uint32_t width() const { return value_heads * value_size; }
  uint32_t channels() const { return (2 * key_heads * key_size) + width(); }
};

/// Gated DeltaNet. See delta_net.splash for the layouts.
struct DeltaNet {
  DeltaShape shape;
  Linear in;  ///< [queries | keys | values | gates | betas | decays]
  Linear out;
  BufferOf<float> taps;
  BufferOf<float> decays;
  RmsNorm norm;
  bool keys_in_turn = false;
};

}  // namespace spate::hub
