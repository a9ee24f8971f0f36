#include "mock_hub.hpp"

#include <mutex>
#include <thread>
#include <utility>

#include <fmt/ranges.h>
#include <httplib.h>
#include <openssl/sha.h>

namespace spate::test {
namespace {

bool is_weights(const std::string& name) { return name.ends_with(".safetensors"); }

class LoopbackServer {
 public:
  LoopbackServer(std::string host, httplib::Server::Handler handler) : host_(std::move(host)) {
    server_.set_tcp_nodelay(true);
    server_.Get(".*", std::move(handler));
    port_ = server_.bind_to_any_port(host_);
    thread_ = std::jthread([this] { server_.listen_after_bind(); });
    server_.wait_until_ready();
  }
  ~LoopbackServer() { server_.stop(); }

  std::string address() const { return fmt::format("http://{}:{}", host_, port_); }

 private:
  std::string host_;
  httplib::Server server_;
  int port_;
  std::jthread thread_;
};

}  // namespace

struct MockHub::Servers {
  explicit Servers(MockHub& owner) : hub(owner) {}

  std::string record(const httplib::Request& request, bool to_storage) {
    const std::string file = request.path.substr(request.path.rfind('/') + 1);
    requests.push_back({request.method, file, request.get_header_value("Range"),
                        request.get_header_value("Authorization"), to_storage});
    return file;
  }

  void resolve(const httplib::Request& request, httplib::Response& response) {
    const std::scoped_lock lock(mutex);
    const std::string file = record(request, false);
    const auto refuse = [&](int status, const std::string& code) {
      response.status = status;
      response.set_header("X-Error-Code", code);
    };
    const auto is_at = [&](const std::string& revision) {
      return request.path.starts_with("/owner/model/resolve/" + revision);
    };
    if (hub.failures > 0) {
      --hub.failures;
      return refuse(503, "Busy");
    }
    if (request.path.starts_with("/old/")) return response.set_redirect("/owner/" + request.path.substr(5), 307);
    if (!is_at("")) return refuse(401, "RepoNotFound");
    if (!hub.required_token.empty() && requests.back().authorization != "Bearer " + hub.required_token) {
      return refuse(401, "GatedRepo");
    }
    if (!is_at("main/") && !is_at(hub.commit)) return refuse(404, "RevisionNotFound");
    response.set_header("X-Repo-Commit", hub.commit);
    if (!hub.files.contains(file)) return refuse(404, "EntryNotFound");

    const std::string& content = hub.files[file];
    const std::string etag = fmt::format("\"{}\"", hub.forced_etag.empty() ? hash_of(file, content) : hub.forced_etag);
    response.set_header(is_weights(file) ? "X-Linked-ETag" : "ETag", etag);
    if (!is_weights(file)) return response.set_content(content, "application/octet-stream");
    if (hub.announces_size) response.set_header("X-Linked-Size", std::to_string(content.size()));
    response.set_redirect(storage.address() + "/" + file);
  }

  void send_weights(const httplib::Request& request, httplib::Response& response) {
    const std::scoped_lock lock(mutex);
    std::string content = hub.files[record(request, true)];
    if (hub.corrupts) content.back() ^= 1;
    if (hub.ignores_ranges) response.status = 200;
    const auto provide = [content, most = hub.drop_after, before_drop = hub.before_drop](size_t offset, size_t length,
                                                                                         httplib::DataSink& sink) {
      sink.write(content.data() + offset, std::min(length, most));
      if (length > most && before_drop) before_drop();
      return length <= most;
    };
    response.set_content_provider(content.size(), "application/octet-stream", provide);
    // The library applies ranges by itself.
    if (hub.ignores_ranges) const_cast<httplib::Request&>(request).ranges.clear();
  }

  MockHub& hub;
  std::mutex mutex;
  std::vector<Request> requests;
  LoopbackServer storage{"127.0.0.2", std::bind_front(&Servers::send_weights, this)};
  LoopbackServer front{"127.0.0.1", std::bind_front(&Servers::resolve, this)};
};

MockHub::MockHub() : servers_(std::make_unique<Servers>(*this)) {}
MockHub::~MockHub() = default;

std::string MockHub::endpoint() const { return servers_->front.address(); }

std::vector<MockHub::Request> MockHub::take_requests() {
  const std::scoped_lock lock(servers_->mutex);
  return std::exchange(servers_->requests, {});
}

std::string MockHub::hash_of(const std::string& name, const std::string& content) {
  const std::string hashed = is_weights(name) ? content : fmt::format("blob {}{}{}", content.size(), '\0', content);
  std::vector<unsigned char> digest(is_weights(name) ? SHA256_DIGEST_LENGTH : SHA_DIGEST_LENGTH);
  (is_weights(name) ? SHA256 : SHA1)(reinterpret_cast<const unsigned char*>(hashed.data()), hashed.size(),
                                     digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace spate::test
