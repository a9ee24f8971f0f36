#pragma once

#include <compare>
#include <cstdint>
#include <deque>

namespace spate::ir {

/// An index into the arena of T. The default one is "none".
template <typename T>
struct Handle {
  uint32_t index = UINT32_MAX;

  explicit operator bool() const { return index != UINT32_MAX; }
  auto operator<=>(const Handle&) const = default;
};

/// Only grows, so handles and references stay good while a pass adds to it.
template <typename T>
class Arena {
 public:
  Handle<T> add(T item) {
    items_.push_back(std::move(item));
    return {size() - 1};
  }
  T& operator[](Handle<T> handle) { return items_[handle.index]; }
  const T& operator[](Handle<T> handle) const { return items_[handle.index]; }
  uint32_t size() const { return static_cast<uint32_t>(items_.size()); }
  bool holds(Handle<T> handle) const { return handle.index < items_.size(); }

  auto begin() { return items_.begin(); }
  auto end() { return items_.end(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }

 private:
  std::deque<T> items_;
};

}  // namespace spate::ir
