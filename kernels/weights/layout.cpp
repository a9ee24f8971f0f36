#include "spate/kernels/weights/layout.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "spate/compiler/base/fail.hpp"

namespace spate::kernels {
namespace {

constexpr uint32_t kPieceBytes = 16;
constexpr uint32_t kBlockGroups = 8;
constexpr uint32_t kLowNibbles = 0x0F0F0F0F;

/// Sizes are in bytes for each group.
struct WeightFormat {
  std::string_view dtype;
  uint32_t codes;
  uint32_t high = 0;
  uint32_t scales = 0;
  uint32_t block_groups = 1;
  uint32_t block_scale = 0;  ///< For each block.

  uint32_t block_bytes() const { return (block_groups * (codes + high + scales)) + block_scale; }
};
constexpr std::array<WeightFormat, 11> kWeightFormats{{{"f32", 128},
                                                       {"f16", 64},
                                                       {"bf16", 64},
                                                       {"q8_0", 32, 0, 2},
                                                       {"q4_0", 16, 0, 2},
                                                       {"q4_1", 16, 0, 4},
                                                       {"q5_0", 16, 4, 2},
                                                       {"q5_1", 16, 4, 4},
                                                       {"q4_k", 16, 0, 2, kBlockGroups},
                                                       {"q5_k", 16, 4, 2, kBlockGroups},
                                                       {"q6_k", 16, 8, 2, kBlockGroups, 2}}};

const WeightFormat& format_of(WeightType type) { return kWeightFormats.at(std::to_underlying(type)); }

/// Where each plane starts.
struct Planes {
  Planes(const WeightFormat& format, uint64_t groups)
      : high(groups * format.codes),
        scales(high + in_pieces(groups * format.high)),
        blocks(scales + in_pieces(groups * format.scales)),
        end(blocks + in_pieces(groups / format.block_groups * format.block_scale)) {}

  static uint64_t in_pieces(uint64_t bytes) { return (bytes + kPieceBytes - 1) / kPieceBytes * kPieceBytes; }

  uint64_t high;
  uint64_t scales;
  uint64_t blocks;
  uint64_t end;
};

uint32_t word_at(const std::byte* bytes, size_t at) {
  uint32_t word = 0;
  std::memcpy(&word, bytes + at, sizeof word);
  return word;
}

/// A group's codes, four in each word.
using Codes = std::array<uint32_t, 8>;

class RowWriter {
 public:
  RowWriter(WeightType type, size_t groups, std::byte* row)
      : type_(type), format_(format_of(type)), groups_(groups), planes_(format_, groups), row_(row) {}

  void put_block(const std::byte* block, size_t group) const {
    if (format_.block_groups == 1) return put_group(block, group);
    if (type_ == WeightType::Q6_K) return put_six_bit_block(block, group);
    put_block_with_header(block, group);
  }

 private:
  void put(uint64_t at, const void* bytes, size_t count) const { std::memcpy(row_ + at, bytes, count); }

  /// In a file: the scales, one word of fifth bits in the codes' order, and the codes.
  void put_group(const std::byte* block, size_t group) const {
    put(planes_.scales + (group * format_.scales), block, format_.scales);
    const std::byte* codes = block + format_.scales + format_.high;
    put(group * kPieceBytes, codes, kPieceBytes);
    if (type_ == WeightType::Q8_0) put((groups_ + group) * kPieceBytes, codes + kPieceBytes, kPieceBytes);
    if (format_.high == 0) return;
    uint32_t high = 0;
    for (uint32_t quad = 0; quad < 8; ++quad) {
      const uint32_t bits = word_at(block, format_.scales) >> (4 * quad) & 15;
      high |= (bits * 0x00204081 & 0x01010101) << quad;
    }
    put(planes_.high + (group * 4), &high, 4);
  }

  void put_codes(const Codes& codes, size_t group) const {
    std::array<uint32_t, 4> low{};
    std::array<uint32_t, 2> high{};
    for (uint32_t quad = 0; quad < 8; ++quad) {
      low[quad % 4] |= (codes[quad] & kLowNibbles) << (quad / 4 * 4);
      const uint32_t rest = codes[quad] >> 4 & 0x03030303;
      if (format_.high == 4) high[0] |= rest << quad;
      if (format_.high == 8) high[quad / 4] |= rest << (quad % 4 * 2);
    }
    put(group * kPieceBytes, low.data(), sizeof low);
    if (format_.high != 0) put(planes_.high + (group * format_.high), high.data(), format_.high);
  }

