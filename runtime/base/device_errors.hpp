#pragma once

#include "spate/compiler/base/error.hpp"

namespace spate {

/// The driver has refused memory. The device still works.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// The device will do no more work for this process, and what it held is gone.
class DeviceLost : public Error {
 public:
  using Error::Error;
};

}  // namespace spate
