#include "spate/compiler/targets/spirv/buffer_order.hpp"

#include <algorithm>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/globals.hpp"

namespace spate::targets::spirv {
namespace {

/// What a stretch of code may do, where to touch is to use a buffer that isn't constant.
struct Trace {
  bool touches = false;
  bool meets = false;
  bool touches_then_meets = false;

  Trace operator|(const Trace& other) const {
    return {touches || other.touches, meets || other.meets, touches_then_meets || other.touches_then_meets};
  }
  Trace then(const Trace& next) const { return *this | next | Trace{.touches_then_meets = touches && next.meets}; }
};

class Tracer {
 public:
  Tracer(const ir::Module& module, const std::vector<bool>& constant)
      : module_(module), constant_(constant), functions_(module.functions.size()) {}

  Trace trace() {
    for (const ir::FunctionId id : ir::reached_functions(module_, module_.entry)) {
      functions_[id.index] = of(module_[id].body);
    }
    return functions_[module_.entry.index];
  }

 private:
  Trace of(ir::BlockId block) const {
    Trace trace;
    for (const ir::ValueId id : module_[block].values) trace = trace.then(of(module_[id]));
    return trace;
  }

  Trace of(const ir::Value& value) const {
    switch (value.op) {
      case ir::Op::Barrier: return {.meets = true};
      case ir::Op::Call: return functions_[value.callee().index];
      case ir::Op::If: return of(value.blocks[0]) | of(value.blocks[1]);
      case ir::Op::Loop: {
        const Trace turn = of(value.blocks[0]).then(of(value.blocks[1]));
        return turn.then(turn);
      }
      default: return {.touches = touches(value)};
    }
  }

  bool touches(const ir::Value& value) const {
    if (value.op == ir::Op::Element || value.operands.empty()) return false;
    const ir::Type& first = module_.type_of(value.operands[0]);
    if (first.kind != ir::TypeKind::Pointer || first.space != ir::Space::Buffer) return false;
    return !constant_[module_[ir::root_of(module_, value.operands[0])].global().index];
  }

  const ir::Module& module_;
  const std::vector<bool>& constant_;
  std::vector<Trace> functions_;
};

}  // namespace

BufferOrder find_buffer_order(const ir::Module& module, const EmitOptions& options) {
  BufferOrder order;
  for (const ir::Global& global : module.globals) {
    // Views that share a binding have become one global, which is writable if any of them was.
    const bool aliased =
        passes::is_among(global, options.aliased_buffers) ||
        (!options.descriptor_bindings &&
         std::ranges::any_of(options.shared_bindings, [&](const auto& set) { return passes::is_among(global, set); }));
    order.constant.push_back(global.space == ir::Space::Buffer && !global.writable && !aliased);
  }
  order.barriers_order_buffers = Tracer(module, order.constant).trace().touches_then_meets;
  return order;
}

}  // namespace spate::targets::spirv
