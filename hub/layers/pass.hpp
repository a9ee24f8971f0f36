#pragma once

#include "spate/hub/layers/cache.hpp"
#include "spate/hub/layers/workspace.hpp"

namespace spate::hub {

/// How a pass multiplies its tokens by a matrix.
enum class Products : uint8_t {
  Vectors,   ///< Each token by itself, in f32, with the norm before and the sum or the gate after in the same kernel.
  Batch,     ///< A few tokens together in f16, reading the weights as they are stored.
  Matrices,  ///< The library's matmul, on weights that are first expanded to the activations' type.
};

/// The ids from this one on are in no vocabulary, and stand for parts of pictures.
inline constexpr uint32_t kFirstPictureToken = 1U << 31;

/// How far a token's places in time, down and across are behind its position, for a rotation in sections.
using Lag = std::array<uint32_t, 3>;

/// The tokens of a pass: neighbours in one sequence, or one from each of several. A sequence's first token is at
/// `positions[sequence] + step`.
struct Batch {
  uint32_t tokens = 1;
  bool consecutive = false;
  Uniform<uint32_t> active;  ///< The tokens from this one on only fill up the batch.
  Uniform<uint32_t> step;
  BufferOf<uint32_t> ids;
  BufferOf<uint32_t> positions;  ///< When `consecutive`, it holds 0.
  BufferOf<uint32_t> slots;
  BufferOf<uint32_t> pages;  ///< [sequence][pages_stride]
  uint32_t pages_stride = 0;
  BufferOf<uint32_t> lags;  ///< A Lag for each token; or none.
  Buffer features;          ///< Row i is the embedding of kFirstPictureToken + i, in the plan's scalar; or none.
};

/// A taller matrix is expanded in slices, which keeps the scratch small. With a prompt's chunk, one still fills a GPU.
inline constexpr uint32_t kMostExpandedRows = 8192;

struct PassPlan {
  Products products = Products::Vectors;
  Scalar scalar = Scalar::F32;  ///< Of the cache, and of what the matrix units multiply.
  uint32_t shares = 1;          ///< How many workgroups share a head's keys, when the tokens aren't consecutive.
  // These size the workspace, so they are the same for each pass that is to share it.
  uint32_t most_tokens = 1;
  uint64_t most_expanded = 0;  ///< The numbers of weights that are expanded at once, with their padding.
};

/// Where a prompt's pass lines up one layer's keys and values, for a sequence of at most that many pages.
struct LinedUp {
  static LinedUp in(Workspace& workspace, const AttentionShape& shape, Scalar scalar, uint32_t pages,
                    uint32_t most_tokens);
  static void drop_from(Workspace& workspace);

  uint32_t capacity = 0;  ///< In tokens.
  Buffer keys;
  Buffer values;
};

/// Records the layers that a batch of tokens goes through. It holds their residual stream, x.
class Pass {
 public:
  Pass(Recorder& recorder, const Registry& registry, Workspace& workspace, const Cache& cache, Batch batch,
       const PassPlan& plan);

  /// x = each token's row of the table, or of the batch's features
  void embed(const Linear& table);
  // x += layer(norm(x)). The layers of one kind take the cache's in their order.
  void mix(const RmsNorm& norm, const Attention& layer);
  void mix(const RmsNorm& norm, const DeltaNet& layer);
  /// x += down(silu(gate) * up), where [gate | up] = gate_up(norm(x))
  void feed_forward(const RmsNorm& norm, const Linear& gate_up, const Linear& down);
  /// logits[token] = output(norm(x)). Not with Products::Matrices.
  void predict(const RmsNorm& norm, const Linear& output, const BufferOf<float>& logits);

 private:
  /// A product whose splits and bias are still to be added.
  struct Projection {
    BufferOf<float> sums;
    BufferOf<float> bias;
    uint32_t splits = 0;
    uint32_t stride = 0;
  };
  using Arguments = std::vector<Argument>;

  Launch in(Scalar dtype) const;
  /// That of what a matrix multiplies.
  Scalar input_scalar() const { return plan_.products == Products::Vectors ? Scalar::F32 : plan_.scalar; }
  Buffer input(std::string_view use, uint32_t width);
  /// Launches a kernel that derives from `from_projection`.
  void take_up(std::string_view operation, Scalar dtype, const Projection& projection, Arguments own) const;

  Projection project(const RmsNorm& norm, const Linear& linear);
  void project_vectors(const RmsNorm& norm, const Linear& linear, const Projection& into) const;
  Buffer normalize(const RmsNorm& norm);
  Projection room_for(const Linear& linear);
  Buffer expand(const Linear& linear, uint32_t first_row, uint32_t rows);
  Projection multiply(const Linear& linear, const Buffer& x);
  void multiply_batch(const Linear& linear, const Buffer& x, const Projection& into) const;
  void add_product(const Linear& linear, const Buffer& x);
  kernels::MatvecOperands on_vectors(const Buffer& x, const BufferOf<float>& y, uint32_t y_stride) const;

  Arguments head_arguments(const Attention& layer, const Cache::Pages& pages) const;
  void attend_in_step(const Attention& layer, const Cache::Pages& pages, const Projection& heads, const Buffer& y);
  void attend_in_prompt(const Attention& layer, const Cache::Pages& pages, const Projection& heads, const Buffer& y);

  Recorder& recorder_;
  const Registry& registry_;
  Workspace& workspace_;
  const Cache& cache_;
  Batch batch_;
  PassPlan plan_;
  uint32_t width_ = 0;
  BufferOf<float> x_;
  Projection pending_;  ///< The next norm adds it to x.
  size_t attention_layers_ = 0;
  size_t recurrent_layers_ = 0;
};

}  // namespace spate::hub
