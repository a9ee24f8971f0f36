#pragma once

#include <list>
#include <span>
#include <vector>

#include "spate/hub/layers/hearing/stream.hpp"
#include "spate/hub/models/parakeet/weights.hpp"
#include "spate/kernels/listening/decoding.hpp"

namespace spate::hub::parakeet {

/// All that the network takes besides its weights.
struct Memory {
  Memory(hearing::Arena& arena, const Config& config, uint32_t most_clips);

  hearing::LogMel mel;
  Buffer plane;          ///< One clip's [time][band][channel] after a halving.
  Buffer plane_between;  ///< The same before the halving's pointwise convolution.
  Buffer subsampled;
  hearing::StreamMemory stream;
  Buffer wide;    ///< What a branch first makes.
  Buffer narrow;  ///< What it makes of that.
  Buffer by_distance;
  std::vector<Buffer> distances;  ///< Each block's projection of the sinusoids.
  Buffer logits;
  BufferOf<kernels::TokenChoice> choices;
};

/// The size to which a batch is padded.
struct Bucket {
  uint32_t clips = 0;
  uint32_t rows = 0;  ///< Of each.

  bool operator==(const Bucket&) const = default;
};

/// From samples to the likeliest token of each row, in one recording for each bucket.
class Network {
 public:
  /// It compiles the kernels of every bucket.
  Network(Device& device, const Registry& registry, const Config& config, const Weights& weights, Scalar precision,
          uint32_t most_clips);

  Bucket bucket_for(std::span<const std::vector<float>> clips) const;
  /// Copies the clips to the device.
  void take(std::span<const std::vector<float>> clips);
  /// The samples in each of them.
  std::span<const size_t> lengths() const { return lengths_; }
  /// Each one's path, with a choice for each of its own rows.
  std::vector<std::vector<kernels::TokenChoice>> run();

  const Memory& memory() const { return memory_; }

 private:
  struct Pass {
    Bucket bucket;
    Recording recording;
    Readback choices;
  };

  Launch launch_into(Recorder& recorder) const;
  void subsample(const Launch& launch, uint32_t clip, uint32_t rows) const;
  void encode(const Launch& launch, Bucket bucket, std::span<const Block> blocks) const;
  Pass& pass_for(Bucket bucket);

  Device& device_;
  const Registry& registry_;
  const Config& config_;
  const Weights& weights_;
  Scalar precision_;
  Memory memory_;
  Bucket bucket_;
  std::vector<size_t> lengths_;
  std::list<Pass> passes_;  ///< The most recently used first.
};

}  // namespace spate::hub::parakeet
