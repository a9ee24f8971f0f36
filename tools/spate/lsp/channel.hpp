#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>

namespace spate::lsp {

/// The protocol's framing, on standard input and output. After a faulty header it looks for the next.
class Channel {
 public:
  /// The next message's body; an empty one stands for a faulty header. None once the input has ended.
  std::optional<std::string> receive();
  /// The bodies that have arrived and not been received. It doesn't wait.
  const std::deque<std::string>& waiting();
  /// Throws an Error when nobody is listening.
  static void send(std::string_view body);

 private:
  void read_more();
  bool take_message();

  std::string input_;
  std::deque<std::string> bodies_;
  bool has_ended_ = false;
};

}  // namespace spate::lsp
