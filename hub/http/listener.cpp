#include "spate/hub/http/listener.hpp"

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <memory>

#include <fcntl.h>
#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"

namespace spate::hub::http {
namespace {

constexpr int kHandedDescriptor = 3;

int listen_on(const std::string& host, uint16_t port) {
  const addrinfo wanted{.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found); error != 0) {
    fail("can't listen on {:?}: {}", host, gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  // Of a name's addresses, IPv4's is the one that every client tries.
  const addrinfo* place = found;
  while (place->ai_family != AF_INET && place->ai_next != nullptr) place = place->ai_next;
  const int descriptor = socket(place->ai_family, place->ai_socktype, place->ai_protocol);
  const int on = 1;
  if (descriptor < 0 || setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(descriptor, place->ai_addr, place->ai_addrlen) != 0 || listen(descriptor, SOMAXCONN) != 0) {
    const int error = errno;
    close(descriptor);
    fail("can't listen on {}, port {}: {}", host, port, std::strerror(error));
  }
  return descriptor;
}

}  // namespace

Listener::Listener(const std::string& host, uint16_t port) {
  const bool handed =
      environment("LISTEN_PID") == std::to_string(getpid()) && environment("LISTEN_FDS").value_or("0") != "0";
  descriptor_ = handed ? kHandedDescriptor : listen_on(host, port);
  sockaddr_storage own{};
  socklen_t size = sizeof own;
  std::array<char, NI_MAXHOST> address{};
  std::array<char, NI_MAXSERV> service{};
  auto* generic = reinterpret_cast<sockaddr*>(&own);
  if (getsockname(descriptor_, generic, &size) != 0 || (own.ss_family != AF_INET && own.ss_family != AF_INET6) ||
      getnameinfo(generic, size, address.data(), address.size(), service.data(), service.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    fail("the socket that LISTEN_FDS hands over is not a TCP socket");
  }
  address_ = address.data();
  port_ = static_cast<uint16_t>(std::stoi(service.data()));
  fcntl(descriptor_, F_SETFD, FD_CLOEXEC);
  fcntl(descriptor_, F_SETFL, O_NONBLOCK);
}

Listener::~Listener() { close(descriptor_); }

std::string Listener::authority() const {
  return address_.contains(':') ? fmt::format("[{}]:{}", address_, port_) : fmt::format("{}:{}", address_, port_);
}

void Listener::start_again(char** arguments) const {
  // The driver frees the device only when its files are closed, and it doesn't mark them all.
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    if (const int other = std::stoi(entry.path().filename()); other > STDERR_FILENO) fcntl(other, F_SETFD, FD_CLOEXEC);
  }
  if (dup2(descriptor_, kHandedDescriptor) >= 0 && fcntl(kHandedDescriptor, F_SETFD, 0) == 0) {
    setenv("LISTEN_FDS", "1", 1);
    setenv("LISTEN_PID", std::to_string(getpid()).c_str(), 1);
    // By its path, which keeps the process's name; that is gone if the program has been replaced.
    execv(std::filesystem::read_symlink("/proc/self/exe", ignored).c_str(), arguments);
    execv("/proc/self/exe", arguments);
  }
  fail("can't start again: {}", std::strerror(errno));
}

}  // namespace spate::hub::http
