#include "spate/compiler/targets/spirv/workgroup_tiles.hpp"

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/known_multiple.hpp"
#include "spate/compiler/passes/tiles/uses.hpp"
#include "spate/compiler/passes/tiles/view.hpp"
#include "spate/compiler/targets/spirv/intrinsics.hpp"
#include "spate/compiler/targets/spirv/whole_turns.hpp"

namespace spate::targets::spirv {
namespace {

using ir::MatrixUse;
using ir::Op;
using ir::TypeId;
using ir::ValueId;
using passes::tiles::Code;
using passes::tiles::Expr;
using passes::tiles::View;
using enum ir::TileOperand;

class WorkgroupLowering {
 public:
  WorkgroupLowering(ir::Module& module, const workgroup_matrices::Grain& grain)
      : module_(module), grain_(grain), needed_(needed_forms(module)), builder_(module), code_(builder_, functions_) {}

  void run() {
    ir::rewrite(module_, module_.entry, [&](const ir::Builder& at, ValueId id) {
      if (!passes::tiles::touches_tiles(module_, id)) return id;
      builder_.block = at.block;
      builder_.span = at.span;
      lower(id);
      return ValueId{};
    });
  }

 private:
  /// An element's f32, from its row, its column, and the arguments of a map.
  using ElementRule = std::function<Expr(const Expr& row, const Expr& column, std::span<const ValueId> arguments)>;

  using Access = std::function<void(std::vector<ValueId> tensor, bool whole)>;
  /// What is known of an access. Each includes those before it.
  enum class Known : uint8_t { LayerAligned, RowsAligned, Whole };

  TypeId type_of(const ir::Type& tile, Form form, Scalar scalar) {
    const uint32_t columns = tile.columns == 1 ? grain_.n : tile.columns;
    return module_.types.add({.kind = ir::TypeKind::Tile,
                              .scalar = scalar,
                              .count = form.transposed ? columns : tile.count,
                              .columns = form.transposed ? tile.count : columns,
                              .use = form.use});
  }
  TypeId accumulator_type(const ir::Type& tile) { return type_of(tile, {}, Scalar::F32); }

  ValueId matrix(ValueId tile, Form form = {}) const {
    const ir::Value& value = module_[tile];
    return value.op == Op::TileTranspose ? matrix(value.operands[0], form.flipped()) : matrices_.at({tile, form});
  }

  ValueId intrinsic(Intrinsic which, TypeId type, std::vector<ValueId> operands, bool whole = false) {
    return builder_.append({.op = Op::Intrinsic,
                            .type = type,
                            .operands = std::move(operands),
                            .immediate = std::to_underlying(which),
                            .native = whole});
  }

  ValueId convert(TypeId type, ValueId from) {
    if (module_[from].type == type) return from;
    return builder_.append({.op = Op::TileConvert, .type = type, .operands = {from}});
  }

  void lower(ValueId id) {
    const ir::Value& value = module_[id];
    const ir::Type& type = module_[value.type];
    const auto operand = [&](size_t i) { return matrix(value.operands[i]); };
    switch (value.op) {
      case Op::Variable:
        variables_[id] = builder_.variable(value.name, accumulator_type(module_[type.element]),
                                           value.operands.empty() ? ValueId{} : operand(0));
        return;
      case Op::Store: return builder_.store(variables_.at(value.operands[0]), operand(1));
      case Op::Load: return define(id, builder_.load(variables_.at(value.operands[0])));
      case Op::Construct: return define(id, builder_.zero(accumulator_type(type)));
      case Op::TileTranspose: return;
      case Op::TileLoad:
        for (const Form form : needed_.at(id)) matrices_[{id, form}] = load(value, form);
        return;
      case Op::TileStore: return store(value);
      case Op::TileConvert: return define_rounded(id, operand(0));
      case Op::TileMap: return define(id, map(value));
      case Op::TileReduce: {
        constexpr std::array kByReduction{Intrinsic::RowSum, Intrinsic::RowMax, Intrinsic::RowMin};
        const bool single = module_.type_of(value.operands[0]).columns == 1;
        return define_rounded(
            id,
            single ? operand(0) : intrinsic(kByReduction.at(value.immediate), accumulator_type(type), {operand(0)}));
      }
      case Op::TileMulAdd:
        return define(id,
                      builder_.append({.op = Op::TileMulAdd,
                                       .type = accumulator_type(type),
                                       .operands = {matrix(value.operands[0], {.use = MatrixUse::A}),
                                                    matrix(value.operands[1], {.use = MatrixUse::B}), operand(2)}}));
      default: bug("{} can't take or give a tile", info(value.op).name);
    }
  }

