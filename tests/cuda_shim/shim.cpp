#include "spate/tests/cuda_shim/shim.hpp"

#include <cstring>
#include <filesystem>
#include <utility>

#include <dlfcn.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/tests/cuda_shim/matrix_units.hpp"
#include "spate/tests/cuda_shim/translate.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/process.hpp"

namespace spate::test {
namespace {

using cuda_shim::Host;

constexpr uint32_t kStaticSharedBytes = 48 * 1024;

struct alignas(1024) SharedChunk {
  std::array<unsigned char, 1024> bytes;
};

cuda_shim::MatrixUnits& units_of(const Host* host) { return *static_cast<cuda_shim::MatrixUnits*>(host->matrix_units); }

/// For a map whose uniforms are u32s.
cuda_shim::BoxSource source_of(const TensorMap& map, std::span<const std::byte> view, const CudaLaunch& launch) {
  const std::vector<int64_t> values = evaluate_steps(map.steps, [&](uint32_t parameter, uint32_t component) {
    uint32_t value = 0;
    std::memcpy(&value, &launch.arguments.at(parameter)[component * sizeof value], sizeof value);
    return value;
  });
  const auto value = [&](uint32_t step) { return static_cast<uint32_t>(values.at(step)); };
  return {.elements = view.data(),
          .sizes = {value(map.sizes[0]), value(map.sizes[1]), value(map.sizes[2])},
          .strides = {value(map.strides[0]), value(map.strides[1])},
          .box = map.box,
          .swizzle_bytes = map.swizzle_bytes};
}

/// A launch's kernel arguments, and the buffer of dynamic uniforms that they may point to.
class ArgumentBlock {
 public:
  ArgumentBlock(const Program& program, const CudaLaunch& launch) : bytes_(program.argument_bytes) {
    for (const Field& field : program.fields) {
      if (field.kind != FieldKind::DynamicIndex) continue;
      const std::span<std::byte> value = launch.arguments.at(field.parameter);
      const size_t first = dynamic_.size();
      put(field, static_cast<uint32_t>(first));
      dynamic_.resize(first + ((value.size() + 3) / 4));
      std::memcpy(&dynamic_[first], value.data(), value.size());
    }
    for (const Field& field : program.fields) {
      switch (field.kind) {
        case FieldKind::Uniform: put_bytes(field, launch.arguments.at(field.parameter)); break;
        case FieldKind::Address: put(field, launch.arguments.at(field.parameter).data()); break;
        case FieldKind::DynamicAddress: put(field, dynamic_.data()); break;
        case FieldKind::GroupCount: put(field, launch.groups); break;
        case FieldKind::GroupOffset: group_offset_ = &field; break;
        case FieldKind::TensorMap: {
          const cuda_shim::BoxSource source =
              source_of(program.tensor_maps.at(field.unit - 1), launch.arguments.at(field.parameter), launch);
          std::memcpy(&bytes_.at(field.offset), &source, sizeof source);
          break;
        }
        default: break;
      }
    }
  }

  const char* data() const { return bytes_.data(); }
  bool is_split() const { return group_offset_ != nullptr; }
  void start_at(const std::array<uint32_t, 3>& group) { put(*group_offset_, group); }

 private:
  template <typename T>
  void put(const Field& field, const T& value) {
    put_bytes(field, std::as_bytes(std::span(&value, 1)));
  }
  void put_bytes(const Field& field, std::span<const std::byte> value) {
    if (value.size() != field.size)
      fail("parameter {} takes {} bytes, not {}", field.parameter, field.size, value.size());
    std::memcpy(&bytes_.at(field.offset), value.data(), value.size());
  }

  std::vector<char> bytes_;
  std::vector<uint32_t> dynamic_;
  const Field* group_offset_ = nullptr;
};

}  // namespace

bool CudaShim::is_available() { return std::filesystem::exists(SPATE_CXX_COMPILER); }

CudaShim::CudaShim(std::span<const Program> programs) : programs_(programs.begin(), programs.end()) {
  const ScratchFolder folder;
  const std::string library = folder.path() / "kernels.so";
  // The source holds the sanitizer's handlers itself, so that a finding is an exception and not the end of the tests.
  const Finished compiled = run_process(
      {SPATE_CXX_COMPILER, "-std=c++17", "-O0", "-w", "-ffp-contract=off", "-fno-exceptions", "-fPIC", "-pipe",
       "-fsanitize=signed-integer-overflow,shift,integer-divide-by-zero,float-cast-overflow,alignment", "-shared",
       "-nostdlib", "-Wl,-Bsymbolic", folder.write("kernels.cpp", cuda_shim::translate(programs)), "-o", library, "-lm",
       "-lc", "-lgcc"});
  if (compiled.status != 0) fail("the CUDA doesn't compile as host C++:\n{}", compiled.err);
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) fail("cannot load the compiled kernels: {}", dlerror());
  library_ = {handle, dlclose};
}

void CudaShim::run(size_t program, const CudaLaunch& launch) const {
  const Program& chosen = programs_.at(program);
  const auto kernel =
      reinterpret_cast<void (*)(Host*, const char*)>(dlsym(library_.get(), fmt::format("launch_{}", program).c_str()));
  ArgumentBlock block(chosen, launch);
  cuda_shim::Scheduler scheduler(launch.workgroup_size, [&](Host* host) { kernel(host, block.data()); });

  const uint32_t bytes = chosen.requirements.workgroup_bytes;
  std::vector<SharedChunk> shared(bytes > kStaticSharedBytes ? (bytes + sizeof(SharedChunk) - 1) / sizeof(SharedChunk)
                                                             : 0);
  Host& host = scheduler.host;
  host.dynamic_shared = reinterpret_cast<unsigned char*>(shared.data());
  cuda_shim::MatrixUnits units(scheduler);
  host.matrix_units = &units;
  host.shared_address = [](Host* self, const void* place) { return units_of(self).shared_address(place); };
  host.instruction = [](Host* self, const char* text, void* const* operands) { units_of(self).run(text, operands); };

  const auto [columns, rows, layers] = launch.groups;
  host.grid_size = {block.is_split() ? 1 : columns, rows, layers};
  for (uint32_t z = 0; z < layers; ++z) {
    for (uint32_t y = 0; y < rows; ++y) {
      for (uint32_t x = 0; x < columns; ++x) {
        if (block.is_split()) block.start_at({x, 0, 0});
        host.block = {block.is_split() ? 0 : x, y, z};
        scheduler.run_block();
        units.finish_block();
      }
    }
  }
}

}  // namespace spate::test
