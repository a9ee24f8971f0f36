#pragma once

#include "spate/hub/openai/completion.hpp"

namespace spate::hub::openai {

struct ChatRequest {
  /// Throws a Refusal that names the parameter at fault.
  static ChatRequest read(const http::Json& json);

  CompletionOptions options;
  std::vector<Message> messages;
  std::vector<http::Fields> pictures;  ///< The parts that hold them, which point into the body.
  http::Json tools;                    ///< Null when the model may call none.
  http::Json variables;                ///< For the template; or null.
  bool must_call = false;
  std::string must_call_name;  ///< Empty for any.
  bool one_call = false;
};

}  // namespace spate::hub::openai
