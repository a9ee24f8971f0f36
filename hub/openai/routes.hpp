#pragma once

#include "spate/hub/host/catalog.hpp"
#include "spate/hub/http/exchange.hpp"

namespace spate::hub::openai {

/// /v1/models, which lists the models of every type.
std::vector<http::Route> model_routes(Catalog& catalog);
http::Route chat_completions_route(Catalog& catalog);
http::Route completions_route(Catalog& catalog);
/// /v1/audio/speech and /v1/audio/voices.
std::vector<http::Route> speech_routes(Catalog& catalog);
http::Route transcriptions_route(Catalog& catalog);

}  // namespace spate::hub::openai
