#include "spate/runtime/backends/vulkan/commands.hpp"

#include <algorithm>

#include "spate/runtime/backends/common/ticks.hpp"
#include "spate/runtime/backends/vulkan/pipeline.hpp"
#include "spate/runtime/hal/arguments.hpp"

namespace spate::backends::vulkan {
namespace {

static_assert(sizeof(Groups) == sizeof(VkDispatchIndirectCommand));

/// For each run of steps from one barrier to the next, whether it has anything but dispatches.
std::vector<bool> runs_with_transfers(const hal::Plan& plan) {
  std::vector<bool> runs{false};
  for (const hal::Step& step : plan.steps) {
    if (step.barrier) runs.push_back(false);
    if (!std::holds_alternative<hal::Dispatch>(step.action)) runs.back() = true;
  }
  return runs;
}

}  // namespace

Commands::Commands(const Context& context, Staging& staging, TimedBatches& batches, const hal::Plan& plan)
    : context_(context),
      grids_offset_(hal::round_up(plan.dynamic_bytes, 16)),
      timed_(batches.take(1 + plan.timestamps())) {
  allocate_inputs(plan);
  create_descriptor_pool(plan);
  if (plan.readback_bytes != 0) readback_ = Memory::allocate(context, plan.readback_bytes, Place::Host);
  record(plan, staging);
}

void Commands::allocate_inputs(const hal::Plan& plan) {
  const uint64_t bytes = grids_offset_ + plan.dynamic_grids * sizeof(Groups);
  if (bytes == 0) return;
  inputs_ = Memory::try_allocate(context_, bytes, Place::MappedDevice);
  if (inputs_) return;
  inputs_ = Memory::allocate(context_, bytes, Place::Device);
  staged_inputs_ = Memory::allocate(context_, bytes, Place::Host);
}

void Commands::create_descriptor_pool(const hal::Plan& plan) {
  uint32_t sets = 0;
  uint32_t bindings = 0;
  for (const hal::Step& step : plan.steps) {
    const auto* dispatch = std::get_if<hal::Dispatch>(&step.action);
    if (dispatch == nullptr || dispatch->bindings.empty()) continue;
    ++sets;
    bindings += static_cast<uint32_t>(dispatch->bindings.size());
  }
  if (sets == 0) return;
  const std::array<VkDescriptorPoolSize, 2> sizes{
      {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, bindings}, {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, sets}}};
  descriptors_ = context_.create(context_.api.vkCreateDescriptorPool, context_.api.vkDestroyDescriptorPool,
                                 {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                  .maxSets = sets,
                                  .poolSizeCount = sizes.size(),
                                  .pPoolSizes = sizes.data()},
                                 cleanup_);
}

void Commands::record(const hal::Plan& plan, Staging& staging) {
  const hal::ArgumentBuffer spilled = hal::gather_arguments(plan, dynamic_address());
  if (!spilled.bytes.empty()) {
    arguments_ = Memory::allocate(context_, spilled.bytes.size(), Place::Device);
    staging.write(arguments_->whole(), spilled.bytes);
  }

  const DeviceApi& api = context_.api;
  VkCommandBuffer commands = batch_.commands();
  const auto stamp = [&](uint32_t query) {
    if (timed_->timestamps != VK_NULL_HANDLE)
      api.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timed_->timestamps, query);
  };
  batch_.begin();
  if (timed_->timestamps != VK_NULL_HANDLE) api.vkCmdResetQueryPool(commands, timed_->timestamps, 0, timed_->queries);
  if (staged_inputs_) {
    batch_.copy(staged_inputs_->whole(), inputs_->whole());
    batch_.barrier(kTransfers, kKernels | kLaunches);
  }
  stamp(0);

  // A barrier beside a transfer covers both kinds of step, so it also orders that transfer against distant ones.
  const std::vector<bool> transfers = runs_with_transfers(plan);
  size_t run = 0;
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    const hal::Step& step = plan.steps[i];
    if (step.barrier) {
      const Scope scope = transfers[run] || transfers[run + 1] ? kKernels | kTransfers : kKernels;
      batch_.barrier(scope, scope);
      ++run;
    }
    if (const auto* dispatch = std::get_if<hal::Dispatch>(&step.action)) {
      record(*dispatch, {arguments_.get(), spilled.slices[i].offset, spilled.slices[i].bytes});
    } else if (const auto* copy = std::get_if<hal::Copy>(&step.action)) {
      batch_.copy(copy->from, copy->to);
    } else if (const auto* zero = std::get_if<hal::Zero>(&step.action)) {
      api.vkCmdFillBuffer(commands, transfer_destination(zero->range), zero->range.offset, zero->range.bytes, 0);
    } else {
      const auto& read = std::get<hal::Read>(step.action);
      batch_.copy(read.from, readback_->whole().part(read.offset, read.from.bytes));
    }
    if (plan.profiled) stamp(1 + i);
  }

  if (!plan.profiled) stamp(1);
  batch_.end();
}

