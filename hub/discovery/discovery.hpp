#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

// DNS-SD over multicast DNS, in this process: it needs no daemon, and gets on with one.
namespace spate::hub {

struct Announced {
  std::string name;
  std::string address;  ///< In numbers. To be announced, it may stand for all of the machine's.
  uint16_t port = 0;
  bool tls = false;
  std::string version;
  std::string device;

  std::string url() const;
};

/// Answers for the hub while it lives, and says goodbye when it ends. A name that is taken gets a number.
class Announcement {
 public:
  /// Throws an Error when the network can't be used.
  explicit Announcement(Announced hub);
  ~Announcement();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The hubs that answer in that time, in the order of their names. Their texts come from the network.
std::vector<Announced> discover_hubs(std::chrono::duration<double> patience);

}  // namespace spate::hub
