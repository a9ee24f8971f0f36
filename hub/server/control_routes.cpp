#include <algorithm>

#include "spate/hub/http/fields.hpp"
#include "spate/hub/server/routes.hpp"

namespace spate::hub {
namespace {

using http::Json;

Json json_of(const ModelReport& model) {
  Json memory;
  for (const auto& [name, bytes] : model.memory.parts()) memory[name] = bytes;
  return {{"id", model.name},
          {"type", kModelTypeNames.at(std::to_underlying(model.type))},
          {"state", kResidenceNames.at(std::to_underlying(model.residence))},
          {"pinned", model.pinned},
          {"requests", model.usage.requests},
          {"context", model.context},
          {"bytes", model.memory.total()},
          {"memory", memory}};
}

Json json_of(const MemoryEvent& event) {
  return {{"time", Seconds(event.time.time_since_epoch()).count()},
          {"cause", kCauseNames.at(std::to_underlying(event.cause))},
          {"step", kMeasureNames.at(std::to_underlying(event.measure))},
          {"model", event.model.empty() ? Json() : Json(event.model)},
          {"bytes", event.bytes},
          {"seconds", event.took.count()}};
}

Json json_of(const DeviceReport& device, const DeviceInfo& info) {
  const auto or_null = [](std::optional<uint64_t> bytes) { return bytes ? Json(*bytes) : Json(); };
  Json parts;
  for (const auto& [name, bytes] : device.parts()) parts[name] = bytes;
  return {{"name", info.name},
          {"backend", name_of(info.backend)},
          {"total", device.total},
          {"free", device.free},
          {"others", device.others()},
          {"reserve", device.reserve},
          {"budget", or_null(device.budget)},
          {"hub", device.hub()},
          {"hub_parts", parts},
          {"hub_by_driver", or_null(device.by_driver)}};
}

http::Answer answer_models(Host& host, Catalog& catalog) {
  catalog.list();
  HostReport report = host.report();
  std::ranges::sort(report.models, {}, &ModelReport::name);
  Json models;
  for (const std::string_view type : kModelTypeNames) models[type] = Json::array();
  for (const ModelReport& model : report.models)
    models[kModelTypeNames.at(std::to_underlying(model.type))].push_back(json_of(model));
  Json events = Json::array();
  for (const MemoryEvent& event : report.events) events.push_back(json_of(event));
  return http::json_answer({{"models", models},
                            {"device", json_of(report.device, host.facilities().device.info())},
                            {"holding_back", report.holding_back},
                            {"events", events}});
}

http::Answer answer_yield(Host& host, const http::Call& call) {
  const Json json = http::parse_body(call);
  http::Fields body(json);
  const std::optional<int64_t> bytes = body.integer("bytes", 1, INT64_MAX);
  if (!bytes) body.must_be("bytes", "how many the hub is to give back");
  const bool unload = body.flag("unload").value_or(false);
  body.finish();

  Json steps = Json::array();
  uint64_t released = 0;
  const Yielded yielded = host.yield(*bytes, unload);
  for (const MemoryEvent& event : yielded.events) {
    if (event.measure == Measure::GrowContext) continue;
    steps.push_back(json_of(event));
    released += event.bytes;
  }
  const bool met = std::cmp_greater_equal(released, *bytes);
  return http::json_answer(
      {{"asked", *bytes},
       {"released", released},
       {"met", met},
       {"unload_in_seconds", !met && yielded.will_unload ? Json(host.settings().last_resort.count()) : Json()},
       {"steps", steps}});
}

/// The pin comes first, or another load could evict the model in between.
void pin(Host& host, const std::shared_ptr<ServedModel>& model, bool pinned) {
  const bool before = host.pin(model, pinned);
  try {
    if (pinned) host.load(model);
  } catch (const Refusal&) {
    host.pin(model, before);
    throw;
  }
}

}  // namespace

std::vector<http::Route> control_routes(Host& host, Catalog& catalog) {
  using Model = std::shared_ptr<ServedModel>;
  // Each of these takes a model and at most one flag, and answers with the model's new state.
  const auto changing = [&](const std::string& verb, const std::string& flag, auto change) {
    return http::Route{
        "POST", "/hub/models/" + verb, [&host, &catalog, verb, flag, change](const http::Call& call) {
          const Json json = http::parse_body(call);
          http::Fields body(json);
          const std::string name = body.required_text("model");
          const std::optional<bool> value = flag.empty() ? std::nullopt : body.flag(flag);
          body.finish();
          const Model model = catalog.find(name, verb != "unload");
          change(model, value);
          const HostReport report = host.report();
          const auto own = std::ranges::find(report.models, name, &ModelReport::name);
          return http::json_answer(json_of(own != report.models.end() ? *own : ModelReport{name, model->type()}));
        }};
  };
  const auto kernels = [&host](const http::Call&) {
    return http::json_answer({{"kernels", host.facilities().registry.selected_ids()}});
  };
  return {
      {"GET", "/hub/models", [&](const http::Call&) { return answer_models(host, catalog); }},
      {"GET", "/hub/kernels", kernels},
      {"POST", "/hub/yield", [&](const http::Call& call) { return answer_yield(host, call); }},
      changing("load", "", [&host](const Model& model, std::optional<bool>) { host.load(model); }),
      changing("unload", "force",
               [&host](const Model& model, std::optional<bool> force) { host.unload(model, force.value_or(false)); }),
      changing("pin", "pinned",
               [&host](const Model& model, std::optional<bool> pinned) { pin(host, model, pinned.value_or(true)); })};
}

}  // namespace spate::hub
