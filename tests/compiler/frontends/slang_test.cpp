#include <thread>

#include <gmock/gmock.h>

#include "compiled.hpp"
#include "spate/compiler/frontends/slang/compile.hpp"
#include "spate/compiler/ir/print.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/snapshot.hpp"

namespace spate {
namespace {

using ir::Op;
using test::Compiled;
using test::instructions_of;
using test::parameters_of;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::StartsWith;

Compiled compile(const std::string& text, const slang_frontend::Options& options = {},
                 const std::string& path = "test.slang") {
  Compiled result;
  result.kernels =
      slang_frontend::compile(result.sources->add(path, text), result.sources, options, result.diagnostics);
  return result;
}

/// The declarations are on line 1, and the body starts on line 3.
std::string kernel(const std::string& declarations, const std::string& body, const std::string& attributes = "") {
  return "import storage; import attributes; " + declarations + "\n" + attributes +
         "[shader(\"compute\")] [numthreads(8, 2, 1)] void main(uint t : SV_GroupIndex) {\n" + body + "\n}";
}

const std::string kOutput = "RWStructuredBuffer<float> y;";
const std::string kBindless =
    "struct Push { uint n; uint out_at; int in_at; float gain; }; [[vk::push_constant]] Push push;"
    "[[vk::binding(0, 0)]] RWByteAddressBuffer heap[];";

TEST(Slang, KeepsNamesLoopsAndFunctions) {
  const Compiled compiled = compile(R"(import storage;
struct Push { uint rows; uint width; };
[[vk::push_constant]] Push push;
ByteAddressBuffer x;
RWStructuredBuffer<float> y;
groupshared float partial[4];

float soften(float value) { return value < 0 ? value * 0.5 : value; }

[numthreads(4, 1, 1)]
void row_sums(uint3 group : SV_GroupID, uint lane : SV_GroupIndex) {
  uint start = group.x * push.width;
  float sum = 0;
  for (uint i = lane; i < push.width && group.x < push.rows; i += 4) sum += soften(load_f32(x, start + i));
  partial[lane] = sum;
  GroupMemoryBarrierWithGroupSync();
  if (lane != 0) return;
  [unroll] for (uint i = 1; i < 4; ++i) {
    if (partial[i] == 0) continue;
    y[group.x] += partial[i];
  }
})");
  test::expect_snapshot("frontends/row_sums.txt", ir::print(compiled.only()));
}

TEST(Slang, DefinesSetLinkTimeConstants) {
  const std::string source = kOutput + R"(extern static const int Wide = 2; static extern const uint High;
    [numthreads(Wide, High, 1)] void main(uint t : SV_GroupIndex) { y[t] = 1; })";
  EXPECT_THAT(compile(source, {.defines = {{"High", "3"}}}).only().workgroup_size, ElementsAre(2, 3, 1));
  EXPECT_THAT(compile(source, {.defines = {{"High", "3"}, {"Wide", "8"}}}).only().workgroup_size, ElementsAre(8, 3, 1));
}

TEST(Slang, AttributesHaveDefaults) {
  const Compiled compiled = compile(kernel("StructuredBuffer<half> x;" + kOutput, "y[t] = x[t];"));
  EXPECT_EQ(compiled.only().attributes, (Attributes{.kernel_name = "main", .dtype = "f16"}));
  EXPECT_THAT(compiled.only().workgroup_size, ElementsAre(8, 2, 1));
}

TEST(Slang, AttributesAreReadAndOverridden) {
  const std::string source = kernel(kOutput, "y[t] = 1;", R"([kernel_name("fill")] [domain("ml")] [variant("wide")]
      [dtype("q4_k")] [status("experimental")] [layout("rows")] [tune_family("fills")] [requires("gpu")] [WaveSize(32)])");
  EXPECT_EQ(compile(source).only().attributes, (Attributes{.kernel_name = "fill",
                                                           .domain = "ml",
                                                           .variant = "wide",
                                                           .dtype = "q4_k",
                                                           .status = Status::Experimental,
                                                           .device_kind = DeviceKind::Gpu,
                                                           .subgroup_size = 32,
                                                           .labels = {{"layout", "rows"}, {"tune_family", "fills"}}}));
  const Compiled changed = compile(source, {.attributes = {{"domain", "audio"}, {"requires", "cpu"}}});
  EXPECT_EQ(changed.only().attributes.id(), "audio/fill/wide/q4_k");
  EXPECT_EQ(changed.only().attributes.device_kind, DeviceKind::Cpu);
}

TEST(Slang, EachEntryPointIsAKernelWithTheGlobalsThatItUses) {
  const Compiled compiled = compile(R"(import attributes;
    StructuredBuffer<float> wide; StructuredBuffer<half> narrow; RWStructuredBuffer<float> y;
    void copy<T : __BuiltinFloatingPointType>(StructuredBuffer<T> x, uint t) { y[t] = __realCast<float>(x[t]); }
    [kernel_name("copy")] [numthreads(1, 1, 1)] void first(uint t : SV_GroupID) { copy(wide, t); }
    [kernel_name("copy")] [numthreads(2, 1, 1)] void second(uint t : SV_GroupID) { copy(narrow, t); }
    [numthreads(1, 1, 1)] void faulty(uniform Texture2D<float> t) { y[0] = t[uint2(0, 0)]; })");
  ASSERT_THAT(compiled.kernels, SizeIs(2)) << compiled.diagnostics.render();
  EXPECT_EQ(compiled.kernels[1]->attributes.id(), "general/copy/generic/f16");
  EXPECT_THAT(parameters_of(*compiled.kernels[0]), ElementsAre("wide: array(f32)", "mut y: array(f32)"));
  EXPECT_THAT(parameters_of(*compiled.kernels[1]), ElementsAre("narrow: array(f16)", "mut y: array(f32)"));
  EXPECT_THAT(compiled.errors(), ElementsAre(StartsWith("6: textures and samplers")));
}

TEST(Slang, ParametersFollowTheSource) {
  struct Case {
    std::string source;
    std::vector<std::string> parameters;
  };
  const std::vector<Case> cases{
      {kernel(kBindless, "store_f32(heap[push.out_at], t, load_i32(heap[push.in_at], t));"),
       {"n: u32", "mut out_at: array(f32)", "in_at: array(i32)", "gain: f32"}},
      // The index passes through a copy of the struct, a function and a variable.
      {kernel(kBindless +
                  "uint pick(Push p) { return p.out_at; } void put(uint at, float v) { store_f32(heap[at], 0, v); }",
              "Push copy = push; uint at = pick(copy); for (uint i = 0; i < copy.n; ++i) put(at, copy.gain);"),
       {"n: u32", "mut out_at: array(f32)", "in_at: i32", "gain: f32"}},
      {kernel("RWByteAddressBuffer heap[];", "store_u32(heap[3], t, load_u8(heap[1], t));"),
       {"heap_1: array(u32)", "mut heap_3: array(u32)"}},
      {kernel("ByteAddressBuffer x; RWByteAddressBuffer y;", "y.Store4(t * 16, asuint(asfloat(x.Load4(t * 16)) * 2));"),
       {"x: array(f32)", "mut y: array(f32)"}},
      // Registers of two kinds are apart, whatever their numbers.
      {kernel("StructuredBuffer<int> x : register(t0); RWStructuredBuffer<float> y : register(u0);", "y[t] = x[t];"),
       {"x: array(i32)", "mut y: array(f32)"}},
      {kernel("RWByteAddressBuffer y;", "store_f32(y, t, load_u32(y, 0));"), {"mut y: array(u32)"}},
      {kernel("StructuredBuffer<uint> x; RWByteAddressBuffer y;", "atomic_add_f32(y, 0, asfloat(x[t]));"),
       {"x: array(u32)", "mut y: array(f32)"}},
      {kernel("uniform float unread; StructuredBuffer<int2> idle;" + kOutput, "y[t] = 0;"),
       {"unread: f32", "idle: array(vec2i)", "mut y: array(f32)"}},
      {kernel("struct In { uint2 size; float w[2]; }; cbuffer Block { In inner; half h; } cbuffer Idle { int i; }" +
                  kOutput,
              "y[inner.size.y] = inner.w[t] + h;"),
       {"inner_size: vec2u", "inner_w_0: f32", "inner_w_1: f32", "h: f16", "i: i32", "mut y: array(f32)"}},
      {"struct P { uint n; }; [[vk::push_constant]] P p; [numthreads(1, 1, 1)] void main(uniform float gain, "
       "uniform RWStructuredBuffer<float4> y, uint t : SV_GroupID, uniform int64_t idle) { y[t + p.n] = gain; }",
       {"n: u32", "gain: f32", "mut y: array(vec4f)", "idle: i64"}},
      {kernel("uniform uint n; struct B { uint n; }; ConstantBuffer<B> b;" + kOutput, "y[n] = b.n;"),
       {"n: u32", "b_n: u32", "mut y: array(f32)"}},
      // A parameter is the same whether or not the code uses it.
      {kernel("cbuffer A { float2x3 m; int w[33]; } cbuffer B { float2x3 idle; int unread[33]; }" + kOutput,
              "y[t] = m[1].z + w[t];"),
       {"m_0: vec3f", "m_1: vec3f", "w: array(i32)", "idle_0: vec3f", "idle_1: vec3f", "unread: array(i32)",
        "mut y: array(f32)"}},
      {kernel("uniform float4* x; uniform int* idle; RWStructuredBuffer<float4x4> y;", "y[t][1] = x[t];"),
       {"x: array(f32)", "idle: array(u32)", "mut y: array(array(vec4f, 4))"}},
  };
  for (const Case& one : cases) EXPECT_EQ(parameters_of(compile(one.source).only()), one.parameters) << one.source;
}

TEST(Slang, NarrowStorageNeedsNoNarrowTypes) {
  const Compiled compiled = compile(kernel("RWByteAddressBuffer x; RWByteAddressBuffer y;", R"(
      store_f16(y, t, load_f16(x, t)); store_bf16(y, t + 16, load_bf16(x, t)); store_u8(y, t + 64, load_u8(x, t));)"));
  const ir::Module& module = compiled.only();
  ir::walk(module, [&](ir::ValueId id) {
    if (module.type_of(id).is_scalar_or_vector()) {
      EXPECT_EQ(bytes_of(module.type_of(id).scalar), 4);
    }
  });
  EXPECT_THAT(parameters_of(module), ElementsAre("x: array(u32)", "mut y: array(u32)"));
}

TEST(Slang, AShippedFunctionIsPlacedAtItsCall) {
  const Compiled compiled = compile(kernel("RWByteAddressBuffer y;", "\n  /* é */ store_f32(y, t, 1);"));
  const std::vector<ir::Value> stores = instructions_of(compiled.only(), Op::Store);
  ASSERT_THAT(stores, SizeIs(1));
  EXPECT_EQ(to_string(stores[0].span), "test.slang:4:11");
  EXPECT_EQ(stores[0].span.length, std::string_view("store_f32").size());
}

TEST(Slang, FaultsAreLocatedAndNamed) {
  struct Case {
    std::string source;
    std::vector<std::string> errors;
  };
  const std::vector<Case> cases{
      {kernel(kOutput, "y[t] = missing;\nfloat3 v = float2(1, 2);"),
       {"3: undefined identifier 'missing'", "4: type mismatch"}},
      {"import absent;", {"1: cannot open file 'absent.slang'"}},
      {"void f( {", {"1: "}},
      {kernel(kOutput, "y[t] = 1;", "[status(\"finished\")]"), {"2: status \"finished\" is not one of"}},
      {kernel(kOutput, "y[t] = 1;", "[kernel_name(\"../up\")]"), {"2: kernel_name \"../up\" must be"}},
      {kernel(kOutput + "Texture2D<float> picture;", "y[0] = picture[uint2(t, t)];\nGroupMemoryBarrierWithWaveSync();"),
       {"3: textures and samplers", "4: a barrier for one wave"}},
      {kernel(kOutput, "y[0] = 1;\ny[1] = 'ab';"), {"4: illegal character literal"}},
      {kernel("RWStructuredBuffer<double> y;", "y[t] = 1;"), {"3: 64-bit floats (double)"}},
      {kernel("RWStructuredBuffer<uint64_t> y;", "InterlockedAdd(y[0], 1ull);"),
       {"3: OpAtomicIAdd is not supported on u64"}},
      {kernel(kBindless, "store_f32(heap[push.out_at + t], 0, 1);"), {"3: the index into \"heap\" is computed"}},
      {kernel(kBindless, "store_f32(heap[push.out_at], 0, 1);\nstore_u32(heap[0], 0, push.out_at);"),
       {"4: \"out_at\" picks a buffer"}},
      {kernel("uniform uint b_n; struct B { uint n; }; uniform B b;" + kOutput, "y[b_n] = b.n;"),
       {"1: two parameters are named \"b_n\""}},
      {"[numthreads(1, 1, 1)] void main<T>() {}", {"1: the generic parameter T of \"main\" has no value; list"}},
      {"import attributes; [dtype(\"q9\")] [numthreads(1, 1, 1)] void main<T>() {}",
       {"1: the dtype \"q9\" names no type"}},
      {"import attributes; [dtype(\"i32\")] [numthreads(1, 1, 1)] void main<T : IFloat>() {}",
       {"1: <int> doesn't suit"}},
      {"interface I { int f(); } [numthreads(1, 1, 1)] void main(uniform I i) {}",
       {"1: the entry point \"main\" has a parameter whose type is an interface"}},
      {kernel("struct Node { Node* next; float value; }; uniform Node* list;", "list.next.value = 1;"),
       {"3: a pointer must come from one uniform"}},
      {kernel("uniform float* a; uniform float* b;", "float* p = a; for (uint i = 0; i < t; ++i) { *p = 1;\np = b; }"),
       {"3: a pointer must come from one uniform"}},
      {kernel("uniform float* a;", "if (a != nullptr) *a = 1;"), {"3: \"a\" picks a buffer"}},
  };
  for (const Case& one : cases) {
    const Compiled compiled = compile(one.source);
    std::vector<testing::Matcher<std::string>> expected(one.errors.size());
    std::ranges::transform(one.errors, expected.begin(), [](const std::string& start) { return StartsWith(start); });
    EXPECT_THAT(compiled.errors(), testing::ElementsAreArray(expected)) << one.source;
    EXPECT_THAT(compiled.kernels, IsEmpty());
  }
}

TEST(Slang, AMemoryBarrierIsRefusedOnlyWhereItCouldPassData) {
  const std::string memory = "RWStructuredBuffer<uint> flag; groupshared uint data; groupshared uint ready;";
  const auto errors = [&](const std::string& qualifier, const std::string& body) {
    return compile(kernel(memory + qualifier + kOutput, "uint seen = 0;" + body)).errors();
  };
  const std::string last_group =
      "y[t] = 1; DeviceMemoryBarrierWithGroupSync(); InterlockedAdd(flag[0], 1, seen); if (seen == 9) y[0] = y[1];";
  EXPECT_THAT(errors("globallycoherent ", last_group), ElementsAre(StartsWith("3: passing \"y\" between workgroups")));
  EXPECT_THAT(errors("", last_group), IsEmpty());
  const auto hand_over = [](const std::string& barrier, const std::string& condition) {
    return "if (t == 0) data = 1; " + barrier + "(); InterlockedAdd(ready, 1, seen); if (" + condition +
           ") y[t] = data;";
  };
  EXPECT_THAT(errors("", hand_over("GroupMemoryBarrier", "seen == 15")),
              ElementsAre(StartsWith("3: passing \"data\" between invocations")));
  EXPECT_THAT(errors("", hand_over("GroupMemoryBarrier", "t == 0")), IsEmpty());
  EXPECT_THAT(errors("", hand_over("GroupMemoryBarrier(); GroupMemoryBarrierWithGroupSync", "seen == 15")), IsEmpty());
}

TEST(Slang, DefinesSetSpecialisationConstantsInImportsToo) {
  const test::ScratchFolder folder;
  folder.write("sizes.slang",
               "/* [SpecializationConstant] int SCALE; */ [vk::constant_id(1)] public const uint WIDTH = 4;");
  const auto with = [&](std::vector<std::pair<std::string, std::string>> defines) {
    defines.emplace_back("SCALE", "3");
    return compile(R"(import sizes; RWStructuredBuffer<float> y;
      [SpecializationConstant] const float GAIN = 1; [SpecializationConstant] const bool ON = false;
      groupshared float tile[WIDTH * SCALE + 1];
      [numthreads(WIDTH, 1, 1)] void main(uint t : SV_GroupIndex) { tile[t] = ON ? GAIN : 7; y[t] = tile[t]; })",
                   {.defines = std::move(defines)}, folder.path() / "main.slang");
  };
  EXPECT_THAT(ir::print(with({}).only()), HasSubstr("array(f32, 13)"));
  const Compiled changed = with({{"WIDTH", "0x10"}, {"GAIN", "-2.5"}, {"ON", "true"}});
  EXPECT_THAT(changed.only().workgroup_size, ElementsAre(16, 1, 1));
  EXPECT_THAT(ir::print(changed.only()), testing::AllOf(HasSubstr("array(f32, 49)"), HasSubstr("-2.5")));
  for (const char* bad : {"-1", "4294967296", "1.5", "8u"}) {
    EXPECT_THAT(with({{"WIDTH", bad}}).errors(), ElementsAre(HasSubstr("WIDTH takes an unsigned integer of 32 bits")));
  }
}

TEST(Slang, AGenericEntryPointGivesAKernelForEachDtype) {
  const std::string source = R"(import attributes; [dtype("f32, u32")] [numthreads(N, 1, 1)]
      void fill<let N : int = 2 * 2, T : IArithmetic>(uniform RWStructuredBuffer<T> y) { y[0] = T(N); })";
  const Compiled both = compile(source);
  ASSERT_THAT(both.kernels, SizeIs(2)) << both.diagnostics.render();
  EXPECT_EQ(both.kernels[1]->attributes.id(), "general/fill/generic/u32");
  EXPECT_THAT(parameters_of(*both.kernels[1]), ElementsAre("mut y: array(u32)"));
  EXPECT_THAT(both.kernels[1]->workgroup_size, ElementsAre(4, 1, 1));
  const Compiled chosen = compile(source, {.defines = {{"N", "8"}}, .attributes = {{"dtype", "f16"}}});
  EXPECT_THAT(parameters_of(chosen.only()), ElementsAre("mut y: array(f16)"));
  EXPECT_THAT(chosen.only().workgroup_size, ElementsAre(8, 1, 1));
  for (const char* bad : {"", "(8)", "missing", "8 +", "vector<int,", "float"}) {
    EXPECT_THAT(compile(source, {.defines = {{"N", bad}}}).errors(), testing::Contains(StartsWith("2: "))) << bad;
  }
}

