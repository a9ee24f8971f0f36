#include "spate/hub/http/access.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>

#include <arpa/inet.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <unistd.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/compiler/base/text.hpp"
#include "spate/hub/base/refusal.hpp"

namespace spate::hub::http {
namespace {

std::string lowered(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

std::string without_port(const std::string& host) {
  return host.substr(0, host.starts_with('[') ? host.find(']') + 1 : host.find(':'));
}

bool names_loopback(const std::string& name) {
  in_addr address{};
  if (inet_pton(AF_INET, name.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == 127;
  return name == "localhost" || name == "[::1]";
}

/// Digests have one length, so the time of comparing them tells nothing of the key's.
std::array<unsigned char, SHA256_DIGEST_LENGTH> digest_of(std::string_view text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return digest;
}

/// The file appears whole or not at all, and of two hubs that start together one's key wins.
void make_key(const std::filesystem::path& file) {
  std::error_code ignored;
  std::filesystem::create_directories(file.parent_path(), ignored);
  const std::string line = fmt::format("spate1-{}\n", random_word(40));
  std::string draft = file.string() + ".XXXXXX";
  const int descriptor = mkstemp(draft.data());  // With mode 600.
  const bool made = descriptor >= 0 && write(descriptor, line.data(), line.size()) == std::ssize(line) &&
                    fsync(descriptor) == 0 && (link(draft.c_str(), file.c_str()) == 0 || errno == EEXIST);
  const int error = errno;
  if (descriptor >= 0) {
    close(descriptor);
    unlink(draft.c_str());
  }
  if (!made) fail("can't make the API key {}: {}", file.string(), std::strerror(error));
}

}  // namespace

bool Access::check_source(const Credentials& from, bool open) const {
  const std::string host = lowered(from.host);
  const std::string name = without_port(host);
  if (checks_host && !names_loopback(name) && !std::ranges::contains(hosts, name, lowered)) {
    throw Refusal(Status::Forbidden, "host_not_allowed",
                  fmt::format("the Host {} is not this machine; --allow-host lets it in", excerpt(from.host)));
  }
  const std::string origin = lowered(from.origin);
  if (origin.empty()) {
    // A browser sends no Origin for an image or a link, but says where it comes from.
    if (open || !from.fetch_site.ends_with("-site")) return false;
  } else if (origin == "http://" + host || origin == "https://" + host) {
    return false;
  } else if (std::ranges::contains(origins, origin, lowered) || std::ranges::contains(origins, "*")) {
    return true;
  }
  throw Refusal(Status::Forbidden, "origin_not_allowed",
                fmt::format("a page from {} may not call the hub; --allow-origin lets it",
                            excerpt(origin.empty() ? "another site" : from.origin)));
}

void Access::check_key(const Credentials& from) const {
  if (!key) return;
  constexpr std::string_view kScheme = "bearer ";
  if (lowered(from.authorization.substr(0, kScheme.size())) != kScheme) {
    throw Refusal(Status::Unauthorized, "invalid_api_key",
                  "this hub needs its API key, as the header Authorization: Bearer KEY");
  }
  const auto given = digest_of(std::string_view(from.authorization).substr(kScheme.size()));
  if (CRYPTO_memcmp(given.data(), digest_of(*key).data(), given.size()) != 0) {
    throw Refusal(Status::Unauthorized, "invalid_api_key", "the API key is wrong");
  }
}

std::string load_or_make_key(const std::filesystem::path& file) {
  using std::filesystem::perms;
  constexpr size_t kShortestKey = 16;
  std::error_code ignored;
  if (!std::filesystem::exists(file, ignored)) make_key(file);
  std::string key = read_file(file);
  if ((std::filesystem::status(file).permissions() & (perms::others_all | perms::group_write)) != perms::none) {
    fail("other users can read or change the API key {}; give it mode 600", file.string());
  }
  if (key.starts_with("\xEF\xBB\xBF")) key.erase(0, 3);
  key.erase(key.find_last_not_of(" \t\r\n") + 1);
  key.erase(0, key.find_first_not_of(" \t\r\n"));
  if (key.size() < kShortestKey || !std::ranges::all_of(key, [](char c) { return c > ' ' && c <= '~'; })) {
    fail("{} must hold one word of {} ASCII characters or more; remove it, and a new key is made", file.string(),
         kShortestKey);
  }
  return key;
}

std::string random_word(size_t length) {
  constexpr std::string_view kAlphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  std::string word;
  while (word.size() < length) {
    unsigned char byte = 0;
    if (RAND_bytes(&byte, 1) != 1) fail("the system gives no random numbers");
    if (byte % 64 < kAlphabet.size()) word += kAlphabet[byte % 64];
  }
  return word;
}

}  // namespace spate::hub::http
