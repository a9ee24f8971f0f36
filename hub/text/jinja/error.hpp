#pragma once

#include <string_view>

#include "spate/compiler/base/error.hpp"
#include "spate/compiler/base/source.hpp"

namespace spate::hub::jinja {

/// An Error whose message begins with its place in the template. It holds no Span, as it may outlive the source.
class TemplateError : public Error {
 public:
  TemplateError(const Span& span, std::string_view message) : Error(to_string(span).append(": ").append(message)) {}
};

}  // namespace spate::hub::jinja
