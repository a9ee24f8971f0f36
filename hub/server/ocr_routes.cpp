#include <algorithm>

#include "spate/compiler/base/text.hpp"
#include "spate/hub/host/served_ocr.hpp"
#include "spate/hub/http/fields.hpp"
#include "spate/hub/ocr/ocr.hpp"
#include "spate/hub/server/routes.hpp"

namespace spate::hub {
namespace {

/// One whose files are faulty has no role.
std::vector<std::string> served_in_role(Catalog& catalog, ocr::Role role) {
  std::vector<std::string> names;
  for (const std::shared_ptr<ServedModel>& listed : catalog.list()) {
    const auto model = std::dynamic_pointer_cast<ServedOcr>(listed);
    try {
      if (model && model->model().role == role) names.push_back(model->name());
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): a request that names it is told why.
    }
  }
  return names;
}

std::shared_ptr<ServedOcr> find_in_role(Catalog& catalog, const std::string& name, ocr::Role role) {
  const std::string parameter = role == ocr::Role::Detector ? "model" : "recognizer";
  std::shared_ptr<ServedOcr> model;
  try {
    model = std::dynamic_pointer_cast<ServedOcr>(catalog.find(name));
  } catch (Refusal& refusal) {
    refusal.parameter = parameter;
    throw;
  }
  if (model && model->model().role == role) return model;
  throw Refusal(Status::Invalid, "wrong_model_type", fmt::format("{} is no {}", name, ocr::name_of(role)), parameter);
}

std::string first_detector(Catalog& catalog) {
  const std::vector<std::string> names = served_in_role(catalog, ocr::Role::Detector);
  if (names.empty()) throw Refusal(Status::NotFound, "model_not_found", "no text detector is served here", "model");
  return names.front();
}

http::Answer answer_ocr(Catalog& catalog, const http::Call& call) {
  constexpr size_t kMostParts = 8;
  if (call.form.size() > kMostParts)
    throw Refusal(Status::Invalid, "invalid_value", fmt::format("the form has over {} parts", kMostParts));
  http::Json json = http::Json::object();
  for (const http::FormPart& part : call.form) {
    // A browser sends a field that was left empty.
    if (part.name != "file" && !part.content.empty()) json[part.name] = part.content;
  }
  http::Fields body(json);
  const std::optional<std::string> detector_name = body.text("model");
  const std::optional<std::string> recognizer_name = body.text("recognizer");
  body.finish();
  if (std::ranges::count(call.form, "file", &http::FormPart::name) != 1) body.must_be("file", "one picture");
  const http::FormPart& file = *std::ranges::find(call.form, "file", &http::FormPart::name);

  const auto detector =
      find_in_role(catalog, detector_name ? *detector_name : first_detector(catalog), ocr::Role::Detector);
  const auto reader = recognizer_name ? find_in_role(catalog, *recognizer_name, ocr::Role::Recognizer) : nullptr;
  const std::array places{detector->take_place(), reader ? reader->take_place() : nullptr};
  const std::string name = file.filename.empty() ? "the file" : fmt::format("the file {}", excerpt(file.filename));
  const std::shared_ptr<void> memory =
      blaming("file", [&] { return detector->take_memory(decoded_bytes(file.content, name), call.client_left); });
  const Picture picture = blaming("file", [&] { return decode_picture(file.content, name, Ground::Contrasting); });
  std::optional<ocr::Recognizer> recognizer;
  if (reader) recognizer.emplace(reader->model().classes, reader->inference_for(call.client_left));
  const std::vector<ocr::TextLine> lines =
      blaming("model", [&] { return ocr::find_text(picture, detector->inference_for(call.client_left), recognizer); });
  return {"application/json",
          fmt::format(R"({{"width":{},"height":{},"lines":{}}})", picture.width, picture.height, ocr::json_of(lines))};
}

}  // namespace

std::vector<http::Route> ocr_routes(Catalog& catalog) {
  const auto models = [&catalog](const http::Call&) {
    return http::json_answer({{"detectors", served_in_role(catalog, ocr::Role::Detector)},
                              {"recognizers", served_in_role(catalog, ocr::Role::Recognizer)}});
  };
  return {{.method = "GET", .path = "/hub/ocr/models", .handle = models},
          {.method = "POST",
           .path = "/hub/ocr",
           .handle = [&catalog](const http::Call& call) { return answer_ocr(catalog, call); },
           .takes_form = true}};
}

}  // namespace spate::hub
