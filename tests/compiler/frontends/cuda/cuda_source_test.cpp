// What a CUDA source's kernels look like from outside, and what is refused. tests/conformance/cuda runs them.

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "spate/compiler/base/file.hpp"
#include "spate/compiler/frontends/cuda/compile.hpp"
#include "spate/compiler/ir/print.hpp"
#include "spate/compiler/ir/serialize.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/process.hpp"
#include "spate/tools/driver/compile.hpp"

namespace spate::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class CudaSource : public testing::Test {
 protected:
  void SetUp() override {
    if (!cuda_frontend::is_available()) GTEST_SKIP() << "spate-cuda, which holds Clang, isn't here";
  }

  static driver::Compilation compile(const std::string& text, driver::Options options = {}) {
    options.targets = {Target::Spirv};
    return driver::compile_text("k.cu", text, options);
  }
  static driver::Compilation compile_sized(const std::string& text) {
    return compile(text, {.workgroup_size = Groups{32, 1, 1}});
  }

  /// Each as "id XxYxZ".
  static std::vector<std::string> kernels_of(const driver::Compilation& result) {
    std::vector<std::string> found;
    found.reserve(result.package.kernels.size());
    for (const CompiledKernel& kernel : result.package.kernels) {
      found.push_back(fmt::format("{} {}", kernel.info.id(), fmt::join(kernel.info.workgroup_size, "x")));
    }
    return found;
  }

  /// Each as "line: message".
  static std::vector<std::string> messages_of(const driver::Compilation& result, Severity severity = Severity::Error) {
    std::vector<std::string> found;
    for (const Diagnostic& one : result.diagnostics.all()) {
      if (one.severity == severity) found.push_back(fmt::format("{}: {}", one.span.line, one.message));
    }
    return found;
  }

  static Finished spate(std::vector<std::string> words) {
    words.insert(words.begin(), program_path("spate").string());
    return run_process(words);
  }

  ScratchFolder folder_;
};

TEST_F(CudaSource, GivesEachPartOfAParameterItsOwn) {
  const Package package = compile_sized(R"(#include <cuda_fp16.h>
    struct Span { const half* data; size_t count; };
    __constant__ int table[4];
    __global__ void k(Span in, float4* out, const void* raw, const float* bias, bool on, short tag, int2 size, half gain) {
      if (bias) out->x = table[tag] + *(const unsigned*)raw;
    })")
                              .take_or_fail();
  std::vector<std::string> parameters;
  for (const Parameter& each : package.kernels.at(0).info.parameters) {
    const char* kind = each.kind == ParameterKind::Uniform ? "" : each.writable ? "*mut " : "*";
    parameters.push_back(fmt::format("{}: {}{}", each.name, kind, each.type));
  }
  EXPECT_THAT(parameters,
              ElementsAre("in_data: *f16", "in_count: u64", "out: *mut f32", "raw: *u32", "bias: *f32", "on: i32",
                          "tag: i32", "size: vec2i", "gain: f16", "has_bias: u32", "table: *i32"));
}

TEST_F(CudaSource, NamesInstancesAndTakesAttributes) {
  const std::string source = R"(#include <cuda_fp16.h>
    template <class T, int N, bool B> [[clang::annotate("domain=ml"), clang::annotate("variant=tiled")]]
    __global__ void a(T* x) {}
    template __global__ void a<half, -4, true>(half*);
    template __global__ void a<float4, 8, false>(float4*);
    template <class From, class To> __global__ void b(const From* x, To* y) {}
    template <class T> __global__ void unused(T*) {}
    extern "C" __global__ __attribute__((annotate("kernel_name=other"))) void c(int8_t* x) {}
    void host(half* h, float* f) { b<<<1, 1>>>(f, h); b<<<1, 1>>>(h, f); a<double, 1, true><<<1, 1>>>(nullptr); })";
  const driver::Compilation result = compile_sized(source);
  EXPECT_THAT(kernels_of(result),
              ElementsAre("ml/a/tiled_m4_true/f16 32x1x1", "ml/a/tiled_float4_8_false/f32 32x1x1",
                          "general/b/f16/f32 32x1x1", "general/b/f32/f16 32x1x1", "general/other/generic/i8 32x1x1"));
  EXPECT_THAT(messages_of(result), IsEmpty());
  EXPECT_THAT(messages_of(result, Severity::Warning),
              ElementsAre(HasSubstr("7: the template `unused` has no instance")));
  EXPECT_THAT(
      kernels_of(compile(
          source, {.attributes = {{"domain", "audio"}}, .workgroup_size = Groups{1, 2, 3}, .kernels = {"other"}})),
      ElementsAre("audio/other/generic/i8 1x2x3"));
}

