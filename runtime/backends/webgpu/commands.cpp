#include "spate/runtime/backends/webgpu/commands.hpp"

#include <cstring>

#include "spate/runtime/backends/webgpu/pipeline.hpp"
#include "spate/runtime/hal/arguments.hpp"

namespace spate::backends::webgpu {
namespace {

using Ticks = std::array<uint64_t, 2>;

}  // namespace

Commands::Commands(const Context& context, Staging& staging, const hal::Plan& plan)
    : context_(context),
      plan_(plan),
      bind_groups_(plan.steps.size()),
      fetched_(plan.readback_bytes + sizeof(Ticks)),
      readback_(Memory::allocate(context, fetched_.size(), Place::Host)) {
  if (plan.dynamic_bytes != 0) values_ = Memory::allocate(context, plan.dynamic_bytes, Place::Device);
  const hal::ArgumentBuffer arguments = hal::gather_arguments(plan, 0);
  if (!arguments.bytes.empty()) {
    arguments_ = Memory::allocate(context, arguments.bytes.size(), Place::Device);
    staging.write(arguments_->whole(), arguments.bytes);
  }
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    const auto* dispatch = std::get_if<hal::Dispatch>(&plan.steps[i].action);
    const auto [offset, bytes] = arguments.slices[i];
    if (dispatch != nullptr) bind_groups_[i] = bind(*dispatch, {arguments_.get(), offset, bytes});
  }
  if (context.has(WGPUFeatureName_TimestampQuery) && context.has(WGPUNativeFeature_TimestampQueryInsideEncoders)) {
    ticks_ = Memory::allocate(context, sizeof(Ticks), Place::Device);
    const WGPUQuerySetDescriptor queries{.type = WGPUQueryType_Timestamp, .count = 2};
    timestamps_ = {context.api.wgpuDeviceCreateQuerySet(context.device(), &queries), context.api.wgpuQuerySetRelease};
  }
  check("preparing the recording");
}

Owned<WGPUBindGroup> Commands::bind(const hal::Dispatch& dispatch, const hal::Range& arguments) const {
  const auto& pipeline = static_cast<const Pipeline&>(*dispatch.pipeline);
  std::vector<WGPUBindGroupEntry> entries;
  for (const hal::Range& range : hal::bound_ranges(dispatch, values_ ? values_->whole() : hal::Range{}, arguments)) {
    const uint32_t slot = pipeline.program().bindings[entries.size()].slot;
    entries.push_back({.binding = slot, .buffer = buffer_of(range), .offset = range.offset, .size = range.bytes});
  }
  const WGPUBindGroupDescriptor group{
      .layout = pipeline.group_layout(), .entryCount = entries.size(), .entries = entries.data()};
  return {context_.api.wgpuDeviceCreateBindGroup(context_.device(), &group), context_.api.wgpuBindGroupRelease};
}

void Commands::encode(Batch& batch, size_t index, const hal::Inputs& inputs) const {
  const hal::Action& action = plan_.steps[index].action;
  if (const auto* dispatch = std::get_if<hal::Dispatch>(&action)) {
    const Groups& groups = dispatch->dynamic_grid ? inputs.grids[*dispatch->dynamic_grid] : dispatch->groups;
    const auto& pipeline = static_cast<const Pipeline&>(*dispatch->pipeline);
    if (!hal::is_empty(groups)) batch.dispatch(pipeline.handle(), bind_groups_[index].get(), groups);
  } else if (const auto* copy = std::get_if<hal::Copy>(&action)) {
    batch.copy(copy->from, copy->to);
  } else if (const auto* zero = std::get_if<hal::Zero>(&action)) {
    batch.zero(zero->range);
  } else {
    const auto& read = std::get<hal::Read>(action);
    batch.copy(read.from, readback_->whole().part(read.offset, read.from.bytes));
  }
}

void Commands::submit(const hal::Inputs& inputs) {
  const Api& api = context_.api;
  Batch batch(context_);
  if (timestamps_) api.wgpuCommandEncoderWriteTimestamp(batch.encoder(), timestamps_.get(), 0);
  for (size_t i = 0; i < plan_.steps.size(); ++i) encode(batch, i, inputs);
  if (timestamps_) {
    api.wgpuCommandEncoderWriteTimestamp(batch.encoder(), timestamps_.get(), 1);
    api.wgpuCommandEncoderResolveQuerySet(batch.encoder(), timestamps_.get(), 0, 2, ticks_->buffer(), 0);
    batch.copy(ticks_->whole().part(0, sizeof(Ticks)), readback_->whole().part(plan_.readback_bytes, sizeof(Ticks)));
  }

  const std::scoped_lock lock(context_.queue_mutex);
  if (values_)
    api.wgpuQueueWriteBuffer(context_.queue(), values_->buffer(), 0, inputs.values.data(), inputs.values.size());
  batch.submit();
}

void Commands::wait() {
  const std::scoped_lock lock(context_.queue_mutex);
  readback_->fetch(0, fetched_);
}

std::optional<double> Commands::seconds() {
  if (!timestamps_) return std::nullopt;
  Ticks ticks{};
  std::memcpy(ticks.data(), &fetched_[plan_.readback_bytes], sizeof ticks);
  return static_cast<double>(ticks[1] - ticks[0]) * context_.api.wgpuQueueGetTimestampPeriod(context_.queue()) * 1e-9;
}

}  // namespace spate::backends::webgpu