  /// Makes the forms that are needed of a computed tile, where it is computed.
  void define(ValueId tile, ValueId accumulator) {
    const ir::Type& type = module_.type_of(tile);
    unrounded_[tile] = matrices_[{tile, {}}] = accumulator;
    for (const Form form : needed_.at(tile)) {
      if (!form.is_factor()) continue;
      const TypeId wanted = type_of(type, form, type.scalar);
      matrices_[{tile, form}] =
          form.transposed ? intrinsic(Intrinsic::Transpose, wanted, {accumulator}) : convert(wanted, accumulator);
    }
  }

  /// The same for values that the tile's scalar may not hold. Products and stores round to f16 as they convert; but
  /// NVIDIA's conversion to bf16 truncates.
  void define_rounded(ValueId tile, ValueId accumulator) {
    const Scalar scalar = module_.type_of(tile).scalar;
    const auto round = [&](const Expr&, const Expr&, auto given) { return Expr(builder_.convert(scalar, given[0])); };
    const ValueId rounded = scalar == Scalar::F32 ? accumulator : per_element("round_element", {accumulator}, round);
    define(tile, scalar == Scalar::F16 ? accumulator : rounded);
    matrices_[{tile, {}}] = rounded;
  }

  /// The first argument is an accumulator of the result's type.
  ValueId per_element(std::string name, std::vector<ValueId> arguments, const ElementRule& rule) {
    const TypeId u32 = module_.types.scalar(Scalar::U32);
    const TypeId f32 = module_.types.scalar(Scalar::F32);
    std::vector<ir::Member> parameters{{"row", u32}, {"column", u32}};
    for (const ValueId argument : arguments) {
      const bool is_tile = module_.type_of(argument).kind == ir::TypeKind::Tile;
      parameters.push_back({module_[argument].name, is_tile ? f32 : module_[argument].type});
    }
    const ir::FunctionId function = builder_.add_function(std::move(name), parameters, f32);
    const std::vector<ValueId> given = module_[function].parameters;
    builder_.within(module_[function].body, [&] {
      builder_.jump(Op::Return, code_.build(to(Scalar::F32, rule(given[0], given[1], std::span(given).subspan(2)))));
    });
    const TypeId type = module_[arguments[0]].type;
    return builder_.append(
        {.op = Op::TileMap, .type = type, .operands = std::move(arguments), .immediate = function.index});
  }

  ValueId map(const ir::Value& value) {
    const ir::Type& type = module_[value.type];
    const TypeId result = accumulator_type(type);
    std::vector<ValueId> arguments{builder_.zero(result)};
    for (const ValueId operand : value.operands) {
      if (module_.type_of(operand).kind != ir::TypeKind::Tile) {
        arguments.push_back(operand);
        continue;
      }
      const ValueId given = matrix(operand);
      arguments.push_back(module_[given].type == result ? given : intrinsic(Intrinsic::RowAny, result, {given}));
    }
    const bool starts_with_tile = arguments.size() > 1 && module_[arguments[1]].type == result;
    if (starts_with_tile) arguments.erase(arguments.begin());

    return per_element("map_element", std::move(arguments), [&](const Expr& row, const Expr& column, auto given) {
      std::vector<ValueId> passed{code_.build(row), code_.build(type.columns == 1 ? code_.number(0) : column)};
      for (size_t i = 0; i < value.operands.size(); ++i) {
        const ir::Type& own = module_.type_of(value.operands[i]);
        const ValueId argument = given[starts_with_tile ? i : i + 1];
        passed.push_back(own.kind == ir::TypeKind::Tile ? builder_.convert(own.scalar, argument) : argument);
      }
      return Expr(builder_.call(value.callee(), std::move(passed)));
    });
  }

  /// The operands of a tensor that is one layer of a view. Masks show the driver what starts on 16 bytes.
  std::vector<ValueId> layer_tensor(const ir::Value& access, Known known) {
    const View view(code_, access, false);
    const uint32_t run = 16 / bytes_of(view.scalar());
    const auto masked = [&](bool aligned, const Expr& count) {
      return code_.build(aligned ? count & ~(run - 1) : count);
    };
    const bool whole = known == Known::Whole;
    return {code_.at(view.buffer(), masked(true, view[Layer] * view[LayerStride])),
            code_.build(whole ? view[Rows] : select(view[Layer] < view[Layers], view[Rows], 0)),
            masked(known != Known::LayerAligned, view[RowStride]),
            access.operand(Row),
            access.operand(Columns),
            builder_.u32(1),
            masked(whole || passes::known_multiple(module_, access.operand(Column)) >= run, view[Column])};
  }

