#include "serve.hpp"

#include <csignal>

#include <unistd.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/discovery/discovery.hpp"
#include "spate/hub/server/routes.hpp"
#include "spate/hub/store/store.hpp"

namespace spate::hub {
namespace {

/// The host's thread raises it.
constexpr int kDeviceLost = SIGUSR1;
/// For the errors of requests that were ended to reach their clients.
constexpr Seconds kLastWords{2};

/// The signals that end serving. Threads that start while it lives never get them.
class Signals {
 public:
  Signals() {
    sigemptyset(&set_);
    for (const int signal : {SIGTERM, SIGINT, kDeviceLost}) sigaddset(&set_, signal);
    pthread_sigmask(SIG_BLOCK, &set_, nullptr);
  }

  int wait() const {
    int signal = 0;
    sigwait(&set_, &signal);
    return signal;
  }
  bool has_come() const {
    const timespec at_once{};
    return sigtimedwait(&set_, nullptr, &at_once) > 0;
  }

 private:
  sigset_t set_{};
};

std::map<std::string, std::filesystem::path> resolve_all(const std::vector<std::string>& models) {
  std::map<std::string, std::filesystem::path> paths;
  for (const std::string& model : models) {
    std::error_code ignored;
    const size_t equals = std::filesystem::exists(model, ignored) ? std::string::npos : model.find('=');
    const std::string name = model.substr(0, equals);
    const std::filesystem::path path = resolve_model(equals == std::string::npos ? model : model.substr(equals + 1));
    if (name.empty() || paths.emplace(name, path).first->second != path)
      fail("{:?} must have a name that no other model has", model);
  }
  return paths;
}

void set_up_access(const http::Listener& listener, ServeOptions& options) {
  http::ServerOptions& server = options.server;
  if (server.certificate.empty() != server.private_key.empty()) fail("--tls-certificate and --tls-key go together");
  for (std::string& origin : server.access.origins) {
    if (origin.ends_with('/')) origin.pop_back();
    if (origin != "*" && !origin.contains("://"))
      fail("--allow-origin {:?} must have its scheme, as https://example.org has", origin);
  }
  server.access.checks_host = listener.is_loopback();
  if (listener.is_loopback() && !options.require_key && !options.key_file) return;
  const std::filesystem::path file = options.key_file.value_or(config_folder() / "api-key");
  server.access.key = http::load_or_make_key(file);
  fmt::print(stderr, "clients need the API key in {}\n", file.string());
}

std::unique_ptr<Announcement> announce(const http::Listener& listener, const ServeOptions& options,
                                       const DeviceInfo& device) {
  if (listener.is_loopback() || !options.announce) return nullptr;
  std::array<char, 64> machine{};
  gethostname(machine.data(), machine.size() - 1);
  try {
    return std::make_unique<Announcement>(Announced{.name = options.name.value_or(machine.data()),
                                                    .address = listener.address(),
                                                    .port = listener.port(),
                                                    .tls = !options.server.certificate.empty(),
                                                    .version = SPATE_VERSION,
                                                    .device = device.name});
  } catch (const Error& error) {
    fmt::print(stderr, "warning: the hub can't announce itself: {}\n", error.what());
    return nullptr;
  }
}

HostOptions host_options(const MemorySettings& memory) {
  const auto on_event = [](const MemoryEvent& event) {
    fmt::print(stderr, "memory: {}: {}{}{}, {}\n", kCauseNames.at(std::to_underlying(event.cause)),
               kMeasureNames.at(std::to_underlying(event.measure)), event.model.empty() ? "" : " ", event.model,
               in_mib(event.bytes));
  };
  const auto on_device_lost = [](const std::string& cause) {
    fmt::print(stderr, "error: {}\n", cause);
    kill(getpid(), kDeviceLost);
  };
  return {memory, on_event, on_device_lost};
}

/// Another program may hold the memory just now. The model then loads on its first request.
void pin_at_start(Host& host, const std::shared_ptr<ServedModel>& model) {
  host.pin(model, true);
  try {
    host.load(model);
  } catch (const Refusal& refusal) {
    if (refusal.code != "out_of_memory") throw;
    fmt::print(stderr, "warning: {}\n", refusal.what());
  }
}

/// A second signal cuts the grace short.
void shut_down(http::Server& server, Host& host, const Signals& signals, Seconds grace) {
  const Refusal why(Status::Unavailable, "shutting_down", "the hub is stopping");
  server.refuse(why);
  const Time end = std::chrono::steady_clock::now() + grace;
  while (!server.wait_until_idle(Seconds(0.05)) && std::chrono::steady_clock::now() < end && !signals.has_come()) {
  }
  host.close(why);
  // What is left is a download, which resumes, or a client that doesn't read.
  if (!server.wait_until_idle(kLastWords)) std::quick_exit(0);
}

}  // namespace

void serve(const CommonOptions& common, ServeOptions options, char** arguments) {
  const http::Listener listener(options.host, options.port);
  set_up_access(listener, options);
  options.catalog.models = resolve_all(options.models);
  options.catalog.chat.precision = options.catalog.speech.precision = common.precision;
  options.catalog.speech.most_requests = options.catalog.chat.queue + 1;

  const Signals signals;
  std::signal(SIGPIPE, SIG_IGN);
  const Setup setup(common);
  Host host(setup.device(), setup.registry(), host_options(options.memory));
  Catalog catalog(host, options.catalog);
  for (const std::string& name : options.pinned) pin_at_start(host, catalog.find(name, false));
  Metrics metrics;
  options.server.observe = [&](const std::string& route, int status, double seconds) {
    metrics.count_request(route, status, seconds);
    if (common.verbose) fmt::print(stderr, "{} {} {:.3f} s\n", status, route.empty() ? "no route" : route, seconds);
  };
  http::Server server(listener, options.server, all_routes(host, catalog, metrics));
  const DeviceInfo& device = setup.device().info();
  std::unique_ptr<Announcement> announcement = announce(listener, options, device);
  fmt::print(stderr, "serving on http{}://{} from {} ({})\n", options.server.certificate.empty() ? "" : "s",
             listener.authority(), device.name, name_of(device.backend));

  const int signal = signals.wait();
  if (signal == kDeviceLost) server.stop_accepting();
  announcement.reset();
  if (signal != kDeviceLost) return shut_down(server, host, signals, options.grace);
  // After a fatal error CUDA serves only a new process, and so every back end gets one.
  server.wait_until_idle(kLastWords);
  fmt::print(stderr, "starting again\n");
  listener.start_again(arguments);
}

}  // namespace spate::hub
