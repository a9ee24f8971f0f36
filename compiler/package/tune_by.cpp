#include "spate/compiler/package/tune_by.hpp"

namespace spate {

bool is_size(const Parameter& parameter) {
  return parameter.kind == ParameterKind::Uniform && is_integer(parameter.scalar);
}

std::vector<std::string> tune_by(const Attributes& kernel) {
  const auto label = kernel.labels.find("tune_by");
  if (label == kernel.labels.end()) return {};
  const std::string& text = label->second;
  std::vector<std::string> names;
  for (size_t at = text.find_first_not_of(", "); at != std::string::npos;) {
    const size_t end = text.find_first_of(", ", at);
    names.push_back(text.substr(at, end - at));
    at = text.find_first_not_of(", ", end);
  }
  return names;
}

}  // namespace spate
