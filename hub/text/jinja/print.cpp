#include "spate/hub/text/jinja/print.hpp"

#include <algorithm>
#include <cmath>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/text/jinja/operators.hpp"
#include "spate/hub/text/unicode.hpp"

namespace spate::hub::jinja {
namespace {

using Kind = Value::Kind;

std::string float_text(double value) {
  const std::string text = fmt::format("{}", value);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

/// `escape` gives the spelling of a character that has no short one, or nothing when it stands for itself.
template <typename Escape>
void append_quoted(MarkedText& out, const MarkedText& text, char quote, Escape escape) {
  out.append(std::string(1, quote));
  for (size_t at = 0; at < text.size();) {
    const auto [code, size, state] = character_at(text.text(), at);
    std::string spelling = code == '\n' ? "\\n" : code == '\r' ? "\\r" : code == '\t' ? "\\t" : escape(code);
    if (code == '\\' || code == static_cast<char32_t>(quote)) spelling = "\\" + to_utf8(code);
    out.append(spelling.empty() ? to_utf8(code) : spelling, text.any_typed(at, size));
    at += size;
  }
  out.append(std::string(1, quote));
}

std::string python_escape(uint32_t code) {
  if (is_printable(code)) return "";
  if (code < 0x100) return fmt::format("\\x{:02x}", code);
  return code < 0x10000 ? fmt::format("\\u{:04x}", code) : fmt::format("\\U{:08x}", code);
}

std::string json_escape(uint32_t code, bool ascii_only) {
  if (code == '\b' || code == '\f') return code == '\b' ? "\\b" : "\\f";
  if (code >= ' ' && (code < 0x7F || !ascii_only)) return "";
  if (code < 0x10000) return fmt::format("\\u{:04x}", code);
  return fmt::format("\\u{:04x}\\u{:04x}", 0xD800 + ((code - 0x10000) >> 10), 0xDC00 + (code & 0x3FF));
}

void append_repr(MarkedText& out, const Value& value) {
  std::string_view separator;
  switch (value.kind()) {
    case Kind::Undefined: return out.append("Undefined");
    case Kind::None: return out.append("None");
    case Kind::Boolean: return out.append(value.truthy() ? "True" : "False");
    case Kind::Integer: return out.append(std::to_string(value.integer()));
    case Kind::Float: return out.append(float_text(value.number()));
    case Kind::String: {
      const char quote = value.text().contains('\'') && !value.text().contains('"') ? '"' : '\'';
      return append_quoted(out, value.string(), quote, python_escape);
    }
    case Kind::Sequence:
      out.append(value.is_tuple() ? "(" : "[");
      for (const Value& item : value.list()) {
        out.append(std::exchange(separator, ", "));
        append_repr(out, item);
      }
      return out.append(!value.is_tuple() ? "]" : value.list().size() == 1 ? ",)" : ")");
    case Kind::Mapping:
      out.append("{");
      for (const auto& [key, item] : value.dict()) {
        out.append(std::exchange(separator, ", "));
        append_repr(out, key);
        out.append(": ");
        append_repr(out, item);
      }
      return out.append("}");
    default: fail("can't print {}", value.type_name());
  }
}

class JsonWriter {
 public:
  explicit JsonWriter(const JsonStyle& style) : style_(style) {}

  void write(const Value& value) {
    switch (value.kind()) {
      case Kind::None: return out_.append("null");
      case Kind::Boolean: return out_.append(value.truthy() ? "true" : "false");
      case Kind::Integer: return append_repr(out_, value);
      case Kind::Float: return write_float(value.number());
      case Kind::String:
        return append_quoted(out_, value.string(), '"', [&](char32_t c) { return json_escape(c, style_.ascii_only); });
      case Kind::Sequence: return write_all("[", value.list(), "]");
      case Kind::Mapping: {
        Dict entries = value.dict();
        if (style_.sort_keys) std::ranges::stable_sort(entries, is_less, &Dict::value_type::first);
        return write_all("{", entries, "}");
      }
      default: value.mismatch("a value that JSON can hold");
    }
  }

  MarkedText take() { return std::move(out_); }

 private:
  void write_float(double value) {
    out_.append(std::isfinite(value) ? float_text(value)
                : std::isnan(value)  ? "NaN"
                : value < 0          ? "-Infinity"
                                     : "Infinity");
  }

  void write(const Dict::value_type& entry) {
    write(entry.first.is(Kind::String) ? entry.first : Value(to_json(entry.first, {})));
    out_.append(style_.key_separator);
    write(entry.second);
  }

  template <typename Items>
  void write_all(std::string_view open, const Items& items, std::string_view close) {
    out_.append(open);
    ++depth_;
    for (const auto& item : items) {
      if (&item != items.data()) out_.append(style_.item_separator);
      break_line();
      write(item);
      check_weight(out_.size());
    }
    --depth_;
    if (!items.empty()) break_line();
    out_.append(close);
  }

  void break_line() {
    if (!style_.indent) return;
    check_weight(out_.size() + depth_ * style_.indent->size());
    out_.append("\n");
    for (size_t level = 0; level < depth_; ++level) out_.append(*style_.indent);
  }

  const JsonStyle& style_;
  MarkedText out_;
  size_t depth_ = 0;
};

}  // namespace

MarkedText to_text(const Value& value) {
  if (value.is(Kind::String)) return value.string();
  MarkedText out;
  if (value.is_defined()) append_repr(out, value);
  return out;
}

MarkedText to_json(const Value& value, const JsonStyle& style) {
  JsonWriter writer(style);
  writer.write(value);
  return writer.take();
}

}  // namespace spate::hub::jinja
