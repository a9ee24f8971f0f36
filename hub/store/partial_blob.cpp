#include "spate/hub/store/partial_blob.hpp"

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>

#include <fcntl.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <unistd.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/formats/mapped_file.hpp"
#include "spate/hub/store/cache.hpp"

namespace spate::hub {

PartialBlob::PartialBlob(const std::filesystem::path& blob)
    : blob_(blob),
      path_(blob.string() + ".incomplete"),
      file_(path_, O_WRONLY | O_CREAT | O_APPEND),
      size_(::lseek(file_.get(), 0, SEEK_END)) {}

void PartialBlob::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail_writing();
    bytes.remove_prefix(written);
    size_ += written;
  }
}

void PartialBlob::clear() {
  if (::ftruncate(file_.get(), 0) != 0) fail_writing();
  size_ = 0;
}

std::string PartialBlob::hash() const {
  const bool git = is_sha1(blob_.filename().string());
  const std::string prefix = git ? fmt::format("blob {}{}", size_, '\0') : "";
  const MappedFile content(path_);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), &EVP_MD_CTX_free);
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  if (!context || EVP_DigestInit(context.get(), git ? EVP_sha1() : EVP_sha256()) != 1 ||
      EVP_DigestUpdate(context.get(), prefix.data(), prefix.size()) != 1 ||
      EVP_DigestUpdate(context.get(), content.bytes().data(), content.bytes().size()) != 1 ||
      EVP_DigestFinal(context.get(), digest.data(), &size) != 1) {
    fail("OpenSSL can't compute the hash of {}", path_.string());
  }
  return fmt::format("{:02x}", fmt::join(std::span(digest).first(size), ""));
}

void PartialBlob::publish() {
  // The content reaches the disk before the name does, in case the power fails.
  if (::fsync(file_.get()) != 0 || ::rename(path_.c_str(), blob_.c_str()) != 0) fail_writing();
}

void PartialBlob::discard() { ::unlink(path_.c_str()); }

void PartialBlob::fail_writing() const { fail("can't write {}: {}", path_.string(), std::strerror(errno)); }

}  // namespace spate::hub
