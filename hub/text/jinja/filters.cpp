#include "spate/hub/text/jinja/filters.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>
#include <map>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/text/jinja/operators.hpp"
#include "spate/hub/text/jinja/print.hpp"
#include "spate/hub/text/jinja/strings.hpp"

namespace spate::hub::jinja {
namespace {

using Kind = Value::Kind;
using In = const Value&;
using Args = const Arguments&;

/// Follows a path such as "function.name".
Value attribute_of(Value value, const std::optional<Value>& path) {
  if (!path) return value;
  if (!path->is(Kind::String)) return item_of(value, *path);
  const Value parts = call_method("split", *path, {{"."}});
  for (const Value& part : parts.list()) {
    const bool numeric = part.truthy() && part.text().find_first_not_of("0123456789") == std::string::npos;
    value = item_of(value, numeric ? apply_filter("int", part, {}) : part);
  }
  return value;
}

List attributes_of(In value, const std::optional<Value>& path) {
  List items = items_of(value);
  for (Value& item : items) item = attribute_of(item, path);
  return items;
}

Value pairs_of(In value, Args /*arguments*/) {
  List pairs;
  if (!value.is_defined()) return pairs;
  for (const auto& [key, item] : value.dict()) pairs.push_back(Value::tuple({key, item}));
  return pairs;
}

/// Each item after the key by which it sorts.
Dict keyed(In value, In case_sensitive, const std::optional<Value>& path) {
  Dict entries;
  for (Value& item : items_of(value)) {
    Value key = attribute_of(item, path);
    if (key.is(Kind::String) && !case_sensitive.truthy()) key = with_case(key.string(), Case::Lower);
    entries.emplace_back(std::move(key), std::move(item));
  }
  return entries;
}

List values_of(const Dict& entries) {
  List values;
  for (const auto& [key, value] : entries) values.push_back(value);
  return values;
}

List sorted(Dict entries, bool reverse) {
  const auto before = [&](In a, In b) { return reverse ? is_less(b, a) : is_less(a, b); };
  std::ranges::stable_sort(entries, before, &Dict::value_type::first);
  return values_of(entries);
}

Value sort(In value, Args a) {
  return sorted(keyed(value, a.get(1, "case_sensitive"), a.given(2, "attribute")), a.get(0, "reverse").truthy());
}

Value sort_dict(In value, Args a) {
  const Value position = a.get(1, "by") == "value" ? 1 : 0;
  return sorted(keyed(pairs_of(value, {}), a.get(0, "case_sensitive"), position), a.get(2, "reverse").truthy());
}

template <bool kGreatest>
Value extreme(In value, Args a) {
  return item_of(sorted(keyed(value, a.get(0, "case_sensitive"), a.given(1, "attribute")), kGreatest), 0);
}

Value unique(In value, Args a) {
  Dict seen;
  for (const auto& [key, item] : keyed(value, a.get(0, "case_sensitive"), a.given(1, "attribute"))) {
    if (find_entry(seen, key) == nullptr) set_entry(seen, key, item);
  }
  return values_of(seen);
}

template <bool kKeep, bool kByAttribute>
Value select(In value, Args a) {
  const size_t test_at = kByAttribute ? 1 : 0;
  const auto test = a.given(test_at, "");
  const Arguments rest = a.after(test_at + 1);
  List kept;
  for (const Value& item : value.truthy() ? items_of(value) : List()) {
    const Value subject = kByAttribute ? attribute_of(item, a.get(0, "")) : item;
    if ((test ? apply_test(test->text(), subject, rest) : subject.truthy()) == kKeep) kept.push_back(item);
  }
  return kept;
}

Value map(In value, Args a) {
  List items = value.truthy() ? items_of(value) : List();
  size_t weight = 0;
  for (Value& item : items) {
    if (a.positional.empty()) {
      item = attribute_of(item, a.get(0, "attribute"));
      if (!item.is_defined()) item = a.given(0, "default").value_or(item);
    } else {
      item = apply_filter(a.positional[0].text(), item, a.after(1));
    }
    check_weight(weight += item.weight());
  }
  return items;
}

Value sum(In value, Args a) {
  Value total = a.get(1, "start", 0);
  if (!total.is_number()) total.mismatch("a number");
  for (const Value& item : attributes_of(value, a.given(0, "attribute"))) total = calculate("+", total, item);
  return total;
}

template <typename Number>
std::optional<Number> parsed(In value) {
  if (!value.is(Kind::String)) return std::nullopt;
  const std::string_view text = stripped(value.text(), Side::Both);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

Value to_float(In value, Args a) {
  value.require_defined();
  const auto number = value.is_number() ? value.number() : parsed<double>(value);
  return number ? *number : a.get(0, "default", 0.0);
}

Value to_integer(In value, Args a) {
  if (a.get(1, "base", 10) != 10) fail("'int' is supported only in base 10");
  if (const auto whole = value.is_whole() ? value.integer() : parsed<int64_t>(value)) return *whole;
  const double number = to_float(value, {{NAN}}).number();
  return std::abs(number) < 0x1p63 ? static_cast<int64_t>(number) : a.get(0, "default", 0);
}

MarkedText indentation(In width) { return (width.is(Kind::String) ? width : calculate("*", " ", width)).string(); }

Value indent(In value, Args a) {
  const MarkedText prefix = indentation(a.get(0, "width", 4));
  const List lines = lines_of(calculate("+", value, "\n").string());
  MarkedText out;
  for (const Value& line : lines) {
    const bool first = &line == lines.data();
    if (!first) out.append("\n");
    if (first ? a.get(1, "first").truthy() : line.truthy() || a.get(2, "blank").truthy()) out.append(prefix);
    out.append(line.string());
    check_weight(out.size());
  }
  return out;
}

/// With the arguments that `transformers` gives it, and without Jinja's escapes for HTML.
Value json(In value, Args a) {
  JsonStyle style{.ascii_only = a.get(0, "ensure_ascii").truthy(), .sort_keys = a.get(3, "sort_keys").truthy()};
  if (const auto width = a.given(1, "indent")) {
    style.indent = indentation(*width).text();
    style.item_separator = ",";
  }
  if (const auto separators = a.given(2, "separators")) {
    style.item_separator = item_of(*separators, 0).text();
    style.key_separator = item_of(*separators, 1).text();
  }
  return to_json(value, style);
}

/// Unlike the method, the filter starts words only after spaces, hyphens and opening brackets.
Value title(In value, Args /*arguments*/) {
  MarkedText out;
  bool starts_word = true;
  for (const Value& character : items_of(to_text(value))) {
    out.append(with_case(character.string(), starts_word ? Case::Upper : Case::Lower));
    starts_word = stripped(character.text(), Side::Left).find_first_not_of("-({[<") == std::string::npos;
  }
  return out;
}

Value with_default(In value, Args a) {
  const bool lacking = a.get(1, "boolean").truthy() ? !value.truthy() : !value.is_defined();
  return lacking ? a.get(0, "default_value", "") : value;
}

Value length(In value, Args /*arguments*/) { return length_of(value); }
Value string(In value, Args /*arguments*/) { return to_text(value); }
Value indexable(In value) { return value.is(Kind::String) || value.is(Kind::Sequence) ? value : items_of(value); }

Value range(Args a) {
  constexpr size_t kMostItems = 100'000;  // As in Jinja's sandbox.
  const bool from_zero = a.positional.size() == 1;
  const int64_t stop = a.get(from_zero ? 0 : 1, "").integer();
  const int64_t step = a.get(2, "", 1).integer();
  if (step == 0) fail("a range's step is zero");
  List items;
  for (int64_t i = from_zero ? 0 : a.positional[0].integer(); step > 0 ? i < stop : i > stop;) {
    if (items.size() == kMostItems) fail("a range has more than {} items", kMostItems);
    items.emplace_back(i);
    if (__builtin_add_overflow(i, step, &i)) break;
  }
  return items;
}

Value format_now(Args a) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  ::localtime_r(&now, &local);
  std::array<char, 1024> text{};
  return std::string(text.data(), std::strftime(text.data(), text.size(), a.get(0, "format").text().c_str(), &local));
}

Value raise_exception(Args a) { fail("the template refuses this input: {}", to_text(a.get(0, "message")).text()); }

}  // namespace

Value apply_filter(std::string_view name, In value, Args arguments) {
  static const std::map<std::string_view, Value (*)(In, Args)> kFilters = {
      {"abs", [](In v, Args) { return calculate("*", v, v.number() < 0 ? -1 : 1); }},
      {"count", length},
      {"d", with_default},
      {"default", with_default},
      {"dictsort", sort_dict},
      {"first", [](In v, Args) { return item_of(indexable(v), 0); }},
      {"float", to_float},
      {"indent", indent},
      {"int", to_integer},
      {"items", pairs_of},
      {"join",
       [](In v, Args a) -> Value { return joined(attributes_of(v, a.given(1, "attribute")), to_text(a.get(0, "d"))); }},
      {"last", [](In v, Args) { return item_of(indexable(v), -1); }},
      {"length", length},
      {"list", [](In v, Args) -> Value { return items_of(v); }},
      {"map", map},
      {"max", extreme<true>},
      {"min", extreme<false>},
      {"reject", select<false, false>},
      {"rejectattr", select<false, true>},
      {"reverse", [](In v, Args) { return slice_of(indexable(v), nullptr, nullptr, -1); }},
      {"safe", string},
      {"select", select<true, false>},
      {"selectattr", select<true, true>},
      {"sort", sort},
      {"string", string},
      {"sum", sum},
      {"title", title},
      {"tojson", json},
      {"trim", [](In v, Args a) { return call_string_method(to_text(v), "strip", a); }},
      {"unique", unique},
  };
  if (const auto found = kFilters.find(name); found != kFilters.end()) return found->second(value, arguments);
  if (name == "capitalize" || name == "lower" || name == "upper" || name == "replace") {
    return call_string_method(to_text(value), name, arguments);
  }
  fail("the filter '{}' is not supported", name);
}

bool apply_test(std::string_view name, In value, Args arguments) {
  static const std::map<std::string_view, Kind> kKinds = {{"boolean", Kind::Boolean}, {"callable", Kind::Callable},
                                                          {"float", Kind::Float},     {"integer", Kind::Integer},
                                                          {"mapping", Kind::Mapping}, {"none", Kind::None},
                                                          {"string", Kind::String},   {"undefined", Kind::Undefined}};
  static const std::map<std::string_view, std::string_view> kComparisons = {
      {"==", "=="}, {"eq", "=="}, {"equalto", "=="}, {"!=", "!="},        {"ne", "!="}, {"in", "in"},
      {"<", "<"},   {"lt", "<"},  {"lessthan", "<"}, {"<=", "<="},        {"le", "<="}, {">=", ">="},
      {"ge", ">="}, {">", ">"},   {"gt", ">"},       {"greaterthan", ">"}};
  if (const auto found = kKinds.find(name); found != kKinds.end()) return value.is(found->second);
  const Value other = arguments.get(0, "");
  if (const auto found = kComparisons.find(name); found != kComparisons.end())
    return compare(found->second, value, other);
  if (name == "defined") return value.is_defined();
  if (name == "number") return value.is_number();
  if (name == "true" || name == "false") return value.is(Kind::Boolean) && value.truthy() == (name == "true");
  if (name == "even" || name == "odd") return calculate("%", value, 2) == (name == "odd" ? 1 : 0);
  if (name == "divisibleby") return calculate("%", value, other) == 0;
  if (name == "sameas") return value.kind() == other.kind() && value == other;
  if (name == "iterable" || name == "sequence") {
    return value.is(Kind::String) || value.is(Kind::Sequence) || value.is(Kind::Mapping) || !value.is_defined();
  }
  fail("the test '{}' is not supported", name);
}

Value call_method(std::string_view name, In value, Args arguments) {
  if (value.is(Kind::String)) return call_string_method(value.string(), name, arguments);
  if (value.is(Kind::Mapping)) {
    if (name == "items") return pairs_of(value, {});
    if (name == "keys") return items_of(value);
    if (name == "values") return values_of(value.dict());
    if (name == "get") {
      const Value* found = find_entry(value.dict(), arguments.get(0, ""));
      return found != nullptr ? *found : arguments.get(1, "", nullptr);
    }
  }
  const Value member = item_of(value, std::string(name));
  if (!member.is_defined()) fail("the method '{}' of {} is not supported", name, value.type_name());
  return member.callable()(arguments);
}

Dict make_dict(Args arguments) {
  Dict entries;
  if (const auto base = arguments.given(0, "")) entries = base->dict();
  for (const auto& [key, value] : arguments.named) set_entry(entries, key, value);
  return entries;
}

Dict global_functions() {
  return {{"dict", Value::function(make_dict)},
          {"raise_exception", Value::function(raise_exception)},
          {"range", Value::function(range)},
          {"strftime_now", Value::function(format_now)}};
}

}  // namespace spate::hub::jinja
