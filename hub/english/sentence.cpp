#include "spate/hub/english/sentence.hpp"

#include <algorithm>

#include "spate/hub/english/grammar.hpp"
#include "spate/hub/english/spelling.hpp"

namespace spate::hub::english {
namespace {

enum class Next : uint8_t { Pause, Vowel, Consonant };

Next start_of(const Phonemes& phonemes) { return starts_with_vowel(phonemes) ? Next::Vowel : Next::Consonant; }

/// The words whose sound depends on the next, where the lexicons don't have that.
std::optional<Phonemes> weak_form(std::string_view word, Next next) {
  if (word == "the") return next == Next::Vowel ? U"ði" : U"ðə";
  if (word == "an") return U"ɐn";
  if (word == "i") return U"ˌI";
  if (word == "in") return next == Next::Pause ? U"ˈɪn" : U"ɪn";
  if (next == Next::Pause) return std::nullopt;
  if (word == "a") return U"ɐ";
  if (word == "am") return U"ɐm";
  if (word == "to") return next == Next::Vowel ? U"tʊ" : U"tə";
  return std::nullopt;
}

Phonemes say_phrase(const Words& words, std::string_view text, Next next) {
  Phonemes phonemes;
  const std::vector<std::string_view> parts = split(text);
  for (size_t index = parts.size(); index-- > 0;) {
    const std::string_view part = parts[index];
    Phonemes sound;
    if (part == ",") {
      sound = U",";
    } else if (part.contains('.')) {
      sound = words.spell(part.substr(0, part.find('\'')));
      if (part.ends_with("'s")) sound = with_s(sound, words.accent());
    } else if (const auto weak = weak_form(part, next)) {
      sound = *weak;
    } else {
      sound = words.say(part, {.role = Role::Noun, .is_last = next == Next::Pause});
      if (part == "point" && index + 1 < parts.size()) sound = with_stress(sound, Stress::None);
    }
    const bool is_joined = phonemes.empty() || phonemes.starts_with(U',');
    phonemes.insert(0, is_joined ? sound : sound + U' ');
    next = part == "," ? Next::Pause : start_of(sound);
  }
  return phonemes;
}

/// The pieces between two pauses.
class Clause {
 public:
  explicit Clause(std::span<const Piece> pieces) : pieces_(pieces) {
    for (const Piece& piece : pieces) {
      const bool is_word = piece.token.kind == Token::Kind::Word;
      written_.push_back(is_word ? to_ascii(piece.token.text).value() : "");
      // To its neighbours, a number or a date is as good as a noun.
      small_.push_back(is_word ? lowered(written_.back()) : "#");
    }
  }

  Phonemes say(const Words& words, size_t index, Next next) const {
    const Token& token = pieces_[index].token;
    if (token.kind == Token::Kind::Given) return to_codes(token.text);
    if (token.kind == Token::Kind::Phrase) return as_trained(say_phrase(words, token.text, next));
    const Phonemes sound = say_word(words, index, next);
    return as_trained(token.stress ? with_stress(sound, *token.stress) : sound);
  }

 private:
  bool has_capitals(size_t index) const {
    return index < written_.size() && written_[index].size() > 1 && is_in_capitals(written_[index]);
  }

  /// "THE US ARMY" is shouted; "US GDP" is two acronyms.
  bool is_shouted(size_t index) const {
    const auto has_small = [](const std::string& word) { return std::ranges::any_of(word, is_small); };
    const auto is_plain = [&](size_t place) {
      return has_capitals(place) && is_function_word(small_[place]) && !is_among(small_[place], "us it who am");
    };
    if (is_plain(index - 1) || is_plain(index + 1)) return true;
    return (has_capitals(index - 1) || has_capitals(index + 1)) && std::ranges::none_of(written_, has_small);
  }

  /// As in "plan A", "A4" and "a + b".
  bool is_letter_a(size_t index) const {
    const Piece& piece = pieces_[index];
    if (index + 1 == pieces_.size() || (!piece.is_spaced && piece.closing.empty())) return true;
    if (index > 0 && pieces_[index - 1].token.end == piece.token.begin) return true;
    const Token& after = pieces_[index + 1].token;
    if (is_among(after.text, "and or is plus minus equals times")) return true;
    return written_[index] == "A" && index > 0 && piece.opening.empty() && !is_capital(after.text[0]);
  }

  Phonemes say_word(const Words& words, size_t index, Next next) const {
    const std::string& small = small_[index];
    if (small == "a" && is_letter_a(index)) return words.spell(small);
    Usage usage{.role = guess_role(small_, index), .is_last = next == Next::Pause, .is_shouted = is_shouted(index)};
    // Part of a name.
    if (index > 0 && is_capital(written_[index][0]) && !has_capitals(index) && small != "used") usage.role = Role::Noun;
    const bool is_acronym = has_capitals(index) && !usage.is_shouted;
    if (const auto weak = is_acronym ? std::nullopt : weak_form(small, next)) return *weak;
    if (is_acronym && is_among(small, "be he me we is or as oh hi no so do go my up to of in on if at an by")) {
      return with_stress(words.say(small, usage), Stress::Full);
    }
    if (small == "us" && index > 0 && small_[index - 1] == "the") usage.is_shouted = false;
    return words.say(pieces_[index].token.text, usage);
  }

  std::span<const Piece> pieces_;
  std::vector<std::string> written_;
  std::vector<std::string> small_;
};

}  // namespace

Phonemes say_alone(const Words& words, const Token& token) {
  const Piece piece{.token = token};
  return Clause({&piece, 1}).say(words, 0, Next::Pause);
}

Utterance say_together(const Words& words, std::span<const Piece> pieces) {
  std::vector<Phonemes> sounds(pieces.size());
  for (size_t begin = 0, end = 1; begin < pieces.size(); ++end) {
    if (end < pieces.size() && pieces[end - 1].pause == Pause::None) continue;
    const Clause clause(pieces.subspan(begin, end - begin));
    Next next = Next::Pause;
    for (size_t index = end; index-- > begin;) {
      sounds[index] = clause.say(words, index - begin, next);
      next = start_of(sounds[index]);
    }
    begin = end;
  }

  Utterance utterance;
  Phonemes& phonemes = utterance.phonemes;
  for (size_t index = 0; index < pieces.size(); ++index) {
    const Piece& piece = pieces[index];
    phonemes += piece.opening;
    utterance.words.push_back({.text_begin = piece.token.begin,
                               .text_end = piece.token.end,
                               .phoneme_begin = phonemes.size(),
                               .phoneme_end = phonemes.size() + sounds[index].size()});
    phonemes += sounds[index] + piece.closing;
    if (index + 1 < pieces.size() && (piece.is_spaced || !piece.closing.ends_with(U'—'))) phonemes += U' ';
    for (const std::string& warning : piece.warnings) {
      if (!std::ranges::contains(utterance.warnings, warning)) utterance.warnings.push_back(warning);
    }
  }
  return utterance;
}

}  // namespace spate::hub::english
