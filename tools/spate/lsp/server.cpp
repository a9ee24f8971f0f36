#include "spate/tools/spate/lsp/server.hpp"

#include <ctime>

#include <fmt/format.h>

#include "spate/tools/spate/lsp/channel.hpp"
#include "spate/tools/spate/lsp/session.hpp"

namespace spate::lsp {
namespace {

enum class Code : int16_t {
  ParseError = -32700,
  InvalidRequest = -32600,
  MethodNotFound = -32601,
  InvalidParams = -32602,
  InternalError = -32603,
  ServerNotInitialized = -32002,
};

struct Refusal {
  Code code = Code::InvalidRequest;
  std::string message;
};

void send(Json message) {
  message["jsonrpc"] = "2.0";
  // A file on the disk may hold bytes that aren't UTF-8.
  Channel::send(message.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void refuse(const Json& id, const Refusal& refusal) {
  send({{"id", id}, {"error", {{"code", refusal.code}, {"message", refusal.message}}}});
}

/// A keystroke and the completion that follows it don't wait for diagnostics, and little else waits long.
bool goes_first(std::string_view body, std::clock_t time_spent) {
  if (body.contains(R"(/didChange")") || body.contains(R"(/completion")")) return true;
  return time_spent > CLOCKS_PER_SEC / 4 && !body.contains(R"("shutdown")");
}

/// JSON-RPC, and the protocol's life cycle.
class Server {
 public:
  explicit Server(const dsl::Options& options) : session_(options, send) {}

  bool run() {
    while (!has_exited_) {
      const auto interrupts = [&, start = std::clock()] {
        return !channel_.waiting().empty() && goes_first(channel_.waiting().front(), std::clock() - start);
      };
      if (state_ == State::Running) session_.publish_diagnostics(interrupts);
      const std::optional<std::string> body = channel_.receive();
      if (!body) break;
      handle(*body);
    }
    return state_ == State::ShutDown;
  }

 private:
  enum class State : uint8_t { New, Running, ShutDown };

  void handle(const std::string& body) {
    Json message = Json::parse(body, nullptr, false);
    if (message.is_discarded()) {
      if (body.contains("/didChange")) session_.doubt_texts();
      return refuse(nullptr, {Code::ParseError, "the message is not JSON, or its Content-Length is wrong"});
    }
    if (!message.is_object()) return refuse(nullptr, {Code::InvalidRequest, "a message is a JSON object"});
    if (!message.contains("method") && (message.contains("result") || message.contains("error"))) return;
    const bool is_request = message.contains("id");
    const Json& id = message["id"];
    if (is_request && !id.is_string() && !id.is_number()) {
      return refuse(nullptr, {Code::InvalidRequest, "an id is a string or a number"});
    }
    if (!message["method"].is_string()) return refuse(id, {Code::InvalidRequest, "the message names no method"});

    const std::string method = message["method"];
    Refusal refusal;
    try {
      if (!is_request) return notify(method, message["params"]);
      return send({{"id", id}, {"result", answer(method, message["params"])}});
    } catch (const Refusal& thrown) {
      refusal = thrown;
    } catch (const Json::exception& error) {
      refusal = {Code::InvalidParams, fmt::format("the parameters of {} are wrong: {}", method, error.what())};
    } catch (const std::exception& error) {
      refusal = {Code::InternalError, error.what()};
    }
    if (is_request) return refuse(id, refusal);
    send({{"method", "window/logMessage"}, {"params", {{"type", 1}, {"message", refusal.message}}}});
  }

  Json answer(const std::string& method, const Json& params) {
    if (state_ == State::New) {
      if (method != "initialize") throw Refusal{Code::ServerNotInitialized, "`initialize` must come first"};
      Json result = session_.initialize(params);
      state_ = State::Running;
      return result;
    }
    if (state_ == State::ShutDown) throw Refusal{Code::InvalidRequest, "the server is shut down"};
    if (method == "initialize") throw Refusal{Code::InvalidRequest, "the server is initialized already"};
    if (method == "textDocument/hover") return session_.hover(params);
    if (method == "textDocument/definition") return session_.definition(params);
    if (method == "textDocument/completion") return session_.completion(params);
    if (method == "textDocument/formatting") return session_.formatting(params);
    if (method != "shutdown") throw Refusal{Code::MethodNotFound, fmt::format("there is no method {:?}", method)};
    state_ = State::ShutDown;
    return nullptr;
  }

  void notify(const std::string& method, const Json& params) {
    has_exited_ = method == "exit";
    if (state_ != State::Running) return;
    if (method == "initialized") session_.watch_files();
    if (method == "textDocument/didOpen") session_.open(params);
    if (method == "textDocument/didChange") session_.change(params);
    if (method == "textDocument/didClose") session_.close(params);
    if (method == "textDocument/didSave" || method == "workspace/didChangeWatchedFiles") session_.reload();
  }

  Channel channel_;
  Session session_;
  State state_ = State::New;
  bool has_exited_ = false;
};

}  // namespace

bool serve(const dsl::Options& options) { return Server(options).run(); }

}  // namespace spate::lsp
