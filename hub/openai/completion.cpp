#include "spate/hub/openai/completion.hpp"

#include <algorithm>
#include <ctime>
#include <random>

#include "spate/hub/http/access.hpp"

namespace spate::hub::openai {
namespace {

using http::Json;

std::vector<std::string> read_stops(http::Fields& body) {
  constexpr size_t kMostStops = 16;
  constexpr size_t kLongestStop = 256;
  const Json& given = body.any("stop");
  std::vector<std::string> stops;
  for (const Json& stop : given.is_string() ? Json::array({given}) : given) {
    if (stop.is_string() && !given.is_object()) stops.push_back(stop);
    if (!stop.is_string() || given.is_object() || stops.back().empty() || stops.back().size() > kLongestStop ||
        stops.size() > kMostStops) {
      body.must_be("stop", fmt::format("a string of 1 to {} bytes, or up to {} of them", kLongestStop, kMostStops));
    }
  }
  return stops;
}

/// All the replies of one request.
class Replies {
 public:
  struct Choice {
    Reply reply;
    std::unique_ptr<ChoiceWriter> writer;
  };

  /// The choices of the chunks that the next piece makes; none when all have ended, or the client has left.
  std::optional<std::vector<Json>> next() {
    // It waits on one reply only when none has anything.
    for (size_t idle = 0; !have_ended(); ++idle) {
      current_ = (current_ + 1) % choices.size();
      Choice& choice = choices[current_];
      if (choice.reply.has_ended()) continue;
      if (client_left()) break;
      const bool waits = idle >= choices.size() - 1;
      std::optional<Piece> piece = choice.reply.next(std::chrono::milliseconds(waits ? 20 : 0));
      if (waits) idle = 0;
      if (!piece) continue;
      std::vector<Json> chunks = choice.writer->add(*piece);
      for (Json& chunk : chunks) chunk["index"] = current_;
      if (!piece->finish.empty()) choice.reply.cancel();
      return chunks;
    }
    return std::nullopt;
  }
  bool have_ended() const {
    return std::ranges::all_of(choices, [](const Choice& choice) { return choice.reply.has_ended(); });
  }

  Json usage() const {
    uint64_t made = 0;
    uint64_t reused = 0;
    for (size_t i = 0; i < choices.size(); ++i) {
      made += choices[i].reply.tokens();
      if (i % choices_each == 0) reused += choices[i].reply.reused_tokens();
    }
    return {{"prompt_tokens", prompt_tokens},
            {"completion_tokens", made},
            {"total_tokens", prompt_tokens + made},
            {"prompt_tokens_details", {{"cached_tokens", reused}}}};
  }

  std::vector<Choice> choices;
  uint32_t choices_each = 1;
  uint64_t prompt_tokens = 0;
  std::function<bool()> client_left;

