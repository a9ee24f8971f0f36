#pragma once

#include <chrono>
#include <memory>

#include "spate/hub/http/access.hpp"
#include "spate/hub/http/exchange.hpp"
#include "spate/hub/http/listener.hpp"

namespace spate::hub::http {

struct ServerOptions {
  Access access;
  std::string certificate;  ///< With `private_key`, PEM files that turn TLS on.
  std::string private_key;
  uint64_t body_bytes = uint64_t{8} << 20;   ///< Of JSON, apart from its data URLs.
  uint64_t form_bytes = uint64_t{64} << 20;  ///< Of a form, or of JSON with them.
  uint32_t connections = 256;                ///< Served at once; more wait on the socket.
  /// Told of each request when its answer has ended. The route is empty when none matched.
  std::function<void(const std::string& route, int status, double seconds)> observe;
};

/// Serves routes over HTTP/1.1, with a thread for each connection.
class Server {
 public:
  /// It serves from now on.
  Server(const Listener& listener, ServerOptions options, std::vector<Route> routes);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  /// Waits for the requests under way.
  ~Server();

  /// New requests get this answer from now on.
  void refuse(const Refusal& why);
  /// Leaves new connections waiting on the socket.
  void stop_accepting();
  /// Gives whether every request has ended.
  bool wait_until_idle(std::chrono::duration<double> patience);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace spate::hub::http
