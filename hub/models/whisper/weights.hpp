#pragma once

#include <vector>

#include "spate/hub/models/whisper/config.hpp"

namespace spate::hub::whisper {

struct SelfAttention {
  hearing::Norm norm;
  hearing::Dense qkv;
  hearing::Dense out;
};

struct CrossAttention {
  hearing::Norm norm;
  hearing::Dense q;
  hearing::Dense kv;
  hearing::Dense out;
};

struct Block {
  SelfAttention self;
  CrossAttention cross;  ///< Only in the decoder.
  hearing::FeedForward feed_forward;
};

struct Stack {
  BufferOf<float> positions;
  std::vector<Block> blocks;
  hearing::Norm last_norm;

  /// The norm that the stream meets after that many blocks.
  const hearing::Norm& norm_after(size_t count) const {
    return count < blocks.size() ? blocks[count].self.norm : last_norm;
  }
};

struct Weights {
  /// A table of the vocabulary goes in pieces of at most `view_bytes`.
  Weights(hearing::Loader& loader, const Config& config, uint64_t view_bytes);

  hearing::Dense first_convolution;
  hearing::Dense second_convolution;
  Stack encoder;
  std::vector<hearing::Dense> embedding;
  Stack decoder;
  std::vector<hearing::Dense> head;
  BufferOf<uint32_t> marks;  ///< As whisper_token takes them.
  kernels::MelFilters filters;
};

}  // namespace spate::hub::whisper