TEST(Slang, PrintfBecomesPrint) {
  const Compiled compiled = compile(kernel(kOutput, R"(printf("{} %d%% of %5.2f\n", t, y[t]);)"));
  const std::vector<ir::Value> prints = instructions_of(compiled.only(), Op::Print);
  ASSERT_THAT(prints, SizeIs(1));
  EXPECT_EQ(prints[0].name, "{ } {}% of {}");
  EXPECT_THAT(prints[0].operands, SizeIs(2));
  EXPECT_THAT(compile(kernel("", R"(printf("%d %d", t);)")).errors(), ElementsAre(HasSubstr("more conversions")));
}

TEST(SlangDeathTest, ACrashOfSlangsIsReportedAtTheEntryPoint) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(compile(kernel(kOutput, "switch (t > 1) { case true: y[0] = 1; break; case false: y[1] = 2; break; }")),
              testing::ExitedWithCode(1), "test.slang:2:[0-9]+: error: Slang's compiler crashed");
}

TEST(Slang, NotesAndWarningsAreKept) {
  const Compiled compiled =
      compile("void f(int a) {}\nvoid f(float2 a, int b) {}\nvoid g() { int x = 1.5; f(1, 2, 3); }");
  test::expect_snapshot("frontends/slang_diagnostics.txt", compiled.diagnostics.render());
}

