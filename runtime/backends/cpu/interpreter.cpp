#include "spate/runtime/backends/cpu/interpreter.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/evaluate.hpp"
#include "spate/runtime/backends/cpu/address_space.hpp"
#include "spate/runtime/backends/cpu/arithmetic.hpp"

namespace spate::backends::cpu {
namespace {

using ir::Op;
using ir::ValueId;

void move_into(Lanes& to, Lanes& from) {
  const auto middle = to.insert(to.end(), from.begin(), from.end());
  std::inplace_merge(to.begin(), middle, to.end());
  from.clear();
}

class Interpreter {
 public:
  Interpreter(const Code& code, const Launch& launch)
      : code_(code),
        module_(code.module()),
        launch_(launch),
        registers_(code),
        reporter_(module_),
        memory_(code, launch.arguments, registers_, reporter_) {}

  void run_workgroup(const Groups& id) {
    group_ = id;
    reporter_.start_workgroup(id);
    memory_.start_workgroup();
    Lanes lanes(code_.invocations());
    std::iota(lanes.begin(), lanes.end(), 0U);
    run_block(module_[module_.entry].body, lanes, {});
    reporter_.end_phase();
  }

 private:
  /// Where invocations go when they jump.
  struct Exits {
    Lanes* broken = nullptr;
    Lanes* continued = nullptr;
    ValueId call;  ///< It takes a returned value.
  };

  /// Leaves in `lanes` those that reach the block's end.
  void run_block(ir::BlockId block, Lanes& lanes, const Exits& exits) {
    for (const ValueId id : module_[block].values) {
      if (lanes.empty()) return;
      const ir::Value& value = module_[id];
      switch (value.op) {
        case Op::If: run_if(value, lanes, exits); break;
        case Op::Loop: run_loop(value, lanes, exits); break;
        case Op::Break: move_into(*exits.broken, lanes); break;
        case Op::Continue: move_into(*exits.continued, lanes); break;
        case Op::Return:
          if (!value.operands.empty()) copy(exits.call, 0, value.operands[0], lanes);
          lanes.clear();
          break;
        default: run_instruction(id, value, lanes);
      }
    }
  }

  void run_if(const ir::Value& value, Lanes& lanes, const Exits& exits) {
    const uint64_t* condition = registers_.row(value.operands[0]);
    const auto fails = [condition](uint32_t lane) { return condition[lane] == 0; };
    Lanes others;
    std::ranges::copy_if(lanes, std::back_inserter(others), fails);
    std::erase_if(lanes, fails);
    run_block(value.blocks[0], lanes, exits);
    run_block(value.blocks[1], others, exits);
    move_into(lanes, others);
  }

  void run_loop(const ir::Value& value, Lanes& lanes, const Exits& outer) {
    Lanes broken;
    Lanes continued;
    const Exits exits{.broken = &broken, .continued = &continued, .call = outer.call};
    while (!lanes.empty()) {
      run_block(value.blocks[0], lanes, exits);
      move_into(lanes, continued);
      run_block(value.blocks[1], lanes, exits);
    }
    lanes = std::move(broken);
  }

  void run_call(ValueId id, Lanes lanes) {
    const ir::Function& callee = module_[module_[id].callee()];
    for (size_t i = 0; i < callee.parameters.size(); ++i) copy(callee.parameters[i], 0, module_[id].operands[i], lanes);
    reporter_.enter_call(id);
    run_block(callee.body, lanes, {.call = id});
    reporter_.leave_call();
  }

  void run_instruction(ValueId id, const ir::Value& value, const Lanes& lanes) {
    switch (value.op) {
      case Op::Variable: return memory_.variable(id, lanes);
      case Op::Element: return memory_.element(id, lanes);
      case Op::Load: return memory_.load(id, lanes);
      case Op::Store: return memory_.store(id, lanes);
      case Op::Construct: return construct(id, value, lanes);
      case Op::Extract: return extract(id, value, lanes);
      case Op::Call: return run_call(id, lanes);
      case Op::Print: return print(value, lanes);
      case Op::Assert:
        for (const uint32_t lane : lanes) {
          if (registers_.row(value.operands[0])[lane] == 0) reporter_.failed_assertion(id, lane);
        }
        return;
      case Op::Barrier:
        if (lanes.size() != code_.invocations()) reporter_.divergent_barrier(id, lanes, code_.invocations());
        return reporter_.end_phase();
      default: break;
    }
    if (ir::can_evaluate(value.op)) return run_arithmetic(module_, id, lanes, registers_);
    if (ir::info(value.op).is(ir::kAtomic)) return memory_.atomic(id, lanes);
    if (ir::info(value.op).is(ir::kCollective))
      return run_collective(module_, id, lanes, launch_.subgroup_size, registers_);
    for (uint32_t axis = 0; axis < module_[value.type].count; ++axis) {
      for (const uint32_t lane : lanes) registers_.row(id, axis)[lane] = position(value.op, axis, lane);
    }
  }

