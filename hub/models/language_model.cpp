#include "spate/hub/models/language_model.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "architectures.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/hub/layers/seeing/tower.hpp"
#include "spate/hub/models/vision.hpp"

namespace spate::hub {

#define SPATE_DECLARE(folder) Architecture folder##_architecture();
SPATE_ARCHITECTURES(SPATE_DECLARE)
#undef SPATE_DECLARE

namespace {

std::vector<Architecture> architectures() {
#define SPATE_CALL(folder) folder##_architecture(),
  return {SPATE_ARCHITECTURES(SPATE_CALL)};
#undef SPATE_CALL
}

std::optional<Architecture> architecture_of(const Checkpoint& checkpoint) {
  const std::string name = checkpoint.general().text(checkpoint.architecture_key());
  for (const Architecture& architecture : architectures()) {
    if (std::ranges::contains(architecture.names, name)) return architecture;
  }
  return std::nullopt;
}

}  // namespace

bool LanguageModel::knows(const Checkpoint& checkpoint) { return architecture_of(checkpoint).has_value(); }

bool Vision::is_in(const Checkpoint& checkpoint) {
  if (checkpoint.gguf() != nullptr || !checkpoint.general().has("vision_config")) return false;
  const std::optional<Architecture> architecture = architecture_of(checkpoint);
  return architecture && architecture->read_vision != nullptr;
}

Vision Vision::read(const Checkpoint& checkpoint) {
  if (checkpoint.gguf() != nullptr) fail("a GGUF file holds no vision tower");
  if (!is_in(checkpoint)) fail("it is a text model, with no vision tower");
  Vision vision = architecture_of(checkpoint)->read_vision(checkpoint);
  vision.folder = checkpoint.path();
  // Its own, as another thread may be opening the tensors of the one that was given.
  seeing::Tower::weight_bytes(vision.tower, Checkpoint(vision.folder).tensors(), Scalar::F32);
  return vision;
}

std::unique_ptr<LanguageModel> LanguageModel::load(const Checkpoint& checkpoint, const Destination& destination) {
  if (const auto architecture = architecture_of(checkpoint)) return architecture->load(checkpoint, destination);
  std::vector<std::string_view> known;
  for (const Architecture& architecture : architectures()) known.append_range(architecture.names);
  checkpoint.general().refuse(checkpoint.architecture_key(), fmt::format("one of {}", fmt::join(known, ", ")));
}

}  // namespace spate::hub
