#pragma once

#include <algorithm>
#include <map>

#include "spate/hub/host/host.hpp"
#include "spate/hub/host/served_chat.hpp"
#include "spate/hub/host/served_speech.hpp"

namespace spate::hub {

struct CatalogOptions {
  /// Those that the operator named, each with its file or folder. With none, all in the store are served.
  std::map<std::string, std::filesystem::path> models;
  bool allow_downloads = false;
  ChatSettings chat;
  SpeechSettings speech;
};

/// The type of the model in that file or folder; none when no type knows it.
std::optional<ModelType> type_of_model(const std::filesystem::path& path);

/// The models that clients can name. A client's name is never taken for a path. It serves any thread.
class Catalog {
 public:
  /// Throws an Error when a named model can't be served.
  Catalog(Host& host, CatalogOptions options);

  /// In the order of their names, with any that have come into the store.
  std::vector<std::shared_ptr<ServedModel>> list();
  /// Throws a Refusal.
  std::shared_ptr<ServedModel> find(const std::string& name, bool may_download = true);

  /// It goes by the class, as models of one type may be of several. Any of `usual_names` that no model has stands for
  /// the first model of the class.
  template <typename Served>
  std::shared_ptr<Served> find_as(const std::string& name, std::initializer_list<std::string_view> usual_names = {}) {
    const auto suits = [](const ServedModel& model) { return dynamic_cast<const Served*>(&model) != nullptr; };
    return std::static_pointer_cast<Served>(
        find_suitable(name, suits, Served::kType, std::ranges::contains(usual_names, name)));
  }

 private:
  struct Listed {
    std::shared_ptr<ServedModel> model;
    std::filesystem::path path;
  };

  std::shared_ptr<ServedModel> add(const std::string& name, const std::filesystem::path& path);
  /// A model of the store whose files have gone or changed is forgotten, once it isn't in use.
  std::shared_ptr<ServedModel> known(const std::string& name);
  std::shared_ptr<ServedModel> make(const std::string& name, const std::filesystem::path& path) const;
  std::shared_ptr<ServedModel> find_suitable(const std::string& name, bool (*suits)(const ServedModel&), ModelType type,
                                             bool any_will_do);
  void scan_store();

  Host& host_;
  const CatalogOptions options_;
  std::mutex mutex_;
  std::map<std::string, Listed> models_;
};

}  // namespace spate::hub
