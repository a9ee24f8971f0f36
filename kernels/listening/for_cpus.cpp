#include "spate/kernels/listening/for_cpus.hpp"

#include <vector>

#include "listening_kernels.hpp"
#include "spate/kernels/listening/detail/checks.hpp"

namespace spate::kernels {

void product_by_rows(const Launch& launch, const ProductByRowsArguments& arguments) {
  const MixedChecker check("product_by_rows", launch);
  const auto [m, n, k, batches] = arguments.shape;
  check.sizes({{"m", m}, {"n", n}});
  check.multiple("k", k, 4);
  if (batches != 1) fail("product_by_rows: there are {} batches, and can be only one", batches);
  Operand y;
  BufferOf<float> sums;
  if (arguments.sums) {
    sums = check.typed("sums", arguments.sums, {m, static_cast<uint32_t>(ceil_div(n, 4)), 4});
  } else {
    y = check.output("y", arguments.y, {1, m, n});
  }
  // By name, as it uses few of the parameters that it inherits.
  const std::vector<Argument> named{{"a", check.numbers("a", arguments.a, {1, m, k})},
                                    {"b", check.numbers("b", arguments.b, {1, n, k})},
                                    {"bias", check.optional("bias", arguments.bias, n)},
                                    {"y", y.buffer},
                                    {"partials", sums},
                                    {"m", m},
                                    {"n", n},
                                    {"k", k},
                                    {"y_stride", y.row_stride},
                                    {"partial_stride", static_cast<uint32_t>(ceil_div(n, 4) * 4)},
                                    {"keeps_sums", sums ? 1U : 0U},
                                    {"activation", uniform_of(arguments.activation)},
                                    {"slope", 0.0F}};
  spate::launch(launch, "ml", "product_by_rows", named);
}

void attention_by_rows(const Launch& launch, const Buffer& projected, const Buffer& y, uint32_t rows, uint32_t heads) {
  const MixedChecker check("attention_by_rows", launch);
  check.sizes({{"rows", rows}, {"heads", heads}});
  ml::attention_by_rows(launch, {.projected = check.numbers("projected", projected, {rows, 3 * heads, kHeadByRows}),
                                 .y = check.numbers("y", y, {rows, heads, kHeadByRows}),
                                 .rows = rows,
                                 .heads = heads});
}

}  // namespace spate::kernels
