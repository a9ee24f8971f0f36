#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace spate::test {

/// Serves the repository "owner/model" on loopback as Hugging Face does: weights are on a second server, behind a
/// redirect. Change it only between requests.
class MockHub {
 public:
  struct Request {
    std::string method;
    std::string file;
    std::string range;
    std::string authorization;
    bool to_storage = false;
  };

  MockHub();
  ~MockHub();

  std::string endpoint() const;
  /// Those since the last call.
  std::vector<Request> take_requests();
  static std::string hash_of(const std::string& name, const std::string& content);

  std::map<std::string, std::string> files;
  std::string commit = std::string(40, 'a');
  std::string required_token;
  std::string forced_etag;
  int failures = 0;  ///< So many requests get status 503.

  // How the weights are sent.
  size_t drop_after = SIZE_MAX;  ///< Bytes, on each connection.
  std::function<void()> before_drop;
  bool ignores_ranges = false;
  bool announces_size = true;
  bool corrupts = false;

 private:
  struct Servers;

  std::unique_ptr<Servers> servers_;
};

}  // namespace spate::test
