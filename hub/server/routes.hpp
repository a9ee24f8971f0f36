#pragma once

#include "spate/hub/host/catalog.hpp"
#include "spate/hub/http/exchange.hpp"
#include "spate/hub/server/metrics.hpp"

namespace spate::hub {

/// All that the hub serves. The arguments outlive the routes.
std::vector<http::Route> all_routes(Host& host, Catalog& catalog, Metrics& metrics);

/// Those under /hub.
std::vector<http::Route> control_routes(Host& host, Catalog& catalog);
/// Those under /hub/ocr.
std::vector<http::Route> ocr_routes(Catalog& catalog);

}  // namespace spate::hub
