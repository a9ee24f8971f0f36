#include "spate/hub/formats/descriptor.hpp"

#include <cerrno>
#include <cstring>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub {

// Without O_NONBLOCK, opening a pipe would wait for a writer.
Descriptor::Descriptor(const std::filesystem::path& path, int flags)
    : number_(::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666)) {
  if (number_ < 0) fail("can't open {}: {}", path.string(), std::strerror(errno));
  struct stat status{};
  if (::fstat(number_, &status) != 0 || !S_ISREG(status.st_mode)) {
    ::close(number_);
    fail("{} is not a regular file", path.string());
  }
}

Descriptor::~Descriptor() { ::close(number_); }

}  // namespace spate::hub
