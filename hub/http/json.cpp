#include "spate/hub/http/json.hpp"

namespace spate::hub::http {

std::string text_of(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json error_object(const Refusal& refusal) {
  const char* type = "invalid_request_error";
  if (refusal.status == Status::Busy) type = "rate_limit_error";
  if (refusal.status >= Status::Failed) type = "server_error";
  const Json parameter = refusal.parameter.empty() ? Json() : Json(refusal.parameter);
  return {{"error", {{"message", refusal.what()}, {"type", type}, {"param", parameter}, {"code", refusal.code}}}};
}

}  // namespace spate::hub::http
