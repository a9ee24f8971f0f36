#include "spate/compiler/ir/validate.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/workgroup.hpp"
#include "spate/compiler/ir/matrix_typing.hpp"
#include "spate/compiler/ir/typing.hpp"
#include "spate/compiler/ir/walk.hpp"

namespace spate::ir {
namespace {

struct Fault {
  std::string text;
};

class Validator {
 public:
  explicit Validator(const Module& module)
      : module_(module),
        good_types_(module.types.size()),
        placed_(module.values.size()),
        visible_(module.values.size()),
        used_blocks_(module.blocks.size()),
        call_depths_(module.functions.size()),
        unfit_for_map_(module.functions.size()) {}

  void run() {
    require(is_legal_workgroup(module_.workgroup_size), "the workgroup is empty or too large");
    for (uint32_t i = 0; i < module_.globals.size(); ++i) check_global({i});
    check_function(module_.entry, 0);
    require(module_[module_.entry].parameters.empty() && module_[module_[module_.entry].result].kind == TypeKind::Void,
            "the entry point has parameters or a result");
    if (module_.grid) check_formula(module_.grid, Scalar::U32, 3, "the grid isn't a vec3u of no parameters");
    if (module_.guard) check_formula(module_.guard, Scalar::Bool, 1, "the guard isn't a bool of no parameters");
    require(module_.tile_stages <= kMostTileStages, "there are too many tile stages");
  }

 private:
  static constexpr uint32_t kInProgress = UINT32_MAX;

  /// Where in a function a block stands.
  struct Scope {
    FunctionId function;
    bool in_loop = false;
    bool in_step = false;
  };

  static void require(bool holds, std::string_view otherwise) {
    if (!holds) throw Fault{std::string(otherwise)};
  }

  void check_formula(FunctionId id, Scalar scalar, uint32_t count, std::string_view otherwise) {
    check_function(id, 0);
    const Type& result = module_[module_[id].result];
    require(module_[id].parameters.empty() && result.is_scalar_or_vector() && result.scalar == scalar &&
                result.count == count,
            otherwise);
  }

  void check_type(TypeId id) {
    require(id.index < module_.types.size(), "a type doesn't exist");
    if (good_types_[id.index]) return;
    require(module_.types.depth_of(id) <= kDeepestNesting, "types nest too deeply");
    const Type& type = module_[id];
    if (type.kind == TypeKind::Pointer) {
      require(module_[type.element].kind != TypeKind::Pointer, "a pointer points to a pointer");
      check_type(type.element);
    }
    if (type.kind == TypeKind::Array) check_part(type.element);
    for (const Member& member : type.members) check_part(member.type);
    require(!type.is_matrix_or_tile() || is_well_formed(type), "a matrix or a tile has a bad scalar or size");
    require((type.kind == TypeKind::Struct) != type.members.empty(), "a struct has no members");
    good_types_[id.index] = true;
  }

  void check_plain(TypeId id) {
    require(id.index < module_.types.size() && is_plain(module_, id), "a value's type is unsized or a pointer");
    check_type(id);
    require(module_.types.size_of(id) <= UINT32_MAX, "a type is larger than 4 GiB");
  }

  void check_part(TypeId id) {
    check_plain(id);
    require(module_[id].kind != TypeKind::Tile, "an array or a struct holds a tile");
  }

  void check_global(GlobalId id) {
    const Global& global = module_[id];
    check_type(global.type);
    require(!holds_matrix_or_tile(module_, global.type), "a global holds a matrix or a tile");
    require(module_.values.holds(global.pointer), "a global has no pointer");
    const Value& pointer = module_[global.pointer];
    check_type(pointer.type);
    const Type& points = module_[pointer.type];
    require(pointer.op == Op::Global && pointer.immediate == id.index && points.kind == TypeKind::Pointer &&
                points.space == global.space && points.element == global.type,
            "a global and its pointer disagree");
    visible_[global.pointer.index] = true;

    if (global.space == Space::Workgroup) return check_plain(global.type);
    const Type& type = module_[global.type];
    require(global.space == Space::Uniform
                ? type.is_scalar_or_vector() && !global.writable
                : global.space == Space::Buffer && type.kind == TypeKind::Array && type.count == 0,
            "a global's type doesn't fit its space");
    require(!module_.types.holds_scalar(global.type, Scalar::Bool), "a parameter holds a bool");
    const bool of_parameter =
        global.role == Role::Declared || global.role == Role::ElementOffset || global.role == Role::DynamicIndex;
    require(!of_parameter || !global.parameters.empty(), "a parameter has no number");
  }

  /// Gives the depth of the deepest chain of calls from the function.
  uint32_t check_function(FunctionId id, uint32_t calls_above) {
    require(module_.functions.holds(id), "a function doesn't exist");
    require(call_depths_[id.index] != kInProgress, "a function calls itself");
    require(calls_above + call_depths_[id.index] <= kDeepestNesting, "calls nest too deeply");
    if (call_depths_[id.index] != 0) return call_depths_[id.index];
    call_depths_[id.index] = kInProgress;

    const Function& function = module_[id];
    check_type(function.result);
    std::vector<ValueId> calls;
    collect_calls(function.body, 0, calls);
    uint32_t depth = 1;
    for (const ValueId call : calls)
      depth = std::max(depth, 1 + check_function(module_[call].callee(), calls_above + 1));

    for (const ValueId parameter : function.parameters) {
      require(module_.values.holds(parameter) && module_[parameter].op == Op::Parameter && !placed_[parameter.index],
              "a function's parameter isn't one");
      check_plain(module_[parameter].type);
      placed_[parameter.index] = visible_[parameter.index] = true;
    }
    check_block(function.body, {.function = id});
    for (const ValueId parameter : function.parameters) visible_[parameter.index] = false;
    if (module_[function.result].kind != TypeKind::Void) {
      check_plain(function.result);
      require(!falls_through(module_, function.body), fmt::format("{} can end without a result", function.name));
    }
    return call_depths_[id.index] = depth;
  }

