#include <algorithm>

#include "commands.hpp"
#include "spate/hub/host/catalog.hpp"
#include "spate/hub/http/json.hpp"
#include "spate/hub/store/inventory.hpp"

namespace spate::hub {

void pull_models(const std::vector<std::string>& models) {
  for (const std::string& model : models) {
    const std::filesystem::path path = pull_model(model, {.refresh = true});
    if (!type_of_model(path)) fmt::print(stderr, "note: the hub can't run {}; `spate-hub chat` would say why\n", model);
    write_result(path.string() + "\n");
  }
}

void list_models(bool as_json) {
  const std::vector<StoredModel> models = stored_models();
  size_t width = 0;
  for (const StoredModel& model : models) width = std::max(width, model.name.size());
  http::Json all = http::Json::array();
  for (const StoredModel& model : models) {
    const std::optional<ModelType> type = model.path ? type_of_model(*model.path) : std::nullopt;
    const std::string_view kind = type         ? kModelTypeNames.at(std::to_underlying(*type))
                                  : model.path ? "unsupported"
                                               : "incomplete";
    all.push_back({{"id", model.name},
                   {"type", kind},
                   {"bytes", model.bytes},
                   {"path", model.path ? http::Json(model.path->string()) : http::Json()}});
    if (!as_json) write_result(fmt::format("{:{}}  {:14} {:>12}\n", model.name, width, kind, in_mib(model.bytes)));
  }
  if (as_json) write_result(http::text_of(all) + "\n");
}

void remove_models(const std::vector<std::string>& models) {
  for (const std::string& model : models)
    fmt::print(stderr, "removed {}, which freed {}\n", model, in_mib(remove_model(model)));
}

}  // namespace spate::hub
