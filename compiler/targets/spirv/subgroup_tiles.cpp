#include "spate/compiler/targets/spirv/subgroup_tiles.hpp"

#include <algorithm>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/globals.hpp"
#include "spate/compiler/passes/tiles/lowering.hpp"
#include "spate/compiler/targets/common/requirements.hpp"
#include "spate/compiler/targets/spirv/tile_forms.hpp"
#include "spate/compiler/targets/spirv/whole_turns.hpp"

namespace spate::targets::spirv {
namespace {

using ir::MatrixUse;
using ir::Op;
using ir::ValueId;
using passes::tiles::Expr;
using passes::tiles::Operand;

/// Workgroup memory is counted in quads of 16 bytes, on which matrices must start.
constexpr uint32_t kQuadBytes = 16;
constexpr uint32_t kHalvesInQuad = 8;
constexpr uint32_t kWordsInQuad = 4;
constexpr uint32_t kMostTerms = 64;

/// How subgroups share a product. They form a grid, and each takes every `down`th matrix of every `across`th column.
struct Plan {
  MatrixShape shape;
  uint32_t down = 1;
  uint32_t across = 1;
  uint32_t rows = 1;  ///< Of matrices, in each subgroup.
  uint32_t columns = 1;
  uint32_t terms = 0;  ///< Staged at a time.

  bool sums_like(const Plan& other) const { return shape == other.shape; }
};

/// Some terms of an operand, lying as in its tile. An odd pitch spreads a matrix's rows over the banks.
struct Staged {
  Operand operand;
  bool terms_in_columns = false;
  uint32_t rows = 0;
  uint32_t columns = 0;
  uint32_t first = 0;

  uint32_t pitch() const { return (columns / kHalvesInQuad) | 1; }
  uint32_t end() const { return first + (rows * pitch()); }
  Expr quad(const Expr& row, const Expr& column) const { return row * pitch() + column / kHalvesInQuad + first; }
};

uint32_t band_pitch(const Plan& plan) { return (plan.across * plan.columns * plan.shape.n / kWordsInQuad) | 1; }
uint32_t band_quads(const Plan& plan) { return plan.down * plan.shape.m * band_pitch(plan); }

class SubgroupLowering final : public passes::tiles::Lowering {
 public:
  SubgroupLowering(ir::Module& module, passes::TileOptions options, const MatrixSupport& matrices, uint32_t most_quads)
      : passes::tiles::Lowering(module, std::move(options)), matrices_(matrices), most_quads_(most_quads) {
    quads_ = builder_.add_global({.name = "matrix_memory", .space = ir::Space::Workgroup, .type = quad_array()});
  }

  void finish() { passes::retype(module_, quads_, quad_array()); }

 private:
  struct Sum {
    Plan plan;
    ValueId matrices;
  };

  ir::TypeId quad_array() { return module_.types.array(module_.types.vector(Scalar::U32, 4), used_quads_); }
  ValueId quad(const Expr& index) { return code_.at(module_[quads_].pointer, index); }

  ir::TypeId matrix_type(const MatrixShape& shape, MatrixUse use) {
    return module_.types.add({.kind = ir::TypeKind::Matrix,
                              .scalar = use == MatrixUse::Accumulator ? shape.accumulator : shape.input,
                              .count = use == MatrixUse::B ? shape.k : shape.m,
                              .columns = use == MatrixUse::A ? shape.k : shape.n,
                              .use = use});
  }

  std::array<Staged, 2> panels_of(ValueId product, uint32_t terms) const {
    std::array<Staged, 2> panels;
    for (const size_t side : {0, 1}) {
      const Operand operand = uses_.operand(product, side);
      const ir::Type& tile = module_.type_of(operand.tile);
      const bool in_columns = operand.transposed == (side == 1);
      panels.at(side) = {.operand = operand,
                         .terms_in_columns = in_columns,
                         .rows = in_columns ? tile.count : terms,
                         .columns = in_columns ? terms : tile.columns,
                         .first = side == 0 ? 0 : panels[0].end()};
    }
    return panels;
  }

