#pragma once

#include <string>
#include <vector>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/package/grid.hpp"
#include "spate/runtime/backends/cpu/registers.hpp"
#include "spate/runtime/backends/cpu/shadow.hpp"

namespace spate::backends::cpu {

/// Knows where a dispatch stands, and words the kernel's errors. Each is thrown as a SourceError.
class Reporter {
 public:
  explicit Reporter(const ir::Module& module) : module_(module) {}

  void start_workgroup(const Groups& id);
  /// After a barrier, or at a workgroup's end.
  void end_phase();
  uint64_t phase() const { return phase_; }

  void enter_call(ir::ValueId call) { calls_.push_back(call); }
  void leave_call() { calls_.pop_back(); }

  /// "invocation (3, 0, 0) of workgroup (1, 0, 0)".
  std::string who(uint32_t lane) const { return who({.phase = phase_, .lane = lane}); }

  [[noreturn]] void race(const std::string& place, AccessKind kind, const Access& access,
                         const Conflict& earlier) const;
  [[noreturn]] void out_of_bounds(ir::ValueId instruction, uint32_t lane, const std::string& name, uint64_t index,
                                  uint64_t length) const;
  [[noreturn]] void divergent_barrier(ir::ValueId barrier, const Lanes& arrived, uint32_t invocations) const;
  [[noreturn]] void failed_assertion(ir::ValueId assertion, uint32_t lane) const;
  /// Held back until the phase ends: if another invocation writes the place meanwhile, the fault is that race.
  void uninitialized(const std::string& place, const Access& access);

 private:
  struct Workgroup {
    uint64_t first_phase;
    Groups id;
  };

  std::string who(const Access& access) const;
  Diagnostic at(ir::ValueId instruction, std::string message, std::string help) const;
  [[noreturn]] void raise(const Diagnostic& diagnostic) const;

  const ir::Module& module_;
  uint64_t phase_ = 1;
  std::vector<Workgroup> workgroups_;
  std::vector<ir::ValueId> calls_;
  std::optional<Diagnostic> uninitialized_;
};

/// An invocation's local_id().
Groups local_id(const ir::Module& module, uint32_t lane);

}  // namespace spate::backends::cpu