  /// Those of the whole view, which a driver walks element by element.
  std::vector<ValueId> view_tensor(const ir::Value& access) {
    std::vector<ValueId> operands{code_.at(access.operand(Buffer), 0)};
    for (const auto which : {Layers, LayerStride, Layer, Rows, RowStride, Row, Columns}) {
      operands.push_back(access.operand(which));
    }
    operands.append_range(std::array{builder_.u32(1), access.operand(Column)});
    return operands;
  }

  /// Builds an access in each way, with the tests that choose the fastest one that is right.
  void in_each_way(const ir::Value& access, const Access& build) {
    const auto whole = [&] { build(layer_tensor(access, Known::Whole), true); };
    if (access.native) return whole();
    code_.either(is_whole(code_, access), whole, [&] { in_clipped_ways(access, build); });
  }

  void in_clipped_ways(const ir::Value& access, const Access& build) {
    const View view(code_, access, false);
    code_.either(
        view[Layer] * view[LayerStride] % (16 / bytes_of(view.scalar())) == 0,
        [&] { build(layer_tensor(access, Known::LayerAligned), false); }, [&] { build(view_tensor(access), false); });
  }

  ValueId load(const ir::Value& access, Form form) {
    const ir::Type& type = module_[access.type];
    const Intrinsic which = form.transposed ? Intrinsic::LoadTransposed : Intrinsic::Load;
    const TypeId stored = type_of(type, form, type.scalar);
    if (form.is_factor()) {
      const Known known = access.native ? Known::Whole : Known::RowsAligned;
      return intrinsic(which, stored, layer_tensor(access, known), access.native);
    }
    if (type.columns == 1 || type.scalar == Scalar::BF16) return load_by_elements(access, form);
    const ValueId result = builder_.variable(access.name, stored);
    in_each_way(access, [&](std::vector<ValueId> tensor, bool whole) {
      builder_.store(result, intrinsic(which, stored, std::move(tensor), whole));
    });
    return convert(type_of(type, form, Scalar::F32), builder_.load(result));
  }

  /// For what no tensor can give: a repeated column, or an accumulator of bf16.
  ValueId load_by_elements(const ir::Value& access, Form form) {
    const ir::Type& type = module_[access.type];
    std::vector<ValueId> arguments = access.operands;
    arguments[0] = builder_.zero(type_of(type, form, Scalar::F32));
    return per_element("load_element", std::move(arguments), [&](const Expr& row, const Expr& column, auto given) {
      ir::Value inner = access;
      std::ranges::copy(given.subspan(1), inner.operands.begin() + 1);
      const View view(code_, inner, false);
      if (form.transposed) return view.read(column, row, 1)[0];
      return view.read(row, type.columns == 1 ? code_.number(0) : column, 1)[0];
    });
  }

  void store(ir::Value access) {
    const ValueId tile = access.operand(Tile);
    const ir::Type& type = module_.type_of(tile);
    const auto unrounded = unrounded_.find(tile);
    const ValueId stored =
        convert(type_of(type, {}, type.scalar), unrounded != unrounded_.end() ? unrounded->second : matrix(tile));
    const auto build = [&](std::vector<ValueId> tensor, bool whole) {
      tensor.push_back(stored);
      intrinsic(Intrinsic::Store, module_.types.none(), std::move(tensor), whole);
    };
    if (type.columns != 1) return in_each_way(access, build);
    // The view is cut off before the copies of the column.
    const Expr column = access.operand(Column);
    access.operands[std::to_underlying(Columns)] = code_.build(select(column < access.operand(Columns), column + 1, 0));
    in_clipped_ways(access, build);
  }

  ir::Module& module_;
  const workgroup_matrices::Grain grain_;
  const NeededForms needed_;
  ir::Builder builder_;
  Code::Functions functions_;
  Code code_;
  std::map<std::pair<ValueId, Form>, ValueId> matrices_;
  std::map<ValueId, ValueId> unrounded_;
  std::map<ValueId, ValueId> variables_;
};

}  // namespace

void lower_to_workgroup_matrices(ir::Module& module, const workgroup_matrices::Grain& grain) {
  WorkgroupLowering(module, grain).run();
}

}  // namespace spate::targets::spirv
