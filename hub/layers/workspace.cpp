#include "spate/hub/layers/workspace.hpp"

namespace spate::hub {

Buffer Workspace::get(std::string_view use, uint64_t count, Scalar scalar) {
  Buffer& buffer = buffers_[{use, count, scalar}];
  if (!buffer) {
    const Buffer made = device_.allocate(count * bytes_of(scalar));
    Recorder recorder(device_);
    recorder.zero(made);
    recorder.finish().run();
    buffer = made;
  }
  return buffer;
}

}  // namespace spate::hub
