// Reads the tokenizer in a GGUF file's metadata, as the tokenizer.json from which it was converted.

#include <algorithm>
#include <unordered_map>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/formats/gguf.hpp"
#include "spate/hub/formats/json.hpp"
#include "spate/hub/text/tokenizer.hpp"
#include "spate/hub/text/tokenizer_spec.hpp"
#include "spate/hub/text/unicode.hpp"

namespace spate::hub {
namespace {

enum class TokenKind : uint8_t { Normal = 1, Unknown, Control, UserDefined, Unused, Byte };

/// GGUF holds only a name for how text is cut into words.
struct WordRule {
  std::string_view name;
  std::string_view letters;  ///< The expression's part for words. Empty for GPT-2's whole expression.
  std::string_view digits;
  std::string_view signs;
  bool composes = false;
  bool ignores_merges = false;
};
constexpr std::string_view kPlainWords = R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+)";
constexpr std::string_view kMarkedWords = R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+)";
constexpr std::string_view kCasedWords =
    R"([^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+|)"
    R"([^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*)";
constexpr std::string_view kPlainSigns = R"( ?[^\s\p{L}\p{N}]+[\r\n]*)";
constexpr WordRule kWordRules[] = {{"gpt-2"},
                                   {.name = "smollm", .digits = R"(\p{N})"},
                                   {"llama-bpe", kPlainWords, R"(\p{N}{1,3})", kPlainSigns, false, true},
                                   {"llama3", kPlainWords, R"(\p{N}{1,3})", kPlainSigns, false, true},
                                   {"qwen2", kPlainWords, R"(\p{N})", kPlainSigns, true},
                                   {"deepseek-r1-qwen", kPlainWords, R"(\p{N})", kPlainSigns, true},
                                   {"qwen35", kMarkedWords, R"(\p{N})", R"( ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*)", true},
                                   {"tekken", kCasedWords, R"(\p{N})", R"( ?[^\s\p{L}\p{N}]+[\r\n/]*)", false, true}};

