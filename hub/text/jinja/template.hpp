#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "spate/hub/text/jinja/syntax.hpp"

namespace spate::hub::jinja {

struct RenderOptions {
  /// A step is an expression, a statement, or the handling of one item or 64 bytes of a value.
  uint64_t most_steps = 20'000'000;
};

/// A Jinja template, in the environment that `transformers` sets up for chat templates. Safe on many threads.
class Template {
 public:
  /// Errors begin with "name:line:column".
  Template(std::string name, std::string_view source);
  Template(const Template&) = delete;
  Template& operator=(const Template&) = delete;

  /// `variables` has string keys.
  MarkedText render(const Dict& variables, const RenderOptions& options = {}) const;

 private:
  SourceFile file_;
  Block body_;
};

}  // namespace spate::hub::jinja
