#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

namespace spate::hub {

/// A whole file, mapped read-only. Moving it leaves the bytes where they are.
class MappedFile {
 public:
  /// Throws an Error that names the file and the cause.
  explicit MappedFile(const std::filesystem::path& path);

  std::span<const std::byte> bytes() const { return std::as_bytes(std::span(text())); }
  std::string_view text() const { return {data_.get(), data_ ? data_.get_deleter().size : 0}; }

 private:
  struct Unmap {
    size_t size;
    void operator()(char* data) const;
  };

  std::unique_ptr<char, Unmap> data_;
};

}  // namespace spate::hub
