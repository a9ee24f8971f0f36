#pragma once

#include <functional>
#include <memory>

#include <avahi-common/simple-watch.h>
#include <avahi-core/core.h>

namespace spate::hub {

inline constexpr const char* kServiceType = "_spate._tcp";

/// Avahi's multicast DNS, with an event loop that its owner turns.
class Responder {
 public:
  /// `adjust` changes settings that publish nothing but a service. Throws an Error when the network can't be used.
  void start(const std::function<void(AvahiServerConfig&)>& adjust, AvahiServerCallback on_state, void* owner);

  AvahiServer* server() const { return server_.get(); }
  /// Handles what comes, or returns after a short time.
  void turn() const { avahi_simple_poll_iterate(loop_.get(), 100); }

 private:
  std::unique_ptr<AvahiSimplePoll, decltype(&avahi_simple_poll_free)> loop_{avahi_simple_poll_new(),
                                                                            avahi_simple_poll_free};
  std::unique_ptr<AvahiServer, decltype(&avahi_server_free)> server_{nullptr, avahi_server_free};
};

}  // namespace spate::hub