std::string shown(const nlohmann::json& value) {
  return value.is_null() ? "missing" : value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void add_byte_level(const Gguf& file, const nlohmann::json& settings, TokenizerSpec& spec) {
  const nlohmann::json& name = member(settings, "pre");
  const WordRule* rule = std::ranges::find_if(kWordRules, [&](const WordRule& known) { return name == known.name; });
  if (rule == std::end(kWordRules)) {
    fail("tokenizer.ggml.pre is {:.80}; it must be one of {}", shown(name),
         fmt::join(kWordRules | std::views::transform(&WordRule::name), ", "));
  }
  if (rule->composes) spec.normalizers.emplace_back(Compose{});
  if (rule->letters.empty()) {
    if (!rule->digits.empty()) spec.pre_tokenizers.emplace_back(digit_split(true));
    spec.pre_tokenizers.emplace_back(ByteLevel{.split = gpt2_split()});
  } else {
    const std::string words =
        fmt::format(R"({}|{}|{}|\s*[\r\n]+|\s+(?!\S)|\s+)", rule->letters, rule->digits, rule->signs);
    spec.pre_tokenizers.emplace_back(ByteLevel{.split = Split{.pattern = Pattern::regex(words)}});
  }
  spec.model.ignore_merges = rule->ignores_merges;
  spec.decoder.byte_level = true;

  const std::vector<std::string_view> merges = file.strings("tokenizer.ggml.merges");
  spec.model.merges.reserve(merges.size());
  for (const std::string_view both : merges) {
    const size_t space = both.find(' ', 1);
    if (space == std::string_view::npos) fail("the merge {:?} is not a pair of tokens", both.substr(0, 80));
    spec.model.merges.emplace_back(both.substr(0, space), both.substr(space + 1));
  }
}

/// SentencePiece joins whichever two neighbours make the token with the highest score.
void add_merges_by_score(const std::vector<double>& scores, const std::vector<double>& kinds, BytePairSpec& model) {
  constexpr size_t kLongestPiece = 256;
  const std::vector<std::string>& texts = model.vocabulary;
  if (scores.size() != texts.size()) fail("it has {} tokens, and {} scores", texts.size(), scores.size());
  std::unordered_map<std::string_view, Token> ids;
  for (Token id = 0; id < texts.size(); ++id) {
    if (kinds[id] == std::to_underlying(TokenKind::Normal)) ids.emplace(texts[id], id);
  }
  std::vector<std::tuple<double, Token, Token, Token>> merges;
  for (const auto& [text, id] : ids) {
    for (size_t cut = 1; cut < text.size() && text.size() <= kLongestPiece; ++cut) {
      const auto left = ids.find(text.substr(0, cut));
      const auto right = ids.find(text.substr(cut));
      if (left != ids.end() && right != ids.end()) merges.emplace_back(-scores[id], id, left->second, right->second);
    }
  }
  std::ranges::sort(merges);
  model.merges.reserve(merges.size());
  for (const auto& [score, id, left, right] : merges) model.merges.emplace_back(texts[left], texts[right]);
}

void add_sentence_piece(const nlohmann::json& settings, TokenizerSpec& spec) {
  const std::string space = "▁";
  const bool prefixes = member(settings, "add_space_prefix") != false;
  spec.pre_tokenizers.emplace_back(Metaspace{
      .replacement = space, .prefix = prefixes ? Metaspace::Prefix::First : Metaspace::Prefix::Never, .split = false});
  spec.model.byte_fallback = spec.model.fuse_unknown = true;
  spec.decoder = {.replacements = {{Pattern::literal(space), " "}},
                  .byte_fallback = true,
                  .strip_character = " ",
                  .strip_count = prefixes ? 1U : 0U};
}

TokenizerSpec read_gguf_spec(const Gguf& file) {
  const nlohmann::json settings = file.metadata("tokenizer.ggml.");
  const nlohmann::json& model = member(settings, "model");
  if (model != "gpt2" && model != "llama") {
    fail(R"(tokenizer.ggml.model is {:.80}; it must be "gpt2" or "llama")", shown(model));
  }
  const std::vector<std::string_view> texts = file.strings("tokenizer.ggml.tokens");
  std::vector<double> kinds = file.numbers("tokenizer.ggml.token_type");
  if (kinds.empty()) kinds.assign(texts.size(), std::to_underlying(TokenKind::Normal));
  if (texts.empty() || kinds.size() != texts.size()) fail("it has {} tokens, and {} types", texts.size(), kinds.size());

  TokenizerSpec spec;
  spec.model.vocabulary.resize(texts.size());
  for (Token id = 0; id < texts.size(); ++id) {
    const auto is = [&](TokenKind kind) { return kinds[id] == std::to_underlying(kind); };
    if (is(TokenKind::Unused) || texts[id].empty()) continue;
    if (find_invalid_utf8(texts[id])) fail("token {} is not UTF-8", id);
    spec.model.vocabulary[id] = texts[id];
    if (is(TokenKind::Unknown)) spec.model.unknown_token = texts[id];
    if (is(TokenKind::Unknown) || is(TokenKind::Control) || is(TokenKind::UserDefined)) {
      spec.added_tokens.push_back(
          {.id = id, .content = std::string(texts[id]), .special = !is(TokenKind::UserDefined)});
    }
  }
  if (model == "gpt2") {
    add_byte_level(file, settings, spec);
  } else {
    add_merges_by_score(file.numbers("tokenizer.ggml.scores"), kinds, spec.model);
    add_sentence_piece(settings, spec);
  }
  const nlohmann::json& adds = member(settings, "add_bos_token");
  const nlohmann::json& first = member(settings, "bos_token_id");
  const nlohmann::json& pre = member(settings, "pre");
  const bool usual = model == "llama" || pre == "llama-bpe" || pre == "llama3" || pre == "tekken";
  if ((adds.is_null() ? usual : adds == true) && first.is_number_integer()) spec.opening = {first.get<Token>()};
  return spec;
}

}  // namespace

Tokenizer Tokenizer::load(const Gguf& file) {
  try {
    return Tokenizer(read_gguf_spec(file));
  } catch (const Error& error) {
    fail("the tokenizer of {}: {}", file.origin(), error.what());
  }
}

}  // namespace spate::hub
