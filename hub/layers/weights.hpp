#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "spate/hub/formats/tensors.hpp"
#include "spate/hub/layers/weight_space.hpp"
#include "spate/kernels/weights/weights.hpp"

namespace spate::hub {

/// A matrix on the device, in the types that the file stores it in.
struct Linear {
  std::vector<kernels::Weights> parts;  ///< From the top down. There is a new one wherever the type changes.
  BufferOf<float> bias;                 ///< Padded; or none.
  uint32_t rows = 0;
  uint32_t columns = 0;

  uint64_t bytes() const;
};

struct RmsNorm {
  BufferOf<float> gain;  ///< Padded.
  float epsilon = 0;
};

/// Puts a model's tensors on a device. Throws an Error when one is missing, or hasn't the shape that is asked for.
class WeightLoader {
 public:
  /// Errors say that `settings` imply a shape.
  WeightLoader(const Tensors& tensors, WeightSpace& space, std::string settings)
      : tensors_(tensors), space_(space), settings_(std::move(settings)) {}

  /// Rows of a PyTorch module, whose tensors are NAME.weight and NAME.bias.
  struct Part {
    std::string name;
    uint32_t rows;
    bool biased = false;
    /// Optional: which of the module's rows each of these is, and how many it has in all.
    std::function<uint32_t(uint32_t)> source_row;
    uint32_t stored_rows = rows;
  };
  /// Several parts that take one input are stacked into one matrix.
  Linear linear(const std::vector<Part>& parts, uint32_t columns) { return stack(parts, columns, &WeightSpace::take); }
  /// A matrix of which a token reads only one row. It stays in the host's memory.
  Linear table(const Part& part, uint32_t columns) { return stack({part}, columns, &WeightSpace::take_on_host); }
  /// A tensor that has this shape, apart from extents of 1.
  const Tensor& take(const std::string& name, const std::vector<uint64_t>& shape);
  /// The same, of floats.
  std::vector<float> numbers(const std::string& name, const std::vector<uint64_t>& shape);
  BufferOf<float> upload(const std::vector<float>& numbers) const;
  /// With zeros up to whole groups.
  BufferOf<float> upload_padded(std::vector<float> numbers) const;
  /// Waits until the matrices so far are on the device. They can't be used before that.
  void finish();

  const Tensors& tensors() const { return tensors_; }
  bool was_read(const std::string& name) const { return read_.contains(name); }
  /// Of the matrices so far.
  bool all_f32() const { return all_f32_; }

 private:
  Linear stack(const std::vector<Part>& parts, uint32_t columns, Buffer (WeightSpace::*place)(uint64_t));
  void write_rows(const Part& part, const Tensor& tensor, const kernels::Weights& to, uint64_t first_row);

  const Tensors& tensors_;
  WeightSpace& space_;
  std::string settings_;
  std::set<std::string> read_;
  // While one is copied to the device, the next rows are laid out in the other.
  std::vector<std::byte> staged_;
  std::vector<std::byte> leaving_;
  std::future<void> copy_;
  bool all_f32_ = true;
};

}  // namespace spate::hub
