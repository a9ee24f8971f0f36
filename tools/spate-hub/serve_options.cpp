#include <sstream>

#include <CLI/CLI.hpp>
#include <fmt/ranges.h>

#include "serve.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"

namespace spate::hub {
namespace {

constexpr int kConfigVersion = 1;

void add_seconds(CLI::App& command, const std::string& name, Seconds& setting, const std::string& meaning,
                 double least = 0) {
  const auto set = [name, &setting, least](double value) {
    if (!(value >= least && value <= 1e8))
      throw CLI::ValidationError(name, fmt::format("it must be from {} to 1e8", least));
    setting = Seconds(value);
  };
  command.add_option_function<double>(name, set, meaning)
      ->type_name("SECONDS")
      ->default_str(fmt::format("{}", setting.count()));
}

template <typename Bytes>
void add_bytes(CLI::App& command, const std::string& name, Bytes& setting, const std::string& meaning) {
  command.add_option(name, setting, meaning)->transform(CLI::AsSizeValue(true).description(""))->type_name("SIZE");
}

void add_count(CLI::App& command, const std::string& name, uint32_t& setting, uint32_t least, uint32_t most,
               const std::string& meaning) {
  command.add_option(name, setting, meaning)->check(CLI::Range(least, most).description(""))->capture_default_str();
}

void add_network_options(CLI::App& command, ServeOptions& options) {
  http::Access& access = options.server.access;
  command.add_option("--host", options.host, "The address to listen on; any but loopback needs the API key")
      ->capture_default_str();
  command.add_option("--port", options.port, "0 takes any that is free")->capture_default_str();
  command.add_flag("--require-key", options.require_key, "Ask for the API key on loopback too");
  command
      .add_option("--api-key-file", options.key_file,
                  "Holds the key, which is then always asked for; it is made if absent")
      ->type_name("FILE");
  command.add_option("--tls-certificate", options.server.certificate, "With --tls-key, serve HTTPS")
      ->type_name("FILE.pem");
  command.add_option("--tls-key", options.server.private_key, "The certificate's private key")->type_name("FILE.pem");
  command
      .add_option("--allow-origin", access.origins,
                  "A web page that may call the hub, such as https://example.org; or *")
      ->allow_extra_args(false);
  command.add_option("--allow-host", access.hosts, "A further name by which a hub on loopback may be called")
      ->allow_extra_args(false);
  command.add_flag("--allow-downloads", options.catalog.allow_downloads, "Let a request fetch the model that it names");
  command.add_flag("--announce,!--no-announce", options.announce,
                   "Announce the hub by DNS-SD, unless it is on loopback");
  command.add_option("--name", options.name, "What it is announced as; by default the machine's name");
  add_bytes(command, "--max-body", options.server.body_bytes, "The largest request, pictures apart; by default 8MiB");
  add_bytes(command, "--max-upload", options.server.form_bytes,
            "The largest request with a file or pictures; by default 64MiB");
  add_count(command, "--connections", options.server.connections, 1, 10000, "How many are served at once");
  add_seconds(command, "--shutdown-grace", options.grace, "How long running requests get to finish");
}

void add_model_options(CLI::App& command, ServeOptions& options) {
  constexpr uint32_t kMostTokens = 1 << 30;
  ChatSettings& chat = options.catalog.chat;
  command.add_option("--pin", options.pinned, "A served model to load now, and keep")->allow_extra_args(false);
  command.add_option("--voices", options.catalog.speech.voices, "A folder of voices, besides the models' own")
      ->type_name("DIR");
  add_count(command, "--streams", chat.streams, 1, kMostStreams, "How many replies of a model are made together");
  add_count(command, "--queue", chat.queue, 0, 10000, "How many more requests may wait");
  add_count(command, "--context", chat.context, 1, kMostTokens, "The tokens of cache that a chat model holds ready");
  add_count(command, "--context-floor", chat.context_floor, 1, kMostTokens, "The least to which a yield shrinks it");
  add_count(command, "--max-tokens", chat.max_tokens, 1, kMostTokens,
            "The longest chat reply, when its request doesn't say");
}

void add_memory_options(CLI::App& command, MemorySettings& memory) {
  add_bytes(command, "--memory-budget", memory.budget, "The most that the hub may hold, such as 6GiB");
  add_bytes(command, "--memory-reserve", memory.reserve, "What it leaves free; by default a tenth, up to 1536MiB");
  add_bytes(command, "--picture-memory", memory.pictures,
            "The host's memory for pictures that are decoded; by default 768MiB");
  add_bytes(command, "--grow-margin", memory.margin,
            "What must be free over the reserve to grow back; by default 128MiB");
  add_seconds(command, "--measure-every", memory.measure_every, "How often the driver is asked what is free", 0.01);
  add_seconds(command, "--pressure-after", memory.patience, "How long less than the reserve may be free");
  add_seconds(command, "--unload-after", memory.last_resort, "How long a yield stays short before a model in use goes");
  command.add_flag("--unload-chat,!--no-unload-chat", memory.unload_chat, "Let pressure unload a model in use");
  add_seconds(command, "--grow-after", memory.quiet, "How long after a yield nothing grows");
  add_seconds(command, "--idle-unload", memory.idle_unload, "How long an unused model stays; 0 is for ever");
}

}  // namespace

std::filesystem::path config_folder() {
  if (const auto own = environment("XDG_CONFIG_HOME")) return std::filesystem::path(*own) / "spate";
  return std::filesystem::path(environment("HOME").value_or("/")) / ".config/spate";
}

void add_serve_options(CLI::App& command, ServeOptions& options) {
  command.add_option(
      "MODEL,--model", options.models,
      "Each a repository id, a folder or a GGUF file, perhaps after NAME=; by default all that are downloaded");
  command.add_option("--config", options.config, "Further options; by default hub.toml in ~/.config/spate")
      ->type_name("FILE.toml")
      ->configurable(false);
  command.option_defaults()->group("Network");
  add_network_options(command, options);
  command.option_defaults()->group("Models");
  add_model_options(command, options);
  command.option_defaults()->group("Memory");
  add_memory_options(command, options.memory);
}

void read_config(CLI::App& command, const ServeOptions& options) {
  const std::filesystem::path file = options.config.value_or(config_folder() / "hub.toml");
  if (std::error_code ignored; !options.config && !std::filesystem::exists(file, ignored)) return;
  std::string text = read_file(file);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  try {
    std::istringstream lines(text);
    const std::vector<CLI::ConfigItem> items = CLI::ConfigTOML().from_config(lines);
    const auto version = std::ranges::find(items, "version", &CLI::ConfigItem::name);
    if (version == items.end()) fail("it must have the line version = {}", kConfigVersion);
    if (version->inputs != std::vector{std::to_string(kConfigVersion)}) {
      fail("its version is {}, and this hub reads version {}", fmt::join(version->inputs, " "), kConfigVersion);
    }
    for (const CLI::ConfigItem& item : items) {
      if (&item == &*version) continue;
      CLI::Option* option = command.get_option_no_throw("--" + item.name);
      if (!item.parents.empty()) fail("it has the table [{}], and must have none", item.parents.front());
      if (option == nullptr || !option->get_configurable() || item.name.starts_with("no-"))
        fail("there is no setting {:?}", item.name);
      if (option->count() > 0) continue;
      option->add_result(item.inputs);
      option->run_callback();
    }
  } catch (const std::runtime_error& error) {
    fail("{}: {}", file.string(), error.what());
  }
}

}  // namespace spate::hub
