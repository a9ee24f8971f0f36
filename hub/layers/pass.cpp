// A pass's residual stream, and its products of weights.

#include "spate/hub/layers/pass.hpp"

#include <algorithm>
#include <utility>

#include "spate/compiler/base/fail.hpp"
#include "spate/kernels/linear/linear.hpp"

namespace spate::hub {
namespace {

using kernels::padded;

/// Calls `use` with each part of a matrix and the index of its first row.
void for_each_part(const Linear& linear, const std::function<void(const kernels::Weights&, uint32_t)>& use) {
  uint32_t first = 0;
  for (const kernels::Weights& part : linear.parts) use(part, std::exchange(first, first + part.rows));
}

/// A part's columns of the first `lines` lines of `y`.
BufferOf<float> columns_of(const BufferOf<float>& y, uint64_t lines, uint32_t stride, uint32_t first, uint32_t count) {
  return y.slice(first, ((lines - 1) * stride) + count);
}

}  // namespace

Pass::Pass(Recorder& recorder, const Registry& registry, Workspace& workspace, const Cache& cache, Batch batch,
           const PassPlan& plan)
    : recorder_(recorder),
      registry_(registry),
      workspace_(workspace),
      cache_(cache),
      batch_(std::move(batch)),
      plan_(plan) {}

Launch Pass::in(Scalar dtype) const {
  return {.recorder = recorder_, .registry = registry_, .dtype = std::string(name_of(dtype))};
}

Buffer Pass::input(std::string_view use, uint32_t width) {
  return workspace_.get(use, uint64_t{plan_.most_tokens} * padded(width), input_scalar());
}

void Pass::take_up(std::string_view operation, Scalar dtype, const Projection& projection, Arguments own) const {
  own.insert(own.end(), {{"sums", projection.sums},
                         {"bias", projection.bias},
                         {"has_bias", projection.bias ? 1U : 0U},
                         {"tokens", batch_.tokens},
                         {"splits", projection.splits},
                         {"sums_stride", projection.stride}});
  launch(in(dtype), "ml", operation, own);
}

kernels::MatvecOperands Pass::on_vectors(const Buffer& x, const BufferOf<float>& y, uint32_t y_stride) const {
  return {.x = BufferOf<float>(x),
          .y = y,
          .tokens = batch_.tokens,
          .y_stride = y_stride,
          .may_round = plan_.scalar != Scalar::F32};
}

void Pass::embed(const Linear& table) {
  width_ = table.columns;
  x_ = workspace_.floats("x", uint64_t{plan_.most_tokens} * padded(width_));
  kernels::embed(in(Scalar::F32), table.parts.at(0), batch_.ids, batch_.tokens, x_);
  if (!batch_.features) return;
  launch(
      in(plan_.scalar), "ml", "embed_pictures",
      Arguments{
          {"features", batch_.features}, {"ids", batch_.ids}, {"x", x_}, {"tokens", batch_.tokens}, {"width", width_}});
}

Buffer Pass::normalize(const RmsNorm& norm) {
  Buffer normed = input("normed", width_);
  take_up("add_norm", input_scalar(), std::exchange(pending_, {}),
          {{"x", x_}, {"gain", norm.gain}, {"y", normed}, {"width", width_}, {"epsilon", norm.epsilon}});
  return normed;
}

Pass::Projection Pass::room_for(const Linear& linear) {
  // Small products get room for more splits.
  constexpr uint64_t kLeastSums = 1 << 20;
  const uint32_t stride = (linear.rows + 3) / 4 * 4;
  const uint64_t count =
      std::max(uint64_t{plan_.most_tokens} * stride, std::min(kLeastSums, uint64_t{8} * plan_.most_tokens * stride));
  return {.sums = workspace_.floats("sums", count), .bias = linear.bias, .splits = 1, .stride = stride};
}

void Pass::project_vectors(const RmsNorm& norm, const Linear& linear, const Projection& into) const {
  for_each_part(linear, [&](const kernels::Weights& part, uint32_t first) {
    auto operands = on_vectors(x_, columns_of(into.sums, batch_.tokens, into.stride, first, part.rows), into.stride);
    operands.gain = norm.gain;
    operands.epsilon = norm.epsilon;
    kernels::norm_matvec(in(Scalar::F32), part, operands);
  });
}

void Pass::multiply_batch(const Linear& linear, const Buffer& x, const Projection& into) const {
  for_each_part(linear, [&](const kernels::Weights& part, uint32_t first) {
    kernels::batch_product(
        in(Scalar::F16), part,
        {.x = x,
         .sums = columns_of(into.sums, uint64_t{into.splits} * batch_.tokens, into.stride, first, part.rows),
         .tokens = batch_.tokens,
         .splits = into.splits,
         .sums_stride = into.stride});
  });
}

Pass::Projection Pass::multiply(const Linear& linear, const Buffer& x) {
  Projection result = room_for(linear);
  if (plan_.products == Products::Batch) {
    const auto room = static_cast<uint32_t>(result.sums.size() / result.stride / batch_.tokens);
    result.splits = std::min(kernels::batch_splits(recorder_.device().info(), linear.rows, linear.columns), room);
    multiply_batch(linear, x, result);
    return result;
  }

  const bool expands = linear.parts.size() > 1 || dtype_of(linear.parts[0].type) != name_of(plan_.scalar);
  const uint32_t at_once = expands ? std::min(linear.rows, kMostExpandedRows) : linear.rows;
  // Slices could differ in their splits, so each gets room for one.
  if (at_once < linear.rows) result.sums = result.sums.slice(0, uint64_t{batch_.tokens} * result.stride);
  for (uint32_t first = 0; first < linear.rows; first += at_once) {
    const uint32_t rows = std::min(at_once, linear.rows - first);
    result.splits = kernels::matmul_in_splits(
        in(plan_.scalar), {.a = x,
                           .b = expands ? expand(linear, first, rows) : Buffer(linear.parts[0].words),
                           .shape = {.m = batch_.tokens, .n = rows, .k = padded(linear.columns)},
                           .sums = result.sums,
                           .all_columns = linear.rows,
                           .first_column = first});
  }
  return result;
}

Buffer Pass::expand(const Linear& linear, uint32_t first_row, uint32_t rows) {
  Buffer matrix = workspace_.get("expanded", plan_.most_expanded, plan_.scalar);
  const uint64_t row_bytes = uint64_t{padded(linear.columns)} * bytes_of(plan_.scalar);
  for_each_part(linear, [&](kernels::Weights part, uint32_t first_of_part) {
    const uint32_t begin = std::max(first_row, first_of_part);
    const uint32_t end = std::min(first_row + rows, first_of_part + part.rows);
    if (begin >= end) return;
    const uint64_t row_words = kernels::row_bytes(part.type, part.columns) / sizeof(uint32_t);
    part.rows = end - begin;
    part.words = part.words.slice((begin - first_of_part) * row_words, part.rows * row_words);
    kernels::expand(in(Scalar::F32), part, plan_.scalar,
                    matrix.view((begin - first_row) * row_bytes, part.rows * row_bytes));
  });
  return matrix;
}

Pass::Projection Pass::project(const RmsNorm& norm, const Linear& linear) {
  if (plan_.products != Products::Vectors) return multiply(linear, normalize(norm));
  Projection result = room_for(linear);
  project_vectors(norm, linear, result);
  return result;
}

void Pass::add_product(const Linear& linear, const Buffer& x) {
  if (plan_.products != Products::Vectors) {
    pending_ = multiply(linear, x);
    return;
  }
  kernels::MatvecOperands operands = on_vectors(x, x_, padded(width_));
  operands.bias = linear.bias;
  kernels::matvec_add(in(Scalar::F32), linear.parts.at(0), operands);
}

void Pass::feed_forward(const RmsNorm& norm, const Linear& gate_up, const Linear& down) {
  const Buffer hidden = input("hidden", down.columns);
  if (plan_.products == Products::Vectors && gate_up.parts.size() == 1) {
    kernels::MatvecOperands operands = on_vectors(x_, BufferOf<float>(hidden), padded(down.columns));
    operands.bias = gate_up.bias;
    operands.gain = norm.gain;
    operands.epsilon = norm.epsilon;
    kernels::norm_swiglu(in(Scalar::F32), gate_up.parts[0], operands);
  } else {
    take_up("gate_up", input_scalar(), project(norm, gate_up), {{"y", hidden}, {"width", down.columns}});
  }
  add_product(down, hidden);
}

void Pass::predict(const RmsNorm& norm, const Linear& output, const BufferOf<float>& logits) {
  const Projection into{.sums = logits, .splits = 1, .stride = output.rows};
  if (plan_.products == Products::Matrices) bug("a pass on matrices gives no logits");
  if (plan_.products == Products::Vectors) return project_vectors(norm, output, into);
  multiply_batch(output, normalize(norm), into);
}

}  // namespace spate::hub
