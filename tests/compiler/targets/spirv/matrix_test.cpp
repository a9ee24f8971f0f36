// Which of a device's matrix units a kernel gets. tests/conformance/tiles checks what the code computes.

#include <gmock/gmock.h>

#include "kernels.hpp"
#include "spate/compiler/targets/spirv/tools.hpp"

namespace spate::targets {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using enum MatrixUnits;

EmitOptions device_with(MatrixUnits units) {
  const MatrixShape half{.m = 16, .n = 16, .k = 16};
  const MatrixShape brain{.m = 16, .n = 16, .k = 16, .input = Scalar::BF16};
  const MatrixShape bytes{.m = 16, .n = 16, .k = 32, .input = Scalar::U8, .accumulator = Scalar::I32, .a_signed = true};
  return {.matrices = {.units = units, .subgroup_size = 32, .shapes = {half, brain, bytes}}, .workgroup_bytes = 49152};
}

Program program_of(std::string_view fields, const EmitOptions& options) {
  return emit(test::lower(fields), Target::Spirv, options);
}

size_t count(const Program& program, std::string_view piece) {
  const std::string text = spirv::disassemble(program.code);
  size_t found = 0;
  for (size_t at = text.find(piece); at != std::string::npos; at = text.find(piece, at + 1)) ++found;
  return found;
}

struct Product {
  std::string_view scalar = "f16";
  uint32_t invocations = 128;
  uint32_t side = 64;
  std::string_view in_loop;
  std::string_view after;

  std::string fields() const {
    return fmt::format(R"(
    workgroup_size: {1}
    a: shader.buffer({0})
    y: shader.buffer_rw({0})
    counts: shader.buffer_rw(u32)
    n: shader.uniform(u32)
    view: fn(buffer) {{ return tile_view(buffer, self.n, self.n, self.n) }}
    factor: fn(row, column) {{ return tile_load(shader.tile({0}, {2}, {2}), self.view(self.a), row, column) }}
    main: fn() {{
        var sums = tile_fill(shader.tile(f32, {2}, {2}), 0.0)
        var k = 0u
        while k < self.n {{
            sums = tile_mul_add(self.factor(group_id().x * {2}, k), tile_transpose(self.factor(0, k)), sums)
            {3}
            k += {2}
        }}
        {4}
        tile_store(tile_convert({0}, sums), self.view(self.y), group_id().x * {2}, 0)
    }})",
                       scalar, invocations, side, in_loop, after);
  }

  Program on(const EmitOptions& options) const { return program_of(fields(), options); }
  MatrixUnits units(const EmitOptions& options = device_with(CooperativeMatrix2)) const {
    return on(options).requirements.matrix_units;
  }
};

TEST(SpirvTiles, GetTheLevelThatTheDeviceHas) {
  for (const std::string_view scalar : {"f16", "bf16"}) {
    for (const MatrixUnits level : {None, CooperativeMatrix, CooperativeMatrix2}) {
      const Program program = Product{.scalar = scalar}.on(device_with(level));
      EXPECT_EQ(program.requirements.matrix_units, level) << scalar;
      EXPECT_EQ(program.requirements.subgroup_size, level == None ? 0 : 32);
      EXPECT_LE(program.requirements.workgroup_bytes, 49152);
      EXPECT_EQ(count(program, "OpCooperativeMatrixMulAddKHR") != 0, level != None);
      EXPECT_EQ(count(program, "SPV_KHR_bfloat16") != 0, level != None && scalar == "bf16");
    }
  }
}

TEST(SpirvTiles, FallBackOneLevelAtATime) {
  EXPECT_EQ(Product{.invocations = 64}.units(), CooperativeMatrix);
  EXPECT_EQ(Product{.side = 48}.units(), CooperativeMatrix);
  EXPECT_EQ(Product{.after = "sums = tile_transpose(sums)"}.units(), CooperativeMatrix);
  EXPECT_EQ(Product{.after = "sums = tile_convert(f32, tile_convert(i32, sums))"}.units(), CooperativeMatrix);
  EXPECT_EQ(Product{.side = 40}.units(), None);
  EXPECT_EQ(Product{.invocations = 48}.units(), None);
  EXPECT_EQ(Product{.scalar = "f32"}.units(), None);

  EmitOptions options = device_with(CooperativeMatrix2);
  options.narrow_buffers = {0};
  EXPECT_EQ(Product{}.units(options), CooperativeMatrix);
  options.matrices.shapes.resize(1);
  EXPECT_EQ(Product{.scalar = "bf16"}.units(options), None);
  options = device_with(CooperativeMatrix2);
  options.descriptor_bindings = true;
  EXPECT_EQ(Product{}.units(options), CooperativeMatrix);
}

TEST(SpirvTiles, LeaveTheStridesOfTheirFactorsToTheHost) {
  EmitOptions options = device_with(CooperativeMatrix2);
  const Program program = Product{}.on(options);
  ASSERT_EQ(program.tensor_maps.size(), 2);
  EXPECT_EQ(program.fields.back(), (Field{.kind = FieldKind::TensorMap, .parameter = 0, .size = 0, .unit = 2}));
  const TensorMap& map = program.tensor_maps[1];
  EXPECT_EQ(evaluate_steps(map.steps, [](uint32_t, uint32_t) { return 77; })[map.strides[0]], 77);

  options.dynamic_uniforms = {3};
  EXPECT_EQ(Product{}.units(options), CooperativeMatrix);
}

