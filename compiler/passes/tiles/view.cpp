#include "spate/compiler/passes/tiles/view.hpp"

#include <numeric>

namespace spate::passes::tiles {

using enum ir::TileOperand;

View::View(Code& code, const ir::Value& access, bool narrow) : code_(code), access_(access), narrow_(narrow) {}

Scalar View::scalar() const { return code_.module.types.first_scalar(code_.module.type_of(buffer()).element); }

uint32_t View::longest_run(uint32_t columns) const { return narrow_ ? 1 : std::gcd(columns, 16 / bytes_of(scalar())); }

Expr View::aligns(uint32_t run) const {
  if (narrow_) return code_.builder.boolean(run == 1);
  const View& view = *this;
  return ((view[Layer] * view[LayerStride]) | view[RowStride] | view[Column]) % run == 0;
}

Expr View::has_columns(uint32_t count) const {
  const View& view = *this;
  return view[Column] <= view[Columns] && view[Columns] - view[Column] >= count;
}

View::Place View::place(const Expr& row, const Expr& column) const {
  const View& view = *this;
  const Expr own_row = code_.let("row", view[Row] + row);
  const Expr own_column = code_.let("column", view[Column] + column);
  return {.index = code_.let("index", view[Layer] * view[LayerStride] + own_row * view[RowStride] + own_column),
          .has_row = code_.let("has_row", view[Layer] < view[Layers] && own_row < view[Rows]),
          .column = own_column};
}

Expr View::has(const Place& place, uint32_t offset) const {
  return place.has_row && place.column + offset < (*this)[Columns];
}

void View::move(const Place& first, uint32_t run, const std::function<void()>& whole,
                const std::function<void(uint32_t)>& single) const {
  const auto one_by_one = [&] {
    for (uint32_t i = 0; i < run; ++i) code_.when(has(first, i), [&] { single(i); });
  };
  if (run == 1 || narrow_) {
    one_by_one();
  } else {
    // An aligned run can't wrap, so it is inside when its last element is.
    code_.either(aligns(run) && has(first, run - 1), whole, one_by_one);
  }
}

std::vector<Expr> View::read(const Expr& row, const Expr& column, uint32_t run) const {
  const Place first = place(row, column);
  const ir::ValueId elements = code_.array("elements", scalar(), run);
  move(
      first, run,
      [&] {
        const std::vector<Expr> found = code_.get_run(buffer(), first.index, run);
        for (uint32_t i = 0; i < run; ++i) code_.set(elements, i, found[i]);
      },
      [&](uint32_t i) { code_.set(elements, i, code_.get(buffer(), first.index + i)); });
  std::vector<Expr> values;
  values.reserve(run);
  for (uint32_t i = 0; i < run; ++i) values.push_back(code_.get(elements, i));
  return values;
}

void View::write(const Expr& row, const Expr& column, const std::vector<Expr>& values) const {
  for (const Expr& value : values) code_.build(value);
  const Place first = place(row, column);
  move(
      first, static_cast<uint32_t>(values.size()), [&] { code_.set_run(buffer(), first.index, values); },
      [&](uint32_t i) { code_.set(buffer(), first.index + i, values[i]); });
}

}  // namespace spate::passes::tiles
