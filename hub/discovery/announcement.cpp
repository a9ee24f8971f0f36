#include <array>
#include <random>
#include <thread>

#include <avahi-common/alternative.h>
#include <avahi-common/domain.h>
#include <avahi-common/error.h>
#include <avahi-common/malloc.h>
#include <avahi-core/publish.h>
#include <ifaddrs.h>
#include <netdb.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/discovery/discovery.hpp"
#include "spate/hub/discovery/responder.hpp"

namespace spate::hub {
namespace {

std::string interface_with(const std::string& address) {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) fail("the network's interfaces can't be listed");
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);
  for (const ifaddrs* one = first; one != nullptr; one = one->ifa_next) {
    std::array<char, NI_MAXHOST> text{};
    if (one->ifa_addr == nullptr) continue;
    const bool numbered =
        getnameinfo(one->ifa_addr, sizeof(sockaddr_in6), text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) == 0;
    if (numbered && address == text.data()) return one->ifa_name;
  }
  fail("no interface has the address {}", address);
}

}  // namespace

struct Announcement::State {
  explicit State(Announced own) : hub(std::move(own)) {
    if (avahi_is_valid_service_name(hub.name.c_str()) == 0) fail("the name {:?} is not 1 to 63 bytes long", hub.name);
    const std::string only = is_everywhere() ? "" : interface_with(hub.address);
    const auto adjust = [&](AvahiServerConfig& config) {
      // A name of its own, as the machine's belongs to the system's responder.
      config.host_name = avahi_strdup(fmt::format("spate-{:08x}", std::random_device()()).c_str());
      config.use_ipv4 = hub.address == "::" || !hub.address.contains(':');
      config.use_ipv6 = hub.address.contains(':');
      config.publish_aaaa_on_ipv4 = config.use_ipv6;
      config.publish_addresses = is_everywhere();
      if (!only.empty()) config.allow_interfaces = avahi_string_list_add(nullptr, only.c_str());
    };
    responder.start(adjust, on_server_state, this);
    thread = std::jthread([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) responder.turn();
    });
  }

  bool is_everywhere() const { return hub.address == "0.0.0.0" || hub.address == "::"; }

  void publish(AvahiServer* server) {
    if (group == nullptr) group = avahi_s_entry_group_new(server, on_group_state, this);
    if (group == nullptr) return;
    avahi_s_entry_group_reset(group);
    const auto flags = static_cast<AvahiPublishFlags>(0);
    const std::string version = "version=" + hub.version;
    const std::string device = fmt::format("device={:.200}", hub.device);
    int result = AVAHI_OK;
    if (AvahiAddress address{};
        !is_everywhere() && avahi_address_parse(hub.address.c_str(), AVAHI_PROTO_UNSPEC, &address) != nullptr) {
      result = avahi_server_add_address(server, group, AVAHI_IF_UNSPEC, AVAHI_PROTO_UNSPEC, AVAHI_PUBLISH_NO_REVERSE,
                                        avahi_server_get_host_name_fqdn(server), &address);
    }
    if (result == AVAHI_OK) {
      result = avahi_server_add_service(server, group, AVAHI_IF_UNSPEC, AVAHI_PROTO_UNSPEC, flags, hub.name.c_str(),
                                        kServiceType, nullptr, nullptr, hub.port, "txtvers=1",
                                        hub.tls ? "tls=1" : "tls=0", version.c_str(), device.c_str(), nullptr);
    }
    if (result == AVAHI_OK) result = avahi_s_entry_group_commit(group);
    if (result != AVAHI_OK) fmt::print(stderr, "warning: the hub can't announce itself: {}\n", avahi_strerror(result));
  }

  static void on_server_state(AvahiServer* server, AvahiServerState state, void* self) {
    if (state == AVAHI_SERVER_RUNNING) static_cast<State*>(self)->publish(server);
  }

  static void on_group_state(AvahiServer* server, AvahiSEntryGroup* /*group*/, AvahiEntryGroupState state, void* self) {
    if (state != AVAHI_ENTRY_GROUP_COLLISION) return;
    auto& own = *static_cast<State*>(self);
    const std::unique_ptr<char, decltype(&avahi_free)> other(avahi_alternative_service_name(own.hub.name.c_str()),
                                                             avahi_free);
    own.hub.name = other.get();
    own.publish(server);
  }

  Announced hub;
  AvahiSEntryGroup* group = nullptr;  ///< The server frees it.
  Responder responder;
  std::jthread thread;
};

Announcement::Announcement(Announced hub) : state_(std::make_unique<State>(std::move(hub))) {}
Announcement::~Announcement() = default;

}  // namespace spate::hub