TEST(SpirvTiles, AreMappedReducedAndMultipliedAgainAsWorkgroupMatrices) {
  constexpr std::string_view kSoftmax = R"(
        let shares = exp2(sums - tile_row_max(sums)) + tile_convert(f32, self.factor(k, 1))
        let half = tile_convert(bf16, shares / tile_row_sum(shares))
        sums = tile_mul_add(half, tile_transpose(half), sums)
        tile_store(tile_row_min(half), self.view(self.y), 0, 3))";
  const Program program = Product{.scalar = "bf16", .after = kSoftmax}.on(device_with(CooperativeMatrix2));
  EXPECT_EQ(program.requirements.matrix_units, CooperativeMatrix2);
  EXPECT_THAT(spirv::disassemble(program.code),
              AllOf(HasSubstr("OpCooperativeMatrixPerElementOpNV"), HasSubstr("OpCooperativeMatrixReduceNV"),
                    HasSubstr("OpCooperativeMatrixTransposeNV"), Not(HasSubstr("OpControlBarrier"))));
}

TEST(SpirvTiles, GetAnInnerLoopOnlyWhereItsTurnsCanBeForeseen) {
  const auto loops = [](std::string_view in_loop) {
    return count(Product{.in_loop = in_loop}.on(device_with(CooperativeMatrix2)), "OpLoopMerge");
  };
  EXPECT_EQ(loops(""), 2);
  EXPECT_EQ(loops("k += self.n / 2"), 2);
  EXPECT_EQ(loops("k += self.counts[0]"), 1);
  EXPECT_EQ(loops("if self.counts[0] == 1 { k += 8 }"), 1);
  EXPECT_EQ(loops("if k == 64 { break }"), 1);
}

TEST(SpirvTiles, LeaveTheirSumsInSubgroupMatricesWhileALoopOnlyAddsToThem) {
  const auto stores_in_loop = [](std::string_view in_loop) {
    const std::string text = spirv::disassemble(Product{.in_loop = in_loop}.on(device_with(CooperativeMatrix)).code);
    return text.find("OpCooperativeMatrixStoreKHR") < text.rfind("OpStore %k ");
  };
  EXPECT_FALSE(stores_in_loop(""));
  EXPECT_TRUE(stores_in_loop("sums = sums * 0.5"));
}

TEST(SpirvTiles, ShareMemoryAsTheVulkanMemoryModelAsks) {
  const Product product{.after = "self.counts[local_index()] = 1\n barrier()\n atomic_add(self.counts[0], 1)"};
  EXPECT_THAT(spirv::disassemble(product.on(device_with(CooperativeMatrix2)).code),
              AllOf(HasSubstr("PhysicalStorageBuffer64 Vulkan"), HasSubstr("Aligned|NonPrivatePointer"),
                    HasSubstr("VulkanMemoryModelDeviceScope"), Not(HasSubstr("Coherent"))));
}

std::string one_product(std::string_view a, std::string_view b, std::string_view sum, uint32_t depth) {
  return fmt::format(R"(
    workgroup_size: 32
    x: shader.buffer(vec4u)
    y: shader.buffer_rw({2})
    A: shader.coopmat({0}, 16, {3}, shader.matrix_a)
    B: shader.coopmat({1}, {3}, 16, shader.matrix_b)
    C: shader.coopmat({2}, 16, 16, shader.matrix_accumulator)
    main: fn() {{
        let a = coopmat_load(self.A, self.x[0], 4, shader.row_major)
        let b = coopmat_load(self.B, self.x[64], 4, shader.column_major)
        let sum = coopmat_scale(coopmat_mul_add(a, b, coopmat_fill(self.C, 1)), 2)
        coopmat_store(sum, self.y[0], 16, shader.row_major)
    }})",
                     a, b, sum, depth);
}

TEST(SpirvMatrices, AreTheDevicesOwnWhenItHasTheirShape) {
  const EmitOptions options = device_with(CooperativeMatrix2);
  const Program halves = program_of(one_product("f16", "f16", "f32", 16), options);
  EXPECT_EQ(halves.requirements.matrix_units, CooperativeMatrix);
  EXPECT_THAT(halves.requirements.matrix_shapes, testing::ElementsAre(options.matrices.shapes[0]));
  EXPECT_THAT(spirv::disassemble(program_of(one_product("shader.i8", "shader.u8", "i32", 32), options).code),
              HasSubstr(" MatrixASignedComponentsKHR|MatrixCSignedComponentsKHR|MatrixResultSignedComponentsKHR"));
}

TEST(SpirvMatrices, BecomePlainCodeOtherwise) {
  EmitOptions options = device_with(CooperativeMatrix);
  const auto units = [&](const std::string& fields) { return program_of(fields, options).requirements.matrix_units; };
  EXPECT_EQ(units(one_product("f16", "f16", "f32", 32)), None);
  EXPECT_EQ(units(one_product("f16", "f16", "f16", 16)), None);
  EXPECT_EQ(units(one_product("shader.u8", "shader.u8", "i32", 32)), None);
  options.narrow_buffers = {1};
  EXPECT_EQ(units(one_product("f16", "f16", "f32", 16)), None);
}

}  // namespace
}  // namespace spate::targets
