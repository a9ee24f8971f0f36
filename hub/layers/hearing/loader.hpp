#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "spate/hub/layers/weights.hpp"

// The layers that the speech-to-text models share.
namespace spate::hub::hearing {

/// A linear layer in the working precision, as `matmul` takes it.
struct Dense {
  Buffer weights;  ///< [outputs, inputs]
  Buffer bias;     ///< Or none.
  uint32_t outputs = 0;
  uint32_t inputs = 0;
};

/// A layer norm's gains, then its shifts.
using Norm = BufferOf<float>;

struct FeedForward {
  Norm norm;
  Dense up;
  Dense down;
};

/// Puts tensors on a device in the working precision. Throws an Error when one is missing, hasn't the shape that is
/// asked for, or holds a number that the precision can't. Matrices aren't read when the space only measures.
class Loader {
 public:
  using Shape = std::vector<uint64_t>;
  using Edit = std::function<std::vector<float>(std::vector<float>)>;

  Loader(const Tensors& tensors, WeightSpace& space, Scalar precision)
      : weights_(tensors, space, "config.json"), space_(space), precision_(precision) {}

  /// The tensors one after another, each after `edit`, which keeps its size.
  Buffer stack(const std::vector<std::string>& names, const Shape& shape, const Edit& edit = {});
  /// A tensor's rows, in pieces of at most `most_bytes`.
  std::vector<Dense> pieces(const std::string& name, uint32_t rows, uint32_t columns, uint64_t most_bytes);
  /// A PyTorch module, whose inputs are all the extents of its weight but the first.
  Dense dense(const std::string& module, const Shape& shape, bool biased = true, const Edit& edit = {});
  Norm norm(const std::string& module, uint32_t width);

  /// For what a model works out from its tensors. Errors call the numbers `name`.
  std::vector<float> numbers(const std::string& name, const Shape& shape) { return weights_.numbers(name, shape); }
  Buffer upload(const std::string& name, std::span<const float> numbers);
  template <typename T>
  BufferOf<T> upload_exactly(const std::vector<T>& values) {
    const Buffer buffer = space_.take(std::span(values).size_bytes());
    space_.write(buffer, std::as_bytes(std::span(values)));
    return BufferOf<T>(buffer);
  }

  /// Throws an Error for a weight or a bias that nothing has read, other than `spare`: the settings would then describe
  /// another model than the tensors do.
  void refuse_unread(std::string_view spare = {}) const;

 private:
  /// Gives the count of its numbers.
  uint64_t check(const std::string& name, const Shape& shape);
  void write(const std::string& name, std::span<const float> numbers, const Buffer& to);

  WeightLoader weights_;
  WeightSpace& space_;
  Scalar precision_;
};

}  // namespace spate::hub::hearing