void Commands::record(const hal::Dispatch& dispatch, const hal::Range& arguments) {
  const DeviceApi& api = context_.api;
  VkCommandBuffer commands = batch_.commands();
  const auto& pipeline = static_cast<const Pipeline&>(*dispatch.pipeline);
  if (std::exchange(bound_, &pipeline) != &pipeline) {
    api.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle());
  }
  if (!dispatch.bindings.empty()) bind(dispatch, arguments);
  if (pipeline.push_bytes() != 0) {
    std::vector<std::byte> block = hal::pack_arguments(dispatch, dynamic_address());
    block.resize(pipeline.push_bytes());
    api.vkCmdPushConstants(commands, pipeline.layout(), VK_SHADER_STAGE_COMPUTE_BIT, 0, pipeline.push_bytes(),
                           block.data());
  }
  if (dispatch.dynamic_grid) {
    api.vkCmdDispatchIndirect(commands, inputs_->buffer(), grids_offset_ + *dispatch.dynamic_grid * sizeof(Groups));
  } else {
    api.vkCmdDispatch(commands, dispatch.groups[0], dispatch.groups[1], dispatch.groups[2]);
  }
}

void Commands::bind(const hal::Dispatch& dispatch, const hal::Range& arguments) {
  const DeviceApi& api = context_.api;
  const auto& pipeline = static_cast<const Pipeline&>(*dispatch.pipeline);
  VkDescriptorSetLayout layout = pipeline.set_layout();
  const VkDescriptorSetAllocateInfo request{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                            .descriptorPool = descriptors_,
                                            .descriptorSetCount = 1,
                                            .pSetLayouts = &layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  check(api.vkAllocateDescriptorSets(context_.device, &request, &set), "vkAllocateDescriptorSets");

  const std::vector<hal::Range> ranges = hal::bound_ranges(dispatch, {inputs_.get(), 0, grids_offset_}, arguments);
  for (size_t i = 0; i < ranges.size(); ++i) {
    const Binding& binding = pipeline.program().bindings[i];
    const VkDescriptorBufferInfo buffer{buffer_of(ranges[i]), ranges[i].offset, ranges[i].bytes};
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = set,
                                     .dstBinding = binding.slot,
                                     .descriptorCount = 1,
                                     .descriptorType = descriptor_type(binding),
                                     .pBufferInfo = &buffer};
    api.vkUpdateDescriptorSets(context_.device, 1, &write, 0, nullptr);
  }
  api.vkCmdBindDescriptorSets(batch_.commands(), VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.layout(), 0, 1, &set, 0,
                              nullptr);
}

void Commands::submit(const hal::Inputs& inputs) {
  if (inputs_) {
    const std::span<std::byte> mapped = (staged_inputs_ ? staged_inputs_ : inputs_)->mapped();
    std::ranges::copy(inputs.values, mapped.begin());
    std::ranges::copy(std::as_bytes(std::span(inputs.grids)), mapped.subspan(grids_offset_).begin());
  }
  batch_.submit();
}

std::vector<double> Commands::timestamps() {
  if (timed_->timestamps == VK_NULL_HANDLE) return {};
  std::vector<uint64_t> ticks(timed_->queries);
  check(context_.api.vkGetQueryPoolResults(context_.device, timed_->timestamps, 0, timed_->queries,
                                           std::span(ticks).size_bytes(), ticks.data(), sizeof ticks[0],
                                           VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
        "vkGetQueryPoolResults");
  return seconds_after_first(ticks, context_.adapter.properties.limits.timestampPeriod, context_.timestamp_bits);
}

}  // namespace spate::backends::vulkan
