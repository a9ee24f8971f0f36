#pragma once

#include <deque>
#include <string>
#include <vector>

#include "spate/runtime/registry/registry.hpp"

namespace spate::hub {

/// Runs work that is recorded for one use. It goes to the device in parts, so the host records one while another runs.
class Submitter {
 public:
  enum class Mode : uint8_t {
    Run,
    Rehearse,  ///< Records, which compiles the kernels, and runs nothing.
  };

  Submitter(Device& device, const Registry& registry, Mode mode = Mode::Run)
      : registry_(registry), recorder_(device), mode_(mode) {}

  Recorder& recorder() { return recorder_; }
  const Registry& registry() const { return registry_; }
  Launch launch(Scalar dtype = Scalar::F32) {
    return {.recorder = recorder_, .registry = registry_, .dtype = std::string(name_of(dtype))};
  }

  /// Starts what has been recorded since the last call, and gives it, for its results. It lives until `wait`.
  Recording& submit();
  /// Starts a finished recording, which must live until `wait`, after all that has been submitted.
  void submit(Recording& recording);
  /// For all that has been submitted. It frees the scratch memory of that work.
  void wait();

 private:
  const Registry& registry_;
  Recorder recorder_;
  Mode mode_;
  std::deque<Recording> own_;
  std::vector<Recording*> running_;
};

}  // namespace spate::hub
