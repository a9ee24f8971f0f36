#include <fmt/format.h>

#include "commands.hpp"
#include "spate/hub/discovery/discovery.hpp"
#include "spate/hub/http/json.hpp"

namespace spate::hub {

void discover(double seconds, bool as_json) {
  http::Json all = http::Json::array();
  for (const Announced& hub : discover_hubs(std::chrono::duration<double>(seconds))) {
    all.push_back({{"name", hub.name}, {"url", hub.url()}, {"version", hub.version}, {"device", hub.device}});
    // Quoted and escaped: anyone on the network can choose these.
    if (!as_json) write_result(fmt::format("{:28} {:?} on {:?}\n", hub.url(), hub.name, hub.device));
  }
  if (as_json) write_result(http::text_of(all) + "\n");
  if (!as_json && all.empty())
    fmt::print(stderr, "note: no hub answered; one on a loopback address doesn't announce itself\n");
}

}  // namespace spate::hub
