#pragma once

#include <deque>

#include "spate/runtime/backends/common/cleanup.hpp"
#include "spate/runtime/backends/cuda/memory.hpp"
#include "spate/runtime/hal/device.hpp"

namespace spate::backends::cuda {

/// A graph with a node for each step, after one that copies the dynamic values in.
class Commands final : public hal::Commands {
 public:
  Commands(const Context& context, const hal::Plan& plan);

  void submit(const hal::Inputs& inputs) override;
  void wait() override;
  std::span<const std::byte> readback() override { return readback_.bytes(); }
  std::vector<double> timestamps() override;

 private:
  using Nodes = std::span<const CUgraphNode>;

  /// A kernel node, with all that an update of it must give again.
  struct Launch {
    CUgraphNode node = nullptr;
    CUDA_KERNEL_NODE_PARAMS parameters{};
    std::vector<std::byte> block;
    std::vector<void*> arguments;  ///< Into `block`.
    Groups groups{};
  };

  CUgraphNode add(const hal::Dispatch& dispatch, Nodes after);
  CUgraphNode add(const hal::Copy& copy, Nodes after);
  CUgraphNode add(const hal::Zero& zero, Nodes after);
  CUgraphNode add(const hal::Read& read, Nodes after);
  CUgraphNode add_copy(CUDA_MEMCPY3D ends, uint64_t bytes, Nodes after);
  CUgraphNode add_input_copy();
  CUgraphNode add_timestamp(Nodes after);
  CUevent create_event();
  void resize(Launch& launch, const Groups& groups);

  const Context& context_;
  PinnedMemory staged_values_;
  PinnedMemory readback_;
  std::unique_ptr<Memory> values_;
  std::deque<Launch> launches_;
  std::vector<Launch*> dynamic_launches_;  ///< One for each dynamic grid.
  Cleanup cleanup_;
  CUgraph graph_ = nullptr;
  CUgraphExec executable_ = nullptr;
  CUevent start_ = nullptr;
  CUevent end_ = nullptr;
  std::vector<CUevent> marks_;  ///< In a profiled graph: before its first step, and after each.
};

}  // namespace spate::backends::cuda
