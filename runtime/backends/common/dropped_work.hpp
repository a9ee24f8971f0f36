#pragma once

#include <string_view>

#include "spate/compiler/base/fail.hpp"

namespace spate::backends {

/// Some drivers cancel work that runs long, and report success. So each submission ends by writing a mark.
[[noreturn]] inline void refuse_dropped_work(std::string_view api) {
  fail("{}: the driver reported success for work that didn't run to its end; it may have run too long", api);
}

}  // namespace spate::backends
