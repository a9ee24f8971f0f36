#include "spate/hub/english/pieces.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "spate/hub/english/spelling.hpp"
#include "spate/hub/text/unicode.hpp"

namespace spate::hub::english {
namespace {

constexpr size_t kLongestQuote = 120;
constexpr size_t kMostMarks = 4;

/// Leaves only what Kokoro has in phonemes that were given, and returns the rest.
std::string take_foreign_phonemes(Token& token) {
  std::string kept;
  std::string foreign;
  for (char32_t code : to_codes(token.text)) {
    // What a keyboard offers in their place.
    if (code == U'g') code = U'ɡ';
    if (code == U'\'') code = kPrimary;
    if (is_white_space(code)) code = U' ';
    if (code != U' ' || (!kept.empty() && !kept.ends_with(' ')))
      (is_in_vocabulary(code) ? kept : foreign) += to_utf8(code);
  }
  if (kept.ends_with(' ')) kept.pop_back();
  token.text = kept;
  return foreign;
}

void close_with(Piece& piece, char32_t mark) {
  if (Phonemes(U".!?…").contains(mark)) piece.pause = Pause::Sentence;
  if (Phonemes(U",;:—)").contains(mark)) piece.pause = std::max(piece.pause, Pause::Clause);
  if (piece.closing.size() >= kMostMarks) return;
  if (mark == U'—' && piece.is_spaced) piece.closing += U' ';
  piece.closing += mark;
}

}  // namespace

std::string quoted_start(std::string_view text) {
  size_t size = 0;
  while (size < std::min(text.size(), kLongestQuote)) size += character_at(text, size).size;
  return fmt::format("'{}{}'", text.substr(0, size), size < text.size() ? "…" : "");
}

PieceReader::PieceReader(std::string_view text, size_t position, Accent accent)
    : text_(text), scanner_(text, position, accent) {
  Piece nothing;
  pass_gap(position, nothing);
  first_warnings_ = std::move(nothing.warnings);
}

void PieceReader::pass_gap(size_t at, Piece& piece) {
  using enum Token::Kind;
  std::string unsaid;
  bool has_break = false;
  upcoming_.reset();
  opening_.clear();
  while (at < text_.size() && !upcoming_) {
    Token token = scanner_.read(at);
    at = token.end;
    if (token.kind == Given) {
      Token cleaned = token;
      take_foreign_phonemes(cleaned);
      if (cleaned.text.empty()) {
        token.kind = Unsayable;
        token.text = text_.substr(token.begin, token.end - token.begin);
      }
    }
    if (opening_.empty()) start_ = token.begin;
    if (token.is_spoken()) {
      upcoming_ = std::move(token);
    } else if (token.kind == Mark && (token.text == "(" || token.text == "“")) {
      if (opening_.size() < kMostMarks) opening_ += to_codes(token.text);
    } else if (token.kind == Space) {
      piece.is_spaced = true;
    } else if (token.kind != Silent) {
      // Marks round nothing that is said are left out.
      const bool closes_nothing = !opening_.empty() && (token.text == ")" || token.text == "”");
      if (token.kind == Mark && !closes_nothing) close_with(piece, to_codes(token.text).front());
      if (token.kind == Unsayable && unsaid.size() <= kLongestQuote) unsaid += (unsaid.empty() ? "" : " ") + token.text;
      has_break = has_break || token.kind == Break;
      opening_.clear();
    }
  }
  if (!upcoming_) start_ = text_.size();
  if (!unsaid.empty()) piece.warnings.push_back(fmt::format("can't say {}", quoted_start(unsaid)));

  // The sentence goes on in: "Why?" she asked.
  const bool goes_on =
      upcoming_ && is_small(text_[upcoming_->begin]) && piece.closing.find_first_of(U"”)…") != Phonemes::npos;
  if (piece.pause == Pause::Sentence && goes_on) piece.pause = Pause::Clause;
  if (opening_.contains(U'(')) piece.pause = std::max(piece.pause, Pause::Clause);
  if (has_break) piece.pause = Pause::Sentence;
}

bool PieceReader::shorten() {
  if (upcoming_->kind == Token::Kind::Given) return false;
  const std::string_view whole = text_.substr(upcoming_->begin, upcoming_->end - upcoming_->begin);
  const size_t seam = whole.find_last_of("/ -", whole.size() / 2);
  const bool has_seam = seam != std::string_view::npos && seam > whole.size() / 4;
  for (size_t reach = has_seam ? seam : whole.size() / 2; reach < whole.size(); ++reach) {
    Token token = scanner_.read(upcoming_->begin, reach);
    if (token.is_spoken() && token.end < upcoming_->end) {
      upcoming_ = std::move(token);
      return true;
    }
  }
  return false;
}

Piece PieceReader::read() {
  Piece piece{
      .start = start_, .opening = opening_, .token = *upcoming_, .warnings = std::exchange(first_warnings_, {})};
  if (piece.token.kind == Token::Kind::Given) {
    if (const std::string foreign = take_foreign_phonemes(piece.token); !foreign.empty()) {
      piece.warnings.push_back(fmt::format("Kokoro's alphabet lacks {}, in the phonemes {}", quoted_start(foreign),
                                           quoted_start(upcoming_->text)));
    }
  }
  pass_gap(piece.token.end, piece);
  return piece;
}

}  // namespace spate::hub::english
