#include "spate/compiler/ir/walk.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace spate::ir {
namespace {

void add_reached(const Module& module, FunctionId function, std::vector<bool>& seen, std::vector<FunctionId>& order) {
  if (seen[function.index]) return;
  seen[function.index] = true;
  walk(module, module[function].body, [&](ValueId id) {
    if (module[id].calls()) add_reached(module, module[id].callee(), seen, order);
  });
  order.push_back(function);
}

/// Whether a break in the block leaves the loop that the block is in.
bool breaks(const Module& module, BlockId block) {
  return std::ranges::any_of(module[block].values, [&](ValueId id) {
    const Value& value = module[id];
    return value.op == Op::Break ||
           (value.op == Op::If && (breaks(module, value.blocks[0]) || breaks(module, value.blocks[1])));
  });
}

class Rewriter {
 public:
  Rewriter(Module& module, const Rule& rule) : module_(module), rule_(rule) {}

  void rewrite_block(BlockId block) {
    const std::vector<ValueId> before = std::exchange(module_[block].values, {});
    module_[block].values.reserve(before.size());
    Builder builder(module_, block);
    for (const ValueId id : before) {
      if (builder.ended()) break;
      Value& value = module_[id];
      for (ValueId& operand : value.operands) {
        if (const auto found = replacements_.find(operand.index); found != replacements_.end()) operand = found->second;
      }
      for (const BlockId inner : value.blocks) {
        if (inner) rewrite_block(inner);
      }
      builder.block = block;
      builder.span = value.span;
      const ValueId result = rule_(builder, id);
      if (result == id) {
        module_[block].values.push_back(id);
      } else if (result) {
        replacements_[id.index] = result;
        // The source's name stays with what now computes the value.
        if (result.index > id.index && !info(value.op).is(kWrites)) builder.named(value.name, result);
      }
    }
  }

 private:
  Module& module_;
  const Rule& rule_;
  std::unordered_map<uint32_t, ValueId> replacements_;
};

}  // namespace

void walk(const Module& module, BlockId block, const std::function<void(ValueId)>& visit) {
  for (const ValueId id : module[block].values) {
    visit(id);
    for (const BlockId inner : module[id].blocks) {
      if (inner) walk(module, inner, visit);
    }
  }
}

void walk(const Module& module, const std::function<void(ValueId)>& visit) {
  for (const FunctionId function : reached_functions(module, module.entry)) walk(module, module[function].body, visit);
}

std::vector<FunctionId> reached_functions(const Module& module, FunctionId root) {
  std::vector<bool> seen(module.functions.size());
  std::vector<FunctionId> order;
  add_reached(module, root, seen, order);
  return order;
}

ValueId root_of(const Module& module, ValueId pointer) {
  while (module[pointer].op == Op::Element) pointer = module[pointer].operands[0];
  return pointer;
}

bool falls_through(const Module& module, BlockId block) {
  return std::ranges::all_of(module[block].values, [&](ValueId id) {
    const Value& value = module[id];
    if (value.op == Op::If) return falls_through(module, value.blocks[0]) || falls_through(module, value.blocks[1]);
    if (value.op == Op::Loop) return breaks(module, value.blocks[0]);
    return !info(value.op).is(kJump);
  });
}

std::vector<GlobalUse> global_uses(const Module& module, FunctionId root) {
  std::vector<GlobalUse> uses(module.globals.size());
  const auto note = [&](ValueId id) {
    const Value& value = module[id];
    const OpInfo& about = info(value.op);
    if (!about.is(kReads) && !about.is(kWrites)) return;
    for (const ValueId operand : value.operands) {
      const Value& place = module[root_of(module, operand)];
      if (place.op != Op::Global) continue;
      const Global& global = module[place.global()];
      const bool read_only = value.op == Op::Intrinsic && global.space != Space::Workgroup && !global.writable;
      GlobalUse& use = uses[place.global().index];
      use.reads |= about.is(kReads);
      use.writes |= about.is(kWrites) && value.op != Op::AtomicLoad && !read_only;
      use.atomic |= about.is(kAtomic);
    }
  };
  for (const FunctionId function : reached_functions(module, root)) walk(module, module[function].body, note);
  return uses;
}

void rewrite(Module& module, FunctionId function, const Rule& rule) {
  Rewriter(module, rule).rewrite_block(module[function].body);
}

void rewrite(Module& module, const Rule& rule) {
  for (const FunctionId function : reached_functions(module, module.entry)) rewrite(module, function, rule);
}

}  // namespace spate::ir
