#include <cmath>

#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "spate/compiler/ir/evaluate.hpp"
#include "spate/compiler/ir/print.hpp"
#include "spate/compiler/ir/serialize.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/tests/support/snapshot.hpp"

namespace spate::ir {
namespace {

using testing::HasSubstr;

class Ir : public testing::Test {
 protected:
  Ir() {
    module.attributes = {.kernel_name = "sample", .dtype = "f32"};
    x = module[b.add_global({.name = "x", .type = module.types.array(f32, 0)})].pointer;
    y = module[b.add_global({.name = "y", .type = module.types.array(f32, 0), .writable = true})].pointer;
    n = module[b.add_global({.name = "n", .space = Space::Uniform, .type = u32})].pointer;
    module.entry = b.add_function("main", {}, module.types.none());
    b.block = module[module.entry].body;
  }

  /// y[i] = twice(x[i]) for each i below n.
  void build_loop() {
    const FunctionId twice = b.add_function("twice", {{"v", f32}}, f32);
    const ValueId v = module[twice].parameters[0];
    b.within(module[twice].body, [&] { b.jump(Op::Return, b.op(Op::Multiply, {v, b.f32(2)})); });
    const ValueId i = b.variable("i", u32);
    b.loop(
        [&] {
          const ValueId at = b.named("at", b.load(i));
          b.branch(b.op(Op::GreaterEqual, {at, b.load(n)}), [&] { b.jump(Op::Break); });
          const ValueId doubled = b.call(twice, {b.load(b.element(x, at))});
          b.store(b.element(y, at), doubled);
        },
        [&] { b.store(i, b.op(Op::Add, {b.load(i), b.u32(1)})); });
  }

  ValueId add(Op op, TypeId type, std::vector<ValueId> operands, uint64_t immediate = 0) {
    return b.append({.op = op, .type = type, .operands = std::move(operands), .immediate = immediate});
  }
  TypeId tile(uint32_t rows, uint32_t columns) { return module.types.tile(Scalar::F32, rows, columns); }
  TypeId matrix(MatrixUse use) {
    return module.types.add({.kind = TypeKind::Matrix, .scalar = Scalar::F32, .count = 8, .columns = 8, .use = use});
  }
  std::vector<ValueId> place_of_tile(ValueId buffer, ValueId stored = {}) {
    std::vector operands{buffer};
    for (uint32_t i = 1; i <= 8; ++i) operands.push_back(b.u32(i));
    if (stored) operands.push_back(stored);
    return operands;
  }
  ValueId map(ValueId input, const std::function<ValueId()>& element) {
    const FunctionId function = b.add_function("element", {{"row", u32}, {"column", u32}, {"v", f32}}, f32);
    b.within(module[function].body, [&] { b.jump(Op::Return, element()); });
    return add(Op::TileMap, module[input].type, {input}, function.index);
  }

  void build_tiles_and_matrices() {
    const TypeId none = module.types.none();
    const ValueId loaded = add(Op::TileLoad, tile(4, 6), place_of_tile(x));
    const ValueId mapped = map(loaded, [&] { return b.convert(Scalar::F32, b.load(n)); });
    const ValueId turned = add(Op::TileTranspose, tile(6, 4), {loaded});
    const ValueId product = add(Op::TileMulAdd, tile(4, 4), {mapped, turned, b.zero(tile(4, 4))});
    const ValueId most = add(Op::TileReduce, tile(4, 1), {product}, std::to_underlying(Reduction::Max));
    add(Op::TileConvert, module.types.tile(Scalar::F16, 4, 1), {most});
    add(Op::TileStore, none, place_of_tile(y, most));

    const ValueId from = b.element(x, b.u32(0));
    const ValueId to = b.element(y, b.u32(0));
    const TypeId sum = matrix(MatrixUse::Accumulator);
    const ValueId left = add(Op::MatrixLoad, matrix(MatrixUse::A), {from, b.u32(8)}, 1);
    const ValueId right = add(Op::MatrixFill, matrix(MatrixUse::B), {b.f32(2)});
    const ValueId scaled =
        add(Op::MatrixScale, sum, {add(Op::MatrixMulAdd, sum, {left, right, b.zero(sum)}), b.f32(3)});
    Type bytes = module[sum];
    bytes.scalar = Scalar::U8;
    bytes.is_signed = true;
    add(Op::MatrixStore, none, {to, b.u32(8), add(Op::MatrixConvert, module.types.add(bytes), {scaled})});
    add(Op::StoreRun, none, {to, add(Op::LoadRun, module.types.array(f32, 4), {from})});

    module.tile_stages = 3;
    module.guard = b.add_function("guard", {}, module.types.scalar(Scalar::Bool));
    b.within(module[module.guard].body, [&] { b.jump(Op::Return, b.op(Op::Less, {b.load(n), b.u32(9)})); });
  }