  /// Also proves that the blocks form a tree, which makes them safe to walk.
  void collect_calls(BlockId block, uint32_t depth, std::vector<ValueId>& calls) {
    require(module_.blocks.holds(block) && !used_blocks_[block.index], "a block doesn't exist, or stands twice");
    require(depth <= kDeepestNesting, "blocks nest too deeply");
    used_blocks_[block.index] = true;
    for (const ValueId id : module_[block].values) {
      require(module_.values.holds(id) && !placed_[id.index], "an instruction doesn't exist, or stands twice");
      placed_[id.index] = true;
      const Value& value = module_[id];
      if (value.calls()) calls.push_back(id);
      for (const BlockId inner : value.blocks) {
        if (value.op == Op::If || value.op == Op::Loop) {
          collect_calls(inner, depth + 1, calls);
        } else {
          require(!inner, "only an if or a loop has blocks");
        }
      }
    }
  }

  void check_block(BlockId block, const Scope& scope) {
    const std::vector<ValueId>& values = module_[block].values;
    for (const ValueId id : values) {
      const Value& value = module_[id];
      std::string_view fault = instruction_fault(value, scope);
      if (fault.empty() && info(value.op).is(kJump) && id != values.back()) fault = "it isn't last in its block";
      if (!fault.empty()) throw Fault{describe(value, scope, fault)};
      if (value.calls() ? value.op == Op::TileMap || unfit_for_map_[value.callee().index]
                        : !forbidden_in_map(module_, value).empty()) {
        unfit_for_map_[scope.function.index] = true;
      }
      if (value.op == Op::If) {
        for (const BlockId side : value.blocks) check_block(side, scope);
      } else if (value.op == Op::Loop) {
        check_block(value.blocks[0], {.function = scope.function, .in_loop = true, .in_step = scope.in_step});
        check_block(value.blocks[1], {.function = scope.function, .in_step = true});
      }
      visible_[id.index] = true;
    }
    for (const ValueId id : values) visible_[id.index] = false;
  }

  bool is_usable(ValueId id) {
    if (!module_.values.holds(id)) return false;
    const Value& value = module_[id];
    if (value.op != Op::Constant) return visible_[id.index];
    check_type(value.type);
    const Type& type = module_[value.type];
    return type.kind == TypeKind::Scalar &&
           std::bit_width(value.immediate) <=
               (type.scalar == Scalar::Bool ? 1 : 8 * static_cast<int>(bytes_of(type.scalar)));
  }

  std::string_view instruction_fault(const Value& value, const Scope& scope) {
    check_type(value.type);
    if (!std::ranges::all_of(value.operands, [&](ValueId id) { return is_usable(id); })) {
      return "an operand isn't defined here";
    }
    if (const std::string_view fault = typing_fault(module_, value); !fault.empty()) return fault;
    if (value.op == Op::TileMap && unfit_for_map_[value.callee().index])
      return "its function has an effect, or tells invocations apart";
    if (value.op == Op::Variable) check_plain(module_[value.type].element);
    if ((value.op == Op::Break || value.op == Op::Continue) && !scope.in_loop) return "it isn't in a loop's body";
    if (value.op == Op::Return) {
      if (scope.in_step) return "it is in a loop's step";
      const bool fits = value.operands.empty() ? module_[module_[scope.function].result].kind == TypeKind::Void
                                               : module_[value.operands[0]].type == module_[scope.function].result;
      if (!fits) return "it doesn't give the function's result type";
    }
    return {};
  }

  std::string describe(const Value& value, const Scope& scope, std::string_view fault) {
    std::string operands;
    for (const ValueId id : value.operands) {
      operands +=
          fmt::format("{}{}", operands.empty() ? "" : ", ", is_usable(id) ? module_.types.name(module_[id].type) : "?");
    }
    return fmt::format("{}({}) -> {} in {} at {}: {}", info(value.op).name, operands, module_.types.name(value.type),
                       module_[scope.function].name, to_string(value.span), fault);
  }

  const Module& module_;
  std::vector<bool> good_types_;
  std::vector<bool> placed_;
  std::vector<bool> visible_;
  std::vector<bool> used_blocks_;
  std::vector<uint32_t> call_depths_;
  std::vector<bool> unfit_for_map_;  ///< By function.
};

}  // namespace

std::optional<std::string> find_fault(const Module& module) {
  try {
    Validator(module).run();
  } catch (Fault& fault) {
    return std::move(fault.text);
  }
  return std::nullopt;
}

ValidModule::ValidModule(Module module) : module_(std::move(module)) {
  if (const auto fault = find_fault(module_)) bug("the IR of {} is invalid: {}", module_.attributes.id(), *fault);
}

}  // namespace spate::ir
