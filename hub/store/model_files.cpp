#include "spate/hub/store/model_files.hpp"

#include <algorithm>

#include "spate/hub/formats/gguf.hpp"
#include "spate/hub/formats/safetensors.hpp"

namespace spate::hub {

std::optional<RemoteName> RemoteName::of(const std::string& model) {
  const size_t slash = model.rfind('/');
  const bool names_file = is_gguf_name(model) && std::ranges::count(model, '/') == 2;
  const RemoteName name = names_file ? RemoteName{model.substr(0, slash), model.substr(slash + 1)} : RemoteName{model};
  return is_repository_id(name.repository) ? std::optional(name) : std::nullopt;
}

std::optional<std::string> first_missing(const RepositoryCache& cache, const std::string& commit) {
  std::vector<std::string> needed{std::string(kConfig), std::string(kTokenizer)};
  if (cache.has(commit, kWeightsIndexFile) && !cache.has(commit, kWeightsFile)) {
    std::ranges::move(shard_names(cache.snapshot(commit) / kWeightsIndexFile), std::back_inserter(needed));
  } else {
    needed.emplace_back(kWeightsFile);
  }
  const auto missing = std::ranges::find_if(needed, [&](const std::string& file) { return !cache.has(commit, file); });
  return missing == needed.end() ? std::nullopt : std::optional(*missing);
}

}  // namespace spate::hub