 private:
  size_t current_ = 0;
};

Status stream_events(Replies& replies, std::optional<std::vector<Json>> chunks, Json head, bool with_usage,
                     const http::Writer& write) {
  const auto send = [&](const Json& event) { return write(http::event_of(event)); };
  if (with_usage) head["usage"] = nullptr;
  try {
    for (; chunks; chunks = replies.next()) {
      for (Json& choice : *chunks) {
        head["choices"] = Json::array({std::move(choice)});
        if (!send(head)) return Status::ClientLeft;
      }
    }
  } catch (const Refusal& refusal) {
    send(http::error_object(refusal));
    return refusal.status;
  }
  if (!replies.have_ended()) return Status::ClientLeft;
  head["choices"] = Json::array();
  head["usage"] = replies.usage();
  if (with_usage) send(head);
  write("data: [DONE]\n\n");
  return Status::Ok;
}

}  // namespace

CompletionOptions CompletionOptions::read(http::Fields& body) {
  CompletionOptions options{.model = body.required_text("model")};
  ReplyOptions& reply = options.reply;
  reply.max_tokens = body.integer("max_tokens", 1, INT32_MAX);
  reply.temperature = body.number("temperature", 0, 2);
  reply.top_p = body.number("top_p", 0, 1);
  reply.min_p = body.number("min_p", 0, 1);
  if (const auto top_k = body.integer("top_k", -1, INT32_MAX)) reply.top_k = std::max<int64_t>(*top_k, 0);
  reply.presence_penalty = static_cast<float>(body.number("presence_penalty", -2, 2).value_or(0));
  reply.frequency_penalty = static_cast<float>(body.number("frequency_penalty", -2, 2).value_or(0));
  const auto seed = static_cast<uint64_t>(body.integer("seed", INT64_MIN, INT64_MAX).value_or(std::random_device()()));
  reply.seed = static_cast<uint32_t>(seed + ((seed >> 32) * 0x9E3779B1));

  options.format.stops = read_stops(body);
  options.choices = body.integer("n", 1, 128).value_or(1);
  options.stream = body.flag("stream").value_or(false);
  if (std::optional<http::Fields> streaming = body.object("stream_options")) {
    options.stream_usage = streaming->flag("include_usage").value_or(false);
    streaming->allow_only("include_obfuscation", {false}, "chunks are never padded");
    streaming->finish();
  }
  body.allow_only("logit_bias", {Json::object()}, "the sampler takes no biases");
  body.ignore({"user"});
  return options;
}

http::Answer complete(ServedChat& model, const CompletionOptions& options, std::vector<Prompt> prompts,
                      const std::shared_ptr<void>& places, const CompletionForm& form, const http::Call& call) {
  const auto replies = std::make_shared<Replies>();
  replies->client_left = call.client_left;
  replies->choices_each = options.choices;
  replies->choices.reserve(prompts.size() * options.choices);
  for (size_t prompt = 0; prompt < prompts.size(); ++prompt) {
    replies->prompt_tokens += prompts[prompt].tokens.size();
    for (uint32_t choice = 0; choice < options.choices; ++choice) {
      Request request = model.text().request(prompts[prompt], options.reply);
      request.wants_odds = options.alternatives.has_value();
      // Far enough apart that no two choices share a draw.
      request.sampling.step = choice << 24;
      replies->choices.push_back({Reply(model.generate(std::move(request), places, form.prompt_parameter),
                                        model.text().tokenizer(), options.format),
                                  form.make_writer(prompt)});
    }
  }
  prompts.clear();  // The model frees a picture's pixels once it has encoded them.

  Json head{{"id", form.id_prefix + http::random_word(24)},
            {"object", options.stream ? form.chunk_object : form.object},
            {"created", std::time(nullptr)},
            {"model", model.name()}};
  if (options.stream) {
    // The first piece is awaited here, so that a refusal can still have its status.
    return {
        .content_type = "text/event-stream",
        .stream = [replies, first = replies->next(), head, with_usage = options.stream_usage](
                      const http::Writer& write) { return stream_events(*replies, first, head, with_usage, write); }};
  }
  // An answer is held whole, and each of these takes most of a kilobyte.
  constexpr uint64_t kMostOdds = 1 << 17;
  for (uint64_t odds = 0; replies->next();) {
    if (options.alternatives) odds += *options.alternatives + 1;
    if (odds <= kMostOdds) continue;
    throw Refusal(Status::Invalid, "invalid_value",
                  fmt::format("the answer has over {} log probabilities; ask for fewer, or stream it", kMostOdds),
                  "logprobs");
  }
  if (!replies->have_ended()) throw Refusal(Status::ClientLeft, "client_left", "the client closed the connection");
  for (size_t i = 0; const Replies::Choice& choice : replies->choices) {
    head["choices"].push_back(choice.writer->whole());
    head["choices"].back()["index"] = i++;
  }
  head["usage"] = replies->usage();
  return http::json_answer(head);
}

}  // namespace spate::hub::openai
