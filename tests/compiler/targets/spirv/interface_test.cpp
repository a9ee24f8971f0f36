#include <array>

#include <gmock/gmock.h>

#include "kernels.hpp"
#include "spate/compiler/ir/builder.hpp"

namespace spate::targets {
namespace {

using ir::Op;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

constexpr std::string_view kMixed = R"(
    rows: shader.uniform(u32)
    unused: shader.buffer(f16)
    x: shader.buffer_rw(vec2f)
    shift: shader.uniform(vec3f)
    y: shader.buffer_rw(f32)
    scale: shader.uniform(f32)
    grid: shader.grid(ceil_div(self.rows, 64), select(self.rows > 100, 2, 3))
    main: fn() { self.y[group_id().x] = (self.x[0].y + self.shift.z) * self.scale })";

TEST(Describe, GivesEachParameterAsDeclaredAndAsUsed) {
  constexpr auto kBuffer = ParameterKind::Buffer;
  constexpr auto kUniform = ParameterKind::Uniform;
  EXPECT_THAT(describe(test::lower(kMixed)).parameters,
              ElementsAre(Parameter{"rows", kUniform, "u32", Scalar::U32, 1, 4, 4, false, true, false},
                          Parameter{"unused", kBuffer, "f16", Scalar::F16, 1, 2, 2, false, false, false},
                          Parameter{"x", kBuffer, "vec2f", Scalar::F32, 2, 8, 8, true, true, false},
                          Parameter{"shift", kUniform, "vec3f", Scalar::F32, 3, 16, 16, false, true, false},
                          Parameter{"y", kBuffer, "f32", Scalar::F32, 1, 4, 4, true, false, true},
                          Parameter{"scale", kUniform, "f32", Scalar::F32, 1, 4, 4, false, true, false}));
}

TEST(Describe, TurnsTheGridIntoAFormula) {
  const Grid grid = *describe(test::lower(kMixed)).grid;
  EXPECT_EQ(grid.evaluate([](uint32_t, uint32_t) { return 64; }), (Groups{1, 3, 1}));
  EXPECT_EQ(grid.evaluate([](uint32_t, uint32_t) { return 129; }), (Groups{3, 2, 1}));
}

/// A kernel whose grid starts as the vec3u uniform `size`, in a variable that `change` may alter.
KernelInfo with_grid(const std::function<void(ir::Builder&, ir::ValueId variable)>& change) {
  static const SourceFile file("grid.splash", "the grid");
  ir::Module module;
  ir::Builder code(module);
  code.span = {.file = &file, .line = 1, .column = 5, .length = 4};
  const ir::TypeId groups = module.types.vector(Scalar::U32, 3);
  const ir::GlobalId size = code.add_global({.name = "size", .space = ir::Space::Uniform, .type = groups});
  module.entry = code.add_function("main", {}, module.types.none());
  module.grid = code.add_function("grid", {}, groups);
  code.block = module[module.grid].body;
  const ir::ValueId variable = code.variable("groups", groups, code.load(module[size].pointer));
  change(code, variable);
  code.jump(Op::Return, code.load(variable));
  return describe(ir::ValidModule(std::move(module)));
}

TEST(Describe, FollowsCallsVariablesAndBranches) {
  const KernelInfo info = with_grid([](ir::Builder& code, ir::ValueId groups) {
    const ir::TypeId word = code.module.types.scalar(Scalar::U32);
    const ir::FunctionId square = code.add_function("square", {{"v", word}}, word);
    const ir::ValueId v = code.module[square].parameters[0];
    code.within(code.module[square].body, [&] { code.jump(Op::Return, code.op(Op::Multiply, {v, v})); });
    const ir::ValueId x = code.extract(code.load(groups), 0);
    code.branch(
        code.op(Op::GreaterEqual, {x, code.u32(5)}),
        [&] { code.store(code.element(groups, code.u32(1)), code.call(square, {x})); },
        [&] { code.store(groups, code.splat(code.call(square, {code.call(square, {x})}), 3)); });
  });
  EXPECT_EQ(info.grid->evaluate([](uint32_t, uint32_t axis) { return 5 + axis; }), (Groups{5, 25, 7}));
  EXPECT_EQ(info.grid->evaluate([](uint32_t, uint32_t axis) { return 2 + axis; }), (Groups{16, 16, 16}));
}

TEST(Describe, LocatesWhatTheHostCannotEvaluate) {
  const auto refuses = [](const std::string& what, const std::function<void(ir::Builder&, ir::ValueId)>& change) {
    EXPECT_THAT([&] { with_grid(change); },
                ThrowsMessage<SourceError>(HasSubstr("grid.splash:1:5: a grid can't use " + what)));
  };
  refuses("a loop", [](ir::Builder& code, ir::ValueId) { code.loop([&] { code.jump(Op::Break); }); });
  refuses("`group_id`", [](ir::Builder& code, ir::ValueId groups) { code.store(groups, code.op(Op::GroupId)); });
  refuses("a value of type vec3f",
          [](ir::Builder& code, ir::ValueId groups) { code.convert(Scalar::F32, code.load(groups)); });
}

TEST(LayOut, PacksAddressesAndUniformsInDeclarationOrder) {
  const Program program = emit(test::lower(kMixed), Target::Spirv);
  EXPECT_THAT(program.fields, ElementsAre(Field{FieldKind::Address, 2, 0, 8}, Field{FieldKind::Uniform, 3, 16, 12},
                                          Field{FieldKind::Address, 4, 32, 8}, Field{FieldKind::Uniform, 5, 40, 4}));
  EXPECT_EQ(program.inline_bytes, 44U);
  EXPECT_THAT(program.bindings, IsEmpty());
  EXPECT_TRUE(program.requirements.features.has(Feature::DeviceAddresses));
  EXPECT_FALSE(program.requirements.features.has(Feature::F16));
}

TEST(LayOut, BindsBuffersAndSpillsTheRest) {
  const Program program =
      emit(test::lower(kMixed), Target::Spirv,
           {.descriptor_bindings = true, .push_constant_bytes = 24, .dynamic_uniforms = {5}, .split_grid = true});
  EXPECT_THAT(program.fields,
              ElementsAre(Field{FieldKind::ElementOffset, 2, 0, 4, 8}, Field{FieldKind::Uniform, 3, 16, 12},
                          Field{FieldKind::ElementOffset, 4, 28, 4, 4}, Field{FieldKind::DynamicIndex, 5, 32, 4},
                          Field{FieldKind::GroupOffset, 0, 48, 12}));
  EXPECT_EQ(program.inline_bytes, 16U);
  EXPECT_EQ(program.argument_bytes, 64U);
  EXPECT_THAT(program.bindings,
              ElementsAre(Binding{BindingKind::Buffer, 0, {2}, false}, Binding{BindingKind::Buffer, 1, {4}, true},
                          Binding{BindingKind::DynamicValues, 2}, Binding{BindingKind::Arguments, 3}));
  EXPECT_EQ(program.requirements.buffers, 3U);
}

TEST(LayOut, DerivesTheSubgroupSize) {
  const auto needs = [](std::string_view attributes, std::string_view value, uint32_t device_size = 0) {
    const std::string fields = fmt::format(
        "{} workgroup_size: 64  y: shader.buffer_rw(u32)  main: fn() {{ self.y[0] = {} }}", attributes, value);
    return emit(test::lower(fields), Target::Spirv, {.device_subgroup_size = device_size}).requirements;
  };
  EXPECT_EQ(needs("", "subgroup_add(self.y[1])").subgroup_size, 0U);
  EXPECT_EQ(needs("", "subgroup_shuffle(self.y[1], 1)").subgroup_size, 32U);
  EXPECT_EQ(needs("", "subgroup_shuffle(self.y[1], subgroup_size() - 1)").subgroup_size, 0U);
  EXPECT_EQ(needs(R"(requires: "subgroup_size=16")", "subgroup_shuffle(self.y[1], 1)").subgroup_size, 16U);
  const Requirements emulated = needs("", "subgroup_shuffle(self.y[1], 1)", 8);
  EXPECT_EQ(emulated, (Requirements{.features = emulated.features, .workgroup_bytes = 256, .buffers = 1}));
  EXPECT_FALSE(emulated.features.has(Feature::Subgroups));
}

TEST(Emit, RefusesAnOptionThatNamesTheWrongParameter) {
  EXPECT_THAT([] { emit(test::lower(kMixed), Target::Spirv, {.dynamic_uniforms = {2}}); },
              ThrowsMessage<Error>(HasSubstr("dynamic_uniforms names parameter 2, which isn't a uniform")));
}

}  // namespace
}  // namespace spate::targets
