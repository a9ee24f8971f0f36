#pragma once

#include <nlohmann/json.hpp>

#include "spate/hub/http/exchange.hpp"

namespace spate::hub::http {

using Json = nlohmann::ordered_json;

/// Bytes that aren't UTF-8 become U+FFFD.
std::string text_of(const Json& value);
inline Answer json_answer(const Json& value) { return {"application/json", text_of(value)}; }
/// A server-sent event.
inline std::string event_of(const Json& value) { return "data: " + text_of(value) + "\n\n"; }
/// As OpenAI's API gives it.
Json error_object(const Refusal& refusal);

}  // namespace spate::hub::http
