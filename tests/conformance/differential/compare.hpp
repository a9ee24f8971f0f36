#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "case.hpp"

namespace spate::test::differential {

/// The content of each of a case's storages.
using Memory = std::vector<std::vector<std::byte>>;

/// The earliest output in the source that differs, with both values and what made it; none when they agree.
std::optional<std::string> first_difference(const Case& tested, const Memory& expected, const Memory& actual);

}  // namespace spate::test::differential
