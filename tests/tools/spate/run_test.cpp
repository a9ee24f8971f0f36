#include "program.hpp"

namespace spate::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

using Launch = ProgramWithDevice;

const Words kScale{"run", "scale.splash", "ml/scale/generic/f32"};

// The names `list` and `run` are commands too.
constexpr std::string_view kValues = R"({
  list: {
    out: shader.buffer_rw(i32)
    run: shader.uniform(vec3i)
    main: fn() { self.out[0] = self.run.x * 100 + self.run.y * 10 + self.run.z }
  }
  keep: {
    f: shader.buffer(f32)  h: shader.buffer(f16)  b: shader.buffer(bf16)
    i: shader.buffer(i32)  u: shader.buffer(u32)  w: shader.buffer(u64)  l: shader.buffer(i64)
    v: shader.uniform(vec2u)
    main: fn() {}
  }
})";

TEST_F(Launch, OnEachBackendThatHasADevice) {
  const std::string devices = "\n" + succeed({"devices"}, {"-i"});
  for (const std::string backend : {"cpu", "vulkan", "webgpu", "cuda"}) {
    ASSERT_THAT(devices, HasSubstr("\n" + backend + ": "));
    const Words words = kScale + Words{"--backend", backend, "x=[0.5, 1.25,-inf,nan,7]", "y=zeros:6", "n=5", "factor=2",
                                       "--print",   "y"};
    if (devices.contains(backend + ": no device")) {
      expect_refusal(words, 1, "error: ");
    } else {
      EXPECT_EQ(succeed(words), "y: 1 2.5 -inf nan 14 0\n") << backend;
    }
  }
  expect_refusal(kScale + Words{"--backend", "metal"}, 2, "no back end \"metal\"");
}

TEST_F(Launch, NeedsNoEnvironmentAndSaysWhenTheDriverIsSoftware) {
  const Finished finished = spate({"run", "scale.splash", "place", "y=zeros:1", "--print", "y"}, {"-i"});
  EXPECT_EQ(finished.out, "y: 111\n");
  if (!succeed({"devices"}, {"-i"}).contains("(GPU)")) {
    EXPECT_THAT(finished.err, HasSubstr("software"));
  }
}

TEST_F(Launch, GroupsOverrideTheDeclaredGrid) {
  EXPECT_EQ(succeed(kScale + Words{"x=[1,2,3]", "y=zeros:3", "n=3", "factor=-1", "--groups", "1", "--print", "y"}),
            "y: -1 -2 0\n");
  EXPECT_EQ(succeed({"run", "scale.splash", "place", "--print", "y", "--groups", "2,1,2", "y=zeros:5"}),
            "y: 212 212 212 212 0\n");
}

TEST_F(Launch, TakesAPackageAliasesAndNone) {
  succeed({"compile", "scale.splash", "--no-kernel-files", "--package", "k.spate"});
  EXPECT_EQ(succeed({"run", "k.spate", "ml/scale/generic/f32", "x=@y", "y=[1,2]", "spare=@x", "n=2", "factor=2",
                     "--print", "x", "--print", "spare"}),
            "x: 2 4\nspare: 1073741824 1082130432\n");
  EXPECT_EQ(succeed({"run", "k.spate", "ml/scale/generic/f32", "x=none", "y=[3]", "n=0", "factor=2", "--print", "y"}),
            "y: 3\n");
  expect_refusal({"run", "k.spate", "scale"}, 1, "names 2 kernels; give one's id: ml/scale/generic/f32, ml/scale/gen");
  expect_refusal({"run", "k.spate", "plcae"}, 1, "did you mean `place`?");
}

TEST_F(Launch, TakesVectorUniforms) {
  write("values.splash", kValues);
  EXPECT_EQ(succeed({"run", "values.splash", "list", "out=zeros:1", "run=[3,-2,1]", "--print", "out"}), "out: 281\n");
}

