#include "spate/hub/server/routes.hpp"

#include "spate/hub/openai/routes.hpp"
#include "spate/hub/web/page.hpp"

namespace spate::hub {

std::vector<http::Route> all_routes(Host& host, Catalog& catalog, Metrics& metrics) {
  std::vector<http::Route> routes = page_routes();
  routes.append_range(control_routes(host, catalog));
  routes.append_range(openai::model_routes(catalog));
  // Each type of model has its own.
  routes.push_back(openai::chat_completions_route(catalog));
  routes.push_back(openai::completions_route(catalog));
  routes.append_range(openai::speech_routes(catalog));
  routes.push_back(openai::transcriptions_route(catalog));
  routes.append_range(ocr_routes(catalog));

  const auto health = [](const http::Call&) { return http::Answer{"application/json", R"({"status":"ok"})"}; };
  const auto scrape = [&](const http::Call&) {
    return http::Answer{"text/plain; version=0.0.4; charset=utf-8", metrics.text(host.report())};
  };
  routes.push_back({.method = "GET", .path = "/health", .handle = health, .open = true});
  routes.push_back({.method = "GET", .path = "/metrics", .handle = scrape});
  return routes;
}

}  // namespace spate::hub
