#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "spate/dsl/check/context.hpp"

namespace spate::dsl {

class Evaluator;

/// A value for each of a kernel's tunables.
struct Tuning {
  std::vector<TunedConstant> constants;
  uint32_t rank = 0;
};

/// The `shader.tunable` calls in one kernel's fields. A kernel is first evaluated with no tuning, in order to find
/// them, and then once for each tuning.
class Tunables {
 public:
  Tunables(Context& context, Evaluator& evaluator) : context_(context), evaluator_(evaluator) {}

  /// The kernel's own field whose value is being worked out; empty anywhere else.
  std::string_view field;
  const Tuning* tuning = nullptr;

  /// What a call gives: the tuning's value, or with no tuning the default.
  Item call(const Span& span, std::span<const Operand> candidates);
  bool empty() const { return found_.empty(); }
  /// The tunings that `listed`, the kernel's field `tunings`, allows; the default first.
  std::vector<Tuning> expand(const std::optional<Operand>& listed);

 private:
  using Values = std::vector<int64_t>;

  struct Tunable {
    std::string_view name;
    Span span;
    bool is_bool = false;
    Values candidates;
    std::optional<int64_t> pinned;  ///< By -D.
  };

  int64_t value_of(const Tunable& tunable, const Operand& operand);
  Values read_entry(const Operand& entry);
  std::vector<Values> all_combinations();

  Context& context_;
  Evaluator& evaluator_;
  std::vector<Tunable> found_;
};

}  // namespace spate::dsl
