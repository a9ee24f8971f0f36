#pragma once

#include <span>

#include "spate/dsl/eval/item.hpp"

namespace spate::dsl {

class Context;

/// Is told what the source stands for while kernels are checked, once for each time that a place is evaluated.
class Observer {
 public:
  virtual ~Observer() = default;

  /// A name or a member, where it is declared or used.
  virtual void named(Context& context, const Span& name, const Item& item) = 0;
  /// What lies before the dot of a member, which may not exist.
  virtual void opened(Context& context, const Span& member, const Item& whole) = 0;
  virtual void called(Context& context, const Span& call, const Item& callee, std::span<const Operand> arguments,
                      const Item& result) = 0;
  virtual void entered(const syntax::Function& function) = 0;
  virtual bool has_entered(const syntax::Function& function) const = 0;
};

}  // namespace spate::dsl
