#include "spate/hub/openai/reply.hpp"

#include <algorithm>

namespace spate::hub::openai {

size_t partial_marker(std::string_view text, std::string_view marker) {
  size_t size = std::min(text.size(), marker.size() - 1);
  while (size > 0 && !text.ends_with(marker.substr(0, size))) --size;
  return size;
}

Reply::Reply(Generation generation, const Tokenizer& tokenizer, ReplyFormat format)
    : generation_(std::move(generation)),
      tokenizer_(tokenizer),
      decoder_(tokenizer, format.in_the_middle),
      format_(std::move(format)) {}

void Reply::release(Piece& piece) {
  size_t stop_at = std::string::npos;
  size_t doubtful = 0;
  for (const std::string& stop : format_.stops) {
    stop_at = std::min(stop_at, held_.find(stop));
    if (piece.finish.empty()) doubtful = std::max(doubtful, partial_marker(held_, stop));
  }
  if (stop_at != std::string::npos) piece.finish = "stop";
  piece.text = held_.substr(0, stop_at != std::string::npos ? stop_at : held_.size() - doubtful);
  held_.erase(0, piece.text.size());
}

Piece Reply::piece_of(Drawn drawn) {
  ++tokens_;
  reused_tokens_ = drawn.reused_tokens;
  std::string text = decoder_.push(drawn.token);
  for (const std::string& special : format_.shown) {
    if (text.empty() && tokenizer_.find(special) == drawn.token) text = special;
  }
  held_ += text;
  return {.token = std::move(drawn)};
}

std::optional<Piece> Reply::next(std::chrono::milliseconds patience) {
  std::optional<Feed::Event> event = generation_->next(patience);
  if (!event) return std::nullopt;
  if (const auto* refusal = std::get_if<Refusal>(&*event)) throw Refusal(*refusal);
  Piece piece;
  if (const auto* outcome = std::get_if<Outcome>(&*event)) {
    held_ += decoder_.finish();
    reused_tokens_ = outcome->reused_tokens;
    piece.finish = outcome->ending == Ending::Finished ? "stop" : "length";
  } else {
    piece = piece_of(std::get<Drawn>(std::move(*event)));
  }
  release(piece);
  if (!piece.finish.empty()) cancel();
  return piece;
}

}  // namespace spate::hub::openai
