#pragma once

#include <list>

#include "spate/hub/graph/plan.hpp"

namespace spate::hub::graph {

struct ExecutorOptions {
  /// Of the weights and the activations: f16 or f32. By default f32. Sums are always f32.
  std::optional<Scalar> precision;
  size_t most_recordings = 16;  ///< The one that has been unused for longest makes way.
};

/// In bytes of the device.
struct Footprint {
  uint64_t weights = 0;
  uint64_t activations = 0;
};

/// What an executor would take for inputs of those shapes. Throws the Error that planning their run would.
Footprint footprint_of(const Graph& graph, std::span<const Array> inputs, const DeviceInfo& device,
                       const ExecutorOptions& options = {});

/// Runs a graph, with one recording for each set of input shapes. All of them share the weights and the activations'
/// memory. It serves one thread at a time. See docs/onnx.md.
class Executor {
 public:
  Executor(std::shared_ptr<const Graph> graph, Device& device, const Registry& registry,
           const ExecutorOptions& options = {});

  /// Puts the weights on the device, which the first run would otherwise do. It reads the inputs as a Plan does.
  void load_weights(std::span<const Array> example);
  /// In the graph's order. Throws an Error that names the file, the node and the fault.
  std::vector<Array> run(std::span<const Array> inputs);
  /// That of the last run, for timing and profiles. It lives until the next run.
  Recording& last_recording() { return runs_.front().recording; }
  size_t recordings() const { return runs_.size(); }
  Scalar precision() const { return precision_; }
  /// Gives up the recordings and the activations' memory, which the next run takes again.
  void release();

 private:
  struct Port {
    Value value;
    Buffer buffer;  ///< None when the value is known or empty.
  };
  struct Run {
    std::vector<Array> key;
    std::vector<Port> inputs;
    std::vector<Port> outputs;
    Recording recording;
  };

  Run& run_for(std::span<const Array> inputs);
  Run record(std::vector<Array> key);
  void upload(const Plan& plan, bool lasting, Placement& placement);
  void make_room(const Plan& plan);
  Array read(const Port& output) const;

  std::shared_ptr<const Graph> graph_;
  Device& device_;
  const Registry& registry_;
  Scalar precision_;
  size_t most_recordings_;
  Prepared prepared_;
  Placement weights_;
  std::vector<Buffer> slots_;
  std::list<Run> runs_;  ///< From the one that was used last.
};

}  // namespace spate::hub::graph
