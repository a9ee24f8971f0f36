#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "spate/compiler/ir/builder.hpp"

namespace spate::spirv_frontend {

/// Builds one function. SPIR-V may use a value wherever its definition dominates, and the IR only inside the block
/// that defines it; `reach` bridges the two.
class Writer : public ir::Builder {
 public:
  Writer(ir::Module& target, ir::FunctionId function);

  using Fill = std::function<void()>;
  void add_if(ir::ValueId condition, const Fill& then, const Fill& otherwise = {});
  void add_loop(const Fill& body, const Fill& step = {}, bool unroll = false);

  /// A variable that the whole function can use.
  ir::ValueId declare(std::string name, ir::TypeId type, const std::function<ir::ValueId()>& initial = {});
  /// The value, or a copy of it that may be used here.
  ir::ValueId reach(ir::ValueId value);
  /// Stores a value that may be out of reach.
  void assign(ir::ValueId pointer, ir::ValueId value);
  /// Says that the variable holds the value wherever that is out of reach, so that no other need be made.
  void keep_in(ir::ValueId value, ir::ValueId home) { homes_[value] = home; }
  /// A member, element or component. It is not made reachable if the whole was constructed from it.
  ir::ValueId part(ir::ValueId whole, uint32_t index);
  /// A vector, an array or a struct, from parts that may be out of reach.
  ir::ValueId build(ir::TypeId type, const std::function<ir::ValueId(uint32_t)>& part_at);
  /// Whether what was appended to the block has run by now.
  bool is_open(ir::BlockId id) const { return !closed_.contains(id); }

  /// Puts the variables in place. Call it last.
  void finish();

 private:
  ir::BlockId nest(const Fill& fill);

  ir::BlockId body_;
  ir::BlockId prologue_;
  /// The body that runs just before each step, for the loops with no other way to their step.
  std::map<ir::BlockId, ir::BlockId> body_before_;
  uint32_t depth_ = 0;
  std::set<ir::BlockId> closed_;
  std::map<ir::ValueId, ir::BlockId> out_of_reach_;
  std::map<ir::ValueId, ir::ValueId> homes_;
};

}  // namespace spate::spirv_frontend