TEST_F(CudaSource, FindsBlockSizesInHostCodeThatDoesNotCompile) {
  const driver::Compilation result = compile(R"(#include <torch/extension.h>
    __global__ void a(float* x) {}
    __global__ void b(float* x) {}
    __global__ void changed(float* x) {}
    __global__ void asked(float* x) {}
    __global__ void twice(float* x) {}
    __global__ void empty(float* x) {}
    __global__ void never(float* x) {}
    std::vector<float> x = make();
    torch::Tensor host(torch::Tensor t, float* p, int given = 7) {
      int threads = 128, growing = 32, best = 32;
      dim3 block(threads / 8, 2);
      std::cout << "launching" << std::endl;
      a<<<(t.numel() + threads - 1) / threads, threads>>>(t.data_ptr<float>());
      b<<<1, dim3(block.x, 3, block.y), 0, stream()>>>(p);
      growing *= given;
      changed<<<1, growing>>>(p);
      cudaOccupancyMaxPotentialBlockSize(nullptr, &best, asked);
      asked<<<1, best>>>(p);
      twice<<<1, 32>>>(p);
      twice<<<1, block>>>(p);
      empty<<<1, 0>>>(p);
    })");
  EXPECT_THAT(kernels_of(result), ElementsAre("general/a/generic/f32 128x1x1", "general/b/generic/f32 16x3x2"));
  EXPECT_THAT(messages_of(result),
              ElementsAre("4: no launch gives `changed` a constant block size",
                          "5: no launch gives `asked` a constant block size", "6: `twice` has several block sizes",
                          "22: a block of 0 x 1 x 1 must have from 1 to 65536 threads",
                          "8: no launch gives `never` a constant block size"));
}

TEST_F(CudaSource, FindsLaunchesAmongVectors) {
  const driver::Compilation result = compile(R"(#include <vector>
    __global__ void a(int n) {}
    __global__ void b(int n) {}
    __global__ void c(int n) {}
    __global__ void holds(int* x) { std::vector<int> v; *x = v[0]; }
    void first(std::vector<float>& v) { a<<<1, 64>>>(v.size()); }
    void second(const std::vector<int>& sizes) { for (int n : sizes) b<<<1, 32>>>(n); }
    struct Layer { std::vector<int> v; void run() { c<<<1, 16>>>(v.size()); } };)");
  EXPECT_THAT(kernels_of(result), ElementsAre("general/a/generic/f32 64x1x1", "general/b/generic/f32 32x1x1",
                                              "general/c/generic/f32 16x1x1"));
  EXPECT_THAT(messages_of(result), AllOf(Not(IsEmpty()), testing::Each(testing::StartsWith("5: "))));
}

