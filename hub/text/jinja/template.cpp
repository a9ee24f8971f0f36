#include "spate/hub/text/jinja/template.hpp"

#include "spate/hub/text/jinja/evaluator.hpp"
#include "spate/hub/text/jinja/parser.hpp"
#include "spate/hub/text/unicode.hpp"

namespace spate::hub::jinja {
namespace {

std::string with_plain_newlines(std::string_view source) {
  std::string text;
  for (size_t at = 0; at < source.size(); ++at) {
    if (source.substr(at, 2) != "\r\n") text += source[at] == '\r' ? '\n' : source[at];
  }
  return text;
}

}  // namespace

Template::Template(std::string name, std::string_view source) : file_(std::move(name), with_plain_newlines(source)) {
  require_utf8(source, file_.path());
  body_ = parse(file_);
}

MarkedText Template::render(const Dict& variables, const RenderOptions& options) const {
  return evaluate(body_, variables, options.most_steps);
}

}  // namespace spate::hub::jinja
