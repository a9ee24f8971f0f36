#pragma once

#include <functional>

#include "case.hpp"

namespace spate::test::differential {

/// Takes out each statement or block without which the case still fails, from the last to the first.
Case shrink(Case failing, const std::function<bool(const Case&)>& still_fails);

}  // namespace spate::test::differential
