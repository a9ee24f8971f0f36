#include "spate/hub/discovery/responder.hpp"

#include <avahi-common/error.h>
#include <avahi-core/log.h>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub {

void Responder::start(const std::function<void(AvahiServerConfig&)>& adjust, AvahiServerCallback on_state,
                      void* owner) {
  avahi_set_log_function([](AvahiLogLevel, const char*) {});
  AvahiServerConfig config;
  avahi_server_config_init(&config);
  config.publish_hinfo = config.publish_workstation = config.publish_domain = config.enable_wide_area = 0;
  adjust(config);
  int error = AVAHI_ERR_NO_MEMORY;
  if (loop_) server_.reset(avahi_server_new(avahi_simple_poll_get(loop_.get()), &config, on_state, owner, &error));
  avahi_server_config_free(&config);
  if (!server_) fail("multicast DNS can't start: {}", avahi_strerror(error));
}

}  // namespace spate::hub
