#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "spate/compiler/base/error.hpp"

namespace spate::hub {

/// As HTTP numbers them.
enum class Status : uint16_t {
  Ok = 200,
  Invalid = 400,
  Unauthorized = 401,
  Forbidden = 403,
  NotFound = 404,
  WrongMethod = 405,
  Conflict = 409,
  TooLarge = 413,
  WrongMediaType = 415,
  Busy = 429,
  ClientLeft = 499,
  Failed = 500,
  Unavailable = 503,
};

/// Why a client's request isn't served.
class Refusal : public Error {
 public:
  Refusal(Status why, std::string word, std::string message, std::string at_fault = {})
      : Error(""), status(why), code(std::move(word)), parameter(std::move(at_fault)), message_(std::move(message)) {}

  const char* what() const noexcept override { return message_.c_str(); }

  Status status;
  std::string code;       ///< For programs, such as "model_not_found".
  std::string parameter;  ///< May be empty.

 private:
  /// Copies go to other threads. Those of the base's would share a count that ThreadSanitizer can't see.
  std::string message_;
};

/// Gives what `work` gives. A plain Error from it becomes a Refusal of that parameter.
template <typename Work>
auto blaming(const std::string& parameter, const Work& work) {
  try {
    return work();
  } catch (const Refusal&) {
    throw;
  } catch (const Error& error) {
    throw Refusal(Status::Invalid, "invalid_value", error.what(), parameter);
  }
}

}  // namespace spate::hub
