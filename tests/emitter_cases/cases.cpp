#include "spate/tests/emitter_cases/cases.hpp"

#include <cmath>
#include <cstring>
#include <map>
#include <utility>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "spate/compiler/base/file.hpp"
#include "spate/compiler/ir/builder.hpp"
#include "spate/compiler/ir/evaluate.hpp"
#include "spate/compiler/ir/serialize.hpp"
#include "spate/tests/harness/data.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tools/driver/compile.hpp"

namespace spate::test {
namespace {

constexpr size_t kElements = 1024;

uint64_t bits_at(const std::vector<std::byte>& bytes, size_t index, size_t width) {
  uint64_t bits = 0;
  std::memcpy(&bits, &bytes[index * width], width);
  return bits;
}

/// Floats are in (-4, 4). A buffer's integers have any bits, and a uniform's count up from 3.
std::vector<std::byte> argument_for(const Parameter& parameter, uint32_t seed) {
  const bool is_buffer = parameter.kind == ParameterKind::Buffer;
  const size_t width = bytes_of(parameter.scalar);
  const size_t count = is_buffer ? kElements * parameter.stride / width : parameter.components;
  const std::vector<uint32_t> words = random_words(2 * count, seed);
  const std::vector<float> floats = random_floats(count, seed, -4, 4);
  std::vector<std::byte> bytes(count * width);
  for (size_t i = 0; i < count; ++i) {
    const uint64_t integer = is_buffer ? uint64_t{words[2 * i]} << 32 | words[(2 * i) + 1] : 3 + i;
    const uint64_t bits = is_float(parameter.scalar) ? ir::from_number(parameter.scalar, floats[i]) : integer;
    std::memcpy(&bytes[i * width], &bits, width);
  }
  return bytes;
}

}  // namespace

Case Case::with(ir::Module changed) const {
  ir::ValidModule valid(std::move(changed));
  return {Kernel({.info = kernel.info(), .ir = ir::serialize(valid)}), std::move(valid), arguments};
}

ArgumentBytes Case::run_on(Device& device) const {
  const std::vector<Parameter>& parameters = kernel.info().parameters;
  std::vector<Argument> bound;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& parameter = parameters[i];
    if (parameter.kind == ParameterKind::Buffer) {
      bound.push_back({parameter.name, Buffer(device.upload(arguments[i]))});
      continue;
    }
    UniformValue value{.scalar = parameter.scalar, .components = parameter.components};
    for (uint32_t k = 0; k < value.components; ++k) value.bits.at(k) = bits_at(arguments[i], k, bytes_of(value.scalar));
    bound.push_back({parameter.name, value});
  }
  Recorder recorder(device);
  recorder.dispatch(kernel, bound, kCaseGroups);
  recorder.finish().run();

  ArgumentBytes results = arguments;
  for (size_t i = 0; i < bound.size(); ++i) {
    if (const auto* buffer = std::get_if<Buffer>(&bound[i].value)) device.read(*buffer, results[i]);
  }
  return results;
}

void Case::expect_right(const ArgumentBytes& actual, uint32_t subgroup_size) const {
  const ArgumentBytes expected = run_on(Device::interpreter(subgroup_size));
  EXPECT_TRUE(expected != arguments) << name() << " changes nothing";
  for (size_t i = 0; i < expected.size(); ++i) {
    const Parameter& parameter = kernel.info().parameters[i];
    const size_t width = bytes_of(parameter.scalar);
    const bool approximate =
        is_float(parameter.scalar) && parameter.components > 0 && module->float_mode != FloatMode::Exact;
    ASSERT_EQ(actual.at(i).size(), expected[i].size()) << name() << ": " << parameter.name;
    for (size_t k = 0; k < expected[i].size() / width; ++k) {
      const uint64_t got = bits_at(actual[i], k, width);
      const uint64_t wanted = bits_at(expected[i], k, width);
      if (got == wanted) continue;
      const double number = ir::to_number(parameter.scalar, wanted);
      // Vulkan's own asin, which fast mode takes, is good to about 1e-3.
      const double room = (width == 2                              ? 1e-2
                           : module->float_mode == FloatMode::Fast ? 1e-3
                                                                   : 1e-4) *
                          (1 + std::abs(number));
      if (approximate && std::isfinite(number) && std::abs(ir::to_number(parameter.scalar, got) - number) <= room)
        continue;
      ADD_FAILURE() << fmt::format("{}: scalar {} of {} is {}, not {}", name(), k, parameter.name,
                                   ir::to_text(parameter.scalar, got), ir::to_text(parameter.scalar, wanted));
      break;
    }
  }
}

std::filesystem::path case_file(std::string_view name) {
  return source_path(fmt::format("tests/emitter_cases/{}.splash", name));
}

std::vector<Case> cases_in(const std::string& source) {
  Package package =
      driver::compile_text("cases.splash", source, {.targets = {Target::Wgsl, Target::Cuda}}).take_or_fail();
  std::vector<Case> cases;
  for (CompiledKernel& compiled : package.kernels) {
    ArgumentBytes arguments;
    for (const Parameter& parameter : compiled.info.parameters) {
      arguments.push_back(argument_for(parameter, static_cast<uint32_t>(arguments.size() + 1)));
    }
    ir::ValidModule module = ir::deserialize(compiled.ir);
    cases.push_back({Kernel(std::move(compiled)), std::move(module), std::move(arguments)});
  }
  return cases;
}

Case case_beyond_splash() {
  using ir::Op;
  const Case example =
      cases_in("{ k: { workgroup_size: 8, y: shader.buffer_rw(u32), main: fn() { self.y[global_id().x] = 1 } } }")
          .at(0);
  ir::Module module = *example.module;
  ir::Builder code(module, module[module.entry].body);
  const ir::ValueId y = module[ir::GlobalId{0}].pointer;
  const ir::TypeId pair = module.types.array(module.types.scalar(Scalar::U32), 2);
  const ir::ValueId counts =
      module[code.add_global({.name = "counts", .space = ir::Space::Workgroup, .type = pair})].pointer;
  code.branch(code.op(Op::Equal, {code.op(Op::LocalIndex), code.u32(0)}), [&] {
    code.store(counts, code.construct(pair, {code.u32(1), code.u32(2)}));
    const ir::ValueId turn = code.variable("turn", module.types.scalar(Scalar::U32));
    const auto count = [&](uint32_t which) {
      code.op(Op::AtomicAdd, {code.element(counts, code.u32(which)), code.load(turn)});
    };
    code.loop(
        [&] {
          code.branch(code.op(Op::Equal, {code.load(turn), code.u32(2)}), [&] { code.jump(Op::Continue); });
          code.branch(code.op(Op::Equal, {code.load(turn), code.u32(5)}), [&] { code.jump(Op::Break); });
          count(0);
        },
        [&] {
          count(1);
          code.store(turn, code.op(Op::Add, {code.load(turn), code.u32(1)}));
        });
    const ir::ValueId copy = code.load(counts);
    code.store(code.element(y, code.extract(code.op(Op::GlobalId), 0)),
               code.op(Op::Multiply, {code.extract(copy, 0), code.extract(copy, 1)}));
  });
  return example.with(std::move(module));
}

const std::vector<Case>& cases_of(std::string_view file) {
  // Never destroyed, as its kernels hold pipelines of devices that may be gone by then.
  static auto& known = *new std::map<std::string, std::vector<Case>>;
  std::vector<Case>& cases = known[std::string(file)];
  if (cases.empty()) cases = cases_in(read_file(case_file(file)));
  return cases;
}

}  // namespace spate::test
