#include "spate/dsl/eval/item.hpp"

#include "spate/compiler/base/fail.hpp"

namespace spate::dsl {
namespace {

class Identity {
 public:
  explicit Identity(std::string& key) : key_(key) {}

  void operator()(const Integer& number) { add(number.exact, number.alone(), number.origin); }
  void operator()(const Real& number) { add(number.bits); }
  void operator()(const ir::Literal& constant) { add(constant.scalar, constant.count, constant.bits); }
  void operator()(const Aggregate& constant) { add(constant.type, constant.parts); }
  void operator()(ir::TypeId type) { add(type); }
  void operator()(const Text& text) { add_text(text.value); }
  void operator()(const List& list) { add(list.elements); }
  void operator()(const Object* object) { add(object); }
  void operator()(const Function& code) { add(code.source, code.scope.locals, code.scope.self); }
  void operator()(const Builtin& builtin) { add_text(builtin.name); }
  void operator()(const MatrixWord& word) { add_text(word.name); }
  void operator()(const Grid& grid) { add(grid.call); }
  void operator()(const Resource& resource) {
    add(resource.space, resource.type, resource.writable);
    add_text(resource.name);
  }
  void operator()(const Namespace& names) {
    add(names.unit);
    add_text(names.path);
  }
  void operator()(const auto& /*other*/) {}

 private:
  template <typename... Parts>
  void add(const Parts&... parts) {
    (add_bytes(static_cast<const void*>(&parts), sizeof(std::array<Parts, 1>)), ...);
  }
  void add_bytes(const void* bytes, size_t count) { key_.append(static_cast<const char*>(bytes), count); }
  void add_text(std::string_view text) {
    add(text.size());
    key_ += text;
  }

  std::string& key_;
};

}  // namespace

std::optional<bool> Item::truth() const {
  const auto* constant = as<ir::Literal>();
  if (constant == nullptr || constant->scalar != Scalar::Bool || constant->count != 1) return std::nullopt;
  return constant->bits[0] != 0;
}

std::optional<Wide> Item::integer() const {
  if (const auto* number = as<Integer>()) return number->exact;
  const auto* constant = as<ir::Literal>();
  if (constant == nullptr || !is_integer(constant->scalar) || constant->count != 1) return std::nullopt;
  return value_of(*constant);
}

Item settle(const Item& item) {
  if (const auto* number = item.as<Integer>()) return settle(*number);
  if (const auto* number = item.as<Real>()) return settle(*number);
  return item;
}

void append_identity(std::string& key, const Item& item) {
  if (!item.is_known()) bug("a run-time value has no identity at compile time");
  key += static_cast<char>(item.value.index());
  std::visit(Identity(key), item.value);
}

}  // namespace spate::dsl
