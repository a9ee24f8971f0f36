#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "spate/compiler/passes/tiles/code.hpp"
#include "spate/compiler/passes/tiles/uses.hpp"

namespace spate::passes::tiles {

/// The part of a loop that decides whether there is another turn, and where that turn's tiles are. Run on copies of its
/// variables, it can go some turns ahead of the loop.
class Lookahead {
 public:
  /// `loads` stand directly in the loop's body. None unless the loop is only left by one test before them, writes no
  /// buffer, and finds their places without meeting or changing anything but variables.
  static std::optional<Lookahead> of(const ir::Module& module, const Uses& uses, ir::ValueId loop,
                                     const std::vector<ir::ValueId>& loads);

  /// Before the loop: copies the variables.
  void start(Code& code);
  /// Runs one turn, if the loop will have it, and gives `fetch` the copies of that turn's values.
  void advance(Code& code, const std::function<void(const Copier&)>& fetch) const;

 private:
  class Slicer;

  std::vector<ir::ValueId> statements_;  ///< In order, with the test.
  ir::ValueId test_;
  std::vector<ir::ValueId> variables_;
  std::vector<ir::ValueId> copies_;
  ir::ValueId more_;
};

}  // namespace spate::passes::tiles
