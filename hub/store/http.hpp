#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "spate/compiler/base/error.hpp"

namespace spate::hub {

/// A failure that another try may not meet.
class TransientError : public Error {
 public:
  using Error::Error;
};

struct HttpResponse {
  long status = 0;
  std::map<std::string, std::string> headers;  ///< By lower-case name.
  std::string location;                        ///< Of a redirect, made absolute.

  std::string header(const std::string& name) const;
  std::optional<uint64_t> number(const std::string& name) const;
  bool succeeded() const { return status >= 200 && status < 300; }
};

/// Talks to one server, and to wherever that redirects. Only that server gets the token.
class HttpClient {
 public:
  using Sink = std::function<void(const HttpResponse&, std::string_view bytes)>;

  HttpClient(const std::string& server, std::optional<std::string> token, std::chrono::seconds stall_timeout);

  /// Follows redirects, except one that describes the file with X-Linked-ETag.
  HttpResponse head(const std::string& url);
  /// Asks for the bytes from `offset` on. Only the body of a success goes to the sink.
  HttpResponse get(const std::string& url, uint64_t offset, const Sink& sink);

 private:
  HttpResponse follow(std::string url, uint64_t offset, const Sink* sink);
  HttpResponse perform(const std::string& url, uint64_t offset, const Sink* sink);

  std::unique_ptr<void, void (*)(void*)> curl_;
  std::string origin_;
  std::optional<std::string> token_;
  std::chrono::seconds stall_timeout_;
};

}  // namespace spate::hub