  /// None when the product is left to plain code.
  std::optional<Plan> plan_for(ValueId product) const {
    const ir::Type& a = module_.type_of(module_[product].operands[0]);
    const ir::Type& sum = module_.type_of(product);
    const std::optional<MatrixShape> shape = product_shape(matrices_, a.scalar);
    if (!shape || sum.count % shape->m != 0 || sum.columns % shape->n != 0 || a.columns % shape->k != 0) return {};
    if ((shape->m | shape->n | shape->k) % kHalvesInQuad != 0) return {};
    for (const size_t side : {0, 1}) {
      // An invocation stages whole words.
      const ValueId tile = uses_.operand(product, side).tile;
      const bool from_buffer =
          module_[tile].op == Op::TileLoad && uses_.only_feeds_products(tile) && uses_.stays_in_place(tile);
      if (!from_buffer && layout_of(module_.type_of(tile)).columns.run < 2) return {};
    }

    std::optional<Plan> plan = share_out(*shape, sum.count / shape->m, sum.columns / shape->n);
    for (uint32_t terms = shape->k; plan && terms <= std::max(kMostTerms, shape->k); terms += shape->k) {
      if (a.columns % terms == 0 && panels_of(product, terms)[1].end() <= most_quads_) plan->terms = terms;
    }
    return plan && plan->terms != 0 ? plan : std::nullopt;
  }

  /// The grid that gives each subgroup the fewest matrices to sum, and then the fewest to load.
  std::optional<Plan> share_out(const MatrixShape& shape, uint32_t rows, uint32_t columns) const {
    const auto cost = [](const Plan& plan) { return std::pair(plan.rows * plan.columns, plan.rows + plan.columns); };
    const uint32_t subgroups = code_.invocations() / matrices_.subgroup_size;
    std::optional<Plan> best;
    for (uint32_t down = 1; down <= subgroups; ++down) {
      for (uint32_t across = 1; down * across <= subgroups; ++across) {
        const Plan plan{shape, down, across, rows / down, columns / across};
        if (rows % down != 0 || columns % across != 0 || band_quads(plan) > most_quads_) continue;
        if (!best || cost(plan) < cost(*best)) best = plan;
      }
    }
    return best;
  }

  /// Builds what the subgroups of the grid do, each from the row and the column where its first matrix starts.
  void in_grid(const Plan& plan, const std::function<void(const Expr& row, const Expr& column)>& body) {
    const Expr subgroup = builder_.op(Op::SubgroupId);
    const auto work = [&] {
      body(code_.now(subgroup / plan.across * plan.shape.m), code_.now(subgroup % plan.across * plan.shape.n));
    };
    if (plan.down * plan.across * matrices_.subgroup_size == code_.invocations()) return work();
    code_.when(subgroup < plan.down * plan.across, work);
  }

  Sum start_sum(const Plan& plan) {
    const ir::TypeId matrix = matrix_type(plan.shape, MatrixUse::Accumulator);
    return {plan, builder_.variable("sums", module_.types.array(matrix, plan.rows * plan.columns))};
  }

  Expr word_of(Scalar scalar, const Expr& low, const Expr& high) {
    const ValueId pair = builder_.construct(module_.types.vector(scalar, 2), {code_.build(low), code_.build(high)});
    return builder_.bitcast(module_.types.scalar(Scalar::U32), pair);
  }

  void stage(const Staged& panel, const Expr& first_term) {
    const ValueId tile = panel.operand.tile;
    const ir::Type& type = module_.type_of(tile);
    const Expr first_row = panel.terms_in_columns ? code_.number(0) : first_term;
    const Expr first_column = panel.terms_in_columns ? first_term : code_.number(0);
    if (is_held(tile)) {
      for_each_run(layout_of(type), 2, [&](const Expr& index, const Expr& own_row, const Expr& own_column) {
        const Expr row = code_.now(own_row - first_row);
        const Expr column = code_.now(own_column - first_column);
        code_.when(row < panel.rows && column < panel.columns, [&] {
          code_.set(quad(panel.quad(row, column)), column / 2 % kWordsInQuad,
                    word_of(type.scalar, code_.get(held(tile), index), code_.get(held(tile), index + 1)));
        });
      });
      return;
    }
    const passes::tiles::View view = view_of(module_[tile]);
    const auto copy = [&](bool whole) {
      const uint32_t across = panel.columns / kHalvesInQuad;
      code_.dealt(panel.rows * across, true, [&](const Expr& item) {
        const Expr row = code_.now(item / across);
        const Expr column = code_.now(item % across * kHalvesInQuad);
        const std::vector<Expr> halves = read(view, view.place(first_row + row, first_column + column), whole);
        std::vector<Expr> words;
        for (uint32_t i = 0; i < kHalvesInQuad; i += 2) words.push_back(word_of(type.scalar, halves[i], halves[i + 1]));
        code_.store(quad(panel.quad(row, column)), passes::polyfill::vector_of(std::move(words)));
      });
    };
    if (view.longest_run(kHalvesInQuad) == 1) return copy(false);
    code_.either(is_whole(code_, module_[tile]), [&] { copy(true); }, [&] { copy(false); });
  }

