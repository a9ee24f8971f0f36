#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "spate/compiler/base/attributes.hpp"

namespace spate {

/// Writes the binary formats: numbers in LEB128, texts after their length.
class ByteWriter {
 public:
  void number(uint64_t value);
  void text(std::string_view value);
  template <typename Enum>
  void choice(Enum value) {
    number(std::to_underlying(value));
  }
  void attributes(const Attributes& value);

  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

/// Reads what ByteWriter wrote. Anything short or out of range throws an Error saying that `subject` is damaged.
class ByteReader {
 public:
  ByteReader(std::string_view bytes, std::string subject) : rest_(bytes), subject_(std::move(subject)) {}

  uint64_t number(uint64_t most = UINT64_MAX);
  uint32_t word() { return static_cast<uint32_t>(number(UINT32_MAX)); }
  bool flag() { return number(1) != 0; }
  /// A number of items that take a byte or more each, so it is safe to allocate for.
  size_t count() { return number(rest_.size()); }
  std::string_view text();
  template <typename Enum>
  Enum choice(Enum last) {
    return static_cast<Enum>(number(std::to_underlying(last)));
  }
  Attributes attributes();

  void expect_end() const;
  [[noreturn]] void damaged(std::string_view cause) const;

 private:
  std::string_view rest_;
  std::string subject_;
};

}  // namespace spate
