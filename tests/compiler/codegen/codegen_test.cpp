#include <gmock/gmock.h>

#include "spate/compiler/codegen/bindings.hpp"
#include "spate/compiler/codegen/cpp_text.hpp"
#include "spate/compiler/codegen/file_names.hpp"
#include "spate/compiler/codegen/reflection.hpp"
#include "spate/tests/support/snapshot.hpp"

namespace spate::codegen {
namespace {

using testing::ElementsAre;

CompiledKernel matvec(Scalar scalar) {
  const std::string type(name_of(scalar));
  const uint32_t size = bytes_of(scalar);
  return {.info = {.attributes = {.kernel_name = "matvec", .domain = "ml", .dtype = type, .target = Target::Wgsl},
                   .workgroup_size = {64, 1, 1},
                   .parameters = {{"weights", ParameterKind::Buffer, type, scalar, 1, size, size, false, true},
                                  {"y", ParameterKind::Buffer, "f32", Scalar::F32, 1, 4, 4, true, false, true},
                                  {"spare", ParameterKind::Buffer, "u32", Scalar::U32},
                                  {"M", ParameterKind::Uniform, "vec2u", Scalar::U32, 2, 8, 8, false, true}},
                   .grid = Grid{.steps = {{.op = GridOp::Uniform, .operands = {3, 1}},
                                          {.constant = 1},
                                          {.op = GridOp::Max, .operands = {0, 1}}},
                                .results = {2, 1, 1}}},
          .programs = {{.target = Target::Wgsl,
                        .entry_point = "matvec",
                        .requirements = {.features = {1}, .buffers = 2},
                        .fields = {{FieldKind::ElementOffset, 1, 0, 4, 4}, {FieldKind::Uniform, 3, 8, 8}},
                        .argument_bytes = 16,
                        .bindings = {{BindingKind::Buffer, 0, {1}, true}, {BindingKind::Arguments, 1}}}}};
}

TEST(Codegen, Header) {
  test::expect_snapshot("codegen/launchers.txt", launcher_header({{matvec(Scalar::F32), matvec(Scalar::F16)}},
                                                                 {.name_space = "a::b", .declare_package = true}));
}

TEST(Codegen, Reflection) {
  const CompiledKernel kernel = matvec(Scalar::F16);
  const KernelFile file{.output = Output::Wgsl,
                        .program = kernel.programs[0],
                        .workgroup_size = {64, 1, 1},
                        .api = {.name = "wgpu", .features = {"shader-f16"}},
                        .view_alignments = {{0, 2}, {1, 4}}};
  test::expect_snapshot("codegen/reflection.json", reflection_json({kernel.info, {{0, 1}}, {file}}));
}

TEST(Codegen, ValidNamesKeepTheirSpelling) {
  const std::vector<std::string> names{"a-b", "a_b", "class", "class_", "__x", "x", "3d", "é", "", "errno"};
  EXPECT_THAT(cpp_identifiers(names),
              ElementsAre("a_b_2", "a_b", "class_2", "class_", "x_2", "x", "n3d", "unnamed", "unnamed_2", "errno_"));
  EXPECT_THAT(cpp_identifiers(std::vector<std::string>{"f", "f_arguments", "g"}, {"g"}, "_arguments"),
              ElementsAre("f", "f_arguments_2", "g_2"));
}

TEST(Codegen, Namespaces) {
  for (const char* good : {"kernels", "spate::kernels", "A1::b_"}) EXPECT_TRUE(is_cpp_namespace(good)) << good;
  for (const char* bad : {"", "::a", "a::", "a:b", "a::class", "1a", "a b", "a{} int x; namespace b"}) {
    EXPECT_FALSE(is_cpp_namespace(bad)) << bad;
  }
}

TEST(Codegen, TextStaysText) {
  EXPECT_EQ(cpp_literal(std::string("a\"\\\n\0"
                                    "7?\xFF",
                                    8)),
            R"("a\042\134\012\0007\077\377")");
}

TEST(Codegen, DifferentIdsGiveDifferentFiles) {
  EXPECT_EQ(program_file_name({.kernel_name = "b.c", .domain = "a", .dtype = "f32"}, Output::Spirv),
            "a.b+c.generic.f32.spv");
  EXPECT_EQ(reflection_file_name({.kernel_name = "c", .domain = "a.b", .dtype = "f32"}), "a+b.c.generic.f32.json");
  const std::string part(100, 'x');
  const std::string first = reflection_file_name({part, part, part, "f32"});
  EXPECT_LT(first.size(), 256U);
  EXPECT_NE(first, reflection_file_name({part, part, part, "f16"}));
}

}  // namespace
}  // namespace spate::codegen
