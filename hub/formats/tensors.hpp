#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spate/compiler/base/scalar.hpp"
#include "spate/hub/formats/mapped_file.hpp"

namespace spate::hub {

struct Tensor {
  std::string name;
  Scalar scalar = Scalar::F32;
  std::string_view quantization;     ///< Such as "q4_k"; the bytes are then its blocks. Empty for plain scalars.
  std::vector<uint64_t> shape;       ///< The outermost first.
  std::span<const std::byte> bytes;  ///< Row-major, and not always aligned. Valid while its Tensors lives.

  std::string_view dtype() const { return quantization.empty() ? name_of(scalar) : quantization; }
};

/// The tensors of a model, memory-mapped.
class Tensors {
 public:
  /// Null when there is no such tensor. Throws an Error when its dtype isn't supported.
  const Tensor* find(std::string_view name) const;
  /// Throws an Error when there is no such tensor, too.
  const Tensor& at(std::string_view name) const;
  /// In sorted order.
  std::vector<std::string> names() const;
  /// The folder or the file, for messages.
  const std::string& origin() const { return origin_; }

 protected:
  struct Entry {
    Tensor tensor;
    std::string unsupported_dtype;
  };

  std::string origin_;
  std::vector<MappedFile> files_;
  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace spate::hub
