#include "spate/hub/store/model_files.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "spate/hub/formats/gguf.hpp"
#include "spate/hub/formats/json.hpp"
#include "spate/hub/formats/paddle.hpp"
#include "spate/hub/formats/safetensors.hpp"

namespace spate::hub {

std::optional<RemoteName> RemoteName::of(const std::string& model) {
  const size_t slash = model.rfind('/');
  const bool names_file = (is_gguf_name(model) || is_onnx_name(model)) && std::ranges::count(model, '/') == 2;
  const RemoteName name = names_file ? RemoteName{model.substr(0, slash), model.substr(slash + 1)} : RemoteName{model};
  return is_repository_id(name.repository) ? std::optional(name) : std::nullopt;
}

ModelFiles ModelFiles::of(const RepositoryCache& cache, const std::string& commit) {
  if (cache.has(commit, kPaddleNetwork)) return {{std::string(kPaddleSettings)}, std::string(kPaddleNetwork)};
  const nlohmann::json config = read_json(cache.snapshot(commit) / kConfig);
  const nlohmann::json& type = member(config, "model_type");
  if (type == "style_text_to_speech_2") {
    // A repository can't be listed by its files' addresses, so these are Kokoro's English voices by name.
    ModelFiles files{.weights = std::string(kOnnxFile)};
    for (const char* voice :
         {"af_alloy",  "af_aoede",    "af_bella",   "af_heart",  "af_jessica", "af_kore",   "af_nicole",
          "af_nova",   "af_river",    "af_sarah",   "af_sky",    "am_adam",    "am_echo",   "am_eric",
          "am_fenrir", "am_liam",     "am_michael", "am_onyx",   "am_puck",    "am_santa",  "bf_alice",
          "bf_emma",   "bf_isabella", "bf_lily",    "bm_daniel", "bm_fable",   "bm_george", "bm_lewis"}) {
      files.optional.push_back(fmt::format("voices/{}.bin", voice));
    }
    return files;
  }
  ModelFiles files{.optional = {std::string(kGenerationConfig), std::string(kTokenizerConfig)}};
  if (type == "whisper" || type == "parakeet_ctc") {
    files.optional.insert(files.optional.end(), {"preprocessor_config.json", "processor_config.json"});
  } else {
    files.optional.insert(files.optional.end(), {std::string(kSpecialTokens), std::string(kChatTemplate)});
  }
  if (!member(config, "vision_config").is_null()) {
    files.optional.insert(files.optional.end(),
                          {"preprocessor_config.json", "processor_config.json", "chat_template.json"});
  }
  return files;
}

std::optional<std::string> first_missing(const RepositoryCache& cache, const std::string& commit) {
  if (cache.has(commit, kPaddleNetwork)) return std::nullopt;
  if (!cache.has(commit, kConfig)) return std::string(kConfig);
  std::vector<std::string> needed{std::string(kTokenizer)};
  if (const ModelFiles files = ModelFiles::of(cache, commit); !files.weights.empty()) {
    needed.push_back(files.weights);
  } else if (cache.has(commit, kWeightsIndexFile) && !cache.has(commit, kWeightsFile)) {
    std::ranges::move(shard_names(cache.snapshot(commit) / kWeightsIndexFile), std::back_inserter(needed));
  } else {
    needed.emplace_back(kWeightsFile);
  }
  const auto missing = std::ranges::find_if(needed, [&](const std::string& file) { return !cache.has(commit, file); });
  return missing == needed.end() ? std::nullopt : std::optional(*missing);
}

}  // namespace spate::hub
