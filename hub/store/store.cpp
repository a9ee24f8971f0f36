#include "spate/hub/store/store.hpp"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/text.hpp"
#include "spate/hub/formats/gguf.hpp"
#include "spate/hub/formats/json.hpp"
#include "spate/hub/formats/paddle.hpp"
#include "spate/hub/formats/safetensors.hpp"
#include "spate/hub/store/model_files.hpp"
#include "spate/hub/store/repository.hpp"

namespace spate::hub {
namespace {

namespace fs = std::filesystem;

/// Whether the server has nothing to add. Another program may have fetched only some of the optional files.
bool has_optional_files(const RepositoryCache& cache, const std::string& commit) {
  const auto settled = [&](std::string_view file) {
    return cache.has(commit, file) || cache.is_known_absent(commit, file);
  };
  return std::ranges::all_of(ModelFiles::of(cache, commit).optional, [&](const std::string& file) {
    if (settled(file) || file == kSpecialTokens) return true;
    return file == kChatTemplate && cache.has(commit, kTokenizerConfig) &&
           read_json(cache.snapshot(commit) / kTokenizerConfig).contains("chat_template");
  });
}

fs::path fetch_configured(const HubSettings& settings, const std::string& id, const FetchOptions& options) {
  const RepositoryCache cache(settings.cache, id);
  RemoteRepository repository(settings, id, options, kConfig);
  const fs::path snapshot = cache.snapshot(repository.commit());
  // The weights come last, so that a snapshot that has them is complete.
  for (const std::string_view file : {kConfig, kTokenizer}) repository.require(file);
  const ModelFiles files = ModelFiles::of(cache, repository.commit());
  for (const std::string& file : files.optional) repository.fetch(file);
  if (!files.weights.empty()) {
    repository.require(files.weights);
  } else if (!repository.fetch(kWeightsFile)) {
    if (!repository.fetch(kWeightsIndexFile))
      fail("the repository has neither {} nor {}", kWeightsFile, kWeightsIndexFile);
    for (const std::string& shard : shard_names(snapshot / kWeightsIndexFile)) repository.require(shard);
  }
  cache.set_commit(options.revision, repository.commit());
  return snapshot;
}

/// None when the repository isn't one of PaddlePaddle's.
std::optional<fs::path> fetch_paddle(const HubSettings& settings, const std::string& id, const FetchOptions& options) {
  const RepositoryCache cache(settings.cache, id);
  try {
    RemoteRepository repository(settings, id, options, kPaddleNetwork);
    repository.fetch(kPaddleSettings);
    repository.require(kPaddleNetwork);
    cache.set_commit(options.revision, repository.commit());
    return cache.snapshot(repository.commit());
  } catch (const MissingFile&) {
    return std::nullopt;
  }
}

fs::path fetch_model(const HubSettings& settings, const std::string& id, const FetchOptions& options) {
  try {
    return fetch_configured(settings, id, options);
  } catch (const MissingFile&) {
    if (const std::optional<fs::path> snapshot = fetch_paddle(settings, id, options)) return *snapshot;
    throw;
  }
}

fs::path resolve_repository(const std::string& id, FetchOptions options) {
  const HubSettings settings = HubSettings::from_environment();
  const RepositoryCache cache(settings.cache, id);
  const auto commit = cache.commit_of(options.revision);
  const auto missing = commit ? first_missing(cache, *commit) : std::nullopt;
  if (commit && !missing) {
    if (settings.offline || (!options.refresh && has_optional_files(cache, *commit))) return cache.snapshot(*commit);
    if (!options.refresh) {
      // What is there will do, so neither wait for an absent server nor fail for it.
      options.revision = *commit;
      options.attempts = 1;
      try {
        return fetch_model(settings, id, options);
      } catch (const Error& error) {
        Progress(options.progress, id, std::nullopt).note(fmt::format("using the cached files, as {}", error.what()));
        return cache.snapshot(*commit);
      }
    }
  }
  if (settings.offline) {
    fail("HF_HUB_OFFLINE is set, and {} {}", settings.cache.string(),
         missing ? "lacks its " + *missing : "doesn't hold it (nor is it a folder)");
  }
  return fetch_model(settings, id, options);
}

/// `file` is the path of a GGUF or an ONNX file in the repository.
fs::path resolve_file(const std::string& id, const std::string& file, const FetchOptions& options) {
  const HubSettings settings = HubSettings::from_environment();
  const RepositoryCache cache(settings.cache, id);
  const std::vector<std::string> files = split_names(file);
  const auto commit = cache.commit_of(options.revision);
  const auto is_cached = [&](const std::string& name) { return commit && cache.has(*commit, name); };
  if (commit && std::ranges::all_of(files, is_cached) && (settings.offline || !options.refresh)) {
    return cache.snapshot(*commit) / file;
  }
  if (settings.offline) fail("HF_HUB_OFFLINE is set, and {} doesn't hold it", settings.cache.string());
  RemoteRepository repository(settings, id, options, file);
  if (file == kPaddleNetwork) repository.fetch(kPaddleSettings);
  for (const std::string& name : files) repository.require(name);
  cache.set_commit(options.revision, repository.commit());
  return cache.snapshot(repository.commit()) / file;
}

/// A folder with no config.json stands for its one GGUF or ONNX model.
fs::path model_in(const fs::path& folder) {
  std::error_code error;
  if (fs::exists(fs::symlink_status(folder / kConfig, error))) return folder;
  std::set<std::string> models;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (is_gguf_name(entry->path()) || is_onnx_name(entry->path()))
      models.insert(split_names(entry->path().filename()).front());
  }
  if (models.size() > 1) fail("{} holds several models; name one: {}", folder.string(), fmt::join(models, ", "));
  return models.empty() ? folder : folder / *models.begin();
}

bool starts_as_gguf(const fs::path& file) {
  return is_gguf_name(file) || (fs::is_regular_file(file) && MappedFile(file).text().starts_with("GGUF"));
}

/// " (did you mean ...?)", when a folder beside the missing path has nearly its name.
std::string suggestion(const fs::path& path) {
  std::vector<std::string> folders;
  std::error_code error;
  for (fs::directory_iterator entry(path.has_parent_path() ? path.parent_path() : ".", error), end;
       !error && entry != end; entry.increment(error)) {
    if (std::error_code ignored; entry->is_directory(ignored)) folders.push_back(entry->path().filename().string());
  }
  const auto closest = closest_word(path.filename().string(), folders);
  return closest ? fmt::format(" (did you mean the folder {}?)", (path.parent_path() / *closest).string()) : "";
}

/// A file stands for its folder, unless it may hold weights other than those which the folder would give.
fs::path model_of(const fs::path& file) {
  fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
  const std::string name = file.filename();
  if (file.extension() == ".json" || name == kChatTemplate || name == kWeightsFile) return folder;
  if (const fs::path whole = fs::absolute(file); whole.string().ends_with(fmt::format("/{}", kOnnxFile)))
    return whole.parent_path().parent_path();
  if (is_onnx_name(file)) return file;
  const fs::path index = folder / kWeightsIndexFile;
  const bool sharded = !fs::exists(folder / kWeightsFile) && fs::exists(index);
  if (sharded && std::ranges::contains(shard_names(index), name)) return folder;
  fail("{} wouldn't be read: a model is a GGUF file, or a folder whose weights are {}, or the shards in {}",
       file.string(), kWeightsFile, kWeightsIndexFile);
}

}  // namespace

fs::path resolve_model(const std::string& model, const FetchOptions& options) {
  fs::path path(model);
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_directory(status)) return model_in(path);
  if (fs::exists(status)) return starts_as_gguf(path) ? path : model_of(path);
  if (!RemoteName::of(model)) {
    fail("can't open the model '{}': {}{}; nor is it a repository id, such as HuggingFaceTB/SmolLM2-135M-Instruct",
         model, error.message(), suggestion(path));
  }
  try {
    return pull_model(model, options);
  } catch (const Error& failure) {
    fail("{}{}", failure.what(), suggestion(path));
  }
}

fs::path pull_model(const std::string& model, const FetchOptions& options) {
  const std::optional<RemoteName> name = RemoteName::of(model);
  if (!name) fail("{} is neither a repository id, OWNER/NAME, nor OWNER/NAME/FILE.gguf", excerpt(model));
  try {
    if (!name->file.empty()) return resolve_file(name->repository, name->file, options);
    return resolve_repository(model, options);
  } catch (const Error& failure) {
    fail("can't fetch the model '{}': {}", model, failure.what());
  }
}

}  // namespace spate::hub
