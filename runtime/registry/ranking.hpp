#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spate/runtime/registry/registry.hpp"

namespace spate::detail {

struct Entry {
  Kernel kernel;
  uint32_t package = 0;  ///< Counts the packages added before its own.
  uint64_t hash = 0;     ///< Of its id and its IR.
};

/// The attribute in which a kernel differs from what is asked for.
std::optional<std::string> mismatch(const Attributes& attributes, const Query& query);

/// "domain/kernel_name/variant/dtype", with a `*` for each that is open.
std::string describe(const Query& query);

/// Applies the rules that Registry documents. To learn whether a kernel fits the device can take emitting it, so that
/// is asked as late as may be.
class Ranking {
 public:
  Ranking(const std::vector<Entry>& entries, const Query& query, const DeviceInfo& device,
          std::span<const Argument> arguments, const std::function<bool(const KernelInfo&)>& admits = {});

  /// Whether the attributes and the guards have left none.
  bool empty() const { return contenders_.empty(); }
  // As in a Decision. There must be a contender.
  std::string subject() const;
  std::string shape() const;

  /// Puts the kernel that tuning found fastest first, if it is a contender.
  void promote(const std::string& id);

  /// Up to `most` of those that can run, the best first. A last resort counts only where it is one.
  std::vector<Kernel> fitting(size_t most = SIZE_MAX) const;
  /// Those that can run from best to worst, then the rest.
  Choice explain() const;

 private:
  /// What counts against a kernel, weightiest first: the least wins.
  struct Demerits {
    bool admitted = false;  ///< A contender only by a steering's leave.
    bool unsure = false;    ///< Its guard reads a dynamic uniform.
    int status = 0;
    bool untuned = true;
    int64_t preference = 0;
    int64_t age = 0;
    int generality = 0;
    std::array<std::string_view, 4> name;
    uint32_t tuning = 0;

    auto operator<=>(const Demerits&) const = default;
  };

  struct Contender {
    Kernel kernel;
    Demerits demerits;
    bool unreserved = false;  ///< Named or admitted.
  };

  static Demerits demerits_of(const Entry& entry);
  static std::string why_behind(const Contender& loser, const Contender& winner);
  std::optional<std::string> consider(const Entry& entry, bool admitted);
  std::optional<std::string> why_unfit(const Contender& contender) const;

  Query query_;
  const DeviceInfo& device_;
  std::span<const Argument> arguments_;
  std::vector<Contender> contenders_;
  std::vector<Candidate> excluded_;
};

}  // namespace spate::detail
