#include "chat.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <map>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/hub/store/store.hpp"
#include "spate/kernels/package.hpp"
#include "spate/runtime/measure/report.hpp"
#include "spate/runtime/tuning/store.hpp"

namespace spate::hub {
namespace {

void stream(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail("cannot write the reply: {}", std::generic_category().message(errno));
  }
}

/// Why a kernel lost, in the query that the model made for its operation.
std::string why_unused(const Kernel& kernel, const Registry& registry, const DeviceInfo& device) {
  const Attributes& own = kernel.info().attributes;
  const std::vector<std::string> chosen = registry.selected_ids();
  Query query;
  for (const Kernel& rival : registry.kernels()) {
    const Attributes& other = rival.info().attributes;
    if (other.kernel_name != own.kernel_name || !std::ranges::contains(chosen, other.id())) continue;
    query = {.domain = other.domain, .kernel_name = other.kernel_name, .dtype = other.dtype};
    if (other.dtype == own.dtype) break;
  }
  if (query.kernel_name.empty()) return fmt::format("the model has no operation '{}'", own.kernel_name);
  const Choice choice = registry.explain(query, device);
  const auto is_it = [&](const Candidate& candidate) { return &candidate.kernel.info() == &kernel.info(); };
  return std::ranges::find_if(choice.candidates, is_it)->reason;
}

/// Else a slip in an attribute would pass the built-in kernel's reply off as the user's.
void note_if_unused(const std::string& package, std::span<const Kernel> kernels, const Registry& registry,
                    const DeviceInfo& device) {
  std::string reasons;
  for (const Kernel& kernel : kernels) {
    const std::string reason = why_unused(kernel, registry, device);
    if (reason.empty()) return;
    reasons += fmt::format("  {}: {}\n", kernel.info().id(), reason);
  }
  fmt::print(stderr, "note: no kernel of {} was chosen\n{}", package, reasons);
}

std::vector<Kernel> add_package(Registry& registry, const std::string& path) {
  const auto earlier = std::ssize(registry.kernels());
  registry.add_file(path);
  const std::vector<Kernel> all = registry.kernels();
  return {all.begin() + earlier, all.end()};
}

}  // namespace

void chat(const EngineOptions& engine, const ChatOptions& options) {
  if (!options.images.empty() || options.detail) {
    fail("{} takes no images, so {} can't be used: only text models are supported", options.model,
         options.images.empty() ? "--detail" : "--image");
  }
  Registry registry({.allow_experimental = engine.allow_experimental, .winners = stored_winners()});
  registry.add(kernels::package());
  std::map<std::string, std::vector<Kernel>> added;
  for (const std::string& package : engine.packages) added[package] = add_package(registry, package);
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
  for (const auto& [package, kernels] : added) note_if_unused(package, kernels, registry, device.info());
  if (engine.trace) write_file(*engine.trace, perfetto_trace(reply.profile, device.info()));
  if (!engine.verbose) return;
  fmt::print(stderr, "device: {} ({})\n", device.info().name, name_of(device.info().backend));
  fmt::print(stderr, "tokens: {} in the prompt, {} in the reply; seed {}\n", reply.prompt_tokens, reply.reply_tokens,
             options.reply.seed);
  for (const std::string& id : registry.selected_ids()) fmt::print(stderr, "kernel: {}\n", id);
  fmt::print(stderr, "{}", summarise_profile(reply.profile));
}

}  // namespace spate::hub
