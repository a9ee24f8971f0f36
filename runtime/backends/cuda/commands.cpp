#include "spate/runtime/backends/cuda/commands.hpp"

#include <algorithm>

#include "spate/compiler/base/fail.hpp"
#include "spate/runtime/backends/cuda/pipeline.hpp"
#include "spate/runtime/hal/arguments.hpp"

namespace spate::backends::cuda {
namespace {

void set_grid(CUDA_KERNEL_NODE_PARAMS& parameters, const Groups& groups) {
  parameters.gridDimX = groups[0];
  parameters.gridDimY = groups[1];
  parameters.gridDimZ = groups[2];
}

}  // namespace

Commands::Commands(const Context& context, const hal::Plan& plan)
    : context_(context),
      staged_values_(context, plan.dynamic_bytes),
      readback_(context, plan.readback_bytes),
      dynamic_launches_(plan.dynamic_grids) {
  const Api& api = context.enter();
  api.check(api.cuGraphCreate(&graph_, 0), "cuGraphCreate");
  cleanup_.add([this] { context_.enter_quietly().cuGraphDestroy(graph_); });

  CUgraphNode inputs = plan.dynamic_bytes != 0 ? add_input_copy() : nullptr;
  if (plan.profiled) inputs = add_timestamp({&inputs, inputs != nullptr ? 1U : 0U});
  std::vector<CUgraphNode> nodes;
  for (const hal::Step& step : plan.steps) {
    std::vector<CUgraphNode> after;
    after.reserve(step.after.size());
    for (const uint32_t earlier : step.after) after.push_back(nodes[earlier]);
    if (after.empty() && inputs != nullptr) after.push_back(inputs);
    nodes.push_back(std::visit([&](const auto& action) { return add(action, after); }, step.action));
    if (plan.profiled) nodes.back() = add_timestamp({&nodes.back(), 1});
  }

  api.check(api.cuGraphInstantiateWithFlags(&executable_, graph_, 0), "cuGraphInstantiateWithFlags");
  cleanup_.add([this] { context_.enter_quietly().cuGraphExecDestroy(executable_); });
  start_ = create_event();
  end_ = create_event();
}

CUevent Commands::create_event() {
  CUevent event = nullptr;
  context_.api.check(context_.api.cuEventCreate(&event, CU_EVENT_DEFAULT), "cuEventCreate");
  cleanup_.add([this, event] { context_.enter_quietly().cuEventDestroy(event); });
  return event;
}

CUgraphNode Commands::add_timestamp(Nodes after) {
  const Api& api = context_.api;
  CUgraphNode node = nullptr;
  marks_.push_back(create_event());
  api.check(
      api.cuGraphAddEventRecordNode(&node, graph_, after.empty() ? nullptr : after.data(), after.size(), marks_.back()),
      "cuGraphAddEventRecordNode");
  return node;
}

CUgraphNode Commands::add_input_copy() {
  const std::span<std::byte> staged = staged_values_.bytes();
  values_ = Memory::try_allocate(context_, staged.size());
  if (!values_) throw OutOfMemory(fmt::format("CUDA has no room for {} bytes of dynamic uniforms", staged.size()));
  return add_copy({.srcMemoryType = CU_MEMORYTYPE_HOST,
                   .srcHost = staged.data(),
                   .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                   .dstDevice = values_->address()},
                  staged.size(), {});
}

CUgraphNode Commands::add(const hal::Dispatch& dispatch, Nodes after) {
  const auto& pipeline = static_cast<const Pipeline&>(*dispatch.pipeline);
  Launch& launch = launches_.emplace_back();
  launch.block = hal::pack_arguments(dispatch, values_ ? values_->address() : 0);
  pipeline.add_tensor_maps(dispatch, launch.block);
  for (const Field& field : pipeline.program().fields) launch.arguments.push_back(&launch.block[field.offset]);
  launch.parameters = pipeline.launch();
  launch.parameters.kernelParams = launch.arguments.data();
  launch.groups = dispatch.dynamic_grid ? Groups{1, 1, 1} : dispatch.groups;
  set_grid(launch.parameters, launch.groups);
  if (dispatch.dynamic_grid) dynamic_launches_[*dispatch.dynamic_grid] = &launch;

  const Api& api = context_.api;
  api.check(api.cuGraphAddKernelNode(&launch.node, graph_, after.data(), after.size(), &launch.parameters),
            "cuGraphAddKernelNode");
  return launch.node;
}

CUgraphNode Commands::add(const hal::Copy& copy, Nodes after) {
  return add_copy({.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                   .srcDevice = copy.from.address(),
                   .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                   .dstDevice = copy.to.address()},
                  copy.from.bytes, after);
}

CUgraphNode Commands::add(const hal::Read& read, Nodes after) {
  return add_copy({.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                   .srcDevice = read.from.address(),
                   .dstMemoryType = CU_MEMORYTYPE_HOST,
                   .dstHost = &readback_.bytes()[read.offset]},
                  read.from.bytes, after);
}

CUgraphNode Commands::add(const hal::Zero& zero, Nodes after) {
  const CUDA_MEMSET_NODE_PARAMS fill{
      .dst = zero.range.address(), .elementSize = 4, .width = zero.range.bytes / 4, .height = 1};
  const Api& api = context_.api;
  CUgraphNode node = nullptr;
  api.check(api.cuGraphAddMemsetNode(&node, graph_, after.data(), after.size(), &fill, context_.handle),
            "cuGraphAddMemsetNode");
  return node;
}

CUgraphNode Commands::add_copy(CUDA_MEMCPY3D ends, uint64_t bytes, Nodes after) {
  ends.WidthInBytes = bytes;
  ends.Height = 1;
  ends.Depth = 1;
  const Api& api = context_.api;
  CUgraphNode node = nullptr;
  api.check(api.cuGraphAddMemcpyNode(&node, graph_, after.data(), after.size(), &ends, context_.handle),
            "cuGraphAddMemcpyNode");
  return node;
}

void Commands::resize(Launch& launch, const Groups& groups) {
  // A node can't have an empty grid. A disabled one does nothing, and still passes on the order.
  const Api& api = context_.api;
  const bool enabled = !hal::is_empty(groups);
  if (enabled == hal::is_empty(launch.groups)) {
    api.check(api.cuGraphNodeSetEnabled(executable_, launch.node, enabled ? 1 : 0), "cuGraphNodeSetEnabled");
  }
  if (enabled) {
    set_grid(launch.parameters, groups);
    api.check(api.cuGraphExecKernelNodeSetParams(executable_, launch.node, &launch.parameters),
              "cuGraphExecKernelNodeSetParams");
  }
  launch.groups = groups;
}

void Commands::submit(const hal::Inputs& inputs) {
  const Api& api = context_.enter();
  std::ranges::copy(inputs.values, staged_values_.bytes().begin());
  for (size_t i = 0; i < inputs.grids.size(); ++i) {
    if (dynamic_launches_[i]->groups != inputs.grids[i]) resize(*dynamic_launches_[i], inputs.grids[i]);
  }
  const std::scoped_lock lock(context_.stream_mutex);
  api.check(api.cuEventRecord(start_, context_.stream), "cuEventRecord");
  api.check(api.cuGraphLaunch(executable_, context_.stream), "cuGraphLaunch");
  api.check(api.cuEventRecord(end_, context_.stream), "cuEventRecord");
}

// The device itself writes the event, after the graph; work that the driver cancels is a fatal error.
void Commands::wait() { context_.api.check(context_.enter().cuEventSynchronize(end_), "waiting for the device"); }

std::vector<double> Commands::timestamps() {
  const std::vector<CUevent> events = marks_.empty() ? std::vector{start_, end_} : marks_;
  std::vector<double> seconds;
  for (CUevent event : std::span(events).subspan(1)) {
    float milliseconds = 0;
    context_.api.check(context_.enter().elapsed_time(&milliseconds, events[0], event), "cuEventElapsedTime");
    seconds.push_back(milliseconds * 1e-3);
  }
  return seconds;
}

}  // namespace spate::backends::cuda
