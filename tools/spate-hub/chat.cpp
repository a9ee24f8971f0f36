#include <cstdio>
#include <future>
#include <iostream>

#include <unistd.h>

#include "commands.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/hub/store/store.hpp"
#include "spate/runtime/measure/report.hpp"

namespace spate::hub {
namespace {

class Conversation {
 public:
  /// The pictures open the first message.
  Conversation(const ChatText& text, PromptPictures pictures, Engine& engine, const ChatOptions& options, bool verbose)
      : text_(text),
        pictures_(std::move(pictures)),
        decoder_(text.tokenizer()),
        engine_(engine),
        options_(options),
        verbose_(verbose) {
    if (options.system) messages_.push_back({.role = "system", .content = *options.system});
  }

  /// When it throws an Error, the conversation is as it was.
  void submit(const std::string& prompt) {
    std::vector<Message> messages = messages_;
    messages.push_back({.role = "user", .content = prompt});
    if (messages.size() == (options_.system ? 2 : 1)) messages.back().pictures.resize(pictures_.size());
    Request request = text_.request(text_.prompt(messages, pictures_), options_.reply);
    request.on_token = [this](const Drawn& drawn) {
      show(decoder_.push(drawn.token));
      return true;
    };
    request.on_end = [this](const Outcome& outcome) { end(outcome); };
    engine_.submit(std::move(request));
    messages.push_back({.role = "assistant"});
    messages_ = std::move(messages);
  }

 private:
  void show(std::string_view text) {
    messages_.back().content += text;
    write_result(text);
  }

  void end(const Outcome& outcome) {
    show(decoder_.finish());
    if (!outcome.failure.empty()) fail("{}", outcome.failure);
    write_result("\n");
    if (outcome.ending == Ending::ContextFull) {
      fmt::print(stderr, "note: the reply stops after {} tokens, as the model's context is full\n",
                 outcome.reply_tokens);
    } else if (outcome.ending == Ending::TokenLimit && !options_.reply.max_tokens) {
      fmt::print(stderr, "note: the reply stops after {} tokens; --max-tokens allows more\n", outcome.reply_tokens);
    }
    if (!verbose_) return;
    fmt::print(stderr, "tokens: {} in the prompt, of which {} were cached, and {} in the reply; seed {}\n",
               outcome.prompt_tokens, outcome.reused_tokens, outcome.reply_tokens, options_.reply.seed);
  }

  const ChatText& text_;
  PromptPictures pictures_;
  StreamDecoder decoder_;
  Engine& engine_;
  const ChatOptions& options_;
  bool verbose_;
  std::vector<Message> messages_;
};

/// The next line that isn't empty, with those that follow while it ends in a backslash.
std::optional<std::string> read_message(bool at_terminal) {
  std::string message;
  for (std::string line;;) {
    if (at_terminal) fmt::print(stderr, "{}", message.empty() ? "> " : "  ");
    if (!std::getline(std::cin, line)) return message.empty() ? std::nullopt : std::optional(message);
    if (line.ends_with('\r')) line.pop_back();
    if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    message += line;
    if (line.ends_with('\\')) {
      message.back() = '\n';
    } else if (!message.empty()) {
      return message;
    }
  }
}

/// Gives whether it answered anything.
bool converse(Conversation& conversation, Engine& engine) {
  const bool at_terminal = isatty(STDIN_FILENO) != 0;
  if (at_terminal) fmt::print(stderr, "A backslash continues a line, and Ctrl-D ends the conversation.\n");
  bool answered = false;
  while (const std::optional<std::string> message = read_message(at_terminal)) {
    try {
      conversation.submit(*message);
    } catch (const Error& error) {
      // A person can try again; a script's later lines would be answered out of their context.
      if (!at_terminal) throw;
      fmt::print(stderr, "error: {}\n", error.what());
      continue;
    }
    engine.run();
    answered = true;
  }
  return answered;
}

PromptPictures read_images(const ChatText& text, const std::string& model, const ChatOptions& options) {
  if (!text.vision() && (!options.images.empty() || options.detail)) {
    fail("{} takes no images, so {} can't be used: {}", model, options.images.empty() ? "--detail" : "--image",
         text.vision().error());
  }
  const Detail detail = options.detail == "low" ? Detail::Low : Detail::High;
  PromptPictures pictures;
  for (const std::string& file : options.images) {
    const auto pixels = std::make_shared<const Picture>(read_picture(file));
    pictures.push_back(PromptPicture::make(*text.vision(), pixels, detail, file, file));
  }
  return pictures;
}

}  // namespace

void chat(const CommonOptions& common, const ChatOptions& options) {
  const Setup setup(common);
  const Checkpoint checkpoint(resolve_model(common.model));
  const std::shared_future<ChatText> read_text = std::async(std::launch::async, [&] { return ChatText(checkpoint); });
  // A fault in a picture is named before the wait for the weights.
  const bool wants_vision = !options.images.empty() || options.detail;
  const PromptPictures pictures = wants_vision ? read_images(read_text.get(), common.model, options) : PromptPictures();
  const auto model = LanguageModel::load(checkpoint, setup.device());
  const ChatText& text = read_text.get();
  text.format();  // A base model is refused before anyone types.
  Engine engine(*model, setup.registry(), {.precision = common.precision});
  Conversation conversation(text, pictures, engine, options, common.verbose);
  if (options.prompt) {
    conversation.submit(*options.prompt);
    engine.run();
  } else if (!converse(conversation, engine)) {
    return;
  }

  setup.report(common.verbose);
  if (!options.trace) return;
  const std::vector<StepTime> profile = engine.decoder().step_recording().profile();
  write_file(*options.trace, perfetto_trace(profile, setup.device().info()));
  if (common.verbose) fmt::print(stderr, "{}", summarise_profile(profile));
}

}  // namespace spate::hub