TEST_F(CudaSource, RefusesWhatIsOutsideTheSubsetAtItsLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"double d = x[0]; x[1] = d;", "`double` is not supported"},
      {"x[0] = *(double*)y;", "`double` is not supported"},
      {"goto end; end:;", "`goto` is not supported"},
      {R"(asm("trap;");)", "inline assembly is not supported"},
      {"x[0] = nonsense;", "undeclared identifier 'nonsense'"},
      {"x[0] = on_host();", "on_host"},
      {"x[0] = elsewhere();", "`elsewhere` has no definition"},
      {"x[0] = x == y;", "two buffers, `x` and `y`"},
      {"x[0] = (size_t)x & 15;", "between a pointer and an integer"},
      {"x[0] = **(int**)y;", "a pointer that is kept in the memory of `y`"},
      {"__shared__ int* p; p = x;", "`p` holds a pointer"},
      {"__shared__ int big[1 << 28]; big[0] = 1;", "`big` is too large"},
      {"extern __shared__ int some[]; some[0] = 1;", "the size of the `extern __shared__` array `some`"},
      {"static int calls; ++calls;", "`calls` is a `static` variable"},
      {"int own = 0; atomicAdd(&own, 1);", "`own` is local"},
      {"atomicAdd((unsigned long long*)x, 1ULL);", "`atomicAdd` is not supported on 64 bits"},
      {"atomicAdd(x, 1); *(char*)x = 0;", "both atomic operations and accesses to fewer than 4 bytes"},
      {"((volatile int*)x)[0] = 1;", "`volatile` memory is not supported"},
      {"__threadfence();", "`__threadfence` is not supported"},
      {"int* p = new int;", "`new`"},
      {"struct Bits { int low : 3; } bits{};", "`Bits` has bit-fields"},
      {"struct Guard { __device__ ~Guard() {} } guard;", "`Guard` has a destructor"},
      {"x[0] = (x[1] ? one : elsewhere)();", "a call through a pointer"},
      {"auto f = [](auto self, int n) -> int { return n ? self(self, n - 1) : 0; }; f(f, x[0]);", "is recursive"},
      {"__int128 wide = x[0];", "the type `__int128` is not supported"}};
  std::string source = "int on_host(); __device__ int elsewhere(); __device__ int one() { return 1; }\n";
  for (size_t i = 0; i < cases.size(); ++i) {
    source += fmt::format("__global__ void k{}(int* x, int* y) {{ {} }}\n", i, cases[i].first);
  }
  const driver::Compilation result = compile_sized(source + "__global__ void sound(int* x) { *x = one(); }");
  const std::vector<std::string> errors = messages_of(result);
  for (size_t i = 0; i < cases.size(); ++i) {
    EXPECT_THAT(errors,
                testing::Contains(AllOf(testing::StartsWith(fmt::format("{}: ", i + 2)), HasSubstr(cases[i].second))));
  }
  EXPECT_THAT(kernels_of(result), ElementsAre("general/sound/generic/i32 32x1x1"));
}

TEST_F(CudaSource, LosesNoKernelAndNoStatementToAnErrorElsewhere) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"typedef nonsense T;\n__global__ void k(int* x) { T v = 1; *x = 2; }", "1: unknown type name 'nonsense'"},
      {"struct S { nonsense a; };\n__global__ void k(int* x) { *x = sizeof(S); }", "1: unknown type name 'nonsense'"},
      {"const int N = nonsense;\n__global__ void k(int* x) { *x = N; }", "1: use of undeclared identifier"},
      {"__device__ void f() { nonsense(); }\n__global__ void k() { f(); }", "1: use of undeclared identifier"},
      {"void host() { if (1) {}\n__global__ void k() {}", "2: function definition is not allowed here"},
      {"int table[] = {1, 2\n__global__ void k() {}", "2: "},
      {"template <class T> __global__ void k(T*) {}\ntemplate __global__ void k<int>(float*);", "2: explicit"},
      {"template <class T> __global__ void k(T* x) { x->y; }\ntemplate __global__ void k(int*);",
       "1: member reference"},
      {"template <class T> struct S { static const int n = 1; };\n"
       "template <> struct S<int, 3> { static const int n = 2; };\n__global__ void k(int* x) { *x = S<int>::n; }",
       "2: too many template arguments"},
      {"template <class T> constexpr int n = 1;\ntemplate <> constexpr int n<nonsense> = 2;\n"
       "__global__ void k(int* x) { *x = n<int>; }",
       "2: use of undeclared identifier"},
      {"#error old\n__global__ void k() {}", "1: old"},
      {"static_assert(sizeof(long) == 4);\n__global__ void k() {}", "1: static assertion failed"}};
  for (const auto& [source, error] : cases) {
    EXPECT_THAT(messages_of(compile_sized(source)), testing::Contains(testing::StartsWith(error))) << source;
  }
}

TEST_F(CudaSource, WarnsOfDoublesThatMayShowAndOfMissingHeaders) {
  const driver::Compilation result = compile_sized(R"(#include "settings.h"
    __global__ void k(float* x) {
      x[0] = x[1] * 0.5 > 0.0 ? 1 : 2;
      x[0] = x[1] * 0.5;
      x[0] = x[1] * 0.1;
      x[0] = x[1] * float(0.1 * M_PI);
    })");
  EXPECT_THAT(messages_of(result, Severity::Warning),
              ElementsAre("1: `settings.h` was not found, and is skipped", HasSubstr("3: this `double` is computed as"),
                          HasSubstr("5: this `double` is computed as")));
}

