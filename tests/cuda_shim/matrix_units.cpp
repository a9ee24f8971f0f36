#include "spate/tests/cuda_shim/matrix_units.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>
#include <utility>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/scalar.hpp"

namespace spate::test::cuda_shim {
namespace {

constexpr uint32_t kTerms = 16;
constexpr uint32_t kSwizzlePeriod = 1024;

template <typename T = uint32_t>
T& operand(void* const* operands, size_t index) {
  return *static_cast<T*>(operands[index]);
}

uint32_t number_after(std::string_view text, std::string_view prefix) {
  return static_cast<uint32_t>(std::stoul(std::string(text.substr(text.find(prefix) + prefix.size()))));
}

float widen(bool bf16, uint32_t bits) {
  return bf16 ? BFloat16{static_cast<uint16_t>(bits)}.value() : Half{static_cast<uint16_t>(bits)}.value();
}

/// The bits of the address from 7 up change those from 4 up.
uint32_t swizzled(uint32_t address, uint32_t width) { return address ^ ((address >> 7) % (width / 16) * 16); }

/// Two rows of a, from the 4 words that each lane has.
using Rows = std::array<std::array<float, kTerms>, 2>;
Rows rows_of(bool bf16, const std::vector<std::array<uint32_t, 32>>& words, uint32_t lane) {
  Rows rows{};
  for (uint32_t i = 0; i < 2 * kTerms; ++i) {
    const uint32_t term = i % kTerms;
    const uint32_t word = words[(i / kTerms) + (term / 8 * 2)][(lane / 4 * 4) + (term % 8 / 2)];
    rows.at(i / kTerms).at(term) = widen(bf16, word >> (term % 2 * 16));
  }
  return rows;
}

/// Sum i of a lane is in the row and column that PTX's fragments give it.
void add_products(const std::vector<float*>& sums, const Rows& a, uint32_t lane,
                  const std::function<float(uint32_t column, uint32_t term)>& b) {
  for (uint32_t i = 0; i < sums.size(); ++i) {
    const uint32_t column = (i / 4 * 8) + (lane % 4 * 2) + (i % 2);
    for (uint32_t term = 0; term < kTerms; ++term) *sums[i] += a.at(i / 2 % 2).at(term) * b(column, term);
  }
}

std::vector<float*> sums_among(void* const* operands, uint32_t count) {
  std::vector<float*> sums(count);
  for (uint32_t i = 0; i < count; ++i) sums[i] = &operand<float>(operands, i);
  return sums;
}

}  // namespace

void MatrixUnits::Queue::finish_all_but(uint32_t count) {
  for (; groups.size() > count + 1; groups.pop_front()) {
    for (const Work& work : groups.front()) work();
  }
}

void MatrixUnits::Barrier::settle() {
  if (pending != 0 || bytes != 0) return;
  pending = arrivals;
  ++phase;
}

uint32_t MatrixUnits::shared_address(const void* place) {
  const auto address = std::bit_cast<uintptr_t>(place);
  if (base_ == 0) base_ = (address / kSwizzlePeriod - 1) * kSwizzlePeriod;
  return static_cast<uint32_t>(address - base_);
}

std::byte* MatrixUnits::shared(uint32_t address, uint32_t alignment) const {
  if (address % alignment != 0) scheduler_.fault("a misaligned shared address");
  return std::bit_cast<std::byte*>(base_ + static_cast<uintptr_t>(static_cast<int32_t>(address)));
}

uint16_t MatrixUnits::half_at(uint32_t address) const {
  uint16_t bits = 0;
  std::memcpy(&bits, shared(address, 2), sizeof bits);
  return bits;
}

std::vector<std::array<uint32_t, 32>> MatrixUnits::gather(Operands operands, uint32_t count) {
  std::vector<std::array<uint32_t, 32>> words(count);
  for (uint32_t i = 0; i < count; ++i) {
    std::copy_n(scheduler_.exchange(UINT32_MAX, operand(operands, i)), 32, words[i].begin());
  }
  return words;
}

void MatrixUnits::run(std::string_view text, Operands operands) {
  Queue& queue = (text.starts_with("wgmma") ? products_ : copies_)[scheduler_.current()];
  if (text.contains("mbarrier.")) return on_barrier(text, operands);
  if (text.contains(".commit_group")) return queue.groups.push_back({});
  if (text.contains(".wait_group")) return queue.finish_all_but(number_after(text, " "));
  if (text.starts_with("cp.async.c")) return copy_chunk(number_after(text, "[%1], "), operands);
  if (text.starts_with("cp.async.bulk.tensor.3d")) return copy_box(operands);
  if (text.starts_with("ldmatrix")) return load_matrices(text, operands);
  if (text.starts_with("mma.sync.aligned.m16n8k16")) return multiply_in_warp(text, operands);
  if (text.starts_with("wgmma.mma_async")) return multiply_in_warpgroup(text, operands);
  if (!text.contains("fence")) scheduler_.fault("an instruction that the shim lacks");
}

void MatrixUnits::finish_block() {
  const auto is_busy = [](const auto& entry) {
    return std::ranges::any_of(entry.second.groups, [](const std::vector<Work>& group) { return !group.empty(); });
  };
  if (std::ranges::any_of(copies_, is_busy) || std::ranges::any_of(products_, is_busy) ||
      std::ranges::any_of(barriers_, [](const auto& entry) { return !entry.second.copies.empty(); })) {
    fail("a block ended while a copy or a product was in flight");
  }
  copies_.clear();
  products_.clear();
  barriers_.clear();
}

MatrixUnits::Barrier& MatrixUnits::barrier_at(uint32_t address) {
  if (!barriers_.contains(address)) scheduler_.fault("an mbarrier that wasn't initialised");
  return barriers_[address];
}

void MatrixUnits::on_barrier(std::string_view text, Operands operands) {
  if (text.starts_with("mbarrier.init")) {
    barriers_[operand(operands, 0)] = {.arrivals = operand(operands, 1), .pending = operand(operands, 1)};
    return;
  }
  Barrier& barrier = barrier_at(operand(operands, 0));
  if (text.contains("try_wait.parity")) {
    scheduler_.wait_until([&barrier, parity = operand(operands, 1)] {
      if (barrier.phase % 2 != parity) return true;
      for (const Work& copy : std::exchange(barrier.copies, {})) copy();
      return barrier.phase % 2 != parity;
    });
    return;
  }
  if (barrier.pending == 0) scheduler_.fault("too many arrivals at an mbarrier");
  if (text.contains("expect_tx")) barrier.bytes += operand(operands, 1);
  --barrier.pending;
  barrier.settle();
}

void MatrixUnits::copy_chunk(uint32_t size, Operands operands) {
  std::byte* to = shared(operand(operands, 0), size);
  const auto* from = operand<const std::byte*>(operands, 1);
  const uint32_t bytes = operand(operands, 2);
  if (std::bit_cast<uintptr_t>(from) % size != 0 || bytes > size) scheduler_.fault("a misaligned copy");
  std::memset(to, 0xFF, size);
  copies_[scheduler_.current()].groups.back().emplace_back([=] {
    std::memset(to, 0, size);
    std::copy_n(from, bytes, to);
  });
}

void MatrixUnits::copy_box(Operands operands) {
  const uint32_t address = operand(operands, 0);
  const BoxSource map = *operand<const BoxSource*>(operands, 1);
  const std::array corner{operand(operands, 2), operand(operands, 3), operand(operands, 4)};
  Barrier& barrier = barrier_at(operand(operands, 5));
  const uint32_t count = map.box[0] * map.box[1];
  if (corner[0] % 8 != 0) scheduler_.fault("a box starts off 16 bytes");
  std::memset(shared(address, 8 * map.swizzle_bytes), 0xFF, size_t{2} * count);
  barrier.copies.emplace_back([=, this, &barrier] {
    for (uint32_t i = 0; i < count; ++i) {
      const uint32_t column = corner[0] + (i % map.box[0]);
      const uint32_t row = corner[1] + (i / map.box[0]);
      std::byte* to = shared(swizzled(address + (2 * i), map.swizzle_bytes), 2);
      std::memset(to, 0, 2);
      if (column >= map.sizes[0] || row >= map.sizes[1] || corner[2] >= map.sizes[2]) continue;
      std::memcpy(
          to, map.elements + (2 * ((size_t{corner[2]} * map.strides[1]) + (size_t{row} * map.strides[0]) + column)), 2);
    }
    barrier.bytes -= int64_t{2} * count;
    barrier.settle();
  });
}

void MatrixUnits::load_matrices(std::string_view text, Operands operands) {
  const uint32_t count = number_after(text, ".x");
  shared(operand(operands, count), 16);
  const std::array<uint32_t, 32> rows = gather(operands + count, 1)[0];
  const uint32_t lane = scheduler_.host.lane;
  for (uint32_t i = 0; i < count; ++i) {
    operand(operands, i) = 0;
    for (const uint32_t side : {0U, 1U}) {
      std::pair at{lane / 4, (lane % 4 * 2) + side};
      if (text.contains(".trans")) std::swap(at.first, at.second);
      operand(operands, i) |= uint32_t{half_at(rows.at((8 * i) + at.first) + (2 * at.second))} << (16 * side);
    }
  }
}

void MatrixUnits::multiply_in_warp(std::string_view text, Operands operands) {
  const bool bf16 = text.contains("bf16");
  const auto words = gather(operands + 4, 6);
  const uint32_t lane = scheduler_.host.lane;
  add_products(sums_among(operands, 4), rows_of(bf16, words, lane), lane, [&](uint32_t column, uint32_t term) {
    return widen(bf16, words[4 + (term / 8)].at((4 * column) + (term % 8 / 2)) >> (term % 2 * 16));
  });
}

/// A line is a row of a, or a column of b.
uint16_t MatrixUnits::described(uint64_t descriptor, bool transposed, uint32_t line, uint32_t term) const {
  const auto field = [&](uint32_t bit) { return static_cast<uint32_t>(descriptor >> bit) % (1U << 14) * 16; };
  const uint32_t width = 256 >> (descriptor >> 62);
  if (width == 256) scheduler_.fault("a descriptor with no swizzle");
  const uint32_t row = transposed ? term : line;
  const uint32_t bytes_along = 2 * (transposed ? line : term);
  return half_at(swizzled(
      field(0) + (row / 8 * field(32)) + (row % 8 * width) + (bytes_along / width * field(16)) + (bytes_along % width),
      width));
}

void MatrixUnits::multiply_in_warpgroup(std::string_view text, Operands operands) {
  const bool bf16 = text.contains("bf16");
  const uint32_t count = number_after(text, "m64n") / 2;
  const bool held = std::ranges::count(text, '{') == 2;
  // The text ends with one digit for each of: whether it adds, two scales, a's transposing unless it is held, and b's.
  const auto flag = [&](size_t from_end) { return text[text.size() - 2 - (3 * from_end)] == '1'; };
  const uint32_t lane = scheduler_.host.lane;
  const uint32_t row = (scheduler_.current() / 32 % 4 * 16) + (lane / 4);
  const std::vector<float*> sums = sums_among(operands, count);
  const Rows held_rows = held ? rows_of(bf16, gather(operands + count, 4), lane) : Rows{};
  const uint64_t a = held ? 0 : operand<uint64_t>(operands, count);
  const uint64_t b = operand<uint64_t>(operands, count + (held ? 4 : 1));
  products_[scheduler_.current()].groups.back().emplace_back(
      [=, this, adds = flag(held ? 3 : 4), turn_a = flag(1), turn_b = flag(0)] {
        Rows rows = held_rows;
        for (uint32_t i = 0; !held && i < 2 * kTerms; ++i) {
          rows.at(i / kTerms).at(i % kTerms) = widen(bf16, described(a, turn_a, row + (i / kTerms * 8), i % kTerms));
        }
        for (float* sum : sums) *sum = adds ? *sum : 0;
        add_products(sums, rows, lane,
                     [&](uint32_t column, uint32_t term) { return widen(bf16, described(b, turn_b, column, term)); });
      });
}

}  // namespace spate::test::cuda_shim