TEST(Slang, AFileWithNoEntryPointHasNoKernels) {
  for (const char* source : {"", "\xEF\xBB\xBF// é\r\npublic float one() { return 1; }"}) {
    const Compiled compiled = compile(source);
    EXPECT_THAT(compiled.kernels, IsEmpty());
    EXPECT_THAT(compiled.errors(), IsEmpty());
  }
}

TEST(Slang, ImportsAreDependenciesAndAUsersModuleWins) {
  const test::ScratchFolder folder;
  const std::string beside =
      folder.write("src/scale.slang", "#include \"gain.h\"\npublic float gain() { return GAIN; }");
  const std::string header = folder.write("src/gain.h", "#define GAIN (BASE + 1)");
  const std::string own = folder.write("lib é/storage.slang", "public float only_mine() { return 2; }");
  const Compiled compiled = compile(kernel("import scale;" + kOutput, "y[t] = gain() * only_mine();"),
                                    {.include_folders = {folder.path() / "lib é"}, .defines = {{"BASE", "20"}}},
                                    folder.path() / "src/main.slang");
  EXPECT_THAT(ir::print(compiled.only()), testing::AllOf(HasSubstr("return 21:f32"), HasSubstr("return 2:f32")));
  EXPECT_THAT(compiled.sources->loaded_paths(), testing::UnorderedElementsAre(beside, header, own));
}

TEST(Slang, AFaultInAnImportIsShownThere) {
  const test::ScratchFolder folder;
  const std::string broken = folder.write("broken.slang", "\npublic float f() { return nothing; }");
  const Compiled compiled = compile("import broken;", {}, folder.path() / "main.slang");
  ASSERT_THAT(compiled.diagnostics.all(), SizeIs(1)) << compiled.diagnostics.render();
  EXPECT_EQ(to_string(compiled.diagnostics.all()[0].span), broken + ":2:27");
}

TEST(Slang, CompilesOnSeveralThreadsToTheSameText) {
  const std::string source = kernel(kBindless, "store_f16(heap[push.out_at], t, push.gain);");
  std::vector<std::string> texts(3);
  {
    std::vector<std::jthread> threads;
    threads.reserve(texts.size());
    for (std::string& text : texts) threads.emplace_back([&] { text = ir::print(compile(source).only()); });
  }
  EXPECT_THAT(texts, testing::Each(ir::print(compile(source).only())));
}

}  // namespace
}  // namespace spate
