#include "spate/hub/text/jinja/operators.hpp"

#include <algorithm>
#include <cmath>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/text.hpp"
#include "spate/hub/text/jinja/print.hpp"
#include "spate/hub/text/pattern.hpp"
#include "spate/hub/text/unicode.hpp"

namespace spate::hub::jinja {
namespace {

using Kind = Value::Kind;

[[noreturn]] void refuse(std::string_view op, const Value& left, const Value& right) {
  left.require_defined();
  right.require_defined();
  fail("'{}' can't take {} and {}", op, left.type_name(), right.type_name());
}

Value like(const Value& model, List items) {
  return model.is_tuple() ? Value::tuple(std::move(items)) : std::move(items);
}

int64_t calculate_whole(std::string_view op, int64_t a, int64_t b) {
  int64_t result = 1;
  bool overflow = false;
  if (op == "+") {
    overflow = __builtin_add_overflow(a, b, &result);
  } else if (op == "-") {
    overflow = __builtin_sub_overflow(a, b, &result);
  } else if (op == "*") {
    overflow = __builtin_mul_overflow(a, b, &result);
  } else if (op == "**") {
    // Past 64 factors only 0, 1 and -1 are left, for which the parity decides.
    for (int64_t left = b > 64 ? 64 + b % 2 : b; left > 0; --left)
      overflow |= __builtin_mul_overflow(result, a, &result);
  } else if (b == -1) {
    result = op == "%" ? 0 : calculate_whole("-", 0, a);
  } else {
    const bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
    result = op == "%" ? a % b + (rounded_up ? b : 0) : a / b - (rounded_up ? 1 : 0);
  }
  if (overflow) fail("{} {} {} doesn't fit in 64 bits", a, op, b);
  return result;
}

Value calculate_numbers(std::string_view op, const Value& left, const Value& right) {
  const double a = left.number();
  const double b = right.number();
  if (b == 0 && (op == "/" || op == "//" || op == "%")) fail("division by zero");
  if (left.is_whole() && right.is_whole() && op != "/" && (op != "**" || b >= 0)) {
    return calculate_whole(op, left.integer(), right.integer());
  }
  if (op == "+") return a + b;
  if (op == "-") return a - b;
  if (op == "*") return a * b;
  if (op == "/") return a / b;
  if (op == "**") return std::pow(a, b);
  double remainder = std::fmod(a, b);
  if (remainder != 0 && (remainder < 0) != (b < 0)) remainder += b;
  return op == "%" ? remainder : std::round((a - remainder) / b);
}

bool is_sequence(const Value& value) { return value.is(Kind::String) || value.is(Kind::Sequence); }

Value repeated(const Value& sequence, int64_t times) {
  const size_t count = sequence.truthy() ? std::clamp<int64_t>(times, 0, kMostWeight + 1) : 0;
  check_weight(count * sequence.weight());
  if (sequence.is(Kind::String)) {
    MarkedText text;
    for (size_t i = 0; i < count; ++i) text.append(sequence.string());
    return text;
  }
  List items;
  for (size_t i = 0; i < count; ++i) items.insert(items.end(), sequence.list().begin(), sequence.list().end());
  return like(sequence, std::move(items));
}

bool contains(const Value& container, const Value& item) {
  switch (container.kind()) {
    case Kind::Undefined: return false;
    case Kind::String: return find_text(container.text(), item.text()) != std::string::npos;
    case Kind::Sequence: return std::ranges::contains(container.list(), item);
    case Kind::Mapping: return find_entry(container.dict(), item) != nullptr;
    default: refuse("in", item, container);
  }
}

/// Where each character begins, and then the end.
std::vector<uint32_t> character_offsets(std::string_view text) {
  std::vector<uint32_t> offsets;
  for (size_t at = 0; at < text.size(); at += character_at(text, at).size) offsets.push_back(at);
  offsets.push_back(text.size());
  return offsets;
}

}  // namespace

Value calculate(std::string_view op, const Value& left, const Value& right) {
  if (op == "~" || (op == "+" && left.is(Kind::String) && right.is(Kind::String))) {
    MarkedText text = to_text(left);
    text.append(to_text(right));
    return text;
  }
  if (left.is_number() && right.is_number()) return calculate_numbers(op, left, right);
  if (op == "+" && left.is(Kind::Sequence) && right.is(Kind::Sequence)) {
    List items = left.list();
    items.insert(items.end(), right.list().begin(), right.list().end());
    return like(left, std::move(items));
  }
  if (op == "*" && is_sequence(left) && right.is_whole()) return repeated(left, right.integer());
  if (op == "*" && is_sequence(right) && left.is_whole()) return repeated(right, left.integer());
  if (op == "%" && left.is(Kind::String)) fail("formatting a string with '%' is not supported");
  refuse(op, left, right);
}

bool is_less(const Value& left, const Value& right) {
  if (left.is_whole() && right.is_whole()) return left.integer() < right.integer();
  if (left.is_number() && right.is_number()) return left.number() < right.number();
  if (left.is(Kind::String) && right.is(Kind::String)) return left.text() < right.text();
  if (!left.is(Kind::Sequence) || !right.is(Kind::Sequence)) refuse("<", left, right);
  const auto [a, b] = std::ranges::mismatch(left.list(), right.list());
  return b != right.list().end() && (a == left.list().end() || is_less(*a, *b));
}

bool compare(std::string_view op, const Value& left, const Value& right) {
  if (op == "==" || op == "!=") return (left == right) == (op == "==");
  if (op == "in" || op == "not in") return contains(right, left) == (op == "in");
  return (op.starts_with('<') ? is_less(left, right) : is_less(right, left)) || (op.ends_with('=') && left == right);
}

Value item_of(const Value& value, const Value& key) {
  value.require_defined();
  if (value.is(Kind::Mapping) || value.is(Kind::Namespace)) {
    if (const Value* found = find_entry(value.is(Kind::Mapping) ? value.dict() : value.space().members, key))
      return *found;
  } else if (is_sequence(value) && key.is_whole()) {
    const auto length = static_cast<int64_t>(length_of(value));
    const int64_t index = key.integer() < 0 ? key.integer() + length : key.integer();
    if (index >= 0 && index < length) {
      return value.is(Kind::Sequence) ? value.list()[index] : slice_of(value, index, index + 1, nullptr);
    }
  }
  const std::string name = key.is(Kind::String) || key.is_number() ? to_text(key).text() : std::string(key.type_name());
  return Value::Undefined{fmt::format("{} has no item '{:.80}'", value.type_name(), name)};
}

Value slice_of(const Value& value, const Value& start, const Value& stop, const Value& step) {
  if (!is_sequence(value)) value.mismatch("a list or a string to slice");
  const auto length = static_cast<int64_t>(length_of(value));
  const int64_t stride = step.is(Kind::None) ? 1 : std::clamp(step.integer(), -length - 1, length + 1);
  if (stride == 0) fail("a slice's step is zero");
  const int64_t lowest = stride > 0 ? 0 : -1;
  const auto bound = [&](const Value& given, bool low) {
    if (given.is(Kind::None)) return low ? lowest : lowest + length;
    return std::clamp(given.integer() < 0 ? given.integer() + length : given.integer(), lowest, lowest + length);
  };
  const int64_t end = bound(stop, stride < 0);

  const auto offsets = character_offsets(value.is(Kind::String) ? value.text() : "");
  MarkedText text;
  List items;
  for (int64_t i = bound(start, stride > 0); stride > 0 ? i < end : i > end; i += stride) {
    if (value.is(Kind::Sequence)) {
      items.push_back(value.list()[i]);
    } else {
      text.append(value.string(), offsets[i], offsets[i + 1] - offsets[i]);
    }
  }
  return value.is(Kind::Sequence) ? like(value, std::move(items)) : std::move(text);
}

List items_of(const Value& value) {
  List items;
  if (value.is(Kind::Mapping)) {
    for (const auto& [key, item] : value.dict()) items.push_back(key);
  } else if (value.is(Kind::String)) {
    check_weight(length_of(value) * kItemWeight);
    const auto offsets = character_offsets(value.text());
    for (size_t i = 1; i < offsets.size(); ++i) {
      items.emplace_back(value.string().substr(offsets[i - 1], offsets[i] - offsets[i - 1]));
    }
  } else if (value.is_defined()) {
    items = value.list();
  }
  return items;
}

size_t length_of(const Value& value) {
  switch (value.kind()) {
    case Kind::Undefined: return 0;
    case Kind::String: return count_characters(value.text());
    case Kind::Mapping: return value.dict().size();
    default: return value.list().size();
  }
}

}  // namespace spate::hub::jinja
