#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/process.hpp"

namespace spate::test {
namespace {

using nlohmann::json;

std::string framed(std::string_view body) { return fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body); }

std::string notice(std::string_view method, std::string_view params = "{}") {
  return framed(fmt::format(R"({{"jsonrpc":"2.0","method":"{}","params":{}}})", method, params));
}

std::string request(int id, std::string_view method, std::string_view params = "{}") {
  return framed(fmt::format(R"({{"jsonrpc":"2.0","id":{},"method":"{}","params":{}}})", id, method, params));
}

const std::string kOpening = request(1, "initialize") + notice("textDocument/didOpen", R"(
    {"textDocument": {"uri": "untitled:one", "version": 1, "text": "let  N = 4"}})");
const std::string kEnding = request(9, "shutdown") + notice("exit");
constexpr std::string_view kPlace =
    R"({"textDocument": {"uri": "untitled:one"}, "position": {"line": 0, "character": 5}})";

/// The server's answers to all of an input.
struct Exchange {
  explicit Exchange(std::string_view input) {
    const ScratchFolder folder;
    const Finished finished = run_process(
        {"sh", "-c", R"(exec "$0" lsp --stdio < "$1")", program_path("spate"), folder.write("input", input)});
    status = finished.status;
    for (std::string_view out = finished.out; !out.empty();) {
      const size_t start = out.find("\r\n\r\n") + 4;
      const size_t length = std::stoul(std::string(out.substr(std::string_view("Content-Length: ").size(), 12)));
      json message = json::parse(out.substr(start, length));
      if (message.contains("id")) answers[message["id"].dump()] = message;
      out.remove_prefix(start + length);
    }
  }

  json error(const std::string& id) { return answers[id]["error"]["code"]; }

  int status = 0;
  std::map<std::string, json> answers;  ///< The last for each id.
};

TEST(Protocol, GoesOnAfterAnyMalformedMessage) {
  const std::vector<std::string> faults{
      "stray bytes \xFF\xFE\r\n\r\n",
      "Content-Length: many\r\n\r\n{}",
      "Content-Length: -5\r\n\r\n{}",
      "Content-Length:\r\n\r\n",
      "Content-Length: 99999999999999999999999\r\n\r\n{}",
      "Content-Length: 5000\r\n\r\n{\"id\": 3}",
      "Content-Length: 3\r\n\r\n{\"id\": 3}",
      "Content-Type: text/plain\r\n\r\n{}",
      framed(""),
      framed("{\"id\": "),
      framed("\"\xC3\x28\""),
      framed("[1, 2]"),
      framed(std::string(200'000, '[') + std::string(200'000, ']')),
      framed(R"({"id": {"a": 1}, "method": "shutdown"})"),
      framed(R"({"id": 3, "method": 7})"),
      framed(R"({"id": 3, "result": null})"),
      request(3, "textDocument/hover", std::string(200'000, '[') + std::string(200'000, ']')),
      request(3, "textDocument/completion", R"({"textDocument": {"uri": 5}, "position": null})"),
      request(3, "textDocument/completion",
              R"({"textDocument": {"uri": "untitled:one"}, "position": {"line": 1e30, "character": -1}})"),
      notice("textDocument/didOpen", "null"),
      notice("textDocument/didOpen", R"({"textDocument": {"uri": "file://", "text": "\u0000"}})"),
      notice("textDocument/didChange", R"({"textDocument": {"uri": "untitled:one"}, "contentChanges": [{"text": 1}]})"),
      notice("textDocument/didClose", R"({"textDocument": {"uri": "untitled:other"}})"),
      notice("$/unknown"),
  };
  for (const std::string& fault : faults) {
    SCOPED_TRACE(fault.substr(0, 200));
    Exchange exchange(fmt::format("{}{}{}{}", kOpening, fault, request(2, "textDocument/hover", kPlace), kEnding));
    EXPECT_EQ(exchange.status, 0);
    EXPECT_THAT(exchange.answers["2"].dump(), testing::HasSubstr("let N: abstract integer = 4"));
  }
}

TEST(Protocol, AnswersFaultsWithTheirCodes) {
  Exchange exchange(request(0, "textDocument/hover", kPlace) + kOpening + framed("{") + request(2, "no/such") +
                    request(3, "textDocument/hover") + request(4, "initialize") + request(5, "shutdown") +
                    request(6, "textDocument/hover", kPlace));
  EXPECT_EQ(exchange.error("0"), -32002);
  EXPECT_EQ(exchange.error("null"), -32700);
  EXPECT_EQ(exchange.error("2"), -32601);
  EXPECT_EQ(exchange.error("3"), -32602);
  EXPECT_EQ(exchange.error("4"), -32600);
  EXPECT_EQ(exchange.error("6"), -32600);
}

TEST(Protocol, ExitsWithOneUnlessItWasShutDown) {
  EXPECT_EQ(Exchange(kOpening + notice("exit") + kEnding).status, 1);
  EXPECT_EQ(Exchange(kOpening + "Content-Length: 10\r\n\r\n{").status, 1);
}

TEST(Protocol, NeverFormatsATextWhoseChangeWasLost) {
  const auto change = [](std::string_view text) {
    return notice(
        "textDocument/didChange",
        fmt::format(R"({{"textDocument": {{"uri": "untitled:one"}}, "contentChanges": [{{"text": "{}"}}]}})", text));
  };
  Exchange exchange(kOpening + change(R"(// \ud800)") + request(2, "textDocument/formatting", kPlace) +
                    change("let  M = 5") + request(3, "textDocument/formatting", kPlace) + kEnding);
  EXPECT_EQ(exchange.error("2"), -32603);
  EXPECT_EQ(exchange.answers["3"]["result"][0]["newText"], "let M = 5\n");
}

}  // namespace
}  // namespace spate::test
