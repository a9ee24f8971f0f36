// How the engine finds memory for its vision tower, and gives it up.

#include <algorithm>

#include "spate/hub/base/sizes.hpp"
#include "spate/hub/engine/engine.hpp"

namespace spate::hub {

void Engine::encode_some(Job& job, const PromptPicture& picture) {
  if (sharing_.admit) {
    const uint64_t need = encoder_.need(picture);
    if (need > 0 && !sharing_.admit(need)) {
      return job.end(Ending::NoMemory,
                     fmt::format("{} needs {} more, and there is no room",
                                 encoder_.has_tower() ? "the picture" : "the vision tower", in_mib(need)));
    }
  }
  try {
    const bool loads = !encoder_.has_tower();
    encoder_.step(picture);
    // Each size of picture makes a prompt of another length.
    if (loads && encoder_.plan_for(*picture.vision).ready_rows > 0) decoder_.rehearse();
  } catch (const OutOfMemory& error) {
    encoder_.drop_tower();
    job.end(Ending::NoMemory, fmt::format("the vision tower has no memory: {}", error.what()));
    if (sharing_.on_refusal) sharing_.on_refusal();
  }
}

bool Engine::needs_tower() const {
  return std::ranges::any_of(jobs_, [](const Job& job) {
    return job.is_prefilling() && job.pictures.first_unencoded(job.sequence->cached, UINT32_MAX) != nullptr;
  });
}

void Engine::drop_tower() {
  if (has_idle_tower()) encoder_.drop_tower();
}

}  // namespace spate::hub
