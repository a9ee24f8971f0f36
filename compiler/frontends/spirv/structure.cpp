#include "spate/compiler/frontends/spirv/structure.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/frontends/spirv/exits.hpp"
#include "spate/compiler/ir/validate.hpp"

namespace spate::spirv_frontend {
namespace {

using enum Statement::Kind;

/// One target of a switch, with the values that lead there. The default target lists none.
struct Case {
  Id label = 0;
  std::vector<uint64_t> values;
};

/// The default target is last.
std::vector<Case> cases_of(const Binary& binary, const Instruction& choice) {
  const uint32_t width = binary.type_of(choice[0])[0];
  const size_t words = width == 64 ? 2 : 1;
  std::vector<Case> cases;
  for (size_t at = 2; at < choice.operands.size(); at += words + 1) {
    const Id label = choice[at + words];
    if (label == choice[1]) continue;
    auto known = std::ranges::find(cases, label, &Case::label);
    if (known == cases.end()) known = cases.insert(known, {.label = label});
    known->values.push_back(words == 2 ? choice[at] | uint64_t{choice[at + 1]} << 32U
                                       : choice[at] & (UINT32_MAX >> (32 - width)));
  }
  cases.push_back({.label = choice[1]});
  return cases;
}

/// Reads constructs from the inside out. Each exit starts as a Jump, which the construct that owns its label resolves.
class Structurer {
 public:
  Structurer(const Binary& binary, const Function& function, Returns returns)
      : binary_(binary), function_(function), returns_(returns) {
    find_predecessors();
  }

  Statements run() {
    Statements list;
    follow(function_.labels.front(), list);
    absorb_jumps(list, end_label());
    flatten(list);
    return list;
  }

 private:
  const BasicBlock& block(Id label) const { return binary_.blocks.at(label); }
  Id end_label() const { return function_.definition->result; }

  std::vector<Id> successors(Id label) const {
    const Instruction& last = *block(label).terminator;
    if (last.op == SpvOpBranch) return {last[0]};
    if (last.op == SpvOpBranchConditional) return {last[1], last[2]};
    if (last.op != SpvOpSwitch) return {};
    return cases_of(binary_, last) | std::views::transform(&Case::label) | std::ranges::to<std::vector>();
  }

  /// Also numbers the blocks in post-order, in which a case comes after the one that it falls into.
  void find_predecessors() {
    const Id entry = function_.labels.front();
    std::vector<std::pair<Id, std::vector<Id>>> stack{{entry, successors(entry)}};
    while (!stack.empty()) {
      auto& [label, pending] = stack.back();
      if (pending.empty()) {
        post_order_.emplace(label, post_order_.size());
        stack.pop_back();
        continue;
      }
      const Id next = pending.back();
      pending.pop_back();
      predecessors_[next].push_back(label);
      if (predecessors_[next].size() == 1) stack.emplace_back(next, successors(next));
    }
  }

  /// Appends all that runs from a block until an exit.
  void follow(Id label, Statements& list) {
    if (++depth_ > ir::kDeepestNesting) fail("control flow nests more than {} deep", ir::kDeepestNesting);
    while (label != 0) {
      if (exits_.contains(label)) {
        list.push_back({.kind = Jump, .label = label});
        break;
      }
      if (!visited_.insert(label).second) fail("the control flow into block %{} is not structured", label);
      const Instruction* merge = block(label).merge;
      label = merge != nullptr && merge->op == SpvOpLoopMerge ? read_loop(label, list) : read_block(label, list);
    }
    --depth_;
  }

  void add_edge(Id from, Id to, Statements& list) const {
    if (!block(to).phis.empty()) list.push_back({.kind = Edge, .label = to, .from = from});
  }

  Statements branch(Id from, Id to) {
    Statements list;
    add_edge(from, to, list);
    follow(to, list);
    return list;
  }

  /// Appends a block, and the selection that it heads. Gives the block that comes next, or 0.
  Id read_block(Id label, Statements& list) {
    const BasicBlock& current = block(label);
    const Instruction& last = *current.terminator;
    if (!current.phis.empty() || !current.code.empty()) list.push_back({.kind = Code, .label = label});
    switch (last.op) {
      case SpvOpReturn:
      case SpvOpReturnValue:
        if (returns_ == Returns::Kept) {
          list.push_back({.kind = Return, .source = &last});
        } else {
          if (last.op == SpvOpReturnValue) list.push_back({.kind = Result, .source = &last});
          list.push_back({.kind = Jump, .label = end_label()});
        }
        return 0;
      case SpvOpUnreachable: return 0;
      case SpvOpBranch: add_edge(label, last[0], list); return last[0];
      case SpvOpBranchConditional:
      case SpvOpSwitch: return read_selection(label, list);
      default: fail("{} is not supported in a kernel", name_of(last.op));
    }
  }

