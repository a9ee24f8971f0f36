#include "spate/hub/layers/submitter.hpp"

#include <utility>

namespace spate::hub {

Recording& Submitter::submit() {
  Recording& recording = own_.emplace_back(recorder_.finish());
  submit(recording);
  return recording;
}

void Submitter::submit(Recording& recording) {
  if (mode_ == Mode::Rehearse) return;
  recording.submit();
  running_.push_back(&recording);
}

void Submitter::wait() {
  for (Recording* recording : std::exchange(running_, {})) recording->wait();
  own_.clear();
}

}  // namespace spate::hub
