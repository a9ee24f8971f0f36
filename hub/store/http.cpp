#include "spate/hub/store/http.hpp"

#include <array>
#include <cctype>
#include <charconv>
#include <exception>

#include <curl/curl.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"

namespace spate::hub {
namespace {

constexpr int kMostRedirects = 10;

std::string lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

/// "scheme://host:port". Messages show no more of a URL, since the rest may hold a signature or a password.
std::string origin_of(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), &curl_url_cleanup);
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    curl_url_get(parsed.get(), which, &text, CURLU_DEFAULT_PORT);
    const std::unique_ptr<char, decltype(&curl_free)> owner(text, &curl_free);
    return lower_case(text != nullptr ? text : "");
  };
  const bool valid = curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK;
  const std::string scheme = valid ? part(CURLUPART_SCHEME) : "";
  if (scheme != "http" && scheme != "https") fail("{:?} is not an http or https address", url.substr(0, url.find('?')));
  return fmt::format("{}://{}:{}", scheme, part(CURLUPART_HOST), part(CURLUPART_PORT));
}

bool may_pass(CURLcode code) {
  switch (code) {
    case CURLE_COULDNT_CONNECT:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_GOT_NOTHING:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_SSL_CONNECT_ERROR: return true;
    default: return false;
  }
}

/// None when libcurl's own file will do. An installed package's libcurl names one on the machine that built it.
std::optional<std::string> certificate_file(CURL* curl) {
  for (const char* name : {"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"}) {
    if (auto file = environment(name)) return file;
  }
  std::error_code ignored;
  const char* own = nullptr;
  curl_easy_getinfo(curl, CURLINFO_CAINFO, &own);
  if (own == nullptr || std::filesystem::exists(own, ignored)) return std::nullopt;
  for (const char* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (std::filesystem::exists(file, ignored)) return file;
  }
  return std::nullopt;
}

void set_certificates(CURL* curl) {
  if (const auto file = certificate_file(curl)) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, file->c_str());
    curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, file->c_str());
  }
  if (const auto folder = environment("SSL_CERT_DIR")) curl_easy_setopt(curl, CURLOPT_CAPATH, folder->c_str());
}

/// What libcurl's callbacks fill in.
struct Transfer {
  CURL* curl;
  const HttpClient::Sink* sink;
  HttpResponse response;
  std::exception_ptr failure;

  static size_t on_header(char* data, size_t /*one*/, size_t size, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    std::string_view line(data, size);
    line = line.substr(0, line.find_last_not_of(" \t\r\n") + 1);
    if (line.starts_with("HTTP/")) {
      transfer.response = {};
    } else if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
      const size_t value = std::min(line.find_first_not_of(" \t", colon + 1), line.size());
      transfer.response.headers[lower_case(std::string(line.substr(0, colon)))] = line.substr(value);
    }
    curl_easy_getinfo(transfer.curl, CURLINFO_RESPONSE_CODE, &transfer.response.status);
    return size;
  }

  static size_t on_body(char* data, size_t /*one*/, size_t size, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    try {
      if (transfer.sink != nullptr && transfer.response.succeeded()) (*transfer.sink)(transfer.response, {data, size});
      return size;
    } catch (...) {
      transfer.failure = std::current_exception();  // It can't pass through C.
      return 0;
    }
  }
};

}  // namespace

std::string HttpResponse::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::optional<uint64_t> HttpResponse::number(const std::string& name) const {
  const std::string text = header(name);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

HttpClient::HttpClient(const std::string& server, std::optional<std::string> token, std::chrono::seconds stall_timeout)
    : curl_(curl_easy_init(), &curl_easy_cleanup),
      origin_(origin_of(server)),
      token_(std::move(token)),
      stall_timeout_(stall_timeout) {
  if (!curl_) fail("can't start libcurl");
}

HttpResponse HttpClient::head(const std::string& url) { return follow(url, 0, nullptr); }

HttpResponse HttpClient::get(const std::string& url, uint64_t offset, const Sink& sink) {
  return follow(url, offset, &sink);
}

HttpResponse HttpClient::follow(std::string url, uint64_t offset, const Sink* sink) {
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    HttpResponse response = perform(url, offset, sink);
    if (response.status == 408 || response.status == 429 || response.status >= 500) {
      throw TransientError(fmt::format("{} answered with status {}", origin_of(url), response.status));
    }
    if (response.location.empty() || (sink == nullptr && response.headers.contains("x-linked-etag"))) return response;
    if (origin_of(url).starts_with("https") && !origin_of(response.location).starts_with("https")) {
      fail("{} redirects to {}, which isn't encrypted", origin_of(url), origin_of(response.location));
    }
    url = response.location;
  }
  fail("{} redirects more than {} times", origin_, kMostRedirects);
}

HttpResponse HttpClient::perform(const std::string& url, uint64_t offset, const Sink* sink) {
  CURL* curl = curl_.get();
  const std::string origin = origin_of(url);
  Transfer transfer{.curl = curl, .sink = sink};
  std::array<char, CURL_ERROR_SIZE> detail{};

  // A compressed answer would have another length and ETag.
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, "Accept-Encoding: identity"), &curl_slist_free_all);
  if (token_ && origin == origin_) curl_slist_append(headers.get(), ("Authorization: Bearer " + *token_).c_str());
  if (offset > 0) curl_slist_append(headers.get(), fmt::format("Range: bytes={}-", offset).c_str());

  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "spate");
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_NOBODY, sink == nullptr ? 1L : 0L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 512L * 1024);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, static_cast<long>(stall_timeout_.count()));
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, static_cast<long>(stall_timeout_.count()));
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, &Transfer::on_header);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, &Transfer::on_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  set_certificates(curl);

  const CURLcode code = curl_easy_perform(curl);
  const char* location = nullptr;
  curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &location);
  if (location != nullptr) transfer.response.location = location;
  curl_easy_reset(curl);  // Forgets the pointers into this frame, and keeps the connection.

  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (code == CURLE_OK) return transfer.response;
  const std::string cause = fmt::format("{}: {}", origin, detail[0] != 0 ? detail.data() : curl_easy_strerror(code));
  if (may_pass(code)) throw TransientError(cause);
  fail("{}{}", cause, code == CURLE_PEER_FAILED_VERIFICATION ? " (SSL_CERT_FILE names the certificates to trust)" : "");
}

}  // namespace spate::hub
