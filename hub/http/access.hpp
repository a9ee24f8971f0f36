#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace spate::hub::http {

/// The headers that say who is asking; empty where there is none.
struct Credentials {
  std::string host;
  std::string origin;
  std::string fetch_site;
  std::string authorization;
};

/// Who may use the server. Its checks throw a Refusal.
struct Access {
  std::optional<std::string> key;
  /// Whether Host must name this machine. A web page can point a name of its own at a loopback address.
  bool checks_host = true;
  std::vector<std::string> hosts;    ///< Further names that it may have.
  std::vector<std::string> origins;  ///< Other web pages that may call, such as https://example.org; or *.

  /// Gives whether the request comes from one of `origins`. A link from anywhere may lead to an `open` route.
  bool check_source(const Credentials& from, bool open) const;
  void check_key(const Credentials& from) const;
};

/// The key in the file, which is made when it isn't there. Throws an Error when other users can read it.
std::string load_or_make_key(const std::filesystem::path& file);

/// Letters and digits, from the system's generator.
std::string random_word(size_t length);

}  // namespace spate::hub::http
