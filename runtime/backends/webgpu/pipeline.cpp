#include "spate/runtime/backends/webgpu/pipeline.hpp"

namespace spate::backends::webgpu {
namespace {

WGPUBufferBindingType type_of(const Binding& binding) {
  if (binding.kind == BindingKind::Arguments) return WGPUBufferBindingType_Uniform;
  return binding.writable ? WGPUBufferBindingType_Storage : WGPUBufferBindingType_ReadOnlyStorage;
}

}  // namespace

Pipeline::Pipeline(const Context& context, const Program& program) : hal::Pipeline(program) {
  const Api& api = context.api;
  const WGPUShaderSourceWGSL source{.chain = {.sType = WGPUSType_ShaderSourceWGSL}, .code = to_wgpu(program.code)};
  const WGPUShaderModuleDescriptor shader{.nextInChain = &source.chain};
  const Owned<WGPUShaderModule> module(api.wgpuDeviceCreateShaderModule(context.device(), &shader),
                                       api.wgpuShaderModuleRelease);
  check("compiling the WGSL");

  std::vector<WGPUBindGroupLayoutEntry> entries;
  entries.reserve(program.bindings.size());
  for (const Binding& binding : program.bindings) {
    entries.push_back(
        {.binding = binding.slot, .visibility = WGPUShaderStage_Compute, .buffer = {.type = type_of(binding)}});
  }
  const WGPUBindGroupLayoutDescriptor group{.entryCount = entries.size(), .entries = entries.data()};
  WGPUBindGroupLayout group_layout = api.wgpuDeviceCreateBindGroupLayout(context.device(), &group);
  group_layout_ = {group_layout, api.wgpuBindGroupLayoutRelease};
  const WGPUPipelineLayoutDescriptor groups{.bindGroupLayoutCount = 1, .bindGroupLayouts = &group_layout};
  const Owned<WGPUPipelineLayout> layout(api.wgpuDeviceCreatePipelineLayout(context.device(), &groups),
                                         api.wgpuPipelineLayoutRelease);

  const WGPUComputePipelineDescriptor pipeline{
      .layout = layout.get(), .compute = {.module = module.get(), .entryPoint = to_wgpu(program.entry_point)}};
  handle_ = {api.wgpuDeviceCreateComputePipeline(context.device(), &pipeline), api.wgpuComputePipelineRelease};
  check("creating the pipeline");
}

}  // namespace spate::backends::webgpu
