#include "spate/compiler/package/package.hpp"

#include <gmock/gmock.h>

#include "reseal.hpp"
#include "spate/compiler/base/error.hpp"

namespace spate {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// No member is left at its default, so one that isn't stored shows.
CompiledKernel sample_kernel() {
  return {.info = {.attributes = {.kernel_name = "scale",
                                  .domain = "ml",
                                  .variant = "wide",
                                  .dtype = "f16",
                                  .status = Status::Experimental,
                                  .device_kind = DeviceKind::Cpu,
                                  .target = Target::Wgsl,
                                  .subgroup_size = 32,
                                  .matrix_units = true,
                                  .preference = -7,
                                  .labels = {{"layout", "rows"}},
                                  .tuned = {{"tile", 128}, {"shift", -1}},
                                  .tuning_rank = 3},
                   .workgroup_size = {64, 2, 3},
                   .float_mode = FloatMode::Exact,
                   .parameters = {{"größe", ParameterKind::Buffer, "vec4h", Scalar::F16, 4, 8, 8, true, true, true},
                                  {"n", ParameterKind::Uniform, "vec2i", Scalar::I32, 2, 8, 8, false, true, false}},
                   .grid = Grid{.steps = {{.op = GridOp::Uniform, .operands = {1, 1}},
                                          {.op = GridOp::Constant, .constant = -3},
                                          {.op = GridOp::Select, .operands = {0, 1, 0}}},
                                .results = {2, 0, 1}},
                   .guard = Guard{.steps = {{.constant = 4}, {.op = GridOp::Uniform, .operands = {1, 0}}}, .result = 1},
                   .uses_matrices = true},
          .programs = {{.target = Target::Wgsl,
                        .code = std::string("a\0b", 3),
                        .entry_point = "scale",
                        .requirements = {.features = {0b10011},
                                         .subgroup_size = 32,
                                         .workgroup_bytes = 512,
                                         .buffers = 1,
                                         .matrix_units = MatrixUnits::Mma,
                                         .matrix_shapes = {{16, 8, 32, Scalar::U8, Scalar::I32, true, true}}},
                        .fields = {{FieldKind::ElementOffset, 0, 0, 4, 8}, {FieldKind::Uniform, 1, 8, 8, 1}},
                        .argument_bytes = 16,
                        .inline_bytes = 8,
                        .bindings = {{BindingKind::Buffer, 0, {0}, true}, {BindingKind::Arguments, 1, {}, false}}}},
          .ir = "\x01\xFF"};
}

std::string sample_bytes() { return encode_package({{sample_kernel()}}); }

auto refused(const std::string& cause) { return ThrowsMessage<Error>(AllOf(HasSubstr("p.spate"), HasSubstr(cause))); }

auto decoding(std::string bytes) {
  return [bytes = std::move(bytes)] { decode_package(bytes, "p.spate"); };
}

TEST(Package, GivesBackAllThatWentIn) {
  for (const Package& package : {Package{}, Package{{sample_kernel(), sample_kernel()}}}) {
    EXPECT_TRUE(decode_package(encode_package(package), "p.spate") == package);
  }
}

TEST(Package, HasTheDocumentedEnvelope) {
  const std::string bytes = sample_bytes();
  EXPECT_EQ(bytes.substr(0, 12), std::string("SPATEPKG\1\0\0\0", 12));
  EXPECT_EQ(test::resealed(bytes), bytes);
}

TEST(Package, RefusesEveryTruncationAndAnyAddition) {
  const std::string bytes = sample_bytes();
  EXPECT_THAT(decoding(""), refused("empty"));
  for (size_t size = 1; size < bytes.size(); ++size) EXPECT_THAT(decoding(bytes.substr(0, size)), refused("damaged"));
  EXPECT_THAT(decoding(bytes + '\n'), refused("damaged"));
}

TEST(Package, RefusesEveryFlippedBit) {
  const std::string bytes = sample_bytes();
  for (size_t bit = 0; bit < bytes.size() * 8; ++bit) {
    std::string flipped = bytes;
    flipped[bit / 8] = static_cast<char>(flipped[bit / 8] ^ (1 << bit % 8));
    EXPECT_THAT(decoding(flipped), refused(bit < 64 ? "not a Spate package" : "damaged")) << "bit " << bit;
  }
}

TEST(Package, NamesBothVersions) {
  std::string bytes = sample_bytes();
  bytes[8] = 9;
  EXPECT_THAT(decoding(test::resealed(bytes)), refused("version 9, and this Spate reads version 1"));
}

TEST(Package, RefusesWhatIsOutOfRangeBehindASoundChecksum) {
  const std::vector<std::pair<std::string, void (*)(CompiledKernel&)>> cases{
      {"a guard whose result", [](CompiledKernel& k) { k.info.guard->result = 2; }},
      {"can't name a tunable", [](CompiledKernel& k) { k.info.attributes.tuned[0].name = "../a"; }},
      {"empty or too large workgroup", [](CompiledKernel& k) { k.info.workgroup_size[1] = 0; }},
      {"empty or too large workgroup", [](CompiledKernel& k) { k.info.workgroup_size = {1U << 16, 1U << 16, 1}; }},
      {"kernel_name", [](CompiledKernel& k) { k.info.attributes.kernel_name = "../x"; }},
      {"at most 4", [](CompiledKernel& k) { k.info.parameters[1].components = 5; }},
      {"no components", [](CompiledKernel& k) { k.info.parameters[1].components = 0; }},
      {"impossible layout", [](CompiledKernel& k) { k.info.parameters[0].alignment = 0; }},
      {"wrong kind", [](CompiledKernel& k) { k.info.grid->steps[0].operands[0] = 0; }},
      {"no integer uniform", [](CompiledKernel& k) { k.info.grid->steps[0].operands[1] = 2; }},
      {"uses a later one", [](CompiledKernel& k) { k.info.grid->steps[2].operands[2] = 2; }},
      {"no step of it", [](CompiledKernel& k) { k.info.grid->results[0] = 3; }},
      {"two programs", [](CompiledKernel& k) { k.programs.push_back(k.programs[0]); }},
      {"whole words", [](CompiledKernel& k) { k.programs[0].target = Target::Spirv; }},
      {"absent", [](CompiledKernel& k) { k.programs[0].fields[1].parameter = 2; }},
      {"wrong size", [](CompiledKernel& k) { k.programs[0].fields[1].size = 4; }},
      {"wrong size", [](CompiledKernel& k) { k.programs[0].fields[0].unit = 0; }},
      {"overlap", [](CompiledKernel& k) { k.programs[0].fields[1].offset = 2; }},
      {"past the end", [](CompiledKernel& k) { k.programs[0].fields[1].offset = UINT32_MAX; }},
      {"at most 16", [](CompiledKernel& k) { k.programs[0].inline_bytes = 17; }},
      {"one slot", [](CompiledKernel& k) { k.programs[0].bindings[1].slot = 0; }},
      {"wrong kind", [](CompiledKernel& k) { k.programs[0].bindings[0].parameters = {1}; }},
      {"no buffer", [](CompiledKernel& k) { k.programs[0].bindings[0].parameters.clear(); }},
  };
  for (const auto& [cause, damage] : cases) {
    CompiledKernel kernel = sample_kernel();
    damage(kernel);
    EXPECT_THAT(decoding(encode_package({{kernel}})), refused(cause));
  }
}

/// The grid (a op b) + bias, 1, 1.
uint32_t groups_for(GridOp op, int64_t a, int64_t b, int64_t bias = 0) {
  const Grid grid{.steps = {{.op = GridOp::Uniform, .operands = {3, 1}},
                            {.constant = b},
                            {.constant = bias},
                            {.constant = 1},
                            {.op = op, .operands = {0, 1, 3}},
                            {.op = GridOp::Add, .operands = {4, 2}}},
                  .results = {5, 3, 3}};
  EXPECT_TRUE(grid.depends_on(3));
  EXPECT_FALSE(grid.depends_on(0));
  return grid.evaluate(
      [&](uint32_t parameter, uint32_t component) { return parameter == 3 && component == 1 ? a : 0; })[0];
}

TEST(Grid, EvaluatesEachOperation) {
  using enum GridOp;
  const std::vector<std::tuple<GridOp, int64_t, int64_t, int64_t>> cases{
      {Add, 7, 2, 9},
      {Subtract, 2, 7, -5},
      {Multiply, 7, -2, -14},
      {Divide, -7, 2, -3},
      {Divide, 7, 0, 7},
      {Remainder, -7, 2, -1},
      {Remainder, 7, 0, 0},
      {Remainder, INT64_MIN, -1, 0},
      {Min, -1, 2, -1},
      {Max, -1, 2, 2},
      {ShiftLeft, 3, 66, 12},
      {ShiftRight, -8, 1, -4},
      {And, 6, 3, 2},
      {Or, 6, 3, 7},
      {Xor, 6, 3, 5},
      {Equal, 2, 2, 1},
      {NotEqual, 2, 2, 0},
      {Less, 2, 2, 0},
      {LessEqual, 2, 2, 1},
      {Select, 5, 9, 9},
      {Select, 0, 9, 1},
      {Divide, int64_t{1} << 40, int64_t{1} << 36, 16},
      {Multiply, INT64_MIN, 2, 0}};
  for (const auto& [op, a, b, expected] : cases) {
    EXPECT_EQ(groups_for(op, a, b, 100), expected + 100) << "operation " << static_cast<int>(op);
  }
}

TEST(Grid, RefusesASizeOutOfRange) {
  EXPECT_EQ(groups_for(GridOp::Add, UINT32_MAX, 0), UINT32_MAX);
  EXPECT_THAT([] { groups_for(GridOp::Add, UINT32_MAX, 1); }, ThrowsMessage<Error>(HasSubstr("4294967296")));
  EXPECT_THAT([] { groups_for(GridOp::Subtract, 1, 2); }, ThrowsMessage<Error>(HasSubstr("-1 workgroups along x")));
}

}  // namespace
}  // namespace spate
