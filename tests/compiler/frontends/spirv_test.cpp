#include <algorithm>
#include <random>

#include <gmock/gmock.h>

#include "compiled.hpp"
#include "spate/compiler/frontends/spirv/read.hpp"
#include "spate/compiler/ir/print.hpp"
#include "spate/tests/support/spirv_tools.hpp"

namespace spate {
namespace {

using test::Compiled;
using test::parameters_of;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

Compiled read(std::string_view bytes, const spirv_frontend::Options& options = {}) {
  Compiled result;
  result.kernels = spirv_frontend::compile(bytes, "test.spv", result.sources, options, result.diagnostics);
  return result;
}

constexpr const char* kScale = R"(#version 450
layout(local_size_x_id = 0, local_size_x = 32, local_size_y = 2) in;
layout(constant_id = 1) const float bias = 0.5;
layout(push_constant) uniform Push { uint n; float gain; };
layout(binding = 1) buffer Y { float y[]; };
layout(binding = 0) readonly buffer X { vec2 values[]; } x;
layout(binding = 2) buffer Idle { int idle[]; };
shared float tile[64];
void main() {
  tile[gl_LocalInvocationIndex] = x.values[gl_GlobalInvocationID.x].y;
  memoryBarrierShared();
  barrier();
  for (uint i = 0; i < n; ++i) y[i] = tile[63 - i] * gain + bias;
})";

class Spirv : public testing::Test {
 protected:
  void SetUp() override {
    if (!test::has_spirv_tools()) GTEST_SKIP() << "glslang, spirv-as or spirv-opt was not found";
  }
};

TEST_F(Spirv, ReadsGlslangsOutput) {
  const Compiled compiled = read(test::compile_glsl(kScale), {.attributes = {{"kernel_name", "scale"}}});
  EXPECT_EQ(compiled.only().attributes.id(), "general/scale/generic/f32");
  EXPECT_THAT(compiled.only().workgroup_size, ElementsAre(32, 2, 1));
  EXPECT_THAT(parameters_of(compiled.only()),
              ElementsAre("x: array(vec2f)", "mut y: array(f32)", "idle: array(i32)", "n: u32", "gain: f32"));
  EXPECT_THAT(test::instructions_of(compiled.only(), ir::Op::Barrier), SizeIs(1));
}

TEST_F(Spirv, SetsConstantsOfOneIdTogether) {
  const std::string binary = test::compile_glsl(R"(#version 450
    layout(local_size_x_id = 0, local_size_y_id = 1) in;
    layout(constant_id = 0) const uint width = 4;
    layout(binding = 0) buffer Y { uint y[]; };
    void main() { y[gl_LocalInvocationIndex] = width; })");
  EXPECT_THAT(read(binary, {.defines = {{"width", "8"}}}).only().workgroup_size, ElementsAre(8, 1, 1));
}

TEST_F(Spirv, WorksOutExpressionsOfSpecialisationConstants) {
  const std::string binary = test::compile_glsl(R"(#version 450
    layout(constant_id = 0) const int n = 7;
    const ivec2 sides = ivec2(n, 2) * 3 - 1;
    layout(binding = 0) buffer Y { int y[]; };
    shared int tile[sides.x / sides.y + (n < 0 ? 100 : n % 4)];
    void main() { tile[0] = sides[y[0]]; y[1] = tile[0]; })");
  EXPECT_THAT(ir::print(read(binary).only()), HasSubstr("array(i32, 7)"));
  EXPECT_THAT(ir::print(read(binary, {.defines = {{"n", "-8"}}}).only()), HasSubstr("array(i32, 95)"));
  EXPECT_THAT(read(binary, {.defines = {{"n", "0"}}}).errors(),
              testing::Contains(HasSubstr("an array has 0 elements")));
}

TEST_F(Spirv, ReadsEitherByteOrder) {
  const std::string bytes = test::compile_glsl(kScale);
  std::string swapped = bytes;
  for (auto word = swapped.begin(); word != swapped.end(); word += 4) std::reverse(word, word + 4);
  EXPECT_EQ(ir::print(read(swapped).only()), ir::print(read(bytes).only()));
}

TEST_F(Spirv, NamesWhatHasNoName) {
  EXPECT_THAT(parameters_of(read(test::compile_glsl(kScale, {"-g0"})).only()),
              ElementsAre("buffer0_0: array(vec2f)", "mut buffer0_1: array(f32)", "buffer0_2: array(i32)",
                          "member0: u32", "member1: f32"));
}

TEST_F(Spirv, FollowsABufferIndexThroughVariables) {
  const Compiled compiled = read(test::compile_glsl(R"(#version 450
    #extension GL_EXT_nonuniform_qualifier : require
    layout(push_constant) uniform Push { uint from; uint to; };
    layout(binding = 0) buffer Heap { float data[]; } heap[];
    float get(uint which) { return heap[which].data[0]; }
    void main() { uint target = to; heap[target].data[1] = get(from); })"));
  EXPECT_THAT(parameters_of(compiled.only()), ElementsAre("from: array(f32)", "mut to: array(f32)"));
}

TEST_F(Spirv, ShowsAFaultInTheEmbeddedSource) {
  const std::string source =
      "#version 450\nlayout(binding = 0) buffer Y { uint y[]; };\nvoid main() {\n  y[0] = uint(sqrt(double(y[1])));\n}";
  const Compiled compiled = read(test::compile_glsl(source, {"-gVS"}));
  EXPECT_THAT(compiled.errors(), ElementsAre(HasSubstr("4: 64-bit floats")));
  EXPECT_THAT(compiled.diagnostics.render(), HasSubstr("y[0] = uint(sqrt("));
}

TEST_F(Spirv, PreciseArithmeticIsExact) {
  const Compiled compiled = read(test::compile_glsl(R"(#version 450
    layout(binding = 0) buffer Y { float y[]; };
    layout(binding = 1) buffer Z { float z; };
    void main() { precise float product = y[0] * y[1]; y[2] = product; z += 1; })"));
  EXPECT_TRUE(test::instructions_of(compiled.only(), ir::Op::Multiply).at(0).exact);
  EXPECT_FALSE(test::instructions_of(compiled.only(), ir::Op::Add).at(0).exact);
}

TEST_F(Spirv, InliningHasALimit) {
  std::string source = "#version 450\nlayout(binding = 0) buffer Y { float y[]; }; void f0(inout float v) { v *= v; }";
  for (int level = 1; level <= 30; ++level) {
    const std::string inner = "f" + std::to_string(level - 1) + "(v);";
    source.append("void f").append(std::to_string(level)).append("(inout float v) {").append(inner).append(inner) +=
        '}';
  }
  EXPECT_THAT(read(test::compile_glsl(source + "void main() { f30(y[0]); }")).errors(),
              ElementsAre(HasSubstr("with its calls inlined, the kernel has over 200000 instructions")));
}

TEST_F(Spirv, RefusesWhatIsNotAValidKernel) {
  const std::string whole = test::compile_glsl(kScale);
  const std::string fragment = test::assemble_spirv(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Fragment %main "main"
    OpExecutionMode %main OriginUpperLeft
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %main = OpFunction %void None %signature
    %start = OpLabel
    OpReturn
    OpFunctionEnd)");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "it has 0 bytes"},
      {whole + "x", "this is not SPIR-V"},
      {"twenty bytes of text", "it starts with 0x6e657774"},
      {whole.substr(0, whole.size() / 8 * 4), "the SPIR-V is not valid"},
      {fragment, "there is no compute entry point"},
  };
  for (const auto& [bytes, message] : cases) {
    EXPECT_THAT(read(bytes).diagnostics.render(), testing::AllOf(HasSubstr("test.spv: error: "), HasSubstr(message)));
  }
}

TEST_F(Spirv, ADamagedModuleGivesAKernelOrAnError) {
  const std::string whole = test::compile_glsl(kScale);
  size_t kernels = 0;
  for (uint32_t seed = 0; seed < 600; ++seed) {
    std::mt19937 random(seed);
    std::string bytes = whole;
    const size_t word = random() % (bytes.size() / 4);
    bytes[word * 4] = static_cast<char>(bytes[word * 4] + (random() % 9) - 4);
    const Compiled compiled = read(bytes);
    EXPECT_NE(compiled.kernels.size() == 1, compiled.diagnostics.has_errors()) << "seed " << seed;
    kernels += compiled.kernels.size();
  }
  EXPECT_GT(kernels, 50) << "the validator stopped nearly all of them, so the reader went untried";
}

}  // namespace
}  // namespace spate