  Id read_selection(Id label, Statements& list) {
    const Instruction& last = *block(label).terminator;
    const Instruction* header = block(label).merge;
    // The merge block is an exit already when it stands in for a continue target.
    const bool merges = header != nullptr && header->op == SpvOpSelectionMerge && !exits_.contains((*header)[0]);
    const Id merge = merges ? (*header)[0] : 0;
    if (merges) exits_.insert(merge);

    // A block that several branches reach before the merge is placed after them, and jumped to.
    const std::vector<Id> shared = shared_blocks(successors(label));
    exits_.insert(shared.begin(), shared.end());
    Statements inner;
    if (last.op == SpvOpSwitch) {
      inner = choose(label, cases_of(binary_, last));
    } else if (last[1] == last[2]) {
      inner = branch(label, last[1]);
    } else {
      inner.push_back({.kind = If,
                       .source = &last,
                       .condition = {.id = last[0]},
                       .first = branch(label, last[1]),
                       .second = branch(label, last[2])});
    }
    for (const Id target : shared) {
      exits_.erase(target);
      if (absorb_jumps(inner, target)) follow(target, inner);
    }
    exits_.erase(merge);
    const bool goes_on = merges && absorb_jumps(inner, merge) && post_order_.contains(merge);
    append(list, std::move(inner));
    return goes_on ? merge : 0;
  }

  /// In the order in which they run: the cases that others fall into, and other blocks where two branches meet.
  std::vector<Id> shared_blocks(const std::vector<Id>& targets) {
    // Each block takes its owner from its predecessors, which come before it: a branch's first block, or a shared one.
    std::map<size_t, Id, std::greater<>> pending;
    std::unordered_map<Id, Id> owners;
    std::set<Id> meetings;
    const auto arrive = [&](Id label, Id owner) {
      if (exits_.contains(label)) return;
      pending[post_order_[label]] = label;
      if (owners.try_emplace(label, owner).first->second != owner) meetings.insert(label);
    };
    for (const Id target : targets) arrive(target, target);
    if (pending.size() < 2) return {};
    std::vector<Id> shared;
    while (!pending.empty()) {
      const auto [order, label] = *pending.begin();
      pending.erase(pending.begin());
      if (meetings.contains(label)) shared.push_back(owners[label] = label);
      for (const Id next : successors(label)) {
        if (post_order_[next] < order) arrive(next, owners[label]);
      }
    }
    return shared;
  }

  /// A few cases make a chain of tests. Many are halved, so that the nesting stays shallow.
  Statements choose(Id label, std::span<const Case> cases) {
    constexpr size_t kLongestChain = 8;
    if (cases.size() == 1) return branch(label, cases[0].label);
    const size_t count = cases.size() > kLongestChain ? cases.size() / 2 : 1;
    const Instruction* choice = block(label).terminator;
    Statements list(1);
    list[0] = {.kind = If,
               .source = choice,
               .condition = {.kind = Condition::Kind::Case, .id = (*choice)[0]},
               .first = choose(label, cases.first(count)),
               .second = choose(label, cases.subspan(count))};
    for (const Case& one : cases.first(count)) list[0].condition.cases.append_range(one.values);
    return list;
  }

  /// Slang wraps a loop's body in a switch with only a default, and puts the increment between that and an empty
  /// continue construct. Taking the switch's merge block as the continue target gives the source's loop back.
  Id step_of(Id header) {
    const Id declared = (*block(header).merge)[1];
    const auto straight_from = [&](Id label, Id last) {
      while (label != last && block(label).terminator->op == SpvOpBranch) {
        label = (*block(label).terminator)[0];
        if (predecessors_[label].size() != 1 || (block(label).merge != nullptr && label != last)) {
          return block(label).terminator->op == SpvOpSwitch && predecessors_[label].size() == 1 ? label : 0;
        }
      }
      return label;
    };
    const Id wrapper = straight_from(header, declared);
    if (wrapper == 0 || wrapper == declared || block(wrapper).merge == nullptr) return declared;
    const Instruction& choice = *block(wrapper).terminator;
    if (choice.op != SpvOpSwitch || choice.operands.size() != 2) return declared;
    const Id merge = (*block(wrapper).merge)[0];
    const bool leads_there =
        post_order_.contains(merge) && block(merge).merge == nullptr && straight_from(merge, declared) == declared;
    return leads_there ? merge : declared;
  }

  Id read_loop(Id header, Statements& list) {
    const Instruction& declaration = *block(header).merge;
    const Id merge = declaration[0];
    const Id step = step_of(header);
    Statement loop{.kind = Loop, .source = &declaration};

    exits_.insert({merge, header, step});
    follow(read_block(header, loop.first), loop.first);
    if (step != header) {
      exits_.erase(step);
      if (post_order_.contains(step)) follow(step, loop.second);
    }
    exits_.erase(header);
    exits_.erase(merge);

    // The IR's step can't leave the loop, so one that may (do ... while) joins the body.
    if (replace_jumps(loop.second, merge, Break)) {
      if (absorb_jumps(loop.first, step)) append(loop.first, std::move(loop.second));
      loop.second.clear();
      replace_jumps(loop.first, header, Continue);
    } else {
      replace_jumps(loop.first, step, Continue);
      absorb_jumps(loop.second, header);
    }
    replace_jumps(loop.first, merge, Break);
    list.push_back(std::move(loop));
    return post_order_.contains(merge) ? merge : 0;
  }

  const Binary& binary_;
  const Function& function_;
  Returns returns_;
  std::unordered_map<Id, std::vector<Id>> predecessors_;
  std::unordered_map<Id, size_t> post_order_;  ///< Holds only the blocks that can be reached.
  std::set<Id> exits_;                         ///< Where the constructs that are being read may jump.
  std::set<Id> visited_;
  uint32_t depth_ = 0;
};

}  // namespace

Statements structure(const Binary& binary, const Function& function, Returns returns) {
  return Structurer(binary, function, returns).run();
}

}  // namespace spate::spirv_frontend
