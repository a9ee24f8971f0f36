#include "spate/hub/formats/tensors.hpp"

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/text.hpp"

namespace spate::hub {

const Tensor* Tensors::find(std::string_view name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) return nullptr;
  const Entry& entry = found->second;
  if (!entry.unsupported_dtype.empty()) {
    fail("tensor '{}' of {} has the unsupported dtype {}", name, origin_, entry.unsupported_dtype);
  }
  return &entry.tensor;
}

const Tensor& Tensors::at(std::string_view name) const {
  if (const Tensor* tensor = find(name)) return *tensor;
  const auto closest = closest_word(name, names());
  fail("the weights in {} have no tensor '{}'{}", origin_, name,
       closest ? fmt::format(" (the closest is '{}')", *closest) : "");
}

std::vector<std::string> Tensors::names() const {
  std::vector<std::string> result;
  result.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) result.push_back(name);
  return result;
}

}  // namespace spate::hub
