#pragma once

#include <utility>

namespace spate::dsl {

/// Puts a variable back as it was when the scope ends, however it ends.
template <typename T>
class [[nodiscard]] Restore {
 public:
  explicit Restore(T& variable) : variable_(variable), saved_(variable) {}
  Restore(T& variable, T value) : variable_(variable), saved_(std::exchange(variable, std::move(value))) {}
  ~Restore() { variable_ = std::move(saved_); }
  Restore(const Restore&) = delete;
  Restore& operator=(const Restore&) = delete;

 private:
  T& variable_;
  T saved_;
};

}  // namespace spate::dsl
