#include "spate/hub/web/page.hpp"

namespace spate::hub {
namespace {

constexpr std::string_view kIndex =
#include "index.html.inc"
    ;
constexpr std::string_view kStyle =
#include "page.css.inc"
    ;
constexpr std::string_view kApiScript =
#include "api.js.inc"
    ;
constexpr std::string_view kStatusScript =
#include "status.js.inc"
    ;
constexpr std::string_view kChatScript =
#include "chat.js.inc"
    ;
constexpr std::string_view kSpeechScript =
#include "speech.js.inc"
    ;
constexpr std::string_view kOcrScript =
#include "ocr.js.inc"
    ;
constexpr std::string_view kOcrStyle =
#include "ocr.css.inc"
    ;

http::Route file_route(const char* path, const std::string& type, std::string_view text) {
  const http::Answer answer{"text/" + type + "; charset=utf-8", std::string(text)};
  return {.method = "GET",
          .path = path,
          .handle = [answer](const http::Call&) { return http::Answer(answer); },
          .open = true};
}

}  // namespace

std::vector<http::Route> page_routes() {
  return {file_route("/", "html", kIndex),
          file_route("/page.css", "css", kStyle),
          file_route("/api.js", "javascript", kApiScript),
          file_route("/status.js", "javascript", kStatusScript),
          file_route("/chat.js", "javascript", kChatScript),
          file_route("/speech.js", "javascript", kSpeechScript),
          file_route("/ocr.js", "javascript", kOcrScript),
          file_route("/ocr.css", "css", kOcrStyle)};
}

}  // namespace spate::hub
