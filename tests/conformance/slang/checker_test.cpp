#include <gmock/gmock.h>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/tests/harness/backend_test.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// What the checker says of a body on line 3, which may call into a module.
std::string report_on(const std::string& body) {
  const ScratchFolder folder;
  folder.write("rows.slang", "\npublic float corner(float2x2 m, uint row) {\n  return m[row][0];\n}");
  const std::vector<Kernel> kernels = compile_file(folder.write("main.slang", R"(import rows; import storage;
      RWByteAddressBuffer y[2]; groupshared float2x2 m; [numthreads(4, 1, 1)] void main(uint t : SV_GroupIndex) {
)" + body + "\n}"));
  Device& device = Device::shared(Backend::Cpu);
  std::vector<Argument> arguments;
  for (const Parameter& parameter : kernels.at(0).info().parameters) {
    arguments.emplace_back(parameter.name, Buffer(device.upload(std::vector<uint32_t>(4))));
  }
  try {
    Recorder recorder(device);
    recorder.dispatch(kernels.at(0), arguments, Groups{1, 1, 1});
    recorder.finish().run();
  } catch (const SourceError& error) {
    Diagnostics diagnostics;
    diagnostics.report(error.diagnostic());
    return diagnostics.render();
  }
  return "";
}

TEST(SlangUnderTheChecker, ReportsShowSlangsLines) {
  EXPECT_THAT(report_on("if (t < 2) m[t] = t; GroupMemoryBarrier();\nif (t == 3) store_f32(y[0], 0, m[1][0]);"),
              AllOf(HasSubstr("main.slang:4:"), HasSubstr("data race on `m[1].x`"), HasSubstr("if (t < 2) m[t] = t;")));
  EXPECT_THAT(
      report_on("store_f32(y[0], t, corner(float2x2(1, 2, 3, t), t));"),
      AllOf(HasSubstr("rows.slang:3:"), HasSubstr("index 2 is out of bounds for `m`"), HasSubstr("return m[row][0];")));
  EXPECT_THAT(report_on("store_u32(y[t], t, 1);"),
              AllOf(HasSubstr("main.slang:3:"), HasSubstr("the index into y is under 2")));
}

TEST(SlangUnderTheChecker, AWholeWordStillRacesWithAStoreToPartOfIt) {
  EXPECT_EQ(report_on("store_u8(y[0], t, t); store_u32(y[1], t, (load_u32(y[0], 0) >> (t * 8)) & 0xFF);"), "");
  EXPECT_THAT(report_on("store_u8(y[0], t, t); store_u32(y[1], t, load_u32(y[0], 0));"),
              HasSubstr("data race on `y_0[0]`"));
}

TEST(SlangUnderTheChecker, AnAtomicStoreInitialisesWorkgroupMemory) {
  const std::string counter = "static groupshared Atomic<uint> count;";
  const std::string rest = "GroupMemoryBarrierWithGroupSync(); store_u32(y[0], t, count.add(1));";
  EXPECT_EQ(report_on(counter + "count.store(0);" + rest), "");
  EXPECT_THAT(report_on(counter + "store_u32(y[1], t, count.exchange(0));" + rest), HasSubstr("uninitialized"));
}

}  // namespace
}  // namespace spate::test
