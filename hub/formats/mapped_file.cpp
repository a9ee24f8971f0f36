#include "spate/hub/formats/mapped_file.hpp"

#include <cerrno>
#include <cstring>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/formats/descriptor.hpp"

namespace spate::hub {

MappedFile::MappedFile(const std::filesystem::path& path) {
  const Descriptor file(path, O_RDONLY);
  const auto size = static_cast<size_t>(::lseek(file.get(), 0, SEEK_END));
  if (size == 0) return;
  void* data = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (data == MAP_FAILED) fail("can't map the {} bytes of {}: {}", size, path.string(), std::strerror(errno));
  data_ = {static_cast<char*>(data), Unmap{size}};
}

void MappedFile::Unmap::operator()(char* data) const { ::munmap(data, size); }

}  // namespace spate::hub
