#pragma once

#include <functional>
#include <string>
#include <vector>

#include "spate/compiler/ir/builder.hpp"

namespace spate::cuda_frontend {

/// Builds a kernel's one function, with the control flow that C++ has and the IR lacks.
class Flow : public ir::Builder {
 public:
  using Action = std::function<void()>;
  using Maker = std::function<ir::ValueId()>;

  /// Adds the entry point.
  Flow(ir::Module& target, const std::string& name, Span where);
  void finish();

  /// Builds at the kernel's start, where all later code can see it.
  void in_prologue(const Action& fill);
  /// Whether what the block defines can be used here.
  bool is_open(ir::BlockId which) const;

  /// An `if`. Of a constant condition only the side that is taken is built.
  void when(ir::ValueId condition, const Action& then, const Action& otherwise = {});
  /// One of two values, of which only the chosen one is evaluated unless neither can tell.
  ir::ValueId choose(ir::ValueId condition, const Maker& if_true, const Maker& if_false);
  void repeat(bool unrolled, const Action& body, const Action& step = {});

  /// Code that `leave` can skip the rest of, from any depth: an inlined function, or a case.
  void region(const std::function<void(ir::ValueId exit)>& fill);
  void leave(ir::ValueId exit);

  /// Only the checker tests it.
  void expect(ir::ValueId condition, std::string text);
  /// Throws a SourceError at the current span.
  [[noreturn]] void refuse(std::string message, std::string help = {}) const;

 private:
  ir::BlockId nest(const Action& fill);
  void splice(ir::BlockId inner);
  void append_if(ir::ValueId condition, ir::BlockId then, ir::BlockId otherwise);
  bool is_harmless(ir::BlockId inner) const;
  bool holds_exit(ir::ValueId instruction, ir::ValueId exit) const;
  void resolve_exits(ir::BlockId inner, ir::ValueId exit, bool in_loop, uint32_t depth);

  ir::BlockId prologue_;
  std::vector<ir::BlockId> open_;
};

}  // namespace spate::cuda_frontend
