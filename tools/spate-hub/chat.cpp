#include "chat.hpp"

#include <cerrno>
#include <cstdio>

#include "library.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/hub/store/store.hpp"

namespace spate::hub {
namespace {

void stream(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail("cannot write the reply: {}", std::generic_category().message(errno));
  }
}

}  // namespace

void chat(const EngineOptions& engine, const ChatOptions& options) {
  Registry registry({.allow_experimental = engine.allow_experimental});
  registry.add(kernels::package());
  for (const std::string& package : engine.packages) registry.add_file(package);
  Device& device = Device::shared(engine.backend);
  const ChatModel model(resolve_model(options.model), device);

  std::vector<Message> messages;
  if (options.system) messages.push_back({.role = "system", .content = *options.system});
  messages.push_back({.role = "user", .content = options.prompt});
  const Reply reply = model.reply(registry, messages, options.reply, stream);
  stream("\n");

  if (reply.ending == Ending::ContextFull) {
    fmt::print(stderr, "note: the reply stops after {} tokens, as the model's context is full\n", reply.reply_tokens);
  } else if (reply.ending == Ending::TokenLimit && !options.reply.max_tokens) {
    fmt::print(stderr, "note: the reply stops after {} tokens; --max-tokens allows more\n", reply.reply_tokens);
  }
  if (!engine.verbose) return;
  fmt::print(stderr, "device: {} ({})\n", device.info().name, name_of(device.info().backend));
  fmt::print(stderr, "tokens: {} in the prompt, {} in the reply; seed {}\n", reply.prompt_tokens, reply.reply_tokens,
             options.reply.seed);
  for (const std::string& id : registry.selected_ids()) fmt::print(stderr, "kernel: {}\n", id);
}

}  // namespace spate::hub
