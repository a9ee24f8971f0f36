#include <array>
#include <map>
#include <ranges>

#include <avahi-common/error.h>
#include <avahi-core/lookup.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/discovery/discovery.hpp"
#include "spate/hub/discovery/responder.hpp"

namespace spate::hub {
namespace {

constexpr auto kNoFlags = static_cast<AvahiLookupFlags>(0);

struct Browsing {
  std::map<std::string, Announced> found;
  Responder responder;  ///< It frees the browser and the resolvers.
};

std::string text_value(AvahiStringList* texts, const char* key) {
  AvahiStringList* entry = avahi_string_list_find(texts, key);
  if (entry == nullptr) return "";
  const std::string_view pair(reinterpret_cast<const char*>(avahi_string_list_get_text(entry)),
                              avahi_string_list_get_size(entry));
  return std::string(pair.substr(std::min(pair.size(), std::string_view(key).size() + 1)));
}

/// Another machine can best reach an IPv4 address, and only this one a loopback address.
int worth_of(const std::string& address) {
  if (address.empty()) return 0;
  if (address.starts_with("127.") || address == "::1" || address.starts_with("fe80:")) return 1;
  return address.contains(':') ? 2 : 3;
}

void on_resolved(AvahiSServiceResolver* resolver, AvahiIfIndex, AvahiProtocol, AvahiResolverEvent event,
                 const char* name, const char*, const char*, const char*, const AvahiAddress* address, uint16_t port,
                 AvahiStringList* texts, AvahiLookupResultFlags, void* browsing) {
  if (event == AVAHI_RESOLVER_FOUND) {
    std::array<char, AVAHI_ADDRESS_STR_MAX> text{};
    avahi_address_snprint(text.data(), text.size(), address);
    Announced& known = static_cast<Browsing*>(browsing)->found[name];
    if (worth_of(text.data()) > worth_of(known.address)) {
      known = {name,
               text.data(),
               port,
               text_value(texts, "tls") == "1",
               text_value(texts, "version"),
               text_value(texts, "device")};
    }
  }
  avahi_s_service_resolver_free(resolver);
}

void on_browsed(AvahiSServiceBrowser*, AvahiIfIndex interface, AvahiProtocol protocol, AvahiBrowserEvent event,
                const char* name, const char* type, const char* domain, AvahiLookupResultFlags, void* browsing) {
  if (event != AVAHI_BROWSER_NEW) return;
  avahi_s_service_resolver_new(static_cast<Browsing*>(browsing)->responder.server(), interface, protocol, name, type,
                               domain, protocol, kNoFlags, on_resolved, browsing);
}

}  // namespace

std::string Announced::url() const {
  return fmt::format("http{}://{}:{}", tls ? "s" : "", address.contains(':') ? "[" + address + "]" : address, port);
}

std::vector<Announced> discover_hubs(std::chrono::duration<double> patience) {
  Browsing browsing;
  browsing.responder.start([](AvahiServerConfig& config) { config.disable_publishing = 1; }, nullptr, nullptr);
  AvahiServer* server = browsing.responder.server();
  if (avahi_s_service_browser_new(server, AVAHI_IF_UNSPEC, AVAHI_PROTO_UNSPEC, kServiceType, nullptr, kNoFlags,
                                  on_browsed, &browsing) == nullptr) {
    fail("multicast DNS can't ask: {}", avahi_strerror(avahi_server_errno(server)));
  }
  const auto end = std::chrono::steady_clock::now() + patience;
  while (std::chrono::steady_clock::now() < end) browsing.responder.turn();
  return browsing.found | std::views::values | std::ranges::to<std::vector>();
}

}  // namespace spate::hub
