#include "runner.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <ranges>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/serialize.hpp"
#include "spate/compiler/targets/emit.hpp"
#include "spate/runtime/core/recorder.hpp"
#include "spate/tests/harness/compile.hpp"
#include "spate/tools/driver/compile.hpp"

namespace spate::test::differential {
namespace {

/// A device may offer a range of sizes; this is the one that it gives a kernel that leaves it the choice.
uint32_t usual_subgroup_size(Device& device) {
  if (!device.info().features.has(Feature::Subgroups)) return 32;
  const Kernel kernel = compile_splash(R"({ probe: {
      workgroup_size: 64
      sizes: shader.buffer_rw(u32)
      main: fn() { self.sizes[local_index()] = subgroup_size() }
  } })");
  const BufferOf<uint32_t> sizes = device.allocate<uint32_t>(64);
  Recorder recorder(device);
  recorder.dispatch(kernel, {{"sizes", sizes}}, Groups{1, 1, 1});
  recorder.finish().run();
  return device.download(sizes)[0];
}

Runner open_runner(std::string_view name) {
  if (name == "shim") {
    if (!CudaShim::is_available()) fail("the shim needs the C++ compiler that built the tests");
    return {.name = "shim"};
  }
  const std::optional<Backend> backend = backend_named(name);
  if (!backend || !target_of(*backend)) fail("'{}' is none of cuda, vulkan, webgpu and shim", name);
  Device& device = Device::shared(backend);
  return {std::string(name), *target_of(*backend), &device, usual_subgroup_size(device)};
}

template <typename Named>
const Named* find_named(const std::vector<Named>& all, const std::string& name) {
  const auto found = std::ranges::find(all, name, &Named::name);
  return found == all.end() ? nullptr : &*found;
}

/// What the runtime would tell the emitter of the case's views.
targets::EmitOptions options_for_views(const Case& tested, const KernelInfo& info) {
  targets::EmitOptions options;
  for (uint32_t i = 0; i < info.parameters.size(); ++i) {
    const Parameter& parameter = info.parameters[i];
    const View* view = find_named(tested.views, parameter.name);
    if (view == nullptr || !parameter.used()) continue;
    if (view->offset % parameter.alignment != 0) options.unaligned_buffers.push_back(i);
    if (view->offset % 16 != 0) options.narrow_buffers.push_back(i);
  }
  return options;
}

}  // namespace

std::vector<Runner> open_runners(const std::optional<std::string>& names) {
  std::vector<Runner> runners;
  if (names) {
    for (const auto name : std::views::split(*names, ',')) runners.push_back(open_runner(std::string_view(name)));
    return runners;
  }
  for (const DeviceListing& listing : Device::list()) {
    if (listing.info && target_of(listing.backend)) runners.push_back(open_runner(name_of(listing.backend)));
  }
  if (CudaShim::is_available()) runners.push_back(open_runner("shim"));
  return runners;
}

CompiledKernel compile_case(const Case& tested, const std::vector<Runner>& runners) {
  driver::Options options{.targets = {}};
  for (const Runner& runner : runners) {
    if (!std::ranges::contains(options.targets, runner.target)) options.targets.push_back(runner.target);
  }
  Package package =
      driver::compile_text(fmt::format("seed_{}.splash", tested.seed), tested.source, options).take_or_fail();
  if (package.kernels.size() != 1) fail("the source has {} kernels, not one", package.kernels.size());
  CompiledKernel& compiled = package.kernels[0];

  const targets::EmitOptions for_views = options_for_views(tested, compiled.info);
  for (Program& program : compiled.programs) {
    if (program.target != Target::Cuda || (for_views.unaligned_buffers.empty() && for_views.narrow_buffers.empty()))
      continue;
    program = targets::emit(ir::deserialize(compiled.ir), Target::Cuda, for_views);
  }
  return std::move(compiled);
}

Memory run_on(Device& device, const Case& tested, const Kernel& kernel) {
  Recorder recorder(device);
  std::vector<Buffer> buffers;
  buffers.reserve(tested.storages.size());
  for (const Storage& storage : tested.storages) buffers.push_back(device.upload(storage.bytes));

  std::vector<Argument> arguments;
  arguments.reserve(tested.views.size() + tested.uniforms.size());
  for (const View& view : tested.views)
    arguments.push_back({view.name, buffers[view.storage].view(view.offset, view.bytes)});
  for (const UniformArgument& uniform : tested.uniforms) {
    arguments.push_back({uniform.name, uniform.dynamic ? ArgumentValue(recorder.dynamic_slot(uniform.value))
                                                       : ArgumentValue(uniform.value)});
  }
  recorder.dispatch(kernel, arguments, Groups{tested.groups[0], tested.groups[1], tested.groups[2]});

  std::vector<Readback> readbacks;
  readbacks.reserve(buffers.size());
  for (const Buffer& buffer : buffers) readbacks.push_back(recorder.read(buffer));
  Recording recording = recorder.finish();
  recording.run();
  Memory memory;
  for (const Readback& readback : readbacks) memory.emplace_back(std::from_range, recording.result(readback));
  return memory;
}

Memory run_on(const CudaShim& shim, size_t program, const Case& tested, const Kernel& kernel) {
  struct alignas(32) Chunk {
    std::array<std::byte, 32> bytes;
  };
  std::deque<std::vector<Chunk>> blocks;
  const auto copy_of = [&](const void* data, size_t size) {
    void* copy = blocks.emplace_back((size / sizeof(Chunk)) + 1).data();
    return std::span(static_cast<std::byte*>(std::memcpy(copy, data, size)), size);
  };
  std::vector<std::span<std::byte>> storages;
  storages.reserve(tested.storages.size());
  for (const Storage& storage : tested.storages)
    storages.push_back(copy_of(storage.bytes.data(), storage.bytes.size()));

  CudaLaunch launch{.workgroup_size = kernel.info().workgroup_size, .groups = tested.groups};
  for (const Parameter& parameter : kernel.info().parameters) {
    if (const View* view = find_named(tested.views, parameter.name)) {
      launch.arguments.push_back(storages[view->storage].subspan(view->offset, view->bytes));
      continue;
    }
    const UniformValue& value = find_named(tested.uniforms, parameter.name)->value;
    const size_t size = bytes_of(value.scalar);
    Chunk packed{};
    for (size_t i = 0; i < value.components; ++i) std::memcpy(&packed.bytes.at(i * size), &value.bits.at(i), size);
    launch.arguments.push_back(copy_of(&packed, size * value.components));
  }
  shim.run(program, launch);

  Memory memory;
  for (const std::span<std::byte> storage : storages) memory.emplace_back(std::from_range, storage);
  return memory;
}

}  // namespace spate::test::differential
