#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "run/numbers.hpp"
#include "spate/compiler/ir/module.hpp"

namespace spate::cli {

/// Numbers the scalars of a buffer, passing over its padding.
class Slots {
 public:
  /// A scalar of each element.
  struct Part {
    uint64_t offset = 0;
    Scalar scalar = Scalar::U32;
    std::string path;    ///< Such as ".at.x".
    uint32_t group = 0;  ///< Those of one struct member are of a kind, and so of a size.
  };

  Slots(const ir::Module& module, uint32_t parameter);

  uint32_t groups() const { return parts_.back().group + 1; }
  uint64_t count(std::string_view content) const;
  const Part& part(uint64_t slot) const { return parts_[slot % parts_.size()]; }
  uint64_t bits(std::string_view content, uint64_t slot) const;
  std::string text(std::string_view content, uint64_t slot) const;
  /// "[3]", or "[3].at.x".
  std::string label(uint64_t slot) const;

 private:
  void add_parts(const ir::Types& types, ir::TypeId id, Part at);

  std::vector<Part> parts_;
  uint64_t stride_ = 0;
};

enum class Verdict : uint8_t { Same, Close, Different };

struct Tally {
  uint64_t count = 0;
  std::vector<uint64_t> first;  ///< A few of the slots.
  Number largest = 0;           ///< Infinite where only one side is a NaN or an infinity.
  uint64_t largest_at = 0;

  void add(uint64_t slot, Number gap);
  std::string largest_text() const;
};

struct Differences {
  Tally close;
  Tally different;

  Verdict verdict() const;
};

/// Any NaN stands for another. Two floats are close when they lie within the tolerance times the sum of the expected
/// one's size and its group's median size, or are both too small to be normal. With a tolerance of 0, none are.
Differences find_differences(const Slots& slots, std::string_view expected, std::string_view actual,
                             const std::function<double(Scalar)>& tolerance);

}  // namespace spate::cli
