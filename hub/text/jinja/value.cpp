#include "spate/hub/text/jinja/value.hpp"

#include <algorithm>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub::jinja {
namespace {

// Printing, comparing and destroying a value recurse.
constexpr uint16_t kMostNesting = 160;

}  // namespace

void check_weight(size_t weight) {
  if (weight > kMostWeight) fail("a value grows past {} MiB", kMostWeight >> 20);
}

Value::Value(MarkedText text) : weight_(text.size()) {
  check_weight(weight_);
  content_ = std::make_shared<const MarkedText>(std::move(text));
}

Value::Value(List items) {
  for (const Value& item : items) include(item);
  content_ = std::make_shared<const List>(std::move(items));
}

Value::Value(Dict entries) {
  for (const auto& [key, value] : entries) {
    include(key);
    include(value);
  }
  content_ = std::make_shared<const Dict>(std::move(entries));
}

Value Value::tuple(List items) {
  Value result(std::move(items));
  result.is_tuple_ = true;
  return result;
}

Value Value::function(Function function) {
  Value result;
  result.content_ = std::make_shared<const Function>(std::move(function));
  return result;
}

void Value::include(const Value& item) {
  weight_ += kItemWeight + item.weight_;
  check_weight(weight_);
  depth_ = std::max<uint16_t>(depth_, item.depth_ + 1);
  if (depth_ > kMostNesting) fail("a value nests more than {} deep", kMostNesting);
}

std::string_view Value::type_name() const {
  static constexpr std::string_view kNames[] = {"undefined", "none",   "a boolean", "an integer",  "a float",
                                                "a string",  "a list", "a dict",    "a namespace", "a function"};
  return is_tuple_ ? "a tuple" : kNames[content_.index()];
}

void Value::require_defined() const {
  if (const auto* undefined = std::get_if<Undefined>(&content_)) {
    fail("{}", undefined->reason.empty() ? "a value is missing" : undefined->reason);
  }
}

void Value::mismatch(std::string_view wanted) const {
  require_defined();
  fail("expected {}, found {}", wanted, type_name());
}

template <typename Alternative>
const Alternative& Value::expect(std::string_view wanted) const {
  const auto* found = std::get_if<Alternative>(&content_);
  if (found == nullptr) mismatch(wanted);
  return *found;
}

int64_t Value::integer() const { return is(Kind::Boolean) ? int64_t{truthy()} : expect<int64_t>("an integer"); }
double Value::number() const { return is_whole() ? static_cast<double>(integer()) : expect<double>("a number"); }
const MarkedText& Value::string() const { return *expect<std::shared_ptr<const MarkedText>>("a string"); }
const List& Value::list() const { return *expect<std::shared_ptr<const List>>("a list"); }
const Dict& Value::dict() const { return *expect<std::shared_ptr<const Dict>>("a dict"); }
Namespace& Value::space() const { return *expect<Namespace*>("a namespace"); }
const Function& Value::callable() const { return *expect<std::shared_ptr<const Function>>("a function"); }

bool Value::truthy() const {
  switch (kind()) {
    case Kind::Undefined:
    case Kind::None: return false;
    case Kind::Boolean: return std::get<bool>(content_);
    case Kind::Integer:
    case Kind::Float: return number() != 0;
    case Kind::String:
    case Kind::Sequence:
    case Kind::Mapping: return weight_ > 0;
    default: return true;
  }
}

bool Value::operator==(const Value& other) const {
  if (is_whole() && other.is_whole()) return integer() == other.integer();
  if (is_number() && other.is_number()) return number() == other.number();
  if (kind() != other.kind() || is_tuple_ != other.is_tuple_ || weight_ != other.weight_) return false;
  switch (kind()) {
    case Kind::String: return text() == other.text();
    case Kind::Sequence: return list() == other.list();
    case Kind::Mapping:
      return dict().size() == other.dict().size() && std::ranges::all_of(dict(), [&](const auto& entry) {
               const Value* counterpart = find_entry(other.dict(), entry.first);
               return counterpart != nullptr && *counterpart == entry.second;
             });
    case Kind::Namespace: return &space() == &other.space();
    case Kind::Callable: return &callable() == &other.callable();
    default: return true;
  }
}

const Value* find_entry(const Dict& entries, const Value& key) {
  const auto found = std::ranges::find_if(entries, [&](const auto& entry) { return entry.first == key; });
  return found == entries.end() ? nullptr : &found->second;
}

const Value* find_named(const Dict& entries, std::string_view name) {
  for (const auto& [key, value] : entries) {
    if (key.is(Value::Kind::String) && key.text() == name) return &value;
  }
  return nullptr;
}

void set_entry(Dict& entries, Value key, Value value) {
  // Look-ups are linear.
  constexpr size_t kMostEntries = 4096;
  for (auto& entry : entries) {
    if (entry.first != key) continue;
    entry.second = std::move(value);
    return;
  }
  if (entries.size() == kMostEntries) fail("a dict grows past {} entries", kMostEntries);
  entries.emplace_back(std::move(key), std::move(value));
}

Value Arguments::get(size_t position, std::string_view name, Value otherwise) const {
  if (position < positional.size()) return positional[position];
  if (const Value* found = find_named(named, name)) return *found;
  return otherwise;
}

std::optional<Value> Arguments::given(size_t position, std::string_view name) const {
  Value value = get(position, name, nullptr);
  return value.is(Value::Kind::None) ? std::nullopt : std::optional(std::move(value));
}

Arguments Arguments::after(size_t count) const {
  return {List(positional.begin() + static_cast<ptrdiff_t>(std::min(count, positional.size())), positional.end()),
          named};
}

}  // namespace spate::hub::jinja
