#include "spate/hub/text/jinja/strings.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/text.hpp"
#include "spate/hub/text/jinja/operators.hpp"
#include "spate/hub/text/jinja/print.hpp"
#include "spate/hub/text/pattern.hpp"
#include "spate/hub/text/unicode.hpp"

namespace spate::hub::jinja {
namespace {

constexpr size_t kNone = std::string::npos;

/// A negative count means no limit.
size_t count_argument(const Arguments& arguments, size_t position, std::string_view name) {
  return static_cast<size_t>(arguments.given(position, name).value_or(-1).integer());
}

void add_part(List& parts, const MarkedText& text, size_t begin, size_t end) {
  check_weight(parts.size() * kItemWeight);
  parts.emplace_back(text.substr(begin, end - begin));
}

List split_at(const MarkedText& text, std::string_view separator, size_t most) {
  if (separator.empty()) fail("the separator is empty");
  List parts;
  size_t done = 0;
  for (size_t at = 0; parts.size() < most && (at = find_text(text.text(), separator, done)) != kNone;) {
    add_part(parts, text, done, at);
    done = at + separator.size();
  }
  add_part(parts, text, done, text.size());
  return parts;
}

List split_at_spaces(const MarkedText& text, size_t most) {
  const std::string_view bytes = text.text();
  List parts;
  for (size_t at = 0; (at = bytes.size() - stripped(bytes.substr(at), Side::Left).size()) < bytes.size();) {
    const size_t begin = at;
    if (parts.size() == most) at = bytes.size();
    while (at < bytes.size() && !is_space(character_at(bytes, at).code)) at += character_at(bytes, at).size;
    add_part(parts, text, begin, at);
  }
  return parts;
}

Value split(const MarkedText& text, const Arguments& arguments) {
  const size_t most = count_argument(arguments, 1, "maxsplit");
  const auto separator = arguments.given(0, "sep");
  return separator ? split_at(text, separator->text(), most) : split_at_spaces(text, most);
}

Value split_from_right(const MarkedText& text, const Arguments& arguments) {
  const auto reversed = [](const Value& value) { return slice_of(value, nullptr, nullptr, -1); };
  const auto separator = arguments.given(0, "sep");
  const Arguments mirrored{{separator ? reversed(*separator) : nullptr, arguments.get(1, "maxsplit", -1)}};
  List parts = reversed(split(reversed(text).string(), mirrored)).list();
  for (Value& part : parts) part = reversed(part);
  return parts;
}

Value replace(const MarkedText& text, const Arguments& arguments) {
  const List parts = split_at(text, arguments.get(0, "old").text(), count_argument(arguments, 2, "count"));
  return joined(parts, arguments.get(1, "new").string());
}

template <Side kSide>
Value strip(const MarkedText& text, const Arguments& arguments) {
  const auto characters = arguments.given(0, "chars");
  const std::string_view kept =
      characters ? stripped(text.text(), kSide, characters->text()) : stripped(text.text(), kSide);
  return text.substr(kept.data() - text.text().data(), kept.size());
}

template <Case kCase>
Value change_case(const MarkedText& text, const Arguments& /*arguments*/) {
  return with_case(text, kCase);
}

const Value& only_argument(const Arguments& arguments) {
  if (arguments.positional.size() != 1) fail("expected one argument, found {}", arguments.positional.size());
  return arguments.positional.front();
}

template <Side kSide>
Value has_affix(const MarkedText& text, const Arguments& arguments) {
  const Value& wanted = only_argument(arguments);
  return std::ranges::any_of(
      wanted.is(Value::Kind::Sequence) ? wanted.list() : arguments.positional, [&](const Value& affix) {
        return kSide == Side::Left ? text.text().starts_with(affix.text()) : text.text().ends_with(affix.text());
      });
}

template <Side kSide>
Value without_affix(const MarkedText& text, const Arguments& arguments) {
  const size_t size = has_affix<kSide>(text, arguments).truthy() ? only_argument(arguments).text().size() : 0;
  return text.substr(kSide == Side::Left ? size : 0, text.size() - size);
}

Value find(const MarkedText& text, const Arguments& arguments) {
  const size_t at = find_text(text.text(), only_argument(arguments).text());
  return at == kNone ? Value(-1) : Value(count_characters(std::string_view(text.text()).substr(0, at)));
}

/// Fills `{}`, `{0}` and `{name}`.
Value format(const MarkedText& text, const Arguments& arguments) {
  const std::string_view bytes = text.text();
  MarkedText out;
  size_t next = 0;
  for (size_t at = 0; at < bytes.size(); ++at) {
    const bool doubled = bytes.substr(at, 2) == "{{" || bytes.substr(at, 2) == "}}";
    if (doubled || bytes[at] != '{') {
      out.append(text, at, 1);
      at += doubled ? 1 : 0;
      continue;
    }
    const size_t close = bytes.find('}', at);
    if (close == kNone) fail("a '{{' of the format is not closed");
    const std::string_view field = bytes.substr(at + 1, close - at - 1);
    const bool numbered = field.size() == 1 && field[0] >= '0' && field[0] <= '9';
    const Value missing = Value::Undefined{fmt::format("the format's field {{{:.80}}} has no argument", field)};
    const size_t position = field.empty() ? next++ : numbered ? static_cast<size_t>(field[0] - '0') : kNone;
    const Value argument = arguments.get(position, field, missing);
    if (position >= arguments.positional.size()) argument.require_defined();
    out.append(to_text(argument));
    check_weight(out.size());
    at = close;
  }
  return out;
}

}  // namespace

bool is_space(char32_t code) { return is_white_space(code) || (code >= 0x1C && code <= 0x1F); }

std::string_view stripped(std::string_view text, Side side, std::optional<std::string_view> characters) {
  std::set<char32_t> listed;
  for (size_t at = 0; characters && at < characters->size(); at += character_at(*characters, at).size) {
    listed.insert(character_at(*characters, at).code);
  }
  const auto goes = [&](char32_t code) { return characters ? listed.contains(code) : is_space(code); };
  while (side != Side::Right && !text.empty() && goes(character_at(text, 0).code)) {
    text.remove_prefix(character_at(text, 0).size);
  }
  while (side != Side::Left && !text.empty() && goes(character_before(text, text.size()).code)) {
    text.remove_suffix(character_before(text, text.size()).size);
  }
  return text;
}

MarkedText with_case(const MarkedText& text, Case wanted) {
  MarkedText out;
  bool in_word = false;
  for (size_t at = 0; at < text.size();) {
    const auto [code, size, state] = character_at(text.text(), at);
    const bool upper =
        wanted == Case::Upper || (wanted == Case::Capitalized && at == 0) || (wanted == Case::Title && !in_word);
    const std::string spelling = upper && code == U'ß' ? "SS" : to_utf8(upper ? to_upper(code) : to_lower(code));
    out.append(spelling, text.any_typed(at, size));
    in_word = to_upper(code) != to_lower(code);
    at += size;
  }
  return out;
}

MarkedText joined(const List& items, const MarkedText& separator) {
  MarkedText out;
  for (const Value& item : items) {
    if (&item != items.data()) out.append(separator);
    out.append(to_text(item));
    check_weight(out.size());
  }
  return out;
}

List lines_of(const MarkedText& text) {
  constexpr std::u32string_view kBreaks = U"\n\v\f\r\x1C\x1D\x1E\x85\u2028\u2029";
  const std::string_view bytes = text.text();
  List lines;
  size_t begin = 0;
  for (size_t at = 0; at < bytes.size();) {
    const Character character = character_at(bytes, at);
    const size_t next = at + (bytes.substr(at, 2) == "\r\n" ? 2 : character.size);
    if (kBreaks.contains(character.code)) add_part(lines, text, std::exchange(begin, next), at);
    at = next;
  }
  if (begin < bytes.size()) add_part(lines, text, begin, bytes.size());
  return lines;
}

Value call_string_method(const MarkedText& text, std::string_view name, const Arguments& arguments) {
  using Text = const MarkedText&;
  static const std::map<std::string_view, Value (*)(Text, const Arguments&)> kMethods = {
      {"capitalize", change_case<Case::Capitalized>},
      {"count",
       [](Text t, const Arguments& a) -> Value { return split_at(t, only_argument(a).text(), kNone).size() - 1; }},
      {"endswith", has_affix<Side::Right>},
      {"find", find},
      {"format", format},
      {"join", [](Text t, const Arguments& a) -> Value { return joined(items_of(only_argument(a)), t); }},
      {"lower", change_case<Case::Lower>},
      {"lstrip", strip<Side::Left>},
      {"removeprefix", without_affix<Side::Left>},
      {"removesuffix", without_affix<Side::Right>},
      {"replace", replace},
      {"rsplit", split_from_right},
      {"rstrip", strip<Side::Right>},
      {"split", split},
      {"splitlines", [](Text t, const Arguments&) -> Value { return lines_of(t); }},
      {"startswith", has_affix<Side::Left>},
      {"strip", strip<Side::Both>},
      {"title", change_case<Case::Title>},
      {"upper", change_case<Case::Upper>},
  };
  const auto found = kMethods.find(name);
  if (found == kMethods.end()) fail("the string method '{}' is not supported", name);
  return found->second(text, arguments);
}

}  // namespace spate::hub::jinja
