#include "spate/hub/english/pronouncer.hpp"

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/english/grammar.hpp"
#include "spate/hub/english/pieces.hpp"
#include "spate/hub/english/spelling.hpp"
#include "spate/hub/text/unicode.hpp"

namespace spate::hub {
namespace {

using english::Pause;
using english::Piece;

/// How many pieces to say, of a sentence of which only the first `fitting` fit, and at least one more was read.
size_t choose_cut(std::span<const Piece> pieces, size_t fitting) {
  for (size_t count = fitting; count > fitting / 4; --count) {
    if (pieces[count - 1].pause != Pause::None) return count;
  }
  for (size_t count = fitting; count > fitting / 2; --count) {
    if (english::is_among(pieces[count].token.text, "and but or because which while when although")) return count;
  }
  for (size_t count = fitting; count > fitting / 2; --count) {
    const Piece& last = pieces[count - 1];
    if (last.is_spaced && !english::is_function_word(last.token.text)) return count;
  }
  return fitting;
}

/// Shortens the upcoming token until it fits by itself. Gives a warning if it had to.
std::optional<std::string> make_fit(english::PieceReader& reader, const english::Words& words, std::string_view text,
                                    size_t most_phonemes) {
  const english::Token whole = *reader.upcoming();
  const std::string name = english::quoted_start(text.substr(whole.begin, whole.end - whole.begin));
  while (say_alone(words, *reader.upcoming()).size() > most_phonemes) {
    if (!reader.shorten()) fail("{} can't be said in an utterance of at most {} phonemes", name, most_phonemes);
  }
  if (reader.upcoming()->end == whole.end) return std::nullopt;
  return fmt::format("{} is too long for one utterance, and is read in parts", name);
}

/// For a piece that fits only without its punctuation.
Utterance say_bare(const english::Words& words, Piece piece) {
  piece.opening.clear();
  piece.closing.clear();
  return say_together(words, {&piece, 1});
}

}  // namespace

struct Pronouncer::Parts {
  english::Words words;

  Parts(Accent accent, const std::filesystem::path& folder) : words(accent, folder) {}
};

Pronouncer::Pronouncer(Accent accent, const std::optional<std::filesystem::path>& folder)
    : parts_(std::make_shared<const Parts>(accent, folder ? *folder : english::find_lexicons())) {
  // Compiles the rules now, so that the first sentence doesn't wait for that.
  english::Scanner(" ", 0, accent).read(0);
}

std::optional<Utterance> Pronouncer::next(std::string_view text, size_t& position, size_t most_phonemes) const {
  // Before anything is said, rather than halfway through.
  if (position == 0) require_utf8(text, "the text");
  if (position > 0 && position >= text.size()) return std::nullopt;

  const english::Words& words = parts_->words;
  english::PieceReader reader(text, position, words.accent());
  if (!reader.upcoming()) {
    if (position == 0 && reader.first_warnings().empty()) fail("the text has nothing to say");
    if (position == 0) fail("the text has nothing that can be said in English: {}", reader.first_warnings().front());
    position = text.size();
    return std::nullopt;
  }

  const std::optional<std::string> warning = make_fit(reader, words, text, most_phonemes);
  std::vector<Piece> pieces;
  // Words are a little shorter among others than alone, so this reads somewhat more than can fit.
  for (size_t size = 0; reader.upcoming() && size - size / 4 <= most_phonemes;) {
    const Piece& piece = pieces.emplace_back(reader.read());
    if (piece.pause == Pause::Sentence) break;
    size += say_alone(words, piece.token).size() + 1;
  }
  if (warning) pieces.front().warnings.push_back(*warning);

  size_t count = pieces.size();
  Utterance utterance = say_together(words, pieces);
  while (utterance.phonemes.size() > most_phonemes && count > 1) {
    size_t fitting = count - 1;
    while (fitting > 1 &&
           utterance.words[fitting - 1].phoneme_end + pieces[fitting - 1].closing.size() > most_phonemes) {
      --fitting;
    }
    count = choose_cut(pieces, fitting);
    utterance = say_together(words, std::span(pieces).first(count));
  }
  if (utterance.phonemes.size() > most_phonemes) utterance = say_bare(words, pieces.front());
  position = count < pieces.size() ? pieces[count].start : reader.position();
  return utterance;
}

}  // namespace spate::hub
