#pragma once

#include <stdexcept>

namespace spate {

/// The input, a kernel or the machine is at fault. The message names the cause and the actual values.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Spate is at fault.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

}  // namespace spate
