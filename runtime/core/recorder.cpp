#include "spate/runtime/core/recorder.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/package/guard.hpp"
#include "spate/runtime/core/detail/hazards.hpp"
#include "spate/runtime/core/detail/specialise.hpp"
#include "spate/runtime/core/detail/work.hpp"
#include "spate/runtime/hal/arguments.hpp"

namespace spate {
namespace {

using detail::Access;

constexpr uint64_t kWordBytes = 4;
/// So that the host can read any result as its own type.
constexpr uint64_t kReadbackAlignment = 16;
constexpr uint64_t kMostPieces = 1 << 17;

Access access_to(const hal::Range& range, bool writes) { return {range.memory, range.offset, range.end(), writes}; }

std::vector<Access> accesses_of(const hal::Dispatch& dispatch, const KernelInfo& kernel, const hal::Traits& traits) {
  std::vector<Access> accesses;
  for (size_t i = 0; i < dispatch.operands.size(); ++i) {
    const hal::Range& view = dispatch.operands[i].view;
    if (view.bytes != 0) accesses.push_back(access_to(view, kernel.parameters[i].writes));
  }
  for (size_t i = 0; traits.hazards_by_binding && i < dispatch.bindings.size(); ++i) {
    const hal::Range& range = dispatch.bindings[i];
    if (range.bytes != 0) accesses.push_back(access_to(range, dispatch.pipeline->program().bindings[i].writable));
  }
  return accesses;
}

bool is_dynamic(const std::vector<GridStep>& formula, std::span<const hal::Operand> operands) {
  for (uint32_t i = 0; i < operands.size(); ++i) {
    if (operands[i].dynamic_word && steps_depend_on(formula, i)) return true;
  }
  return false;
}

struct Piece {
  Groups first;
  Groups groups;
};

std::vector<Piece> split_grid(const Groups& grid, const Groups& most) {
  if (hal::is_empty(grid)) return {};
  std::vector<Piece> pieces{{.groups = grid}};
  for (size_t axis = 0; axis < grid.size(); ++axis) {
    std::vector<Piece> finer;
    for (Piece piece : pieces) {
      for (uint64_t first = 0; first < grid[axis]; first += most[axis]) {
        piece.first[axis] = static_cast<uint32_t>(first);
        piece.groups[axis] = std::min(grid[axis] - piece.first[axis], most[axis]);
        finer.push_back(piece);
      }
      if (finer.size() > kMostPieces) {
        fail("a grid of {} workgroups would be over {} launches of {}", fmt::join(grid, " x "), kMostPieces,
             fmt::join(most, " x "));
      }
    }
    pieces = std::move(finer);
  }
  return pieces;
}

}  // namespace

struct Recorder::State {
  explicit State(DeviceState& owner) : device(owner) {}

  void dispatch(const Kernel& kernel, std::span<const Argument> arguments, std::optional<Groups> groups);
  void copy(const hal::Range& from, const hal::Range& to);

  /// `continues` marks a later piece of one dispatch, which needs no barrier against the earlier ones.
  void add(hal::Action action, std::span<const Access> accesses, bool continues = false) {
    const bool barrier = !continues && barriers.add(accesses);
    work.stats.barriers += barrier ? 1 : 0;
    work.stats.dispatches += std::holds_alternative<hal::Dispatch>(action) ? 1 : 0;
    work.plan.steps.push_back({.action = std::move(action), .barrier = barrier, .after = dependencies.add(accesses)});
  }

  void keep(const Buffer& buffer) {
    if (buffer) work.allocations.insert(buffer.allocation());
  }