  uint32_t position(Op op, uint32_t axis, uint32_t lane) const {
    switch (op) {
      case Op::LocalId: return local_id(module_, lane)[axis];
      case Op::GroupId: return group_[axis];
      case Op::GlobalId: return (group_[axis] * module_.workgroup_size[axis]) + local_id(module_, lane)[axis];
      case Op::GroupCount: return launch_.groups[axis];
      case Op::LocalIndex: return lane;
      case Op::SubgroupSize: return launch_.subgroup_size;
      case Op::SubgroupLane: return lane % launch_.subgroup_size;
      case Op::SubgroupId: return lane / launch_.subgroup_size;
      default: bug("the interpreter lacks {}", ir::info(op).name);
    }
  }

  static void copy_row(uint64_t* to, const uint64_t* from, const Lanes& lanes) {
    for (const uint32_t lane : lanes) to[lane] = from[lane];
  }

  /// Copies a whole value to `to`'s registers from `first` on, and gives the register after them.
  size_t copy(ValueId to, size_t first, ValueId from, const Lanes& lanes) {
    const size_t count = code_.leaves(from).size();
    for (size_t i = 0; i < count; ++i) copy_row(registers_.row(to, first + i), registers_.row(from, i), lanes);
    return first + count;
  }

  void construct(ValueId id, const ir::Value& value, const Lanes& lanes) {
    const size_t count = code_.leaves(id).size();
    for (size_t i = 0; i < count && value.operands.empty(); ++i) {
      for (const uint32_t lane : lanes) registers_.row(id, i)[lane] = 0;
    }
    // A lone scalar goes round again until it has filled the vector.
    for (size_t filled = 0; filled < count && !value.operands.empty();) {
      for (const ValueId part : value.operands) filled = copy(id, filled, part, lanes);
    }
  }

  void extract(ValueId id, const ir::Value& value, const Lanes& lanes) {
    const ir::Value& whole = module_[value.operands[0]];
    const ir::Type& type = module_[whole.type];
    const uint64_t* index = registers_.row(value.operands[1]);
    if (type.kind != ir::TypeKind::Vector) {
      const size_t first = code_.first_leaf(whole.type, static_cast<uint32_t>(index[0]));
      for (size_t i = 0; i < code_.leaves(id).size(); ++i) {
        copy_row(registers_.row(id, i), registers_.row(value.operands[0], first + i), lanes);
      }
      return;
    }
    for (const uint32_t lane : lanes) {
      if (index[lane] >= type.count) {
        reporter_.out_of_bounds(id, lane, whole.name.empty() ? module_.types.name(whole.type) : whole.name, index[lane],
                                type.count);
      }
      registers_.row(id)[lane] = registers_.row(value.operands[0], index[lane])[lane];
    }
  }

  void print(const ir::Value& value, const Lanes& lanes) {
    for (const uint32_t lane : lanes) {
      std::string line;
      std::string_view rest = value.name;
      for (const ValueId operand : value.operands) {
        const ir::Type& type = module_.type_of(operand);
        std::vector<std::string> parts;
        parts.reserve(type.count);
        for (uint32_t i = 0; i < type.count; ++i)
          parts.push_back(ir::to_text(type.scalar, registers_.row(operand, i)[lane]));
        const size_t hole = std::min(rest.find("{}"), rest.size());
        line += rest.substr(0, hole);
        line += type.count == 1 ? parts[0] : fmt::format("({})", fmt::join(parts, ", "));
        rest.remove_prefix(std::min(hole + 2, rest.size()));
      }
      fmt::print(stderr, "{}: {}{}\n", reporter_.who(lane), line, rest);
    }
  }

  const Code& code_;
  const ir::Module& module_;
  const Launch& launch_;
  Registers registers_;
  Reporter reporter_;
  AddressSpace memory_;
  Groups group_{};
};

}  // namespace

void interpret(const Code& code, const Launch& launch) {
  Interpreter interpreter(code, launch);
  for (uint32_t z = 0; z < launch.groups[2]; ++z) {
    for (uint32_t y = 0; y < launch.groups[1]; ++y) {
      for (uint32_t x = 0; x < launch.groups[0]; ++x) interpreter.run_workgroup({x, y, z});
    }
  }
}

}  // namespace spate::backends::cpu
