#include "spate/runtime/backends/cuda/pipeline.hpp"

#include "spate/compiler/base/fail.hpp"

namespace spate::backends::cuda {
namespace {

/// A kernel that needs more declares its workgroup memory extern, and the launch provides it.
constexpr uint32_t kStaticSharedBytes = 48 * 1024;

}  // namespace

Pipeline::Pipeline(const Context& context, const KernelInfo& kernel, const Program& program, const std::string& cubin)
    : hal::Pipeline(program) {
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

}  // namespace spate::backends::cuda