  /// In a file: two f16s, 12 bytes of 6-bit scales and minima, 32 bytes with a fifth bit of each group, and 32 bytes
  /// for each pair of groups.
  void put_block_with_header(const std::byte* block, size_t first) const {
    constexpr size_t kHeaderBytes = 16;
    const auto packed = [&](size_t i) { return std::to_integer<uint32_t>(block[4 + i]); };
    const size_t nibbles = kHeaderBytes + (size_t{format_.high} * kBlockGroups);
    std::array<uint32_t, 4> header{word_at(block, 0)};
    for (size_t group = 0; group < kBlockGroups; ++group) {
      const bool early = group < 4;
      const uint32_t scale = early ? packed(group) & 63 : (packed(group + 4) & 15) | (packed(group - 4) >> 6 << 4);
      const uint32_t minimum = early ? packed(group + 4) & 63 : (packed(group + 4) >> 4) | (packed(group) >> 6 << 4);
      header[1] |= (scale & 15) << (4 * group);
      header[2] |= (minimum & 15) << (4 * group);
      header[3] |= ((scale >> 4) | (minimum >> 4 << 2)) << (4 * group);

      Codes codes{};
      for (size_t quad = 0; quad < 8; ++quad) {
        codes[quad] = word_at(block, nibbles + (group / 2 * 32) + (4 * quad)) >> (group % 2 * 4) & kLowNibbles;
        if (format_.high != 0) codes[quad] |= (word_at(block, kHeaderBytes + (4 * quad)) >> group & 0x01010101) << 4;
      }
      put_codes(codes, first + group);
    }
    put(planes_.scales + (first * format_.scales), header.data(), sizeof header);
  }

  /// In a file: 64 bytes of nibbles for each four groups, 32 bytes of high bits for each four, 16 i8s and an f16.
  void put_six_bit_block(const std::byte* block, size_t first) const {
    constexpr size_t kHigh = 128;
    constexpr size_t kScales = 192;
    for (size_t group = 0; group < kBlockGroups; ++group) {
      Codes codes{};
      for (size_t quad = 0; quad < 8; ++quad) {
        const uint32_t low = word_at(block, (group / 4 * 64) + (group % 2 * 32) + (4 * quad)) >> (group % 4 / 2 * 4);
        const uint32_t high = word_at(block, kHigh + (group / 4 * 32) + (4 * quad)) >> (group % 4 * 2);
        codes[quad] = (low & kLowNibbles) | ((high & 0x03030303) << 4);
      }
      put_codes(codes, first + group);
    }
    put(planes_.scales + (first * format_.scales), block + kScales, kPieceBytes);
    put(planes_.blocks + (first / kBlockGroups * format_.block_scale), block + kScales + kPieceBytes, 2);
  }

  WeightType type_;
  const WeightFormat& format_;
  size_t groups_;
  Planes planes_;
  std::byte* row_;
};

}  // namespace

std::string_view dtype_of(WeightType type) { return format_of(type).dtype; }

std::optional<WeightType> weight_type_named(std::string_view dtype) {
  const auto* found = std::ranges::find(kWeightFormats, dtype, &WeightFormat::dtype);
  if (found == kWeightFormats.end()) return std::nullopt;
  return static_cast<WeightType>(found - kWeightFormats.begin());
}

uint64_t row_bytes(WeightType type, uint32_t columns) {
  return Planes(format_of(type), padded(columns) / kGroupColumns).end;
}

void lay_out_row(WeightType type, uint32_t columns, std::span<const std::byte> stored, std::span<std::byte> row) {
  const WeightFormat& format = format_of(type);
  const uint32_t block_columns = format.block_groups * kGroupColumns;
  const bool floats = format.scales == 0;
  if ((!floats && columns % block_columns != 0) || row.size() != row_bytes(type, columns) ||
      stored.size() * block_columns != uint64_t{columns} * format.block_bytes()) {
    fail("a row of {} numbers of {} can't be {} bytes in a file and {} on a device", columns, format.dtype,
         stored.size(), row.size());
  }
  const uint32_t groups = columns / kGroupColumns;
  std::ranges::fill(row.subspan(floats ? stored.size() : size_t{groups} * format.codes), std::byte{});
  if (floats) {
    std::ranges::copy(stored, row.begin());
    return;
  }
  const RowWriter writer(type, groups, row.data());
  for (size_t block = 0; block < groups / format.block_groups; ++block) {
    writer.put_block(&stored[block * format.block_bytes()], block * format.block_groups);
  }
}

}  // namespace spate::kernels
