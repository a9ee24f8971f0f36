#pragma once

#include <vector>

#include "spate/hub/http/exchange.hpp"

namespace spate::hub {

/// The web page, which is built into the program. It holds no data, so it needs no key.
std::vector<http::Route> page_routes();

}  // namespace spate::hub
