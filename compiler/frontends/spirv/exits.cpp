#include "spate/compiler/frontends/spirv/exits.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/validate.hpp"

namespace spate::spirv_frontend {
namespace {

using enum Statement::Kind;

bool jumps_to(const Statement& statement, Id label) {
  const auto inner = [&](const Statement& nested) { return jumps_to(nested, label); };
  return (statement.kind == Jump && statement.label == label) || std::ranges::any_of(statement.first, inner) ||
         std::ranges::any_of(statement.second, inner);
}

size_t size_of(const Statements& list) {
  size_t size = list.size();
  for (const Statement& statement : list) size += size_of(statement.first) + size_of(statement.second);
  return size;
}

Statement if_flag(Id label, bool raised, Statements then) {
  return {.kind = If,
          .condition = {.kind = Condition::Kind::Flag, .id = label, .negated = !raised},
          .first = std::move(then)};
}

class JumpAbsorber {
 public:
  explicit JumpAbsorber(Id label) : label_(label) {}

  bool needs_flag = false;

  /// With `last`, nothing runs between the end of this list and the jumps' target, so getting there is enough.
  void absorb(Statements& list, bool last, uint32_t depth) {
    const auto found = std::ranges::find_if(list, [&](const Statement& one) { return jumps_to(one, label_); });
    if (found == list.end()) return;
    if (depth > ir::kDeepestNesting) fail("a function has more than {} early exits in a row", ir::kDeepestNesting);
    Statements rest(std::make_move_iterator(found + 1), std::make_move_iterator(list.end()));
    list.erase(found + 1, list.end());
    Statement& statement = list.back();

    if (statement.kind == Jump) {
      list.pop_back();
      if (!last) list.push_back(raise());
      return;
    }
    if (statement.kind == Loop) {
      break_out(statement.first);
    } else {
      if (!falls_through(statement.first)) {
        if (falls_through(statement.second)) append(statement.second, std::exchange(rest, {}));
      } else if (!falls_through(statement.second)) {
        append(statement.first, std::exchange(rest, {}));
      }
      absorb(statement.first, last && rest.empty(), depth + 1);
      absorb(statement.second, last && rest.empty(), depth + 1);
    }
    if (rest.empty()) return;
    absorb(rest, last, depth + 1);
    list.push_back(if_flag(label_, false, std::move(rest)));
  }

 private:
  Statement raise() {
    needs_flag = true;
    return {.kind = Raise, .label = label_};
  }

  /// Within a loop, a jump raises the flag and breaks out of one loop after another.
  void break_out(Statements& list) {
    Statements rewritten;
    for (Statement& statement : list) {
      const bool jumps = jumps_to(statement, label_);
      const Statement::Kind kind = statement.kind;
      if (jumps && kind == Jump) {
        append(rewritten, {raise(), {.kind = Break}});
        continue;
      }
      if (jumps) {
        break_out(statement.first);
        break_out(statement.second);
      }
      rewritten.push_back(std::move(statement));
      if (jumps && kind == Loop) rewritten.push_back(if_flag(label_, true, {{.kind = Break}}));
    }
    list = std::move(rewritten);
  }

  Id label_;
};

void drop_last_continue(Statements& list) {
  if (list.empty()) return;
  if (list.back().kind == Continue) {
    list.pop_back();
  } else if (list.back().kind == If) {
    drop_last_continue(list.back().first);
    drop_last_continue(list.back().second);
  }
}

/// Whether the second branch makes the better guard, or the only branch.
bool should_swap(const Statement& branch) {
  if (branch.second.empty()) return false;
  if (branch.first.empty()) return true;
  if (falls_through(branch.second)) return false;
  if (falls_through(branch.first)) return true;
  const auto cost = [](const Statements& list) { return std::pair(list.back().kind == Continue, size_of(list)); };
  return cost(branch.second) < cost(branch.first);
}

}  // namespace

void append(Statements& list, Statements more) { std::ranges::move(more, std::back_inserter(list)); }

bool falls_through(const Statements& list) {
  if (list.empty()) return true;
  const Statement& last = list.back();
  return last.kind == If ? falls_through(last.first) || falls_through(last.second) : last.kind < Break;
}

bool replace_jumps(Statements& list, Id label, Statement::Kind replacement) {
  bool any = false;
  for (Statement& statement : list) {
    if (statement.kind == Jump && statement.label == label) {
      statement.kind = replacement;
      any = true;
    } else if (statement.kind == If) {
      any |= replace_jumps(statement.first, label, replacement);
      any |= replace_jumps(statement.second, label, replacement);
    }
  }
  return any;
}

bool absorb_jumps(Statements& list, Id label) {
  JumpAbsorber absorber(label);
  absorber.absorb(list, true, 0);
  if (absorber.needs_flag) list.insert(list.begin(), {.kind = Lower, .label = label});
  return falls_through(list);
}

void flatten(Statements& list) {
  Statements flat;
  for (Statement& statement : list) {
    flatten(statement.first);
    flatten(statement.second);
    Statements after;
    if (statement.kind == Loop) {
      drop_last_continue(statement.first);
    } else if (statement.kind == If) {
      if (should_swap(statement)) {
        std::swap(statement.first, statement.second);
        statement.condition.negated = !statement.condition.negated;
      }
      if (!falls_through(statement.first)) after = std::exchange(statement.second, {});
    }
    flat.push_back(std::move(statement));
    append(flat, std::move(after));
  }
  list = std::move(flat);
}

}  // namespace spate::spirv_frontend
