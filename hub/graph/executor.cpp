#include "spate/hub/graph/executor.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/text.hpp"

namespace spate::hub::graph {
namespace {

constexpr uint64_t kConstantAlignment = 256;
/// Drivers round each allocation up, so constants share some of about this size.
constexpr uint64_t kConstantSlabBytes = 32 << 20;

uint64_t aligned_bytes(uint64_t bytes) {
  return (bytes + kConstantAlignment - 1) / kConstantAlignment * kConstantAlignment;
}

Scalar precision_for(const DeviceInfo& device, std::optional<Scalar> wanted) {
  const bool has_f16 = device.features.has(Feature::F16) && device.features.has(Feature::Storage16);
  if (!wanted) return Scalar::F32;
  if (wanted != Scalar::F16 && wanted != Scalar::F32) fail("the precision is f16 or f32, not {}", name_of(*wanted));
  if (wanted == Scalar::F16 && !has_f16) fail("{} has no f16, so the precision must be f32", device.name);
  return *wanted;
}

void append_for_device(const Storage& storage, Scalar precision, const std::string& origin,
                       std::vector<std::byte>& bytes) {
  const auto narrowed = [&](float number) {
    const Half half = Half::from(number);
    if (std::isfinite(number) && !std::isfinite(half.value()))
      fail("{} can't be run in f16, which doesn't reach its constant {}; the precision must be f32", origin, number);
    return half;
  };
  const auto append = [&](const auto& numbers) { bytes.append_range(std::as_bytes(std::span(numbers))); };
  if (storage.element == Element::Integer) {
    append(std::vector<uint32_t>(storage.integers.begin(), storage.integers.end()));
  } else if (storage.element == Element::Float && precision == Scalar::F16) {
    append(storage.floats | std::views::transform(narrowed) | std::ranges::to<std::vector>());
  } else {
    append(storage.floats);
  }
  bytes.resize(aligned_bytes(bytes.size()));
}

}  // namespace

Footprint footprint_of(const Graph& graph, std::span<const Array> inputs, const DeviceInfo& device,
                       const ExecutorOptions& options) {
  Prepared prepared;
  const Plan plan(graph, inputs, precision_for(device, options.precision), prepared);
  Footprint footprint;
  for (const auto& constant : plan.constants)
    (constant->lasting ? footprint.weights : footprint.activations) += aligned_bytes(plan.bytes_of(*constant));
  for (const Slot& slot : plan.slots) footprint.activations += slot.bytes;
  return footprint;
}

Executor::Executor(std::shared_ptr<const Graph> graph, Device& device, const Registry& registry,
                   const ExecutorOptions& options)
    : graph_(std::move(graph)),
      device_(device),
      registry_(registry),
      precision_(precision_for(device.info(), options.precision)),
      most_recordings_(std::max<size_t>(options.most_recordings, 1)) {}

void Executor::load_weights(std::span<const Array> example) {
  upload(Plan(*graph_, example, precision_, prepared_), true, weights_);
}

void Executor::upload(const Plan& plan, bool lasting, Placement& placement) {
  std::vector<std::shared_ptr<Storage>> waiting;
  std::vector<std::byte> bytes;
  const auto flush = [&] {
    if (waiting.empty()) return;
    const Buffer slab = device_.allocate(bytes.size());
    device_.write(slab, bytes);
    uint64_t offset = 0;
    for (const auto& constant : std::exchange(waiting, {})) {
      placement.buffers[constant] = slab.view(offset, plan.bytes_of(*constant));
      offset += aligned_bytes(plan.bytes_of(*constant));
    }
    bytes.clear();
  };
  for (const auto& constant : plan.constants) {
    if (constant->lasting != lasting || placement.buffers.contains(constant)) continue;
    if (bytes.size() + plan.bytes_of(*constant) > kConstantSlabBytes) flush();
    append_for_device(*constant, precision_, graph_->origin, bytes);
    waiting.push_back(constant);
  }
  flush();
}

void Executor::make_room(const Plan& plan) {
  slots_.resize(std::max(slots_.size(), plan.slots.size()));
  bool outgrown = false;
  for (size_t i = 0; i < plan.slots.size(); ++i) {
    if (!slots_[i] || slots_[i].bytes() >= plan.slots[i].bytes) continue;
    slots_[i] = {};
    outgrown = true;
  }
  // The recordings would keep the old buffers alive.
  if (outgrown) {
    runs_.clear();
    device_.trim();
  }
  for (size_t i = 0; i < plan.slots.size(); ++i) {
    if (!slots_[i]) slots_[i] = device_.allocate(aligned_bytes(plan.slots[i].bytes));
  }
}

Executor::Run Executor::record(std::vector<Array> key) {
  const Plan plan(*graph_, key, precision_, prepared_);
  upload(plan, true, weights_);
  make_room(plan);
  Placement placement = weights_;
  upload(plan, false, placement);
  for (size_t i = 0; i < plan.slots.size(); ++i) {
    for (const auto& tenant : plan.slots[i].tenants)
      placement.buffers[tenant] = slots_[i].view(0, plan.bytes_of(*tenant));
  }

  Recorder recorder(device_);
  const Launch launch{recorder, registry_, std::string(name_of(precision_))};
  for (const Step& step : plan.steps) {
    try {
      step.record(launch, placement);
    } catch (const OutOfMemory&) {
      throw;
    } catch (const DeviceLost&) {
      throw;
    } catch (const Error& error) {
      fail("{} can't be run: {}: {}", graph_->origin, step.subject, error.what());
    }
  }
  Run run{.key = std::move(key), .recording = recorder.finish()};
  const auto port_of = [&](const Value& value) {
    if (value.is_known() || value.count() == 0) return Port{value};
    return Port{value, placement[value].view(0, value.count() * sizeof(float))};
  };
  std::ranges::transform(plan.inputs, std::back_inserter(run.inputs), port_of);
  std::ranges::transform(plan.outputs, std::back_inserter(run.outputs), port_of);
  return run;
}

Executor::Run& Executor::run_for(std::span<const Array> inputs) {
  std::vector<Array> key;
  key.reserve(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i)
    key.push_back(i < graph_->inputs.size() && graph_->inputs[i].steers ? inputs[i] : Array{inputs[i].shape});
  if (const auto found = std::ranges::find(runs_, key, &Run::key); found != runs_.end()) {
    runs_.splice(runs_.begin(), runs_, found);
  } else {
    runs_.push_front(record(std::move(key)));
    if (runs_.size() > most_recordings_) runs_.pop_back();
  }
  return runs_.front();
}

Array Executor::read(const Port& output) const {
  const Value& value = output.value;
  Array array{value.shape};
  if (value.is_known() && value.is_integer()) array.integers = integers_of(value);
  if (value.is_known() && !value.is_integer()) array.floats = floats_of(value);
  if (output.buffer && value.is_integer())
    array.integers.assign_range(device_.download(BufferOf<uint32_t>(output.buffer)));
  if (output.buffer && !value.is_integer()) array.floats = device_.download(BufferOf<float>(output.buffer));
  return array;
}

std::vector<Array> Executor::run(std::span<const Array> inputs) {
  Run& run = run_for(inputs);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!run.inputs[i].buffer) continue;
    if (std::ssize(inputs[i].floats) != run.inputs[i].value.count()) {
      fail("{} can't be run: the input {} has {} floats, which don't make the shape {}", graph_->origin,
           excerpt(graph_->inputs[i].name), inputs[i].floats.size(), inputs[i].shape);
    }
    device_.write(run.inputs[i].buffer, std::as_bytes(std::span(inputs[i].floats)));
  }
  run.recording.run();
  std::vector<Array> outputs;
  outputs.reserve(run.outputs.size());
  for (const Port& output : run.outputs) outputs.push_back(read(output));
  return outputs;
}

void Executor::release() {
  runs_.clear();
  slots_.clear();
}

}  // namespace spate::hub::graph
