// Reads the tokenizer.json of Hugging Face's `tokenizers`.

#include <algorithm>

#include <nlohmann/json.hpp>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/formats/json.hpp"
#include "spate/hub/text/tokenizer.hpp"
#include "spate/hub/text/tokenizer_spec.hpp"

namespace spate::hub {
namespace {

using nlohmann::json;

// Tables are indexed by id.
constexpr size_t kMostTokens = size_t{1} << 22;

std::string text_of(const json& object, std::string_view key) {
  const json& value = member(object, key);
  if (!value.is_string()) fail("'{}' should be a string in {:.200}", key, object.dump());
  return value.get<std::string>();
}

bool flag_of(const json& object, std::string_view key, bool otherwise = false) {
  const json& value = member(object, key);
  if (!value.is_null() && !value.is_boolean()) fail("'{}' should be true or false, not {:.80}", key, value.dump());
  return value.is_null() ? otherwise : value.get<bool>();
}

const json& list_of(const json& object, std::string_view key) {
  const json& value = member(object, key);
  if (!value.is_null() && !value.is_array()) fail("'{}' should be a list, not {:.80}", key, value.dump());
  return value;
}

template <typename Enum, size_t kCount>
Enum choice_of(const json& object, std::string_view key, const std::string_view (&names)[kCount]) {
  const std::string name = text_of(object, key);
  const auto* found = std::ranges::find(names, name);
  if (found == std::end(names)) fail("the {} '{}' is not supported", key, name);
  return static_cast<Enum>(found - names);
}

Token id_of(const json& id, std::string_view token) {
  if (!id.is_number_unsigned() || id.get<uint64_t>() >= kMostTokens) {
    fail("token '{}' has the id {:.80}, which is not a number below {}", token, id.dump(), kMostTokens);
  }
  return id.get<Token>();
}

Pattern pattern_of(const json& step) {
  const json& pattern = member(step, "pattern");
  return pattern.contains("Regex") ? Pattern::regex(text_of(pattern, "Regex"))
                                   : Pattern::literal(text_of(pattern, "String"));
}

/// The steps of a stage, with each Sequence opened. Its list is called `key`.
std::vector<json> steps_of(const json& stage, std::string_view key) {
  if (stage.is_null()) return {};
  if (text_of(stage, "type") != "Sequence") return std::vector<json>(1, stage);
  std::vector<json> steps;
  for (const json& inner : list_of(stage, key)) std::ranges::move(steps_of(inner, key), std::back_inserter(steps));
  return steps;
}

Normalizer read_normalizer(const json& step) {
  const std::string type = text_of(step, "type");
  if (type == "NFC" || type == "NFKC") return Compose{.compatible = type == "NFKC"};
  if (type == "Prepend") return Prepend{text_of(step, "prepend")};
  if (type == "Replace") return Replace{pattern_of(step), text_of(step, "content")};
  fail("the normalizer '{}' is not supported", type);
}

Metaspace read_metaspace(const json& step) {
  Metaspace result{.replacement = text_of(step, "replacement"), .split = flag_of(step, "split", true)};
  if (result.replacement.empty()) fail("Metaspace has an empty replacement");
  if (step.contains("prepend_scheme")) {
    result.prefix = choice_of<Metaspace::Prefix>(step, "prepend_scheme", {"never", "first", "always"});
  }
  if (!flag_of(step, "add_prefix_space", true)) result.prefix = Metaspace::Prefix::Never;
  return result;
}

PreTokenizer read_pre_tokenizer(const json& step) {
  const std::string type = text_of(step, "type");
  if (type == "Digits") return digit_split(flag_of(step, "individual_digits"));
  if (type == "Metaspace") return read_metaspace(step);
  if (type == "ByteLevel") {
    return ByteLevel{.add_prefix_space = flag_of(step, "add_prefix_space", true),
                     .split = flag_of(step, "use_regex", true) ? std::optional(gpt2_split()) : std::nullopt};
  }
  if (type != "Split") fail("the pre-tokenizer '{}' is not supported", type);
  const auto behavior = choice_of<Split::Behavior>(
      step, "behavior", {"Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"});
  return Split{.pattern = pattern_of(step), .behavior = behavior, .invert = flag_of(step, "invert")};
}

/// Takes the sequences that can be streamed: ByteLevel alone, or Metaspace, Replace, ByteFallback, Fuse, Strip.
DecoderSpec read_decoder(const std::vector<json>& steps) {
  if (steps.empty()) fail("a tokenizer without a decoder is not supported");
  DecoderSpec result;
  size_t next = 0;
  const auto take = [&](std::string_view type) {
    return next < steps.size() && text_of(steps[next], "type") == type ? &steps[next++] : nullptr;
  };
  result.byte_level = take("ByteLevel") != nullptr;
  if (!result.byte_level) {
    if (const json* step = take("Metaspace")) {
      const Metaspace metaspace = read_metaspace(*step);
      const Pattern pattern = Pattern::literal(metaspace.replacement);
      if (metaspace.prefix != Metaspace::Prefix::Never) result.first_token_replacement = {pattern, ""};
      result.replacements.push_back({pattern, " "});
    }
    while (const json* step = take("Replace"))
      result.replacements.push_back({pattern_of(*step), text_of(*step, "content")});
    result.byte_fallback = take("ByteFallback") != nullptr;
    if (const json* step = take("Fuse") != nullptr ? take("Strip") : nullptr) {
      if (step->at("stop") != 0) fail("the decoder 'Strip' is not supported at the end of the text");
      result.strip_character = text_of(*step, "content");
      result.strip_count = result.strip_character.empty() ? 0 : step->at("start").get<size_t>();
    }
  }
  if (next < steps.size()) {
    fail("the decoder '{}' is not supported{}", text_of(steps[next], "type"), next > 0 ? " at that place" : "");
  }
  return result;
}

std::pair<std::string, std::string> read_merge(const json& merge) {
  if (merge.is_array() && merge.size() == 2) return {merge[0].get<std::string>(), merge[1].get<std::string>()};
  const std::string_view both = merge.is_string() ? merge.get_ref<const std::string&>() : std::string_view();
  const size_t space = both.find(' ');
  if (space == std::string_view::npos) fail("the merge {:.80} is not a pair of tokens", merge.dump());
  return {std::string(both.substr(0, space)), std::string(both.substr(space + 1))};
}

BytePairSpec read_model(const json& model) {
  if (!model.is_object()) fail("it has no 'model'");
  // Old files name no type.
  if (model.contains("type") ? text_of(model, "type") != "BPE" : !model.contains("merges")) {
    fail("the model '{}' is not supported, only BPE", model.value("type", "without merges"));
  }
  for (const std::string_view key : {"dropout", "continuing_subword_prefix", "end_of_word_suffix"}) {
    const json& value = member(model, key);
    const bool unused = value.is_string() ? value.get<std::string>().empty() : value.is_null() || value == 0;
    if (!unused) fail("BPE with {} {:.80} is not supported", key, value.dump());
  }
  BytePairSpec result{.fuse_unknown = flag_of(model, "fuse_unk"),
                      .byte_fallback = flag_of(model, "byte_fallback"),
                      .ignore_merges = flag_of(model, "ignore_merges")};
  if (!member(model, "unk_token").is_null()) result.unknown_token = text_of(model, "unk_token");

  const json& vocabulary = member(model, "vocab");
  if (!vocabulary.is_object() || vocabulary.empty()) fail("its model has no 'vocab' from tokens to ids");
  result.vocabulary.reserve(vocabulary.size());
  for (const auto& [text, number] : vocabulary.get_ref<const json::object_t&>()) {
    const Token id = id_of(number, text);
    if (id >= result.vocabulary.size()) result.vocabulary.resize(id + 1);
    if (!result.vocabulary[id].empty()) fail("tokens '{}' and '{}' share the id {}", result.vocabulary[id], text, id);
    result.vocabulary[id] = text;
  }
  const json& merges = list_of(model, "merges");
  result.merges.reserve(merges.size());
  for (const json& merge : merges) result.merges.push_back(read_merge(merge));
  return result;
}

AddedToken read_added_token(const json& token) {
  const std::string content = text_of(token, "content");
  const bool special = flag_of(token, "special");
  return {.id = id_of(member(token, "id"), content),
          .content = content,
          .special = special,
          .normalized = flag_of(token, "normalized", !special),
          .single_word = flag_of(token, "single_word"),
          .lstrip = flag_of(token, "lstrip"),
          .rstrip = flag_of(token, "rstrip")};
}

/// The special tokens that the post-processor puts before a single text.
std::vector<Token> read_opening(const json& processor) {
  std::vector<Token> tokens;
  for (const json& step : steps_of(processor, "processors")) {
    if (member(step, "type") != "TemplateProcessing") continue;
    for (const json& piece : list_of(step, "single")) {
      if (!piece.contains("SpecialToken")) break;
      const std::string name = text_of(piece["SpecialToken"], "id");
      for (const json& id : list_of(member(member(step, "special_tokens"), name), "ids"))
        tokens.push_back(id_of(id, name));
    }
  }
  return tokens;
}

TokenizerSpec read_decoding_spec(const json& root) {
  TokenizerSpec spec{.model = read_model(member(root, "model"))};
  for (const json& token : list_of(root, "added_tokens")) spec.added_tokens.push_back(read_added_token(token));
  spec.decoder = read_decoder(steps_of(member(root, "decoder"), "decoders"));
  return spec;
}

TokenizerSpec read_spec(const json& root) {
  TokenizerSpec spec = read_decoding_spec(root);
  for (const json& step : steps_of(member(root, "normalizer"), "normalizers")) {
    spec.normalizers.push_back(read_normalizer(step));
  }
  for (const json& step : steps_of(member(root, "pre_tokenizer"), "pretokenizers")) {
    spec.pre_tokenizers.push_back(read_pre_tokenizer(step));
  }
  spec.opening = read_opening(member(root, "post_processor"));
  return spec;
}

Tokenizer read_tokenizer(const std::filesystem::path& folder, TokenizerSpec (*read)(const json&)) {
  const std::filesystem::path path = folder / "tokenizer.json";
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored) && std::filesystem::exists(folder / "tokenizer.model", ignored)) {
    fail("{} has a tokenizer.model but no tokenizer.json: save its tokenizer again with transformers", folder.string());
  }
  const json root = read_json(path);
  try {
    return Tokenizer(read(root));
  } catch (const json::exception& error) {
    fail("{}: {}", path.string(), cause_of(error));
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

}  // namespace

Tokenizer Tokenizer::load(const std::filesystem::path& folder) { return read_tokenizer(folder, read_spec); }

Tokenizer Tokenizer::load_for_decoding(const std::filesystem::path& folder) {
  return read_tokenizer(folder, read_decoding_spec);
}

}  // namespace spate::hub
