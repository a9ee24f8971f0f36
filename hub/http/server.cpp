#include "spate/hub/http/server.hpp"

#include <future>
#include <list>

#include <httplib.h>
#include <poll.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/hub/base/allowance.hpp"
#include "spate/hub/base/huge_pages.hpp"
#include "spate/hub/http/json.hpp"

namespace spate::hub::http {
namespace {

using namespace std::chrono_literals;
using Handling = httplib::Server::HandlerResponse;

/// Of those beyond the limit for JSON. More wait, unread.
constexpr uint64_t kMostLargeBodies = 16;

/// The library's server on a socket of ours. Its own `stop` would shut that socket down for the next process too.
template <typename Base>
class OnSocket final : public Base {
 public:
  using Base::Base;
  std::atomic<socket_t>& socket() { return this->svr_sock_; }
};

/// The library's pool can leave a new connection waiting behind a long stream.
class ThreadEach final : public httplib::TaskQueue {
 public:
  explicit ThreadEach(uint32_t most) : most_(most) {}

  bool enqueue(std::function<void()> connection) override {
    const auto has_ended = [](const std::future<void>& one) { return one.wait_for(0s) == std::future_status::ready; };
    for (running_.remove_if(has_ended); running_.size() >= most_; running_.remove_if(has_ended))
      running_.front().wait_for(5ms);
    try {
      running_.push_back(std::async(std::launch::async, std::move(connection)));
      return true;
    } catch (const std::system_error&) {
      return false;
    }
  }
  void shutdown() override { running_.clear(); }

 private:
  uint32_t most_;
  std::list<std::future<void>> running_;
};

void set_refusal(httplib::Response& response, const Refusal& refusal) {
  response.status = std::to_underlying(refusal.status);
  response.set_content(text_of(error_object(refusal)), "application/json");
  if (refusal.status == Status::Unauthorized) response.set_header("WWW-Authenticate", "Bearer");
  if (refusal.status == Status::Busy || refusal.status == Status::Unavailable) response.set_header("Retry-After", "1");
}

std::function<bool()> departure_of(const httplib::Request& request) {
  if (request.ssl == nullptr) return request.is_connection_closed;
  // A TLS client's goodbye is data, which the library takes for a sign of life.
  return [socket = SSL_get_fd(static_cast<const SSL*>(request.ssl))] {
    pollfd watched{.fd = socket, .events = POLLRDHUP};
    return poll(&watched, 1, 0) > 0;
  };
}

bool matches(const Route& route, const std::string& path) {
  const std::string_view pattern = route.path;
  return pattern.ends_with('*') ? path.starts_with(pattern.substr(0, pattern.size() - 1)) : path == pattern;
}

/// It is asked before parsing, since the values of JSON can take many times the memory of their text.
uint64_t bytes_of_urls(std::string_view json) {
  constexpr std::string_view kKey = R"("url")";
  uint64_t bytes = 0;
  for (size_t at = json.find(kKey); at < json.size(); at = json.find(kKey, at)) {
    at = json.find_first_not_of(" \t\r\n:", at + kKey.size());
    if (at >= json.size() || json[at] != '"') continue;
    const size_t end = std::min(json.find('"', at + 1), json.size());
    bytes += end - at;
    at = end;
  }
  return bytes;
}

}  // namespace

class Server::State {
 public:
  State(const Listener& listener, ServerOptions options, std::vector<Route> routes)
      : options_(std::move(options)), routes_(std::move(routes)) {
    if (options_.certificate.empty()) {
      create<httplib::Server>();
    } else {
      for (const std::string& file : {options_.certificate, options_.private_key}) read_file(file);
      create<httplib::SSLServer>(options_.certificate.c_str(), options_.private_key.c_str(), nullptr, nullptr, "");
      if (!server_->is_valid()) {
        fail("{} and {} are not a certificate and its key, in PEM and with no password", options_.certificate,
             options_.private_key);
      }
    }
    configure();
    *socket_ = listener.descriptor();
    thread_ = std::jthread([this] { server_->listen_after_bind(); });
  }

  void refuse(const Refusal& why) {
    const std::scoped_lock lock(mutex_);
    refusal_ = why;
  }
  void stop_accepting() { *socket_ = INVALID_SOCKET; }
  bool wait_until_idle(std::chrono::duration<double> patience) {
    std::unique_lock lock(mutex_);
    return idle_.wait_for(lock, patience, [this] { return under_way_ == 0; });
  }

