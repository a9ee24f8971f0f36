#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "spate/hub/text/marked_text.hpp"

namespace spate::hub::jinja {

class Value;
struct Arguments;

using List = std::vector<Value>;
using Dict = std::vector<std::pair<Value, Value>>;  ///< In the order of insertion.
using Function = std::function<Value(const Arguments&)>;

/// What `namespace()` makes, and the only thing that a template can change.
struct Namespace {
  Dict members;
};

/// A value's weight is its bytes of text, and this much more for each item. It bounds memory, and measures work.
inline constexpr size_t kItemWeight = 64;
inline constexpr size_t kMostWeight = size_t{1} << 26;
/// Throws an Error above kMostWeight.
void check_weight(size_t weight);

/// An immutable value with Python's meaning. Copies share their content.
class Value {
 public:
  /// Using it in an operation is an error that gives the reason.
  struct Undefined {
    std::string reason;
  };
  enum class Kind : uint8_t {
    Undefined,
    None,
    Boolean,
    Integer,
    Float,
    String,
    Sequence,
    Mapping,
    Namespace,
    Callable
  };

  Value() : content_(Undefined{}) {}
  Value(Undefined undefined) : content_(std::move(undefined)) {}
  Value(std::nullptr_t) : content_(nullptr) {}
  template <std::same_as<bool> Bool>
  Value(Bool value) : content_(value) {}
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool>)
  Value(Integer value) : content_(static_cast<int64_t>(value)) {}
  Value(double value) : content_(value) {}
  Value(MarkedText text);
  Value(std::string text) : Value(MarkedText(std::move(text))) {}
  Value(const char* text) : Value(std::string(text)) {}
  Value(List items);
  Value(Dict entries);
  /// The evaluator owns namespaces, as they may refer to each other.
  explicit Value(Namespace& space) : content_(&space) {}
  static Value tuple(List items);
  static Value function(Function function);

  Kind kind() const { return static_cast<Kind>(content_.index()); }
  bool is(Kind wanted) const { return kind() == wanted; }
  bool is_defined() const { return !is(Kind::Undefined); }
  bool is_whole() const { return is(Kind::Boolean) || is(Kind::Integer); }
  bool is_number() const { return is_whole() || is(Kind::Float); }
  bool is_tuple() const { return is_tuple_; }
  std::string_view type_name() const;
  size_t weight() const { return weight_; }

  // Each throws an Error for a value of another kind.
  int64_t integer() const;
  double number() const;
  const MarkedText& string() const;
  const std::string& text() const { return string().text(); }
  const List& list() const;
  const Dict& dict() const;
  Namespace& space() const;
  const Function& callable() const;
  void require_defined() const;
  [[noreturn]] void mismatch(std::string_view wanted) const;

  bool truthy() const;
  bool operator==(const Value& other) const;

 private:
  void include(const Value& item);
  template <typename Alternative>
  const Alternative& expect(std::string_view wanted) const;

  std::variant<Undefined, std::nullptr_t, bool, int64_t, double, std::shared_ptr<const MarkedText>,
               std::shared_ptr<const List>, std::shared_ptr<const Dict>, Namespace*, std::shared_ptr<const Function>>
      content_;
  size_t weight_ = 0;
  uint16_t depth_ = 0;
  bool is_tuple_ = false;
};

const Value* find_entry(const Dict& entries, const Value& key);
/// By a string key, without making a Value of it.
const Value* find_named(const Dict& entries, std::string_view name);
void set_entry(Dict& entries, Value key, Value value);

struct Arguments {
  List positional;
  Dict named;

  /// The argument at that position or with that name.
  Value get(size_t position, std::string_view name, Value otherwise = {}) const;
  /// The same, where None too means that none is given.
  std::optional<Value> given(size_t position, std::string_view name) const;
  /// Those after the first `count` positions.
  Arguments after(size_t count) const;
};

}  // namespace spate::hub::jinja
