#pragma once

#include <cstdint>
#include <string>

namespace spate::hub::http {

/// A listening socket.
class Listener {
 public:
  /// The one that the process was handed, as systemd does it; or else a new one. Port 0 takes any that is free.
  Listener(const std::string& host, uint16_t port);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  int descriptor() const { return descriptor_; }
  /// In numbers.
  const std::string& address() const { return address_; }
  uint16_t port() const { return port_; }
  bool is_loopback() const { return address_.starts_with("127.") || address_ == "::1"; }
  /// ADDRESS:PORT, as a URL has them.
  std::string authority() const;

  /// Replaces the process with its own program, which is handed this socket. Clients that connect meanwhile wait.
  [[noreturn]] void start_again(char** arguments) const;

 private:
  int descriptor_;
  std::string address_;
  uint16_t port_ = 0;
};

}  // namespace spate::hub::http
