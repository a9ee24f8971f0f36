#include "spate/hub/store/inventory.hpp"

#include <algorithm>
#include <list>
#include <set>

#include <fcntl.h>
#include <sys/file.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/formats/descriptor.hpp"
#include "spate/hub/formats/gguf.hpp"
#include "spate/hub/formats/paddle.hpp"
#include "spate/hub/store/model_files.hpp"
#include "spate/hub/store/settings.hpp"

namespace spate::hub {
namespace {

using Path = std::filesystem::path;

/// Empty when there is no such folder.
template <typename Iterator = std::filesystem::directory_iterator>
std::set<Path> entries_of(const Path& folder) {
  std::set<Path> entries;
  std::error_code error;
  for (Iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
    entries.insert(entry->path());
  return entries;
}

std::set<Path> all_under(const Path& folder) {
  return entries_of<std::filesystem::recursive_directory_iterator>(folder);
}

uint64_t size_or_zero(const Path& file) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(file, error);
  return error ? 0 : size;
}

uint64_t bytes_under(const Path& folder) {
  uint64_t bytes = 0;
  for (const Path& path : all_under(folder)) {
    if (std::error_code ignored; !std::filesystem::is_symlink(path, ignored)) bytes += size_or_zero(path);
  }
  return bytes;
}

void list_repository(const RepositoryCache& cache, const std::string& id, std::vector<StoredModel>& models) {
  const std::optional<std::string> commit = cache.commit_of("main");
  const size_t before = models.size();
  for (const Path& file : commit ? entries_of(cache.snapshot(*commit)) : std::set<Path>()) {
    if (!is_gguf_name(file) && (!is_onnx_name(file) || file.filename() == kPaddleNetwork)) continue;
    const std::vector<std::string> parts = split_names(file.filename());
    if (file.filename() != parts.front()) continue;
    StoredModel& model = models.emplace_back(fmt::format("{}/{}", id, parts.front()), file);
    for (const std::string& part : parts) {
      const uint64_t bytes = size_or_zero(file.parent_path() / part);
      if (bytes == 0) model.path.reset();
      model.bytes += bytes;
    }
  }
  if (commit && !first_missing(cache, *commit)) {
    models.push_back({id, cache.snapshot(*commit), bytes_under(cache.folder())});
  } else if (models.size() == before) {
    models.push_back({.name = id, .bytes = bytes_under(cache.folder())});
  }
}

/// Every download of the repository holds one of these.
std::list<Descriptor> take_locks(const RepositoryCache& cache, const std::string& model) {
  std::list<Descriptor> locks;
  for (const Path& file : entries_of(cache.locks())) {
    if (::flock(locks.emplace_back(file, O_RDONLY).get(), LOCK_EX | LOCK_NB) != 0) {
      fail("{} is being downloaded, so it stays", model);
    }
  }
  return locks;
}

/// Its links go first, and a blob only when no other link leads to it.
void remove_file(const RepositoryCache& cache, const std::string& file) {
  const std::vector<std::string> parts = split_names(file);
  std::set<Path> unwanted;
  std::set<Path> wanted;
  for (const Path& link : all_under(cache.folder() / "snapshots")) {
    const bool goes =
        std::ranges::contains(parts, link.filename().string()) && is_sha1(link.parent_path().filename().string());
    if (std::filesystem::is_symlink(link))
      (goes ? unwanted : wanted).insert(std::filesystem::read_symlink(link).filename());
    if (goes) std::filesystem::remove(link);
  }
  for (const Path& hash : unwanted) {
    if (!wanted.contains(hash)) std::filesystem::remove(cache.folder() / "blobs" / hash);
  }
}

}  // namespace

std::vector<StoredModel> stored_models() {
  constexpr std::string_view kPrefix = "models--";
  const Path store = HubSettings::from_environment().cache;
  std::vector<StoredModel> models;
  for (const Path& folder : entries_of(store)) {
    std::string id = folder.filename();
    if (!id.starts_with(kPrefix)) continue;
    id.erase(0, kPrefix.size());
    if (const size_t slash = id.find("--"); slash != std::string::npos) id.replace(slash, 2, "/");
    if (!is_repository_id(id)) continue;
    try {
      list_repository(RepositoryCache(store, id), id, models);
    } catch (const Error&) {
      models.push_back({.name = id, .bytes = bytes_under(folder)});
    }
  }
  std::ranges::sort(models, {}, &StoredModel::name);
  return models;
}

std::optional<Path> stored_path(const std::string& model) {
  const std::optional<RemoteName> name = RemoteName::of(model);
  if (!name) return std::nullopt;
  try {
    const RepositoryCache cache(HubSettings::from_environment().cache, name->repository);
    const std::optional<std::string> commit = cache.commit_of("main");
    if (!commit) return std::nullopt;
    if (name->file.empty())
      return first_missing(cache, *commit) ? std::nullopt : std::optional(cache.snapshot(*commit));
    return cache.has(*commit, name->file) ? std::optional(cache.snapshot(*commit) / name->file) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

uint64_t remove_model(const std::string& model) {
  const std::optional<RemoteName> name = RemoteName::of(model);
  if (!name) fail("{:?} is not the name of a downloaded model; `spate-hub list` gives those", model);
  const Path store = HubSettings::from_environment().cache;
  const RepositoryCache cache(store, name->repository);
  const auto is_it = [&](const Path& path) { return name->file.empty() || path.filename() == name->file; };
  if (std::ranges::none_of(all_under(cache.folder()), is_it)) fail("{} doesn't hold {}", store.string(), model);

  const std::list<Descriptor> locks = take_locks(cache, model);
  const uint64_t before = bytes_under(cache.folder());
  try {
    if (!name->file.empty()) remove_file(cache, name->file);
    if (name->file.empty() || bytes_under(cache.folder() / "blobs") + bytes_under(cache.folder() / "snapshots") == 0) {
      // Once its references are gone it counts as incomplete, wherever the rest is cut short.
      std::filesystem::remove_all(cache.folder() / "refs");
      std::filesystem::remove_all(cache.folder());
    }
  } catch (const std::filesystem::filesystem_error& error) {
    fail("can't remove {}: {}", error.path1().string(), error.code().message());
  }
  return before - bytes_under(cache.folder());
}

}  // namespace spate::hub