TEST_F(CudaSource, IndexesInWordsAndRequiresWarpsOnlyWhereNeeded) {
  const Package package = compile_sized(R"(
    __global__ void plain(float* x, int n) { x[size_t(blockIdx.x) * n + threadIdx.x % warpSize] = 1; }
    static_assert(__CUDA_ARCH__ == 800 && __CUDACC__ && __SPATE__);
    __global__ void votes(int* x) { *x = __ballot_sync(~0u, *x); })")
                              .take_or_fail();
  const Requirements& plain = package.kernels.at(0).program(Target::Spirv)->requirements;
  EXPECT_FALSE(plain.features.has(Feature::Int64)) << ir::print(*ir::deserialize(package.kernels[0].ir));
  EXPECT_EQ(plain.subgroup_size, 0);
  EXPECT_EQ(package.kernels.at(1).program(Target::Spirv)->requirements.subgroup_size, 32);
}

TEST_F(CudaSource, BoundsWhatInliningMakes) {
  std::string source = "__device__ void f0(int* x) { ++*x; }\n";
  for (int i = 1; i < 40; ++i)
    source += fmt::format("__device__ void f{0}(int* x) {{ f{1}(x); f{1}(x); }}\n", i, i - 1);
  EXPECT_THAT(messages_of(compile_sized(source + "__global__ void k(int* x) { f39(x); }")),
              ElementsAre(HasSubstr("41: once its calls are inlined")));
}

TEST_F(CudaSource, TakesHeadersMacrosAndSizesFromTheCommandLine) {
  const auto header = folder_.write("headers/gain.cuh", "__device__ float gained(float x) { return x * GAIN; }");
  const auto source = folder_.write("k.cu", R"(#include <gain.cuh>
    __global__ void k(float* y) {
      extern __shared__ float kept[];
      kept[threadIdx.x] = gained(threadIdx.x);
      __syncthreads();
      y[threadIdx.x] = kept[blockDim.x - 1 - threadIdx.x];
      if (threadIdx.x == 1) printf("%s {} %5.1f%%\n", "kept", kept[1]);
    })");
  const std::vector<std::string> options{
      "-I", header.parent_path(), "-D", "GAIN=1.5f", "-D", "SPATE_SHARED_BYTES=12", "--workgroup-size", "3"};
  std::vector<std::string> words{"run", source, "k", "--backend", "cpu", "--groups", "1", "y=zeros:3", "--print", "y"};
  words.append_range(options);
  const Finished ran = spate(words);
  EXPECT_EQ(ran.out, "y: 3 1.5 0\n");
  EXPECT_THAT(ran.err, HasSubstr("kept { } 1.5%"));

  words = {"compile", source, "-o", folder_.path() / "out", "--depfile", folder_.path() / "k.d"};
  words.append_range(options);
  EXPECT_EQ(spate(words).status, 0);
  EXPECT_THAT(read_file(folder_.path() / "k.d"),
              AllOf(HasSubstr("k.cu"), HasSubstr("gain.cuh"), Not(HasSubstr("<spate>"))));
  EXPECT_EQ(spate({"check", source, "--workgroup-size", "0"}).status, 2);
}

TEST_F(CudaSource, TheCheckerNamesItsLines) {
  folder_.write("put.cuh", "__device__ void put(float* to, int i) {\n  to[i] = i;\n}");
  const auto source = folder_.write("k.cu", R"(#include "put.cuh"
    __global__ void race(float* y) {
      __shared__ float tile[2][2];
      tile[0][threadIdx.x] = 1;
      y[threadIdx.x] = tile[0][1 - threadIdx.x];
    }
    __global__ void past(float* y) { put(y + 7, threadIdx.x); }
    __global__ void crooked(float* y) { *(float4*)(y + 1 + threadIdx.x) = float4{}; }
    __global__ void asserts(float* y) { assert(y[0] > 0); })");
  const auto report = [&](const std::string& kernel) {
    return spate({"run", source, kernel, "--backend", "cpu", "--groups", "1", "--workgroup-size", "2", "y=zeros:8"})
        .err;
  };
  EXPECT_THAT(report("race"), AllOf(HasSubstr("k.cu:5:24: error: data race on `tile[0][1]`"), HasSubstr("k.cu:4:7")));
  EXPECT_THAT(report("past"),
              AllOf(HasSubstr("put.cuh:2:3: error: index 8 is out of bounds"), HasSubstr("to[i] = i;")));
  EXPECT_THAT(report("crooked"), AllOf(HasSubstr("k.cu:8:"), HasSubstr("multiple of 4")));
  EXPECT_THAT(report("asserts"), AllOf(HasSubstr("k.cu:9:"), HasSubstr("y[0] > 0")));
}

}  // namespace
}  // namespace spate::test
