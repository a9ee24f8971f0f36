#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "spate/hub/english/scanner.hpp"
#include "spate/hub/english/sentence.hpp"

namespace spate::hub::english {

/// Groups tokens into pieces. All that isn't said goes with the piece before it, so that none is left at the end.
class PieceReader {
 public:
  PieceReader(std::string_view text, size_t position, Accent accent);

  /// The token of the next piece. None at the end.
  const std::optional<Token>& upcoming() const { return upcoming_; }
  /// Where the next piece starts, or the text ends.
  size_t position() const { return start_; }
  /// Of what lies before the first piece.
  const std::vector<std::string>& first_warnings() const { return first_warnings_; }

  /// Takes only about half of the upcoming token, and leaves the rest for later. False where that can't be done.
  bool shorten();
  Piece read();

 private:
  /// Goes on to the next token that is said, and gives `piece` what lies on the way.
  void pass_gap(size_t at, Piece& piece);

  std::string_view text_;
  Scanner scanner_;
  std::optional<Token> upcoming_;
  Phonemes opening_;
  size_t start_ = 0;
  std::vector<std::string> first_warnings_;
};

/// The start of a text of any length, in quotes.
std::string quoted_start(std::string_view text);

}  // namespace spate::hub::english
