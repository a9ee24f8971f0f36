// Seeded mutation of packages and of the IR in them. $SPATE_FUZZ_RUNS sets the count, and $SPATE_FUZZ_SEED the first
// seed; each run has its own, so one can be repeated alone.
#include <random>

#include <gmock/gmock.h>

#include "reseal.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/compiler/ir/print.hpp"
#include "spate/compiler/ir/serialize.hpp"
#include "spate/compiler/targets/cuda/matrices/support.hpp"
#include "spate/compiler/targets/emit.hpp"
#include "spate/tools/driver/compile.hpp"

namespace spate {
namespace {

constexpr std::string_view kSource = R"({
  reduce: {
    workgroup_size: 8
    x: shader.buffer(vec4f)
    y: shader.buffer_rw(f32)
    n: shader.uniform(u32)
    tile: shader.workgroup(f32, 8)
    grid: shader.grid(max(self.n / 8, 1), 2)
    twice: fn(v) { return v + v }
    main: fn() {
      var sum = 0.0
      for i in 0..self.n {
        if i % 3 == 1 { continue }
        sum += dot(self.x[i], self.twice(self.x[i + 1]).wzyx)
      }
      self.tile[local_index()] = sum
      barrier()
      if global_id().x < self.n { self.y[global_id().x] = sqrt(self.tile[7 - local_index()]) }
    }
  }
  count: {
    dtype: ["f16", "bf16"]
    x: shader.buffer_rw(T)
    bins: shader.buffer_rw(i32)
    shift: shader.uniform(vec2u)
    main: fn() {
      var steps = array(1u, 2u, 3u)
      var at = u32(f32(self.x[0]))
      while at > 4 && self.shift.y != 0 { at = at >> steps[at % 3] }
      self.x[1] = T(subgroup_add(atomic_add(self.bins[at], 1) / i32(self.shift.x)))
    }
  }
  product: {
    workgroup_size: 128
    depth: shader.tunable(16, 32)
    a: shader.buffer(f16)
    y: shader.buffer_rw(f32)
    k: shader.uniform(u32)
    guard: fn() { self.k % 8 == 0 }
    main: fn() {
      var sum = tile_fill(shader.tile(f32, 64, 64), 0)
      for step in 0..self.k / self.depth {
        let a = tile_load(shader.tile(f16, 64, self.depth), tile_view(self.a, 64, self.k, self.k), 0, step * self.depth)
        sum = tile_mul_add(a, tile_transpose(a), sum)
      }
      tile_store(sum - tile_row_max(sum), tile_view(self.y, 64, 64, 64), 0, 0)
    }
  }
  matrices: {
    workgroup_size: 32
    a: shader.buffer(f16)
    y: shader.buffer_rw(f32)
    main: fn() {
      let a = coopmat_load(shader.coopmat(f16, 16, 16, shader.matrix_a), self.a[0], 16, shader.row_major)
      let b = coopmat_fill(shader.coopmat(f16, 16, 16, shader.matrix_b), load_run(self.a[8], 8)[3])
      let c = coopmat_fill(shader.coopmat(f32, 16, 16, shader.matrix_accumulator), 0)
      coopmat_store(coopmat_mul_add(a, b, c), self.y[0], 16, shader.row_major)
    }
  }
})";

const Package& sample() {
  static const Package package = driver::compile_text("fuzz.splash", std::string(kSource)).take_or_fail();
  return package;
}

/// One to three edits. Most nudge a number, which the readers are likeliest to let through.
std::string mutated(std::string bytes, std::mt19937_64& random) {
  for (uint64_t edits = random() % 4 == 0 ? 2 + random() % 2 : 1; edits > 0 && !bytes.empty(); --edits) {
    const size_t at = random() % bytes.size();
    switch (random() % 10) {
      case 0: bytes[at] = static_cast<char>(random()); break;
      case 1: bytes[at] = static_cast<char>(bytes[at] ^ (1 << random() % 8)); break;
      case 2: bytes.erase(at, 1 + random() % 8); break;
      case 3: bytes.insert(at, bytes.substr(random() % bytes.size(), 1 + random() % 16)); break;
      case 4: bytes.replace(at, 1, random() % 2 == 0 ? "\xFF\xFF\xFF\xFF\x0F" : "\x80\x80\x80\x80\x04"); break;
      case 5: bytes[at] = static_cast<char>(random() % 8); break;
      default: bytes[at] = static_cast<char>(bytes[at] + random() % 7 - 3);
    }
  }
  return bytes;
}