  std::string text_of(ValueId value) {
    const Literal literal = literal_of(module, value).value();
    std::string text;
    for (uint32_t i = 0; i < literal.count; ++i) text += (i > 0 ? " " : "") + to_text(literal.scalar, literal.bits[i]);
    return text;
  }
  std::string fault() const { return find_fault(module).value_or("none"); }

  Module module;
  Builder b{module};
  TypeId f32 = module.types.scalar(Scalar::F32);
  TypeId u32 = module.types.scalar(Scalar::U32);
  ValueId x, y, n;
};

TEST_F(Ir, FoldsEdgeCasesToTheirDefinedValues) {
  const std::vector<std::pair<ValueId, std::string>> cases{
      {b.op(Op::Add, {b.i32(INT32_MAX), b.i32(1)}), "-2147483648"},
      {b.op(Op::Remainder, {b.i32(-1), b.i32(768)}), "-1"},
      {b.op(Op::Remainder, {b.f32(-5.5), b.f32(2)}), "-1.5"},
      {b.op(Op::Mod, {b.f32(-5.5), b.f32(2)}), "0.5"},
      {b.op(Op::Divide, {b.i32(7), b.i32(0)}), "7"},
      {b.op(Op::Remainder, {b.u32(7), b.u32(0)}), "0"},
      {b.op(Op::Divide, {b.i32(INT32_MIN), b.i32(-1)}), "-2147483648"},
      {b.op(Op::ShiftLeft, {b.u32(1), b.u32(33)}), "2"},
      {b.op(Op::ShiftRight, {b.i32(-8), b.u32(1)}), "-4"},
      {b.convert(Scalar::I32, b.f32(1e20F)), "2147483647"},
      {b.convert(Scalar::I64, b.f32(-1e20F)), "-9223372036854775808"},
      {b.convert(Scalar::U32, b.f32(-1)), "0"},
      {b.convert(Scalar::I32, b.f32(NAN)), "0"},
      {b.convert(Scalar::U64, b.i32(-1)), "18446744073709551615"},
      {b.convert(Scalar::F16, b.f32(2051)), "2052"},
      {b.convert(Scalar::F16, b.f32(0.1F)), "0.1"},
      {b.op(Op::Round, {b.f32(2.5)}), "2"},
      {b.op(Op::UnpackHalf2, {b.u32(0xC0000001)}), "5.9604645e-08 -2"},
      {b.op(Op::Pow, {b.f32(-2), b.f32(3)}), "-8"},
      {b.op(Op::Max, {b.f32(NAN), b.f32(1)}), "1"},
      {b.op(Op::Min, {b.f32(1), b.f32(NAN)}), "1"},
      {b.op(Op::ExtractBits, {b.i32(0xF0), b.u32(4), b.u32(4)}), "-1"},
      {b.op(Op::ExtractBits, {b.u32(UINT32_MAX), b.u32(28), b.u32(40)}), "15"},
      {b.op(Op::Dot4I8, {b.u32(0x000002FF), b.u32(0x00000305)}), "1"},
      {b.op(Op::Subtract, {b.op(Op::Add, {b.f32(1e8), b.f32(1)}), b.f32(1e8)}), "0"},
      {b.bitcast(module.types.vector(Scalar::F16, 2), b.u32(0x40003C00)), "1 2"},
  };
  for (size_t i = 0; i < cases.size(); ++i) EXPECT_EQ(text_of(cases[i].first), cases[i].second) << "case " << i;
}

TEST_F(Ir, LeavesApproximateFunctionsToExactModesOwnImplementation) {
  module.float_mode = FloatMode::Exact;
  EXPECT_EQ(module[b.op(Op::Exp, {b.f32(1)})].op, Op::Exp);
  EXPECT_EQ(text_of(b.op(Op::Sqrt, {b.f32(4)})), "2");
}

TEST_F(Ir, LaysOutStructsAsWgslDoes) {
  Types& types = module.types;
  const TypeId vec3 = types.vector(Scalar::F32, 3);
  const TypeId item =
      types.structure("Item", {{"a", f32}, {"b", vec3}, {"c", u32}, {"d", types.array(vec3, 2)}, {"e", f32}});
  const std::vector<uint64_t> offsets{0, 16, 28, 32, 64};
  for (uint32_t i = 0; i < offsets.size(); ++i) EXPECT_EQ(types.offset_of(item, i), offsets[i]);
  EXPECT_EQ(types.size_of(item), 80U);
}

TEST_F(Ir, PrintsAndSurvivesTheBinaryForm) {
  auto sources = std::make_shared<Sources>();
  b.span = {&sources->add("k.splash", "not kept\nkept\n"), 2, 1, 4};
  module.sources = sources;
  build_loop();
  test::expect_snapshot("ir/loop.txt", print(module));

  const std::string bytes = serialize(ValidModule(module));
  const ValidModule back = deserialize(bytes);
  EXPECT_EQ(print(*back), print(module));
  EXPECT_EQ(serialize(back), bytes);
  const Span span = back->functions[FunctionId{0}].span;
  EXPECT_EQ(to_string(span), "k.splash:2:1");
  EXPECT_EQ(span.file->text(), "\nkept");
  for (size_t size = 0; size < bytes.size(); ++size) EXPECT_THROW(deserialize(bytes.substr(0, size)), Error) << size;
}

TEST_F(Ir, HoldsTilesMatricesRunsAndAGuard) {
  build_tiles_and_matrices();
  test::expect_snapshot("ir/tiles.txt", print(module));
  const std::vector<GlobalUse> uses = global_uses(module, module.entry);
  EXPECT_TRUE(uses[0].reads && !uses[0].writes && uses[1].writes && !uses[1].reads);
  EXPECT_TRUE(uses[2].reads) << "only the map's function reads it";

  const std::string bytes = serialize(ValidModule(module));
  EXPECT_EQ(print(*deserialize(bytes)), print(module));
  // A changed byte gives another valid module, or an Error: never a crash or an InternalError.
  size_t refused = 0;
  for (size_t at = 0; at < bytes.size(); ++at) {
    for (const int change : {1, 2, 7, 0x80}) {
      std::string damaged = bytes;
      damaged[at] = static_cast<char>(damaged[at] ^ change);
      try {
        print(*deserialize(damaged));
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, bytes.size());
}

TEST_F(Ir, KeepsIntrinsicsOutOfPackages) {
  b.append({.op = Op::Intrinsic, .type = module.types.none(), .operands = {x, y}, .name = "copy"});
  const std::vector<GlobalUse> uses = global_uses(module, module.entry);
  EXPECT_TRUE(uses[0].reads && !uses[0].writes && uses[1].reads && uses[1].writes);
  const std::string bytes = serialize(ValidModule(module));
  EXPECT_THAT([&] { deserialize(bytes); }, testing::ThrowsMessage<Error>(HasSubstr("a target's own instruction")));
}

TEST_F(Ir, KeepsWideElementsOutOfPackages) {
  module[b.element(x, b.u32(0))].native = true;
  const std::string bytes = serialize(ValidModule(module));
  EXPECT_THAT([&] { deserialize(bytes); }, testing::ThrowsMessage<Error>(HasSubstr("a target's own wide element")));
}

TEST_F(Ir, RewritesUsesInNestedBlocks) {
  build_loop();
  rewrite(module, [&](Builder& at, ValueId id) {
    return module[id].op == Op::Load && module[id].operands[0] == n ? at.u32(7) : id;
  });
  EXPECT_EQ(fault(), "none");
  EXPECT_THAT(print(module), HasSubstr("greater_equal %at, 7:u32"));
  const std::vector<GlobalUse> uses = global_uses(module, module.entry);
  EXPECT_TRUE(uses[0].reads && !uses[0].writes && uses[1].writes && !uses[1].reads && !uses[2].used());
}

TEST_F(Ir, TheValidatorRefusesEachBrokenRule) {
  const std::vector<std::pair<std::function<void()>, std::string>> cases{
      {[&] { b.op(Op::Add, {b.load(n), b.f32(1)}); }, "add(u32, f32) -> u32 in main at <unknown>: its types don't fit"},
      {[&] { b.store(b.element(x, b.u32(0)), b.f32(1)); }, "read-only"},
      {[&] { b.jump(Op::Break); }, "isn't in a loop's body"},
      {[&] { b.loop([] {}, [&] { b.jump(Op::Return); }); }, "in a loop's step"},
      {[&] { b.call(module.entry, {}); }, "calls itself"},
      {[&] { b.call(b.add_function("empty", {}, f32), {}); }, "empty can end without a result"},
      {[&] {
         b.jump(Op::Return);
         b.load(n);
       },
       "isn't last"},
      {[&] {
         ValueId inner;
         b.branch(b.boolean(true), [&] { inner = b.load(n); });
         b.op(Op::Not, {inner});
       },
       "isn't defined here"},
      {[&] { b.zero(tile(0, 4)); }, "bad scalar or size"},
      {[&] { b.zero(module.types.array(tile(4, 4), 2)); }, "holds a tile"},
      {[&] { add(Op::TileTranspose, tile(4, 6), {b.zero(tile(4, 6))}); }, "its types don't fit"},
      {[&] { add(Op::TileReduce, tile(4, 1), {b.zero(tile(4, 6))}, 3); }, "its types don't fit"},
      {[&] { add(Op::TileLoad, module.types.tile(Scalar::F16, 4, 4), place_of_tile(x)); }, "its types don't fit"},
      {[&] { add(Op::TileStore, module.types.none(), place_of_tile(x, b.zero(tile(4, 4)))); }, "read-only"},
      {[&] { map(b.zero(tile(4, 4)), [&] { return b.convert(Scalar::F32, b.op(Op::LocalIndex)); }); },
       "tells invocations apart"},
      {[&] { add(Op::MatrixLoad, matrix(MatrixUse::A), {x, b.u32(8)}); }, "its types don't fit"},
      {[&] { add(Op::LoadRun, module.types.array(u32, 4), {b.element(x, b.u32(0))}); }, "its types don't fit"},
      {[&] { add(Op::LoadRun, module.types.array(f32, 257), {b.element(x, b.u32(0))}); }, "its types don't fit"},
  };
  for (const auto& [build, message] : cases) {
    module[b.block].values.clear();
    EXPECT_EQ(fault(), "none");
    build();
    EXPECT_THAT(fault(), HasSubstr(message));
    EXPECT_THROW(ValidModule{module}, InternalError);
  }
}

}  // namespace
}  // namespace spate::ir
