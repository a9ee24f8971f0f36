#include <ctime>

#include "spate/hub/http/json.hpp"
#include "spate/hub/openai/routes.hpp"

namespace spate::hub::openai {

std::vector<http::Route> model_routes(Catalog& catalog) {
  using http::Json;
  const auto describe = [started = std::time(nullptr)](const std::shared_ptr<ServedModel>& model) {
    return Json{{"id", model->name()}, {"object", "model"}, {"created", started}, {"owned_by", "spate"}};
  };
  const auto list = [&catalog, describe](const http::Call&) {
    Json data = Json::array();
    for (const auto& model : catalog.list()) data.push_back(describe(model));
    return http::json_answer({{"object", "list"}, {"data", data}});
  };
  const auto one = [&catalog, describe](const http::Call& call) {
    return http::json_answer(describe(catalog.find(call.rest, false)));
  };
  return {{"GET", "/v1/models", list}, {"GET", "/v1/models/*", one}};
}

}  // namespace spate::hub::openai
