#include "spate/runtime/backends/webgpu/commands.hpp"

#include <cstring>
#include <ranges>

#include "spate/runtime/backends/common/ticks.hpp"
#include "spate/runtime/backends/webgpu/pipeline.hpp"
#include "spate/runtime/hal/arguments.hpp"

namespace spate::backends::webgpu {
namespace {

/// A buffer that the last kernel to run may write; null when there is none.
const hal::Memory* last_written(const hal::Plan& plan, const hal::Inputs& inputs) {
  for (const hal::Step& step : plan.steps | std::views::reverse) {
    const auto* dispatch = std::get_if<hal::Dispatch>(&step.action);
    if (dispatch == nullptr || (dispatch->dynamic_grid && hal::is_empty(inputs.grids[*dispatch->dynamic_grid])))
      continue;
    for (size_t i = 0; i < dispatch->bindings.size(); ++i) {
      if (dispatch->pipeline->program().bindings[i].writable) return dispatch->bindings[i].memory;
    }
  }
  return nullptr;
}

}  // namespace

Commands::Commands(const Context& context, Staging& staging, const hal::Plan& plan)
    : context_(context),
      plan_(plan),
      bind_groups_(plan.steps.size()),
      fetched_(plan.readback_bytes + tick_bytes() + kWordBytes),
      readback_(Memory::allocate(context, fetched_.size(), Place::Host)),
      mark_(context) {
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
    ticks_ = Memory::allocate(context, tick_bytes(), Place::Device);
    const WGPUQuerySetDescriptor set{.type = WGPUQueryType_Timestamp, .count = queries()};
    timestamps_ = {context.api.wgpuDeviceCreateQuerySet(context.device(), &set), context.api.wgpuQuerySetRelease};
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
  const auto stamp = [&](uint32_t query) {
    if (timestamps_) api.wgpuCommandEncoderWriteTimestamp(batch.encoder(), timestamps_.get(), query);
  };
  stamp(0);
  for (uint32_t i = 0; i < plan_.steps.size(); ++i) {
    encode(batch, i, inputs);
    if (plan_.profiled) stamp(1 + i);
  }
  if (!plan_.profiled) stamp(1);
  if (timestamps_) {
    api.wgpuCommandEncoderResolveQuerySet(batch.encoder(), timestamps_.get(), 0, queries(), ticks_->buffer(), 0);
    batch.copy(ticks_->whole().part(0, tick_bytes()), readback_->whole().part(plan_.readback_bytes, tick_bytes()));
  }
  // wgpu orders only what shares a buffer. This copy makes it wait for the kernels before it writes the mark.
  const hal::Range mark = readback_->whole().part(fetched_.size() - kWordBytes, kWordBytes);
  if (const hal::Memory* written = last_written(plan_, inputs)) batch.copy({written, 0, kWordBytes}, mark);

  const std::scoped_lock lock(context_.queue_mutex);
  if (values_)
    api.wgpuQueueWriteBuffer(context_.queue(), values_->buffer(), 0, inputs.values.data(), inputs.values.size());
  mark_.submit(batch, mark);
}

void Commands::wait() {
  const std::scoped_lock lock(context_.queue_mutex);
  readback_->fetch(0, fetched_);
  mark_.check(std::span(fetched_).last(kWordBytes));
}

std::vector<double> Commands::timestamps() {
  if (!timestamps_) return {};
  std::vector<uint64_t> ticks(queries());
  std::memcpy(ticks.data(), &fetched_[plan_.readback_bytes], tick_bytes());
  return seconds_after_first(ticks, context_.api.wgpuQueueGetTimestampPeriod(context_.queue()), 64);
}

}  // namespace spate::backends::webgpu
