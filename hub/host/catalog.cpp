#include "spate/hub/host/catalog.hpp"

#include <ranges>

#include "spate/compiler/base/text.hpp"
#include "spate/hub/host/served_ocr.hpp"
#include "spate/hub/store/inventory.hpp"

namespace spate::hub {

std::optional<ModelType> type_of_model(const std::filesystem::path& path) {
  try {
    if (SpeechText::knows(path)) return ModelType::TextToSpeech;
    if (ocr::Model::knows(path)) return ModelType::Vision;
    const Checkpoint checkpoint(path);
    if (Recognizer::knows(checkpoint)) return ModelType::SpeechToText;
    if (LanguageModel::knows(checkpoint)) return ModelType::Chat;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the store also holds other programs' models.
  }
  return std::nullopt;
}

Catalog::Catalog(Host& host, CatalogOptions options) : host_(host), options_(std::move(options)) {
  for (const auto& [name, path] : options_.models) add(name, path)->need();
  scan_store();
}

/// What no type knows is taken for a chat model, whose checks then say what is wrong with it.
std::shared_ptr<ServedModel> Catalog::make(const std::string& name, const std::filesystem::path& path) const {
  const std::optional<ModelType> type = type_of_model(path);
  if (type == ModelType::TextToSpeech)
    return std::make_shared<ServedSpeaker>(name, path, host_.facilities(), options_.speech);
  if (type == ModelType::SpeechToText)
    return std::make_shared<ServedListener>(name, path, host_.facilities(), options_.speech);
  if (ocr::Model::may_be_at(path)) {
    return std::make_shared<ServedOcr>(name, path, host_.facilities(), options_.speech.most_requests,
                                       options_.speech.precision);
  }
  return std::make_shared<ServedChat>(name, path, host_.facilities(), options_.chat);
}

std::shared_ptr<ServedModel> Catalog::add(const std::string& name, const std::filesystem::path& path) {
  const std::scoped_lock lock(mutex_);
  if (!models_.contains(name)) {
    const auto model = make(name, path);
    host_.add(models_.emplace(name, Listed{model, path}).first->second.model);
  }
  return models_.at(name).model;
}

std::shared_ptr<ServedModel> Catalog::known(const std::string& name) {
  std::unique_lock lock(mutex_);
  if (!models_.contains(name)) return nullptr;
  const Listed listed = models_.at(name);
  lock.unlock();
  if (options_.models.contains(name) || stored_path(name) == listed.path || !host_.withdraw(listed.model))
    return listed.model;
  lock.lock();
  std::erase_if(models_, [&](const auto& entry) { return entry.second.model == listed.model; });
  return nullptr;
}

void Catalog::scan_store() {
  if (!options_.models.empty()) return;
  for (const StoredModel& stored : stored_models()) {
    if (stored.path && !known(stored.name) && type_of_model(*stored.path)) add(stored.name, *stored.path);
  }
}

std::vector<std::shared_ptr<ServedModel>> Catalog::list() {
  scan_store();
  std::unique_lock lock(mutex_);
  const auto names = models_ | std::views::keys | std::ranges::to<std::vector>();
  lock.unlock();
  std::vector<std::shared_ptr<ServedModel>> all;
  for (const std::string& name : names) {
    if (auto model = known(name)) all.push_back(std::move(model));
  }
  return all;
}

std::shared_ptr<ServedModel> Catalog::find(const std::string& name, bool may_download) {
  if (auto model = known(name)) return model;
  scan_store();
  if (auto model = known(name)) return model;
  std::string why = "GET /v1/models lists those that are";
  if (options_.allow_downloads && may_download) {
    try {
      const std::filesystem::path path = pull_model(name, {.progress = nullptr});
      if (type_of_model(path)) return add(name, path);
      why = "its architecture isn't supported";
    } catch (const Error& error) {
      why = error.what();
    }
  }
  throw Refusal(Status::NotFound, "model_not_found",
                fmt::format("the model {} isn't served here; {}", excerpt(name), why), "model");
}

std::shared_ptr<ServedModel> Catalog::find_suitable(const std::string& name, bool (*suits)(const ServedModel&),
                                                    ModelType type, bool any_will_do) {
  const auto name_of_type = [](ModelType one) { return kModelTypeNames.at(std::to_underlying(one)); };
  if (any_will_do && !known(name)) {
    for (const std::shared_ptr<ServedModel>& model : list()) {
      if (suits(*model)) return model;
    }
    throw Refusal(Status::NotFound, "model_not_found", fmt::format("no {} model is served here", name_of_type(type)),
                  "model");
  }
  std::shared_ptr<ServedModel> model = find(name);
  if (suits(*model)) return model;
  const bool finds_text = std::dynamic_pointer_cast<ServedOcr>(model) != nullptr;
  throw Refusal(Status::Invalid, "wrong_model_type",
                fmt::format("{} is a {} model, and this route takes a {} model", name,
                            finds_text ? "PP-OCR" : name_of_type(model->type()), name_of_type(type)),
                "model");
}

}  // namespace spate::hub