/// Whether the step ends normally. It may only throw an Error.
bool accepted(const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const Error&) {
    return false;
  } catch (const std::exception& fault) {
    ADD_FAILURE() << fault.what();
    return false;
  }
}

void fuzz(const std::function<bool(std::mt19937_64&)>& attempt) {
  const uint64_t runs = std::stoull(environment("SPATE_FUZZ_RUNS").value_or("1000"));
  const uint64_t first = std::stoull(environment("SPATE_FUZZ_SEED").value_or("0"));
  uint64_t passed = 0;
  for (uint64_t seed = first; seed < first + runs; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    std::mt19937_64 random(seed);
    passed += attempt(random) ? 1 : 0;
  }
  if (runs < 1000) return;
  // Else the mutations test only one side.
  EXPECT_GT(passed, 0U);
  EXPECT_LT(passed, runs);
}

/// Follows every index, as a host would.
void use(const CompiledKernel& kernel) {
  const std::vector<Parameter>& parameters = kernel.info.parameters;
  for (const Program& program : kernel.programs) {
    for (const Field& field : program.fields) {
      EXPECT_LE(uint64_t{field.offset} + field.size, program.argument_bytes);
      if (field.kind == FieldKind::Uniform) {
        EXPECT_EQ(parameters.at(field.parameter).kind, ParameterKind::Uniform);
      }
    }
    for (const Binding& binding : program.bindings) {
      for (const uint32_t index : binding.parameters) EXPECT_EQ(parameters.at(index).kind, ParameterKind::Buffer);
    }
  }
  const UniformReader uniform = [&](uint32_t parameter, uint32_t component) {
    EXPECT_LT(component, parameters.at(parameter).components);
    return 100;
  };
  if (kernel.info.guard) kernel.info.guard->holds(uniform);
  if (kernel.info.grid) kernel.info.grid->evaluate(uniform);
}

TEST(Fuzz, APackageIsRefusedOrSafeToUse) {
  // The reader doesn't look into the code or the IR, so they would only soak up the mutations.
  Package skeleton = sample();
  for (CompiledKernel& kernel : skeleton.kernels) {
    kernel.ir.clear();
    for (Program& program : kernel.programs) program.code.resize(4);
  }
  const std::string bytes = encode_package(skeleton);
  constexpr size_t kHead = 20;
  constexpr size_t kTail = 8;
  fuzz([&](std::mt19937_64& random) {
    const std::string body = mutated(bytes.substr(kHead, bytes.size() - kHead - kTail), random);
    const std::string damaged = test::resealed(bytes.substr(0, kHead) + body + std::string(kTail, '\0'));
    return accepted([&] {
      for (const CompiledKernel& kernel : decode_package(damaged, "fuzz.spate").kernels) use(kernel);
    });
  });
}

TEST(Fuzz, IrIsRefusedOrSafeToEmit) {
  fuzz([](std::mt19937_64& random) {
    const std::string damaged = mutated(sample().kernels[random() % sample().kernels.size()].ir, random);
    std::optional<ir::ValidModule> module;
    if (!accepted([&] { module = ir::deserialize(damaged); })) return false;
    SCOPED_TRACE(ir::print(**module));
    accepted([&] { targets::describe(*module); });
    targets::EmitOptions options{.descriptor_bindings = random() % 2 == 0, .split_grid = random() % 4 == 0};
    const auto target = static_cast<Target>(random() % 3);
    if (target == Target::Cuda && random() % 3 != 0) {
      const MatrixUnits units = random() % 2 == 0 ? MatrixUnits::Mma : MatrixUnits::Wgmma;
      options.matrices = targets::cuda::matrix_support(units);
      options.workgroup_bytes = targets::cuda::least_workgroup_bytes(units);
    }
    accepted([&] { targets::emit(*module, target, options); });
    return true;
  });
}

}  // namespace
}  // namespace spate
