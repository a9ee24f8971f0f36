#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "spate/hub/base/refusal.hpp"

namespace spate::hub::http {

/// Sends a piece of a stream, and gives whether the client is still there.
using Writer = std::function<bool(std::string_view)>;

struct FormPart {
  std::string name;
  std::string filename;
  std::string content;
};

struct Call {
  std::string body;
  std::vector<FormPart> form;  ///< In place of `body`, for a route that takes one.
  std::string rest;            ///< What the route's * stands for.
  std::function<bool()> client_left;
};

struct Answer {
  std::string content_type;
  std::string body;
  /// In place of `body`. It runs once the headers are sent, and the call's `client_left` still works. It gives the
  /// status that the answer would have had, had it been known.
  std::function<Status(const Writer&)> stream;
};

struct Route {
  std::string method;
  std::string path;  ///< That of a GET may end in *.
  /// A Refusal that it throws becomes OpenAI's error object, with its status.
  std::function<Answer(const Call&)> handle;
  bool open = false;  ///< It needs no key.
  bool takes_form = false;
  bool takes_data_urls = false;  ///< As the strings of members named "url", which count as a form's files do.
};

}  // namespace spate::hub::http