  DeviceState& device;
  detail::Work work;
  detail::BarrierTracker barriers;
  detail::DependencyTracker dependencies;
};

void Recorder::State::dispatch(const Kernel& kernel, std::span<const Argument> arguments,
                               std::optional<Groups> groups) {
  const KernelInfo& info = kernel.info();
  hal::Device& backend = device.backend();
  std::vector<hal::Operand> operands = detail::match_arguments(info, arguments, device, work.dynamics);
  const bool guard_waits = info.guard && is_dynamic(info.guard->steps, operands);
  if (const auto objection =
          guard_waits ? std::nullopt : guard_objection(info, hal::uniform_reader(info, operands, {}))) {
    throw Error(*objection);
  }
  if (!groups && !info.grid) fail("it declares no grid, so the launch must give the number of workgroups");

  const bool dynamic = !groups && is_dynamic(info.grid->steps, operands);
  if (!groups) groups = dynamic ? Groups{1, 1, 1} : detail::evaluate_grid(info, operands, {});
  const std::vector<Piece> pieces = split_grid(*groups, backend.info().groups);
  hal::Dispatch launch = detail::specialise(kernel, device, std::move(operands), pieces.size() > 1);
  const std::vector<Access> accesses = accesses_of(launch, info, backend.traits());

  work.kernels.push_back(kernel);
  if (guard_waits) work.guards.push_back({kernel, launch.operands});
  work.first_steps.push_back(work.plan.steps.size());
  for (const Argument& argument : arguments) {
    if (const auto* buffer = std::get_if<Buffer>(&argument.value)) keep(*buffer);
  }
  if (dynamic) {
    launch.dynamic_grid = static_cast<uint32_t>(work.grids.size());
    work.grids.push_back({.kernel = kernel, .step = work.plan.steps.size()});
  }
  launch.whole_grid = *groups;
  for (const Piece& piece : pieces) {
    launch.first_group = piece.first;
    launch.groups = piece.groups;
    add(launch, accesses, &piece != pieces.data() && !backend.traits().hazards_by_binding);
  }
}

void Recorder::State::copy(const hal::Range& from, const hal::Range& to) {
  if (from.bytes != 0) add(hal::Copy{from, to}, std::array{access_to(from, false), access_to(to, true)});
}

Recorder::Recorder(Device& device) : state_(std::make_unique<State>(DeviceState::of(device))) {}
Recorder::Recorder(Recorder&&) noexcept = default;
Recorder& Recorder::operator=(Recorder&&) noexcept = default;
Recorder::~Recorder() = default;

Device& Recorder::device() const { return state_->device.device(); }

DynamicSlot Recorder::dynamic_slot(const UniformValue& initial) {
  return state_->work.dynamics.add(initial, state_->work.inputs.values);
}

void Recorder::dispatch(const Kernel& kernel, std::span<const Argument> arguments, std::optional<Groups> groups) {
  try {
    state_->dispatch(kernel, arguments, groups);
  } catch (const OutOfMemory&) {
    throw;
  } catch (const DeviceLost&) {
    throw;
  } catch (const Error& error) {
    fail("{}: {}", kernel.info().id(), error.what());
  }
}

void Recorder::copy(const Buffer& from, const Buffer& to) {
  const hal::Range source = state_->device.range_of(from, "copy: the source");
  const hal::Range target = state_->device.range_of(to, "copy: the destination");
  if (source.bytes != target.bytes) {
    fail("copy: the source has {} bytes, and the destination {}", source.bytes, target.bytes);
  }
  if (source.memory == target.memory && source.offset < target.end() && target.offset < source.end()) {
    fail("copy: the views overlap, with {} bytes at offsets {} and {} of one buffer", source.bytes, source.offset,
         target.offset);
  }
  state_->keep(from);
  state_->keep(to);
  state_->copy(source, target);
}

void Recorder::zero(const Buffer& buffer) {
  const hal::Range range = state_->device.range_of(buffer, "zero: the view");
  state_->keep(buffer);

  // Drivers fill whole words, so the odd bytes at each end are copied.
  const uint64_t head = std::min(hal::round_up(range.offset, kWordBytes) - range.offset, range.bytes);
  const hal::Range words = range.part(head, hal::round_down(range.bytes - head, kWordBytes));
  if (words.bytes != 0) state_->add(hal::Zero{words}, std::array{access_to(words, true)});
  for (const hal::Range& edge : {range.part(0, head), range.part(head + words.bytes, range.end() - words.end())}) {
    state_->copy({.memory = &state_->device.placeholder(false), .bytes = edge.bytes}, edge);
  }
}

Readback Recorder::read(const Buffer& buffer) {
  const hal::Range range = state_->device.range_of(buffer, "read: the view");
  if (range.bytes == 0) return {};
  state_->keep(buffer);

  const hal::Range words = range.widened(kWordBytes);
  uint64_t& total = state_->work.plan.readback_bytes;
  const uint64_t offset = total;
  total += hal::round_up(words.bytes, kReadbackAlignment);
  state_->add(hal::Read{words, offset}, std::array{access_to(words, false)});
  return {.offset = offset + range.offset - words.offset, .bytes = range.bytes};
}

Recording Recorder::finish() {
  const std::unique_ptr<State> full = std::exchange(state_, std::make_unique<State>(state_->device));
  Recording recording;
  recording.state_ = std::make_unique<Recording::State>(full->device, std::move(full->work));
  return recording;
}

}  // namespace spate
