#include "spate/hub/models/language_model.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "architectures.hpp"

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

}  // namespace

bool LanguageModel::knows(const Checkpoint& checkpoint) {
  const std::string name = checkpoint.general().text(checkpoint.architecture_key());
  return std::ranges::any_of(architectures(),
                             [&](const Architecture& one) { return std::ranges::contains(one.names, name); });
}

std::unique_ptr<LanguageModel> LanguageModel::load(const Checkpoint& checkpoint, const Destination& destination) {
  const std::string name = checkpoint.general().text(checkpoint.architecture_key());
  std::vector<std::string_view> known;
  for (const Architecture& architecture : architectures()) {
    if (std::ranges::contains(architecture.names, name)) return architecture.load(checkpoint, destination);
    known.append_range(architecture.names);
  }
  checkpoint.general().refuse(checkpoint.architecture_key(), fmt::format("one of {}", fmt::join(known, ", ")));
}

}  // namespace spate::hub
