#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "spate/dsl/check/observer.hpp"

namespace spate::dsl::editor {

/// Distinct texts, in the order in which they were met.
struct Variety {
  std::vector<std::string> texts;
  bool has_more = false;  ///< Than are kept.

  void add(std::string text);
  void add(const Variety& other);
  bool empty() const { return texts.empty(); }
  std::string joined(std::string_view separator) const;
};

/// All that one name has stood for.
struct Meanings {
  Variety types;
  Variety values;        ///< Of the constants and the types among them.
  bool varies = false;   ///< Some had no such value.
  bool is_type = false;  ///< Some was a type.
  std::vector<const syntax::Function*> functions;
  bool callable = false;

  void add(const Meanings& other);
};

/// All that has stood before the dot of one member.
struct Wholes {
  std::set<const syntax::Object*> objects;
  std::set<std::string> structs;
  std::map<std::string, Variety> members;  ///< Those of the structs, with their types.
  uint32_t components = 0;                 ///< Of the widest vector.
  bool known = false;
};

/// What checking a program's kernels has shown.
class Facts final : public Observer {
 public:
  /// Each is empty for a place that was never reached.
  const Meanings& meanings(const Span& name) const { return found_in(meanings_, name); }
  const Wholes& wholes(const Span& member) const { return found_in(wholes_, member); }
  /// Such as "(x: f32) -> f32". The place is that of a call, or of a function for all its calls.
  const Variety& signatures(const Span& place) const { return found_in(signatures_, place); }

  void named(Context& context, const Span& name, const Item& item) override;
  void opened(Context& context, const Span& member, const Item& whole) override;
  void called(Context& context, const Span& call, const Item& callee, std::span<const Operand> arguments,
              const Item& result) override;
  void entered(const syntax::Function& function) override { entered_.insert(&function); }
  bool has_entered(const syntax::Function& function) const override { return entered_.contains(&function); }

 private:
  struct HashSpan {
    size_t operator()(const Span& span) const { return (size_t{span.line} << 10) + span.column; }
  };
  template <typename Fact>
  using Table = std::unordered_map<Span, Fact, HashSpan>;

  template <typename Fact>
  static const Fact& found_in(const Table<Fact>& table, const Span& span) {
    static const Fact kNone;
    const auto found = table.find(span);
    return found != table.end() ? found->second : kNone;
  }

  Table<Meanings> meanings_;
  Table<Wholes> wholes_;
  Table<Variety> signatures_;
  std::unordered_set<const syntax::Function*> entered_;
};

}  // namespace spate::dsl::editor
