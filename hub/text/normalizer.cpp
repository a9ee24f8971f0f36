#include "spate/hub/text/normalizer.hpp"

#include "spate/hub/text/unicode.hpp"

namespace spate::hub {
namespace {

MarkedText normalized(const Compose& step, const MarkedText& text) { return compose(text, step.compatible); }

MarkedText normalized(const Replace& step, const MarkedText& text) { return step(text); }

MarkedText normalized(const Prepend& step, const MarkedText& text) {
  if (text.size() == 0) return text;
  MarkedText result(step.prefix);
  result.append(text);
  return result;
}

}  // namespace

MarkedText Replace::operator()(const MarkedText& text) const {
  MarkedText result;
  size_t done = 0;
  for (const ByteRange& match : pattern.find_all(text.text())) {
    result.append(text, done, match.begin - done);
    // A typed space that becomes "▁" may still lead a control token that the template wrote.
    const bool is_space = std::string_view(text.text()).substr(match.begin, match.size()) == " ";
    result.append(content, !is_space && text.any_typed(match.begin, match.size()));
    done = match.end;
  }
  result.append(text, done);
  return result;
}

MarkedText normalize(std::span<const Normalizer> steps, MarkedText text) {
  for (const Normalizer& step : steps) text = std::visit([&](const auto& s) { return normalized(s, text); }, step);
  return text;
}

}  // namespace spate::hub