 private:
  template <typename Base>
  void create(const auto&... arguments) {
    auto server = std::make_unique<OnSocket<Base>>(arguments...);
    socket_ = &server->socket();
    server_ = std::move(server);
  }

  void configure() {
    server_->new_task_queue = [most = options_.connections] { return new ThreadEach(most); };
    server_->set_idle_interval(100ms)
        .set_tcp_nodelay(true)
        .set_write_timeout(30)
        .set_payload_max_length(std::max(options_.body_bytes, options_.form_bytes))
        .set_default_headers({{"X-Content-Type-Options", "nosniff"},
                              {"Cache-Control", "no-store"},
                              {"Content-Security-Policy",
                               "default-src 'self'; img-src 'self' data:; media-src blob:; frame-ancestors 'none'"}});
    // This comes before the body is read, so a stranger's is never kept.
    server_->set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      return screen(request, response) ? Handling::Unhandled : Handling::Handled;
    });
    for (const Route& route : routes_) {
      if (route.method != "POST") continue;
      // With a reader, the library doesn't take the body for a form, whatever type `curl -d` gives it.
      server_->Post(route.path,
                    [this, &route](const httplib::Request& request, httplib::Response& response,
                                   const httplib::ContentReader& reader) { serve(route, request, response, &reader); });
    }
    server_->set_error_handler([](const httplib::Request&, httplib::Response& response) {
      if (!response.body.empty()) return;
      set_refusal(response, {static_cast<Status>(response.status), "malformed_request",
                             httplib::status_message(response.status)});
    });
  }

  uint64_t most_bytes(const Route& route) const {
    if (route.takes_form) return options_.form_bytes;
    return std::max(options_.body_bytes, route.takes_data_urls ? options_.form_bytes : 0);
  }
  Refusal too_large(const Route& route) const {
    return {Status::TooLarge, "request_too_large", fmt::format("the body has more than {} bytes", most_bytes(route))};
  }

  /// Counts a request as under way until the result is gone.
  std::shared_ptr<int> track(const Route* route) {
    const std::scoped_lock lock(mutex_);
    ++under_way_;
    return {new int(200), [this, route, start = std::chrono::steady_clock::now()](const int* status) {
              const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
              if (options_.observe) options_.observe(route != nullptr ? route->path : "", *status, took.count());
              delete status;
              const std::scoped_lock ending(mutex_);
              if (--under_way_ == 0) idle_.notify_all();
            }};
  }

  /// Answers all but a POST that may go on, and gives whether it is one.
  bool screen(const httplib::Request& request, httplib::Response& response) {
    const auto found = std::ranges::find_if(routes_, [&](const Route& route) { return matches(route, request.path); });
    const Route* route = found == routes_.end() ? nullptr : &*found;
    try {
      if (!admit(route, request, response)) return false;
    } catch (const Refusal& refusal) {
      set_refusal(response, refusal);
      *track(route) = response.status;
      return false;
    }
    if (route->method == "POST") return true;
    serve(*route, request, response, nullptr);
    return false;
  }

  /// False for a browser's question whether it may call, which is then answered.
  bool admit(const Route* route, const httplib::Request& request, httplib::Response& response) {
    const Credentials from{request.get_header_value("Host"), request.get_header_value("Origin"),
                           request.get_header_value("Sec-Fetch-Site"), request.get_header_value("Authorization")};
    const bool open = route != nullptr && route->open;
    if (options_.access.check_source(from, open)) {
      response.set_header("Access-Control-Allow-Origin", from.origin);
      response.set_header("Vary", "Origin");
      if (request.method == "OPTIONS") {
        response.status = 204;
        response.set_header("Access-Control-Allow-Methods", "GET, POST");
        response.set_header("Access-Control-Allow-Headers", "Authorization, *");
        return false;
      }
    }
    if (!open) options_.access.check_key(from);
    if (route == nullptr) {
      throw Refusal(Status::NotFound, "unknown_url",
                    fmt::format("there is no route {} {:.200}", request.method, request.path));
    }
    if (route->method != (request.method == "HEAD" ? "GET" : request.method)) {
      response.set_header("Allow", route->method);
      throw Refusal(Status::WrongMethod, "method_not_allowed", fmt::format("{} takes {}", route->path, route->method));
    }
    if (request.get_header_value_u64("Content-Length") > most_bytes(*route)) throw too_large(*route);
    if (request.is_multipart_form_data() != route->takes_form) {
      throw Refusal(Status::WrongMediaType, "unsupported_media_type",
                    route->takes_form ? "the body must be multipart/form-data" : "the body must be JSON, not a form");
    }
    const std::scoped_lock lock(mutex_);
    if (refusal_) throw Refusal(*refusal_);
    return true;
  }

  /// Gives what a large body holds.
  std::shared_ptr<void> read_body(const Route& route, const httplib::Request& request,
                                  const httplib::ContentReader& reader, const httplib::Response& response, Call& call) {
    constexpr uint64_t kPartOverhead = 1024;
    uint64_t bytes = 0;
    std::optional<std::shared_ptr<void>> large;
    const auto keep = [&](const char* more, size_t count) {
      std::string& content = call.form.empty() ? call.body : call.form.back().content;
      if (!large && bytes > options_.body_bytes) {
        large = large_bodies_.take(1, call.client_left);
        // Growing by doubling would copy it again and again, into pages that are new each time.
        reserve_to_fill(content, request.get_header_value_u64("Content-Length"));
      }
      content.append(more, count);
      return (bytes += count) <= most_bytes(route);
    };
    const auto begin_part = [&](const httplib::FormData& part) {
      call.form.push_back({part.name, part.filename});
      return (bytes += kPartOverhead + part.name.size() + part.filename.size()) <= most_bytes(route);
    };
    if (!(route.takes_form ? reader(begin_part, keep) : reader(keep))) {
      if (bytes > most_bytes(route) || response.status == std::to_underlying(Status::TooLarge)) throw too_large(route);
      throw Refusal(Status::Invalid, "malformed_request", "the body is cut short, or isn't what its headers say");
    }
    if (call.body.size() > options_.body_bytes && call.body.size() - bytes_of_urls(call.body) > options_.body_bytes) {
      throw Refusal(Status::TooLarge, "request_too_large",
                    fmt::format("the body has more than {} bytes, pictures apart", options_.body_bytes));
    }
    return large.value_or(nullptr);
  }

  void serve(const Route& route, const httplib::Request& request, httplib::Response& response,
             const httplib::ContentReader* reader) {
    const std::shared_ptr<int> status = track(&route);
    std::shared_ptr<void> large_body;
    Call call{.client_left = departure_of(request)};
    if (route.path.ends_with('*')) call.rest = request.path.substr(route.path.size() - 1);
    try {
      if (reader != nullptr) large_body = read_body(route, request, *reader, response, call);
      response.status = 200;
      send(route.handle(call), response, status);
    } catch (const Refusal& refusal) {
      set_refusal(response, refusal);
    } catch (const std::exception& error) {
      set_refusal(response, {Status::Failed, "internal_error", error.what()});
    }
    *status = response.status;
  }

  static void send(Answer answer, httplib::Response& response, const std::shared_ptr<int>& status) {
    if (!answer.stream) return response.set_content(std::move(answer.body), answer.content_type);
    response.set_header("X-Accel-Buffering", "no");
    response.set_chunked_content_provider(
        answer.content_type, [status, stream = std::move(answer.stream)](size_t, httplib::DataSink& sink) {
          try {
            *status =
                std::to_underlying(stream([&](std::string_view text) { return sink.write(text.data(), text.size()); }));
          } catch (const std::exception&) {
            // The connection breaks off, which the client can tell from an end.
            *status = std::to_underlying(Status::Failed);
            return false;
          }
          sink.done();
          return true;
        });
  }

  const ServerOptions options_;
  const std::vector<Route> routes_;
  Allowance large_bodies_{kMostLargeBodies};
  std::mutex mutex_;
  std::condition_variable idle_;
  uint32_t under_way_ = 0;
  std::optional<Refusal> refusal_;
  std::unique_ptr<httplib::Server> server_;
  std::atomic<socket_t>* socket_ = nullptr;
  std::jthread thread_;
};

Server::Server(const Listener& listener, ServerOptions options, std::vector<Route> routes)
    : state_(std::make_unique<State>(listener, std::move(options), std::move(routes))) {}

Server::~Server() { state_->stop_accepting(); }

void Server::refuse(const Refusal& why) { state_->refuse(why); }
void Server::stop_accepting() { state_->stop_accepting(); }
bool Server::wait_until_idle(std::chrono::duration<double> patience) { return state_->wait_until_idle(patience); }

}  // namespace spate::hub::http
