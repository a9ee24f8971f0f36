#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "spate/hub/formats/descriptor.hpp"

namespace spate::hub {

/// A blob being written. It is BLOB.incomplete, which outlives the process, until it is whole and verified.
/// Hold the blob's lock.
class PartialBlob {
 public:
  explicit PartialBlob(const std::filesystem::path& blob);

  uint64_t size() const { return size_; }
  void append(std::string_view bytes);
  void clear();

  /// The hash of the kind that the blob's name is: SHA-256, or Git's SHA-1.
  std::string hash() const;
  void publish();
  void discard();

 private:
  [[noreturn]] void fail_writing() const;

  std::filesystem::path blob_;
  std::filesystem::path path_;
  Descriptor file_;
  uint64_t size_;
};

}  // namespace spate::hub
