#include "program.hpp"

namespace spate::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// The interpreter is given subgroups of 128, which no device has; so `odd` tells it from the rest.
constexpr std::string_view kCompared = R"(
let odd = fn() { return subgroup_size() == 128 }
let Hit = struct { id: u32, at: vec3f }
let choose = {
    workgroup_size: 4
    ours: shader.buffer(T)
    theirs: shader.buffer(T)
    y: shader.buffer_rw(T)
    main: fn() { self.y[local_index()] = if odd() { self.ours[local_index()] } else { self.theirs[local_index()] } }
}
{
    plain: choose{ dtype: "f32" }
    exact: choose{ dtype: "f32", precise_math: true }
    fast: choose{ dtype: "f32", fast_math: true }
    wide: choose{ dtype: "u64" }
    hits: { y: shader.buffer_rw(Hit), main: fn() { self.y[1] = Hit(1, vec3f(0, select(odd(), 1.0, 2.0), 0)) } }
    race: { workgroup_size: 2, y: shader.buffer_rw(u32), main: fn() { self.y[0] = local_index() } }
    idle: { y: shader.buffer_rw(u32), main: fn() {} }
    big: {
        y: shader.buffer_rw(f32)
        room: shader.workgroup(f32, 65000)
        main: fn() { self.room[local_index()] = 1; self.y[0] = self.room[local_index()] }
    }
})";

class Compare : public ProgramWithDevice {
 protected:
  void SetUp() override {
    ProgramWithDevice::SetUp();
    if (IsSkipped()) return;
    static const bool kHasVulkan = !succeed({"devices"}).contains("vulkan: no device");
    if (!kHasVulkan) GTEST_SKIP() << "there is no vulkan device";
    write("compared.splash", kCompared);
  }

  static Words compare(const Words& words) {
    return Words{"run", "--compare", "--subgroup-size", "128", "compared.splash"} + words;
  }

  std::string report(const Words& words, int status) const {
    const Finished finished = spate(compare(words));
    EXPECT_EQ(finished.status, status) << finished.out << finished.err;
    return finished.out;
  }
};

TEST_F(Compare, AgreesAndStillPrintsAndSaves) {
  const std::string out = succeed({"run", "scale.splash", "ml/scale/generic/f32", "--compare", "x=[1,nan,3]", "y=@x",
                                   "n=3", "factor=2", "--print", "y", "--save", "y=y.npy"});
  EXPECT_THAT(out, AllOf(ContainsRegex("^cpu: +the reference\n"), ContainsRegex("vulkan: +the same bits\n"),
                         ContainsRegex("webgpu: +(the same bits|skipped: )"), HasSubstr("\ny: 2 nan 6\n")));
  EXPECT_THAT(read("y.npy"), HasSubstr("NUMPY"));
}

TEST_F(Compare, ShowsWhereAndByHowMuch) {
  EXPECT_THAT(report({"plain", "ours=[1,2,3,4]", "theirs=[1.5,2,3.00001,-3]", "y=zeros:4"}, 1),
              AllOf(ContainsRegex("vulkan: +differs\n"),
                    HasSubstr("y on vulkan: 2 of 4 values differ, by up to 7 at y[3]; 1 more are off within"),
                    ContainsRegex("y\\[0\\] +1 +1.5"), ContainsRegex("y\\[3\\] +4 +-3"), Not(HasSubstr("y[1]"))));
  EXPECT_THAT(
      report({"wide", "ours=[18446744073709551615,0,0,0]", "theirs=[18446744073709551614,0,0,0]", "y=zeros:4"}, 1),
      HasSubstr("1 of 4 values differ, by up to 1 at y[0]"));
  EXPECT_THAT(report({"hits", "y=zeros:16", "--backend", "vulkan"}, 1),
              AllOf(ContainsRegex("^vulkan: +the reference\n"),
                    HasSubstr("y on cpu: 1 of 8 values differ, by up to 1 at y[1].at.y")));
}

TEST_F(Compare, JudgesFloatsByTheKernelsMode) {
  const auto judge = [&](const char* kernel, const std::string& theirs, int status, const Words& more = {}) {
    SCOPED_TRACE(kernel + (' ' + theirs));
    return report(Words{kernel, "ours=[1,1e30,0,nan]", "theirs=" + theirs, "y=zeros:4"} + more, status);
  };
  EXPECT_THAT(judge("plain", "[1.0002,1e30,-0,-nan]", 0), ContainsRegex("vulkan: +within the tolerance\n"));
  judge("plain", "[1.0003,1e30,0,nan]", 1);
  judge("plain", "[1.0003,1e30,0,nan]", 0, {"--tolerance", "0.001"});
  judge("plain", "[1.0000001,1e30,0,nan]", 1, {"--tolerance", "0"});
  judge("fast", "[1.003,1e30,0,nan]", 0);
  judge("fast", "[1.005,1e30,0,nan]", 1);
  EXPECT_THAT(judge("fast", "[1,1e30,0,1]", 1), HasSubstr("by up to inf at y[3]"));
  EXPECT_THAT(judge("exact", "[1,1e30,0,-nan]", 0), ContainsRegex("vulkan: +the same bits\n"));
  judge("exact", "[1.0000001,1e30,0,nan]", 1);
  judge("exact", "[1,1e30,-0,nan]", 1);
}

TEST_F(Compare, NeverPassesWithoutComparing) {
  expect_refusal(compare({"race", "y=zeros:1"}), 1, "data race");
  expect_refusal(compare({"idle", "y=zeros:1"}), 1, "writes to none of its buffers");
  EXPECT_THAT(report({"big", "y=zeros:1"}, 1), ContainsRegex("vulkan: +skipped: it needs 260000 bytes"));
  expect_refusal(compare({"big", "y=zeros:1", "--backend", "vulkan"}), 1, "vulkan can't be the reference");
  expect_refusal({"run", "compared.splash", "idle", "--tolerance", "1"}, 2, "--compare");
}

}  // namespace
}  // namespace spate::test