TEST_F(Launch, PrintsDigitsEnoughToGiveBackTheBits) {
  write("values.splash", kValues);
  const Words prints{"--print", "f", "--print", "h", "--print", "i", "--print", "u", "--print", "w", "--print", "l"};
  EXPECT_EQ(succeed(Words{"run", "values.splash", "keep", "f=[0.1,1.00000012,16777217,-0,3.4028235e38]", "h=[2051,0.5]",
                          "i=[-2147483648,1e3,+4.0]", "u=[0xFFFFFFFF,]", "w=[18446744073709551615]",
                          "l=[-9223372036854775807]"} +
                    prints),
            "f: 0.1 1.0000001 1.6777216e+07 -0 3.4028235e+38\nh: 2052 0.5\ni: -2147483648 1000 4\nu: 4294967295\n"
            "w: 18446744073709551615\nl: -9223372036854775807\n");
}

TEST_F(Launch, AFaultyKernelDoesNotStopItsSiblings) {
  write("k.splash", R"({
    bad: { main: fn() { let a = nothing } }
    good: { y: shader.buffer_rw(u32) main: fn() { self.y[0] = N } }
  })");
  EXPECT_EQ(succeed({"run", "k.splash", "good", "-D", "N=5", "y=zeros:1", "--print", "y"}), "y: 5\n");
  expect_refusal({"run", "k.splash", "bad"}, 1, "k.splash:2:33: error:");
}

TEST_F(Launch, NamesTheCauseOfABadArgument) {
  write("values.splash", kValues);
  const std::vector<std::pair<Words, std::string>> cases{
      {{"u=[-1]"}, "buffer `u` of u32: -1 is out of range for u32, which holds 0 to 4294967295"},
      {{"i=[2147483648]"}, "2147483648 is out of range for i32"},
      {{"w=[18446744073709551616]"}, "18446744073709551616 is out of range for u64"},
      {{"i=[1.5]"}, "1.5 is not a whole number"},
      {{"i=[nan]"}, "nan is not a whole number"},
      {{"f=[1e39]"}, "1e+39 is out of range for f32"},
      {{"h=[65520]"}, "out of range for f16, whose largest number is 65504"},
      {{"f=[1,,2]"}, "\"\" is not a number"},
      {{"f=[1,2"}, "is not a list"},
      {{"f=3"}, "it takes FILE.npy, [1,2,3], zeros:N, random:N, none or @other"},
      {{"f=zeros:1e18"}, "too large"},
      {{"f=gone.npy"}, "cannot read gone.npy"},
      {{"f=@u", "u=@f"}, "circle"},
      {{"f=@u"}, "`u` was given no value"},
      {{"v=3"}, "uniform `v` of vec2u: it takes a list of 2 numbers"},
      {{"nothing=1"}, "has no parameter `nothing`"},
      {{"f=none", "--print", "f"}, "`f` was given no buffer"},
      {{"--save", "v=v.npy"}, "`v` is a uniform"},
  };
  for (const auto& [words, message] : cases) expect_refusal(Words{"run", "values.splash", "keep"} + words, 1, message);
  expect_refusal({"run", "values.splash", "keep", "f=[1]", "f=[2]"}, 2, "`f` is given twice");
  expect_refusal(kScale + Words{"x=[1]", "n=1"}, 1, "needs a value for `y`, `factor`");
  expect_refusal({"run", "scale.splash", "scale"}, 1, "names 2 kernels");
}

TEST_F(Program, DevicesListsEachBackendOrSaysThatThereIsNoRuntime) {
  if (SPATE_HAS_RUNTIME) {
    EXPECT_THAT(succeed({"devices"}), AllOf(HasSubstr("cuda: "), ContainsRegex("\n  workgroup +[0-9]+ invocations")));
  } else {
    expect_refusal({"devices"}, 1, "SPATE_BUILD_RUNTIME=OFF");
    expect_refusal({"run", "scale.splash", "place"}, 1, "SPATE_BUILD_RUNTIME=OFF");
  }
}

}  // namespace
}  // namespace spate::test
