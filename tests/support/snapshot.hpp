#pragma once

#include <string_view>

namespace spate::test {

/// Compares with tests/snapshots/NAME, or rewrites that file when $SPATE_UPDATE_SNAPSHOTS is set.
void expect_snapshot(std::string_view name, std::string_view actual);

}  // namespace spate::test
