#pragma once

#include "spate/hub/host/generation.hpp"
#include "spate/hub/text/tokenizer.hpp"

namespace spate::hub::openai {

/// How many bytes at the end of the text may be the start of the marker.
size_t partial_marker(std::string_view text, std::string_view marker);

struct Piece {
  std::string text;
  std::optional<Drawn> token;  ///< Its text may come with a later piece, or never if it is part of a stop string.
  std::string finish;          ///< In the last piece: "stop" or "length".
};

struct ReplyFormat {
  std::vector<std::string> stops;
  bool in_the_middle = false;      ///< As for StreamDecoder.
  std::vector<std::string> shown;  ///< Special tokens that appear in the text.
};

/// A generation as text, which ends before the first stop string.
class Reply {
 public:
  Reply(Generation generation, const Tokenizer& tokenizer, ReplyFormat format);

  /// None when nothing came in that time. Throws a Refusal when the reply fails.
  std::optional<Piece> next(std::chrono::milliseconds patience);
  bool has_ended() const { return !generation_; }
  /// Frees its slot, and its place in the queue.
  void cancel() { generation_.reset(); }

  uint32_t tokens() const { return tokens_; }
  uint32_t reused_tokens() const { return reused_tokens_; }

 private:
  Piece piece_of(Drawn drawn);
  /// Moves to the piece what is sure to come before any stop string.
  void release(Piece& piece);

  std::optional<Generation> generation_;
  Tokenizer tokenizer_;
  StreamDecoder decoder_;
  ReplyFormat format_;
  std::string held_;
  uint32_t tokens_ = 0;
  uint32_t reused_tokens_ = 0;
};

}  // namespace spate::hub::openai
