#include "spate/runtime/backends/cuda/pipeline.hpp"

#include <bit>
#include <cstring>

#include "spate/compiler/base/fail.hpp"
#include "spate/runtime/hal/arguments.hpp"

namespace spate::backends::cuda {
namespace {

/// A kernel that needs more declares its workgroup memory extern, and the launch provides it.
constexpr uint32_t kStaticSharedBytes = 48 * 1024;

CUtensorMapSwizzle swizzle_of(uint32_t bytes) {
  switch (bytes) {
    case 32: return CU_TENSOR_MAP_SWIZZLE_32B;
    case 64: return CU_TENSOR_MAP_SWIZZLE_64B;
    case 128: return CU_TENSOR_MAP_SWIZZLE_128B;
    default: return CU_TENSOR_MAP_SWIZZLE_NONE;
  }
}

CUtensorMap encode(const Api& api, const TensorMap& map, const hal::Range& view, const UniformReader& uniform) {
  const std::vector<int64_t> values = evaluate_steps(map.steps, uniform);
  std::array<cuuint64_t, 3> sizes{};
  std::array<cuuint64_t, 2> strides{};
  for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = static_cast<cuuint64_t>(values[map.sizes[i]]);
  for (size_t i = 0; i < strides.size(); ++i) {
    strides[i] = static_cast<cuuint64_t>(values[map.strides[i]]) * bytes_of(map.scalar);
  }
  const std::array<cuuint32_t, 3> box{map.box[0], map.box[1], 1};
  const std::array<cuuint32_t, 3> every_element{1, 1, 1};
  CUtensorMap encoded{};
  api.check(
      api.cuTensorMapEncodeTiled(
          &encoded, map.scalar == Scalar::BF16 ? CU_TENSOR_MAP_DATA_TYPE_BFLOAT16 : CU_TENSOR_MAP_DATA_TYPE_FLOAT16,
          sizes.size(), std::bit_cast<void*>(view.address()), sizes.data(), strides.data(), box.data(),
          every_element.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle_of(map.swizzle_bytes),
          CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
      "cuTensorMapEncodeTiled");
  return encoded;
}

}  // namespace

Pipeline::Pipeline(const Context& context, const KernelInfo& kernel, const Program& program, const std::string& cubin)
    : hal::Pipeline(program), context_(context), kernel_(kernel) {
  const Api& api = context.enter();
  CUmodule module = nullptr;
  api.check(api.cuModuleLoadData(&module, cubin.data()), "cuModuleLoadData");
  cleanup_.add([&context, module] { context.enter_quietly().cuModuleUnload(module); });
  api.check(api.cuModuleGetFunction(&launch_.func, module, program.entry_point.c_str()), "cuModuleGetFunction");

  const auto [x, y, z] = kernel.workgroup_size;
  launch_.blockDimX = x;
  launch_.blockDimY = y;
  launch_.blockDimZ = z;
  int most = 0;
  api.check(api.cuFuncGetAttribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, launch_.func), "cuFuncGetAttribute");
  if (x * y * z > static_cast<uint32_t>(most)) {
    fail("it needs {} invocations in a workgroup, and the device has registers for {}", x * y * z, most);
  }

  if (const uint32_t bytes = program.requirements.workgroup_bytes; bytes > kStaticSharedBytes) {
    launch_.sharedMemBytes = bytes;
    api.check(
        api.cuFuncSetAttribute(launch_.func, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, static_cast<int>(bytes)),
        "cuFuncSetAttribute");
  }
}

void Pipeline::add_tensor_maps(const hal::Dispatch& dispatch, std::span<std::byte> block) const {
  for (const Field& field : program().fields) {
    if (field.kind != FieldKind::TensorMap) continue;
    const CUtensorMap map =
        encode(context_.api, program().tensor_maps.at(field.unit - 1), dispatch.operands[field.parameter].view,
               hal::uniform_reader(kernel_, dispatch.operands, {}));
    std::memcpy(&block[field.offset], &map, sizeof map);
  }
}

}  // namespace spate::backends::cuda
