#pragma once

#include "spate/hub/layers/hearing/arena.hpp"
#include "spate/hub/layers/hearing/loader.hpp"
#include "spate/kernels/common/activation.hpp"
#include "spate/kernels/common/operand.hpp"

namespace spate::hub::hearing {

/// y = activation(x · weightsᵀ + bias). It takes no memory of its own, whatever the shape.
void project(const Launch& launch, const Buffer& x, uint32_t rows, const Dense& layer, const kernels::Operand& y,
             kernels::Activation activation = kernels::Activation::None);

/// Attention with no mask, from [rows, q k v, width] to [rows, width].
void attend(const Launch& launch, const Buffer& projected, const Buffer& y, uint32_t rows, uint32_t width,
            uint32_t heads);

struct StreamMemory {
  StreamMemory(Arena& arena, uint64_t rows, uint32_t width);

  BufferOf<float> x;
  BufferOf<float> sums;
  Buffer normed;
};

/// How a branch joins the stream.
struct Joining {
  Norm norm;   ///< That of the next branch.
  Norm inner;  ///< One that the stream itself goes through first, or none.
  float scale = 1;
  kernels::Activation activation = kernels::Activation::None;
};

/// The residual stream of a pre-norm network, which stays in f32, and its norm, from which each branch starts.
class Stream {
 public:
  Stream(const Launch& launch, const StreamMemory& memory, uint32_t rows, uint32_t width)
      : launch_(launch), memory_(memory), rows_(rows), width_(width) {}

  /// For setting its first value.
  BufferOf<float> x() const { return memory_.x.slice(0, uint64_t{rows_} * width_); }
  void normalize(const Norm& norm) const;

  /// y = activation(layer(the norm))
  void branch(const Dense& layer, const kernels::Operand& y,
              kernels::Activation activation = kernels::Activation::None) const {
    project(launch_, memory_.normed, rows_, layer, y, activation);
  }
  /// x += scale · activation(layer(input))
  void join(const Buffer& input, const Dense& layer, const Joining& joining) const;
  void feed_forward(const FeedForward& layers, const Buffer& hidden, kernels::Activation activation,
                    const Joining& joining) const {
    branch(layers.up, hidden, activation);
    join(hidden, layers.down, joining);
  }

 private:
  const Launch& launch_;
  const StreamMemory& memory_;
  uint32_t rows_;
  uint32_t width_;
};

}  // namespace spate::hub::hearing
