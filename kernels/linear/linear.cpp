#include "spate/kernels/linear/linear.hpp"

#include <algorithm>
#include <vector>

#include "linear_kernels.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/runtime/registry/ways.hpp"

namespace spate::kernels {
namespace {

constexpr uint32_t kSplitUnit = 64;   // SPLIT_UNIT in product.splash.
constexpr uint32_t kMostVectors = 4;  // The rows of a that vectors.splash takes.
constexpr uint32_t kAlignedBytes = 16;

/// Any of the family's operations, with checked operands. One with no `y` keeps its sums.
struct Product {
  std::string_view operation;
  Scalar scalar;
  ProductShape shape;
  bool transposed = true;
  Operand a;
  Operand b;
  Buffer up;
  Operand y;
  Buffer bias;
  Buffer up_bias;
  Buffer residual;
  Activation activation = Activation::None;
  float slope = 0;
  Buffer sums;
  uint32_t sums_columns = 0;  ///< When `sums` is part of a wider matrix.

  Extent a_extent() const { return {shape.batches, shape.m, shape.k}; }
  Extent b_extent() const {
    return transposed ? Extent{shape.batches, shape.n, shape.k} : Extent{shape.batches, shape.k, shape.n};
  }
  Extent y_extent() const { return {shape.batches, shape.m, shape.n}; }
  uint32_t sums_stride() const { return static_cast<uint32_t>(ceil_div(std::max(shape.n, sums_columns), 4) * 4); }
};

struct ProductPlan {
  uint32_t splits = 1;
  uint32_t groups_to_fill = 0;
};

void record(const Launch& launch, const Product& product, ProductPlan plan) {
  const auto [m, n, k, batches] = product.shape;
  const bool gated = static_cast<bool>(product.up);
  Buffer partials = product.sums;
  const bool merges = plan.splits > 1 && !product.sums;
  if (merges) {
    const uint64_t layers = uint64_t{batches} * plan.splits * (gated ? 2 : 1);
    partials = launch.recorder.device().allocate<float>(layers * m * product.sums_stride());
  }

  // By name, since the kernels of five operations take these.
  std::vector<Argument> arguments{{"a", product.a.buffer},
                                  {"b", product.b.buffer},
                                  {"bias", product.bias},
                                  {"residual", product.residual},
                                  {"y", product.y.buffer},
                                  {"partials", partials},
                                  {"m", m},
                                  {"n", n},
                                  {"k", k},
                                  {"batches", batches},
                                  {"a_stride", product.a.row_stride},
                                  {"a_batch_stride", product.a.layer_stride},
                                  {"b_stride", product.b.row_stride},
                                  {"b_batch_stride", product.b.layer_stride},
                                  {"y_stride", product.y.row_stride},
                                  {"y_batch_stride", product.y.layer_stride},
                                  {"partial_stride", product.sums_stride()},
                                  {"has_bias", product.bias ? 1U : 0U},
                                  {"has_residual", product.residual ? 1U : 0U},
                                  {"keeps_sums", partials ? 1U : 0U},
                                  {"splits", plan.splits},
                                  {"groups_to_fill", plan.groups_to_fill},
                                  {"activation", uniform_of(product.activation)},
                                  {"slope", product.slope}};
  if (gated) {
    arguments.emplace_back("up", product.up);
    arguments.emplace_back("up_bias", product.up_bias);
  }
  const std::string_view plain = product.transposed ? "matmul_transposed" : "matmul";
  spate::launch(launch, "ml", gated ? "swiglu" : plain, arguments);
  if (merges) spate::launch(in_any_variant(launch), "ml", gated ? "swiglu_merge" : "matmul_merge", arguments);
}

/// Enough splits of k to fill the device, as long as each has work to pay for merging it.
uint32_t splits_to_fill(const Product& product, uint32_t groups_to_fill) {
  const auto [m, n, k, batches] = product.shape;
  const bool vectors = product.transposed && m <= kMostVectors;
  const uint64_t columns = uint64_t{n} * (product.up ? 2 : 1);
  const uint64_t groups = batches * (vectors ? ceil_div(n, 4) : ceil_div(m, 64) * ceil_div(columns, 128));
  const uint32_t least_k = vectors ? 4096 : 1024 / bytes_of(product.scalar);
  if (product.sums || groups >= groups_to_fill * 3 / 4) return 1;
  return static_cast<uint32_t>(
      std::clamp<uint64_t>(uint64_t{2} * groups_to_fill / groups, 1, std::max(k / least_k, 1U)));
}

bool is_aligned(const Operand& operand, Scalar scalar) {
  const uint64_t strides = uint64_t{operand.row_stride | operand.layer_stride} * bytes_of(scalar);
  return (operand.buffer.offset() | strides) % kAlignedBytes == 0;
}

Operand aligned_copy(const Launch& launch, const Operand& operand, Scalar scalar, Extent extent) {
  const auto stride = static_cast<uint32_t>(ceil_div(extent.columns, 8) * 8);
  const uint64_t count = uint64_t{extent.layers} * extent.rows * stride;
  const Buffer copy = launch.recorder.device().allocate<std::byte>(count * bytes_of(scalar));
  ml::align_rows(in_any_variant(launch), {.x = operand.buffer,
                                          .y = copy,
                                          .layers = extent.layers,
                                          .rows = extent.rows,
                                          .columns = extent.columns,
                                          .x_stride = operand.row_stride,
                                          .x_layer_stride = operand.layer_stride,
                                          .y_stride = stride});
  return OperandChecker("matmul", launch).input("an aligned copy", {copy, stride}, extent);
}

void choose_and_record(const Launch& launch, const Product& product) {
  const auto [m, n, k, batches] = product.shape;
  const uint32_t fill = workgroups_to_fill(launch.recorder.device().info());
  const ProductPlan plan{.splits = splits_to_fill(product, fill), .groups_to_fill = fill};

  const Operand up(product.up, product.b.row_stride, product.b.layer_stride);
  const bool a_aligned = is_aligned(product.a, product.scalar);
  const bool b_aligned = is_aligned(product.b, product.scalar) && is_aligned(up, product.scalar);
  const auto record_aligned = [&](const Launch& way) {
    Product aligned = product;
    if (!a_aligned) aligned.a = aligned_copy(way, product.a, product.scalar, product.a_extent());
    if (!b_aligned) aligned.b = aligned_copy(way, product.b, product.scalar, product.b_extent());
    if (!b_aligned && product.up) aligned.up = aligned_copy(way, up, product.scalar, product.b_extent()).buffer;
    record(way, aligned, plan);
  };
  // Matrix units starve on narrow loads, so a copy pays as soon as a few tiles read it.
  const uint32_t least_readers = product.scalar == Scalar::F32 ? 1024 : 64;
  const bool copies_pay = fill > 1 && (a_aligned || n >= least_readers) && (b_aligned || m >= least_readers);

  launch_one_of(
      launch, product.operation, {{"m", m}, {"n", n}, {"k", k}, {"batches", batches}},
      {{.name = "whole", .record = [&](const Launch& way) { record(way, product, {.groups_to_fill = fill}); }},
       {.name = "aligned", .applies = !a_aligned || !b_aligned, .favoured = copies_pay, .record = record_aligned},
       {.name = "split_k",
        .applies = k > kSplitUnit && !product.sums && uint64_t{batches} * m * n < (1 << 26),
        .favoured = plan.splits > 1,
        .record = [&](const Launch& way) { record(way, product, {std::max(plan.splits, 2U), fill}); }},
       {.name = "largest_tiles", .record = [&](const Launch& way) { record(way, product, {}); }}});
}

/// Checks what all the operations have.
Product begin(const OperandChecker& check, const ProductShape& shape, bool transposed) {
  check.sizes({{"m", shape.m}, {"n", shape.n}, {"k", shape.k}, {"batches", shape.batches}});
  return {.operation = check.operation(), .scalar = check.scalar(), .shape = shape, .transposed = transposed};
}

}  // namespace

void matmul(const Launch& launch, const MatmulArguments& arguments) {
  const OperandChecker check("matmul", launch);
  Product product = begin(check, arguments.shape, arguments.b_transposed);
  product.a = check.input("a", arguments.a, product.a_extent());
  product.b = check.input("b", arguments.b, product.b_extent());
  product.y = check.output("y", arguments.y, product.y_extent());
  product.bias = check.optional("bias", arguments.bias, arguments.shape.n);
  if (arguments.residual) {
    const Operand residual(arguments.residual, product.y.row_stride, product.y.layer_stride);
    product.residual = check.input("residual", residual, product.y_extent()).buffer;
  }
  product.activation = arguments.activation;
  product.slope = arguments.slope;
  choose_and_record(launch, product);
}

Operand matmul_sums(const Launch& launch, const MatmulSumsArguments& arguments) {
  const OperandChecker check("matmul_sums", launch);
  Product product = begin(check, arguments.shape, arguments.b_transposed);
  product.a = check.input("a", arguments.a, product.a_extent());
  product.b = check.input("b", arguments.b, product.b_extent());
  const uint64_t layer = uint64_t{arguments.shape.m} * product.sums_stride();
  check.indexable("the result", {arguments.shape.batches, arguments.shape.m, product.sums_stride()});
  product.sums = launch.recorder.device().allocate<float>(arguments.shape.batches * layer);
  choose_and_record(launch, product);
  return {product.sums, product.sums_stride(), static_cast<uint32_t>(layer)};
}

uint32_t matmul_in_splits(const Launch& launch, const SplitSumsArguments& arguments) {
  const OperandChecker check("matmul_in_splits", launch);
  Product product = begin(check, arguments.shape, true);
  product.a = check.input("a", arguments.a, product.a_extent());
  product.b = check.input("b", arguments.b, product.b_extent());
  product.sums_columns = arguments.all_columns;
  const uint32_t first = arguments.first_column;
  if (first % 4 != 0 || uint64_t{first} + arguments.shape.n > product.sums_stride()) {
    fail("matmul_in_splits: {} columns from {} on aren't quads of a row of {}", arguments.shape.n, first,
         product.sums_stride());
  }
  const uint64_t split = uint64_t{arguments.shape.batches} * arguments.shape.m * product.sums_stride();
  const uint64_t room = std::min<uint64_t>(arguments.sums.size(), UINT32_MAX) / split;
  if (room == 0) fail("matmul_in_splits: sums has {} numbers, and one split takes {}", arguments.sums.size(), split);
  const uint32_t fill = workgroups_to_fill(launch.recorder.device().info());
  const auto splits = static_cast<uint32_t>(std::min<uint64_t>(splits_to_fill(product, fill), room));
  product.sums = arguments.sums.slice(first, (splits * split) - first);
  record(launch, product, {.splits = splits, .groups_to_fill = fill});
  return splits;
}

void matvec(const Launch& launch, const MatvecArguments& arguments) {
  const OperandChecker check("matvec", launch);
  check.sizes({{"rows", arguments.rows}, {"columns", arguments.columns}});
  Product product = begin(check, {.n = arguments.rows, .k = arguments.columns}, true);
  product.a = check.input("x", arguments.x, product.a_extent());
  product.b = check.input("weights", arguments.weights, product.b_extent());
  product.y = check.output("y", arguments.y, product.y_extent());
  product.bias = check.optional("bias", arguments.bias, arguments.rows);
  product.residual = check.optional("residual", arguments.residual, arguments.rows);
  product.activation = arguments.activation;
  product.slope = arguments.slope;
  choose_and_record(launch, product);
}

void swiglu(const Launch& launch, const SwigluArguments& arguments) {
  const OperandChecker check("swiglu", launch);
  Product product = begin(check, arguments.shape, true);
  product.a = check.input("x", arguments.x, product.a_extent());
  product.b = check.input("gate", arguments.gate, product.b_extent());
  const Operand up(arguments.up, product.b.row_stride, product.b.layer_stride);
  product.up = check.input("up", up, product.b_extent()).buffer;
  product.y = check.output("y", arguments.y, product.y_extent());
  product.bias = check.optional("gate_bias", arguments.gate_bias, arguments.shape.n);
  product.up_bias = check.optional("up_bias", arguments.up_bias, arguments.shape.n);
  if (!product.bias != !product.up_bias) fail("swiglu: give both gate_bias and up_bias, or neither");
  product.activation = arguments.activation;
  product.slope = arguments.slope;
  choose_and_record(launch, product);
}

}  // namespace spate::kernels
