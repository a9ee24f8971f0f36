#pragma once

#include <functional>

#include "run/launch.hpp"

namespace spate::cli {

/// Launches on every back end that can, and prints where what they wrote differs from the reference's, which it then
/// hands on. Done only if at least two ran, none failed, and all agree.
Exit compare_backends(const RunCommand& command, const std::function<void(const Launched&)>& take_reference);

}  // namespace spate::cli
