#pragma once

#include <filesystem>

namespace spate::hub {

/// An open regular file.
class Descriptor {
 public:
  /// Takes the flags of `open`. Throws an Error that names the file and the cause.
  Descriptor(const std::filesystem::path& path, int flags);
  ~Descriptor();
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int get() const { return number_; }

 private:
  int number_;
};

}  // namespace spate::hub
