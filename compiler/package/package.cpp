#include "spate/compiler/package/package.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/package/hash.hpp"
#include "spate/compiler/package/records.hpp"

namespace spate {
namespace {

// Every version has this envelope, so that a damaged package can be told from a later one:
// the magic, a u32 version, the u64 size of the file, the body, and the u64 XXH3 of all that comes before it.
constexpr std::string_view kMagic = "SPATEPKG";
constexpr size_t kVersionAt = kMagic.size();
constexpr size_t kSizeAt = kVersionAt + sizeof(uint32_t);
constexpr size_t kBodyAt = kSizeAt + sizeof(uint64_t);
constexpr size_t kEnvelopeBytes = kBodyAt + sizeof(uint64_t);

template <typename Integer>
void append_little_endian(std::string& bytes, Integer value) {
  for (size_t index = 0; index < sizeof(Integer); ++index) bytes += static_cast<char>(value >> (8 * index));
}

template <typename Integer>
Integer little_endian_at(std::string_view bytes, size_t at) {
  Integer value = 0;
  for (size_t index = 0; index < sizeof(Integer); ++index) {
    value |= Integer{static_cast<unsigned char>(bytes[at + index])} << (8 * index);
  }
  return value;
}

std::string_view open_envelope(std::string_view bytes, const std::string& name) {
  if (bytes.empty()) fail("{} is not a Spate package: it is empty", name);
  if (!kMagic.starts_with(bytes.substr(0, kMagic.size()))) {
    fail("{} is not a Spate package: it doesn't start with {:?}", name, kMagic);
  }
  if (bytes.size() < kEnvelopeBytes) fail("{} is damaged: it has only {} bytes", name, bytes.size());
  const auto size = little_endian_at<uint64_t>(bytes, kSizeAt);
  if (size != bytes.size()) fail("{} is damaged: it has {} bytes, and should have {}", name, bytes.size(), size);
  const size_t checksum_at = size - sizeof(uint64_t);
  if (little_endian_at<uint64_t>(bytes, checksum_at) != content_hash(bytes.substr(0, checksum_at))) {
    fail("{} is damaged: its checksum doesn't match its content", name);
  }
  const auto version = little_endian_at<uint32_t>(bytes, kVersionAt);
  if (version != kPackageVersion) {
    fail("{} is a package of version {}, and this Spate reads version {}; compile its kernels again", name, version,
         kPackageVersion);
  }
  return bytes.substr(kBodyAt, size - kEnvelopeBytes);
}

}  // namespace

uint64_t content_hash(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string encode_package(const Package& package) {
  ByteWriter writer;
  writer.number(package.kernels.size());
  for (const CompiledKernel& kernel : package.kernels) records::write_kernel(writer, kernel);
  const std::string body = writer.take();

  std::string bytes(kMagic);
  bytes.reserve(kEnvelopeBytes + body.size());
  append_little_endian(bytes, kPackageVersion);
  append_little_endian<uint64_t>(bytes, kEnvelopeBytes + body.size());
  bytes += body;
  append_little_endian(bytes, content_hash(bytes));
  return bytes;
}

Package decode_package(std::string_view bytes, const std::string& name) {
  ByteReader reader(open_envelope(bytes, name), name);
  Package package;
  for (size_t left = reader.count(); left > 0; --left) package.kernels.push_back(records::read_kernel(reader));
  reader.expect_end();
  return package;
}

}  // namespace spate
