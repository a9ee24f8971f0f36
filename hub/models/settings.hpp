#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace spate::hub {

class Gguf;

/// An object of a model's JSON files, or part of a GGUF file's metadata. A setting that is absent or null takes the
/// fallback; with none, or when it has the wrong type or range, an Error names the file, the key and the value.
class Settings {
 public:
  static Settings read(const std::filesystem::path& file);
  /// The keys that start with `prefix`, such as "llama.", without it.
  static Settings read(const Gguf& file, std::string_view prefix);

  bool has(std::string_view key) const;
  /// From 1 to 2^24, so that products of two can't overflow unnoticed.
  uint32_t size(std::string_view key, std::optional<uint32_t> fallback = std::nullopt) const;
  double positive(std::string_view key, std::optional<double> fallback = std::nullopt) const;
  /// From 0 to 1.
  double fraction(std::string_view key, double fallback) const;
  bool equals(std::string_view key, int number) const;
  bool is_zero(std::string_view key) const { return equals(key, 0); }
  /// Whether it is present as null, which a few settings tell from being absent.
  bool is_null(std::string_view key) const;
  bool flag(std::string_view key, bool fallback) const;
  std::string text(std::string_view key, std::optional<std::string> fallback = std::nullopt) const;
  /// A list as long as the fallback.
  std::vector<double> numbers(std::string_view key, std::span<const double> fallback) const;
  /// One token id or a list of them.
  std::vector<uint32_t> tokens(std::string_view key) const;
  /// Which items of a list equal `text`, or are true. Empty when it is absent.
  std::vector<bool> marks(std::string_view key, std::string_view text) const;
  /// Empty when it is absent.
  Settings object(std::string_view key) const;
  /// In sorted order.
  std::vector<std::string> keys() const;

  [[noreturn]] void refuse(std::string_view key, std::string_view wanted) const;

 private:
  Settings(std::shared_ptr<const nlohmann::json> object, std::string prefix)
      : object_(std::move(object)), prefix_(std::move(prefix)) {}

  std::shared_ptr<const nlohmann::json> object_;
  std::string prefix_;  ///< The file, and the keys that lead here.
};

}  // namespace spate::hub