  /// A quad's worth, with no branch, so that all an invocation's loads are in flight together.
  std::vector<Expr> read(const passes::tiles::View& view, const passes::tiles::View::Place& first, bool whole) {
    if (whole) return code_.get_run(view.buffer(), first.index, kHalvesInQuad);
    std::vector<Expr> halves;
    for (uint32_t i = 0; i < kHalvesInQuad; ++i) {
      const Expr inside = code_.now(view.has(first, i));
      halves.push_back(select(inside, code_.get(view.buffer(), select(inside, first.index + i, 0)), 0));
    }
    return halves;
  }

  ValueId load_matrix(ir::TypeId type, const Staged& panel, const Expr& term, const Expr& position) {
    const ValueId place = quad(panel.terms_in_columns ? panel.quad(position, term) : panel.quad(term, position));
    return builder_.append({.op = Op::MatrixLoad,
                            .type = type,
                            .operands = {place, builder_.u32(panel.pitch())},
                            .immediate = panel.operand.transposed ? 1U : 0U});
  }

  void add_product(ValueId product, const Plan& plan, ValueId sums) {
    const MatrixShape& shape = plan.shape;
    const std::array<Staged, 2> panels = panels_of(product, plan.terms);
    used_quads_ = std::max(used_quads_, panels[1].end());
    const ir::TypeId a_type = matrix_type(shape, MatrixUse::A);
    const auto add_terms = [&](const Expr& row, const Expr& column, const Expr& term) {
      const ValueId of_rows = builder_.variable("of_rows", module_.types.array(a_type, plan.rows));
      code_.unrolled("r", plan.rows, [&](const Expr& r) {
        code_.set(of_rows, r, load_matrix(a_type, panels[0], term, row + r * (plan.down * shape.m)));
      });
      code_.unrolled("c", plan.columns, [&](const Expr& c) {
        const ValueId b =
            load_matrix(matrix_type(shape, MatrixUse::B), panels[1], term, column + c * (plan.across * shape.n));
        code_.unrolled("r", plan.rows, [&](const Expr& r) {
          const ValueId sum = code_.at(sums, r * plan.columns + c);
          const std::vector operands{builder_.load(code_.at(of_rows, r)), b, builder_.load(sum)};
          builder_.store(
              sum, builder_.append({.op = Op::MatrixMulAdd, .type = module_[operands[2]].type, .operands = operands}));
        });
      });
    };
    code_.repeat("panel", module_.type_of(module_[product].operands[0]).columns / plan.terms, [&](const Expr& turn) {
      const Expr first_term = code_.now(turn * plan.terms);
      code_.barrier();
      for (const Staged& panel : panels) stage(panel, first_term);
      code_.barrier();
      in_grid(plan, [&](const Expr& row, const Expr& column) {
        code_.unrolled("k", plan.terms / shape.k,
                       [&](const Expr& k) { add_terms(row, column, code_.now(k * shape.k)); });
      });
    });
  }

