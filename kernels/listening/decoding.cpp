#include "spate/kernels/listening/decoding.hpp"

#include "listening_kernels.hpp"
#include "spate/kernels/listening/detail/checks.hpp"

namespace spate::kernels {
namespace {

MixedChecker checker_for(std::string_view operation, const Launch& launch, const TokenRows& rows) {
  const MixedChecker check(operation, launch);
  check.sizes({{"clips", rows.clips}, {"span", rows.span}, {"capacity", rows.capacity}});
  check.multiple("the width", rows.width, 8);
  return check;
}

Buffer checked_logits(const MixedChecker& check, const LogitRows& logits) {
  constexpr uint32_t kMostTokens = 1U << 24;
  check.sizes({{"rows", logits.rows}, {"vocabulary", logits.vocabulary}, {"stride", logits.stride}});
  if (logits.vocabulary > kMostTokens)
    fail("{}: the vocabulary is {}, and can be at most {}", check.operation(), logits.vocabulary, kMostTokens);
  return check.input("logits", {logits.logits, logits.stride}, {1, logits.rows, logits.vocabulary}).buffer;
}

}  // namespace

void embed_tokens(const Launch& launch, const TokenRows& rows, const EmbedTokensArguments& arguments) {
  const MixedChecker check = checker_for("embed_tokens", launch, rows);
  check.sizes({{"table_rows", arguments.table_rows}});
  ml::embed_tokens(launch, {.count = rows.clips,
                            .span = rows.span,
                            .position = rows.position,
                            .capacity = rows.capacity,
                            .width = rows.width,
                            .tokens = check.typed("tokens", arguments.tokens, {1, rows.clips, rows.capacity}),
                            .table = check.numbers("table", arguments.table, {1, arguments.table_rows, rows.width}),
                            .positions = check.typed("positions", arguments.positions, {1, rows.capacity, rows.width}),
                            .x = check.typed("x", arguments.x, {rows.clips, rows.span, rows.width}),
                            .first_token = arguments.first_token,
                            .table_rows = arguments.table_rows});
}

void append_keys(const Launch& launch, const TokenRows& rows, const Buffer& projected, const Buffer& cache) {
  const MixedChecker check = checker_for("append_keys", launch, rows);
  ml::append_keys(launch, {.count = rows.clips,
                           .span = rows.span,
                           .position = rows.position,
                           .capacity = rows.capacity,
                           .width = rows.width,
                           .projected = check.numbers("projected", projected, {rows.clips, rows.span, 3 * rows.width}),
                           .cache = check.numbers("cache", cache, {rows.clips, rows.capacity, 2 * rows.width})});
}

void token_attention(const Launch& launch, const TokenRows& rows, const TokenAttentionArguments& arguments) {
  const MixedChecker check = checker_for("token_attention", launch, rows);
  check.multiple("the width", rows.width, 8 * arguments.heads);
  check.multiple("the stride of q", arguments.q_stride, 4);
  if (rows.capacity > kMostKeys || rows.width / arguments.heads > kWidestHead) {
    fail("token_attention: there are {} keys of {} numbers, and can be at most {} of {}", rows.capacity,
         rows.width / arguments.heads, kMostKeys, kWidestHead);
  }
  const Extent all{.rows = rows.clips * rows.span, .columns = rows.width};
  ml::token_attention(launch,
                      {.count = rows.clips,
                       .span = rows.span,
                       .position = rows.position,
                       .capacity = rows.capacity,
                       .width = rows.width,
                       .q = check.input("q", {arguments.q, arguments.q_stride}, all).buffer,
                       .cache = check.numbers("cache", arguments.cache, {rows.clips, rows.capacity, 2 * rows.width}),
                       .y = check.numbers("y", arguments.y, all),
                       .q_stride = arguments.q_stride,
                       .heads = arguments.heads,
                       .causal = arguments.causal ? 1U : 0U});
}

void likeliest_token(const Launch& launch, const LogitRows& logits, const BufferOf<TokenChoice>& choices) {
  const MixedChecker check("likeliest_token", launch);
  ml::likeliest_token(launch, {.logits = checked_logits(check, logits),
                               .choices = check.typed("choices", choices, {.columns = logits.rows}),
                               .rows = logits.rows,
                               .vocabulary = logits.vocabulary,
                               .stride = logits.stride});
}

void whisper_token(const Launch& launch, const LogitRows& logits, const WhisperTokenArguments& arguments) {
  const MixedChecker check("whisper_token", launch);
  if (uint64_t{arguments.end_token} + 2 >= arguments.first_time || arguments.first_time > logits.vocabulary) {
    fail("whisper_token: the end is token {} and the first time {}, of {}", arguments.end_token, arguments.first_time,
         logits.vocabulary);
  }
  ml::whisper_token(launch, {.logits = checked_logits(check, logits),
                             .choices = check.typed("choices", arguments.choices, {1, 2, logits.rows}),
                             .rows = logits.rows,
                             .vocabulary = logits.vocabulary,
                             .stride = logits.stride,
                             .marks = check.typed("marks", arguments.marks, {.columns = logits.vocabulary}),
                             .tokens = check.typed("tokens", arguments.tokens, {1, logits.rows, arguments.capacity}),
                             .capacity = arguments.capacity,
                             .end_token = arguments.end_token,
                             .first_time = arguments.first_time,
                             .opening_times = arguments.opening_times,
                             .position = arguments.position,
                             .start = arguments.start,
                             .first_free = arguments.first_free,
                             .detects = arguments.detects,
                             .timed = arguments.timed});
}

}  // namespace spate::kernels
