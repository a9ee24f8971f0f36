#include "spate/hub/host/catalog.hpp"

#include <ranges>

#include "spate/hub/store/inventory.hpp"

namespace spate::hub {

std::optional<ModelType> type_of_model(const std::filesystem::path& path) {
  try {
    if (LanguageModel::knows(Checkpoint(path))) return ModelType::Chat;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the store also holds other programs' models.
  }
  return std::nullopt;
}

Catalog::Catalog(Host& host, CatalogOptions options) : host_(host), options_(std::move(options)) {
  for (const auto& [name, path] : options_.models) add(name, path)->need();
  scan_store();
}

std::shared_ptr<ServedModel> Catalog::add(const std::string& name, const std::filesystem::path& path) {
  const std::scoped_lock lock(mutex_);
  if (!models_.contains(name)) {
    const auto model = std::make_shared<ServedChat>(name, path, host_.facilities(), options_.chat);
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
  throw Refusal(Status::NotFound, "model_not_found", fmt::format("the model {:.200?} isn't served here; {}", name, why),
                "model");
}

}  // namespace spate::hub
