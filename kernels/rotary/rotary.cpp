#include "spate/kernels/rotary/rotary.hpp"

#include "rotary_kernels.hpp"
#include "spate/compiler/base/fail.hpp"

namespace spate::kernels {
namespace {

void check_positions(const RotaryArguments& arguments) {
  if (arguments.positions) {
    if (arguments.positions.size() >= arguments.tokens) return;
    fail("rotate: positions has {} elements, for {} tokens", arguments.positions.size(), arguments.tokens);
  }
  const auto* first = std::get_if<UniformValue>(&arguments.first_position.value());
  const uint64_t last = (first != nullptr ? first->bits[0] : 0) + arguments.tokens - 1;
  if (last >= arguments.tables.positions)
    fail("rotate: the last token is at position {}, and the tables have {}", last, arguments.tables.positions);
}

}  // namespace

void rotate(const Launch& launch, const RotaryArguments& arguments) {
  const RotationTables& tables = arguments.tables;
  const OperandChecker check("rotate", launch);
  check.sizes({{"tokens", arguments.tokens},
               {"heads", arguments.heads},
               {"head_size", arguments.head_size},
               {"tables.positions", tables.positions}});
  const uint32_t width = arguments.width != 0 ? arguments.width : arguments.head_size;
  if (width % 2 != 0 || width > arguments.head_size)
    fail("rotate: width is {}; it must be even, and no more than the head's {}", width, arguments.head_size);
  check_positions(arguments);

  check.indexable("x", {.layers = arguments.tokens, .rows = arguments.heads, .columns = arguments.head_size});
  const Extent extent{.rows = arguments.tokens, .columns = arguments.heads * arguments.head_size};
  const Operand x = check.input("x", arguments.x, extent);
  const Operand y = check.output("y", arguments.y, extent);
  const OperandChecker check_table("rotate",
                                   {.recorder = launch.recorder, .registry = launch.registry, .dtype = "f32"});
  const Extent table{.rows = tables.positions, .columns = width / 2};
  const Operand cosines = check_table.input("cosines", {tables.cosines, tables.stride}, table);
  const Operand sines = check_table.input("sines", {tables.sines, tables.stride}, table);

  ml::rotary(launch, {.x = x.buffer,
                      .y = y.buffer,
                      .cosines = BufferOf<float>(cosines.buffer),
                      .sines = BufferOf<float>(sines.buffer),
                      .positions = arguments.positions,
                      .has_positions = arguments.positions ? 1U : 0U,
                      .first_position = arguments.first_position,
                      .last_position = tables.positions - 1,
                      .tokens = arguments.tokens,
                      .heads = arguments.heads,
                      .head_size = arguments.head_size,
                      .width = width,
                      .interleaved = arguments.pairing == Pairing::Interleaved ? 1U : 0U,
                      .x_stride = x.row_stride,
                      .y_stride = y.row_stride,
                      .table_stride = cosines.row_stride});
}

}  // namespace spate::kernels
