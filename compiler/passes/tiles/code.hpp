#pragma once

#include <functional>
#include <map>
#include <string>

#include "spate/compiler/passes/polyfill/writer.hpp"

namespace spate::passes::tiles {

using polyfill::Expr;

/// A Writer with counted loops and runs. A counter is built already, so nested blocks may share it.
class Code : public polyfill::Writer {
 public:
  using Body = std::function<void(const Expr& counter)>;
  using Writer::Writer;

  uint32_t invocations() const;
  Expr invocation() { return builder.op(ir::Op::LocalIndex); }
  Expr number(uint32_t value) { return builder.u32(value); }
  /// Builds the formula here.
  Expr now(const Expr& formula) { return build(formula); }
  void barrier() { builder.op(ir::Op::Barrier); }

  void repeat(std::string name, uint32_t count, const Body& body) { loop(std::move(name), count, false, body); }
  /// The same, for a counter that indexes an array which should stay in registers.
  void unrolled(std::string name, uint32_t count, const Body& body) { loop(std::move(name), count, true, body); }
  /// Deals the numbers below `count` out to the invocations.
  void dealt(uint32_t count, bool unroll, const Body& body);
  void either(const Expr& condition, const std::function<void()>& then, const std::function<void()>& otherwise);

  ir::TypeId array_of(Scalar scalar, uint32_t count) { return module.types.array(module.types.scalar(scalar), count); }
  ir::ValueId array(std::string name, Scalar scalar, uint32_t count);
  ir::ValueId at(ir::ValueId array, const Expr& index) { return builder.element(array, build(to(Scalar::U32, index))); }
  Expr get(ir::ValueId array, const Expr& index) { return load(at(array, index)); }
  void set(ir::ValueId array, const Expr& index, const Expr& value) { store(at(array, index), value); }

  /// Neighbours in a buffer or in workgroup memory, from an index that is a multiple of their number.
  std::vector<Expr> get_run(ir::ValueId array, const Expr& index, uint32_t count);
  void set_run(ir::ValueId array, const Expr& index, const std::vector<Expr>& values);

 private:
  void loop(std::string name, uint32_t count, bool unroll, const Body& body);
};

/// Copies instructions to where a builder stands. An operand that was copied before is replaced by its copy.
class Copier {
 public:
  explicit Copier(ir::Builder& builder) : builder_(builder) {}

  void replace(ir::ValueId original, ir::ValueId copy) { copies_[original] = copy; }
  ir::ValueId operator[](ir::ValueId original) const;
  /// With the blocks nested in it.
  ir::ValueId copy(ir::ValueId original);

 private:
  ir::Builder& builder_;
  std::map<ir::ValueId, ir::ValueId> copies_;
};

}  // namespace spate::passes::tiles
