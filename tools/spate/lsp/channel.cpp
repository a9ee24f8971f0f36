#include "spate/tools/spate/lsp/channel.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cstdio>

#include <poll.h>
#include <unistd.h>

#include "spate/compiler/base/fail.hpp"

namespace spate::lsp {
namespace {

constexpr std::string_view kLengthField = "content-length:";
constexpr size_t kMostBodyBytes = size_t{64} << 20;

size_t find_length_field(std::string_view text) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  const auto found = std::ranges::search(text, kLengthField, {}, lower);
  return found.empty() ? std::string_view::npos : static_cast<size_t>(found.begin() - text.begin());
}

/// The position after the first blank line.
size_t find_body(std::string_view text) {
  for (size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n', end + 1)) {
    if (text.substr(end + 1).starts_with("\r\n")) return end + 3;
    if (text.substr(end + 1).starts_with('\n')) return end + 2;
  }
  return std::string_view::npos;
}

/// From the text after the field's name.
std::optional<size_t> parse_length(std::string_view text) {
  text.remove_prefix(text.find_first_not_of(" \t"));
  size_t length = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), length);
  if (error != std::errc{} || std::isspace(static_cast<unsigned char>(*end)) == 0) return std::nullopt;
  return length <= kMostBodyBytes ? std::optional(length) : std::nullopt;
}

/// Where the next message starts inside a body whose length was given too large. No JSON holds a header and its blank
/// line, as a string can't hold a line end.
size_t find_stray_header(std::string_view body) {
  const size_t blank = body.find("\r\n\r\n");
  if (blank == std::string_view::npos) return blank;
  const size_t field = find_length_field(body.substr(0, blank));
  return field != std::string_view::npos && !body.substr(field, blank - field).contains('"') ? field
                                                                                             : std::string_view::npos;
}

bool has_input(int milliseconds) {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  return poll(&input, 1, milliseconds) > 0;
}

}  // namespace

bool Channel::take_message() {
  const size_t field = find_length_field(input_);
  input_.erase(0, field != std::string::npos ? field : input_.size() - std::min(input_.size(), kLengthField.size()));
  const size_t start = field != std::string::npos ? find_body(input_) : field;
  if (start == std::string::npos) return false;

  const std::optional<size_t> length = parse_length(std::string_view(input_).substr(kLengthField.size()));
  std::string_view body = std::string_view(input_).substr(start);
  if (const size_t stray = find_stray_header(body); length && stray < *length) {
    body = body.substr(0, stray);
  } else if (body.size() < length.value_or(0)) {
    return false;
  } else {
    body = body.substr(0, length.value_or(0));
  }
  bodies_.emplace_back(body);
  input_.erase(0, length ? start + body.size() : kLengthField.size());
  return true;
}

void Channel::read_more() {
  std::array<char, size_t{1} << 16> chunk{};
  const ssize_t count = read(STDIN_FILENO, chunk.data(), chunk.size());
  has_ended_ = count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN);
  if (count > 0) input_.append(chunk.data(), static_cast<size_t>(count));
  while (take_message()) {
  }
}

const std::deque<std::string>& Channel::waiting() {
  while (!has_ended_ && has_input(0)) read_more();
  return bodies_;
}

std::optional<std::string> Channel::receive() {
  while (bodies_.empty() && !has_ended_) {
    if (has_input(-1)) read_more();
  }
  if (bodies_.empty()) return std::nullopt;
  std::string body = std::move(bodies_.front());
  bodies_.pop_front();
  return body;
}

void Channel::send(std::string_view body) {
  const std::string message = fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body);
  if (std::fwrite(message.data(), 1, message.size(), stdout) != message.size() || std::fflush(stdout) != 0) {
    fail("cannot write to standard output: {}", std::generic_category().message(errno));
  }
}

}  // namespace spate::lsp