  /// Adds the matrices to the invocations' own elements, a band of rows at a time.
  void hand_back(const Sum& sum, const ir::Type& tile, ValueId elements) {
    const Plan& plan = sum.plan;
    const uint32_t pitch = band_pitch(plan);
    const uint32_t height = plan.down * plan.shape.m;
    used_quads_ = std::max(used_quads_, band_quads(plan));
    code_.unrolled("band", plan.rows, [&](const Expr& band) {
      code_.barrier();
      in_grid(plan, [&](const Expr& row, const Expr& column) {
        code_.unrolled("c", plan.columns, [&](const Expr& c) {
          const ValueId place = quad(row * pitch + (column + c * (plan.across * plan.shape.n)) / kWordsInQuad);
          const ValueId matrix = builder_.load(code_.at(sum.matrices, band * plan.columns + c));
          builder_.append(
              {.op = Op::MatrixStore, .type = module_.types.none(), .operands = {place, builder_.u32(pitch), matrix}});
        });
      });
      code_.barrier();
      const passes::tiles::Layout layout = layout_of(tile);
      for_each_run(layout, layout.columns.run, [&](const Expr& index, const Expr& row, const Expr& column) {
        code_.when(row / height == band, [&] {
          const ValueId words = builder_.load(quad(row % height * pitch + column / kWordsInQuad));
          for (uint32_t i = 0; i < layout.columns.run; ++i) {
            const Expr own = layout.columns.run == kWordsInQuad ? code_.number(i) : column % kWordsInQuad + i;
            const Expr word = builder_.extract(words, code_.build(own));
            code_.set(elements, index + i, code_.get(elements, index + i) + as(Scalar::F32, word));
          }
        });
      });
    });
  }

  void multiply(ValueId product, ValueId elements) override {
    const std::optional<Plan> plan = plan_for(product);
    if (!plan) return passes::tiles::Lowering::multiply(product, elements);
    const auto kept = kept_.find(uses_.destination(product));
    const Sum sum = kept != kept_.end() ? kept->second : start_sum(*plan);
    add_product(product, *plan, sum.matrices);
    if (kept == kept_.end()) hand_back(sum, module_.type_of(product), elements);
  }

  /// Whether all that the loop does with the variable is `variable = a * b + variable`, in the same matrices.
  bool only_adds_to(ValueId loop, ValueId variable, const Plan& plan) const {
    const auto adds = [&](ValueId product) {
      const ir::Value& value = module_[product];
      if (value.op != Op::TileMulAdd || uses_.destination(product) != variable) return false;
      const ValueId before = value.operands[2];
      const std::optional<Plan> own = plan_for(product);
      return own && own->sums_like(plan) && module_[before].op == Op::Load && module_[before].operands[0] == variable &&
             uses_.is_inside(before, loop) && uses_.stays_in_place(before) && uses_.users(before).size() == 1;
    };
    return !uses_.is_inside(variable, loop) && std::ranges::all_of(uses_.users(variable), [&](ValueId access) {
      if (!uses_.is_inside(access, loop)) return true;
      return module_[access].op == Op::Store ? adds(module_[access].operands[1])
                                             : std::ranges::all_of(uses_.users(access), adds);
    });
  }

  void lower(ValueId id) override {
    std::vector<ValueId> kept_here;
    if (module_[id].op == Op::Loop) {
      ir::walk(module_, module_[id].blocks[0], [&](ValueId inner) {
        const ValueId variable = module_[inner].op == Op::TileMulAdd ? uses_.destination(inner) : ValueId{};
        const std::optional<Plan> plan = variable && !kept_.contains(variable) ? plan_for(inner) : std::nullopt;
        if (!plan || !only_adds_to(id, variable, *plan)) return;
        kept_.emplace(variable, start_sum(*plan));
        kept_here.push_back(variable);
      });
    }
    passes::tiles::Lowering::lower(id);
    for (const ValueId variable : kept_here) {
      hand_back(kept_.extract(variable).mapped(), module_[module_.type_of(variable).element], held(variable));
    }
  }

  const MatrixSupport& matrices_;
  const uint32_t most_quads_;
  uint32_t used_quads_ = 1;
  ir::GlobalId quads_;
  std::map<ValueId, Sum> kept_;  ///< By the variable of tiles that each is a part of.
};

}  // namespace

void lower_to_subgroup_matrices(ir::Module& module, passes::TileOptions options, const MatrixSupport& matrices) {
  // A quarter of what is free stays with the plain steps.
  const uint32_t own = std::min(derive_requirements(module).workgroup_bytes, options.workgroup_bytes);
  const uint32_t quads = (options.workgroup_bytes - own) / kQuadBytes * 3 / 4;
  options.workgroup_bytes -= quads * kQuadBytes;
  SubgroupLowering lowering(module, std::move(options), matrices, quads);
  lowering.run();
  lowering.finish();
}

}  // namespace spate::targets::spirv
