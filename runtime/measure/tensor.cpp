#include "spate/runtime/measure/tensor.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <random>

#include "spate/compiler/base/fail.hpp"

namespace spate {
namespace {

/// Four times a prime: whole words of any scalar, and out of step with the rows of any likely matrix.
constexpr uint64_t kBlockElements = uint64_t{4} * 65521;

uint64_t encode(Scalar scalar, double number) {
  switch (scalar) {
    case Scalar::F32: return std::bit_cast<uint32_t>(static_cast<float>(number));
    case Scalar::F16: return Half::from(number).bits;
    case Scalar::BF16: return BFloat16::from(static_cast<float>(number)).bits;
    default: return static_cast<uint64_t>(static_cast<int64_t>(std::floor(number)));
  }
}

double decode(Scalar scalar, const std::byte* place) {
  uint64_t bits = 0;
  std::memcpy(&bits, place, bytes_of(scalar));
  switch (scalar) {
    case Scalar::F32: return std::bit_cast<float>(static_cast<uint32_t>(bits));
    case Scalar::F16: return Half{static_cast<uint16_t>(bits)}.value();
    case Scalar::BF16: return BFloat16{static_cast<uint16_t>(bits)}.value();
    case Scalar::I32: return static_cast<int32_t>(bits);
    case Scalar::I64: return static_cast<double>(static_cast<int64_t>(bits));
    default: return static_cast<double>(bits);
  }
}

std::vector<std::byte> block_of(Scalar scalar, uint64_t count, auto&& number_at) {
  const uint32_t size = bytes_of(scalar);
  std::vector<std::byte> block(count * size);
  for (uint64_t i = 0; i < count; ++i) {
    const uint64_t bits = encode(scalar, number_at(i));
    std::memcpy(&block[i * size], &bits, size);
  }
  return block;
}

}  // namespace

Tensor::Tensor(Device& device, Scalar scalar, uint64_t count, std::vector<std::byte> block)
    : Buffer(device.allocate(bytes_for(count, bytes_of(scalar)))),
      device_(&device),
      scalar_(scalar),
      block_(std::make_shared<const std::vector<std::byte>>(std::move(block))) {}

Tensor Tensor::random(Device& device, Scalar scalar, uint64_t count, uint64_t seed, double low, double high) {
  std::mt19937_64 generator(seed);
  const auto draw = [&](uint64_t) { return low + ((high - low) * static_cast<double>(generator() >> 11) * 0x1p-53); };
  return {device, scalar, count, block_of(scalar, std::min(count, kBlockElements), draw)};
}

Tensor Tensor::of(Device& device, Scalar scalar, std::span<const double> numbers) {
  return {device, scalar, numbers.size(), block_of(scalar, numbers.size(), [&](uint64_t i) { return numbers[i]; })};
}

Tensor Tensor::poisoned(Device& device, Scalar scalar, uint64_t count) {
  return {device, scalar, count, std::vector(std::min(count, kBlockElements) * bytes_of(scalar), std::byte{0xFF})};
}

void Tensor::fill() const {
  if (bytes() == 0) return;
  device_->write(*this, *block_);
  Recorder recorder(*device_);
  for (uint64_t done = block_->size(); done < bytes(); done *= 2) {
    const uint64_t more = std::min(done, bytes() - done);
    recorder.copy(view(0, more), view(done, more));
  }
  recorder.finish().run();
}

double Tensor::operator[](uint64_t index) const {
  if (index >= size()) fail("element {} is outside a tensor of {}", index, size());
  return decode(scalar_, &(*block_)[index * bytes_of(scalar_) % block_->size()]);
}

std::vector<double> Tensor::read(std::span<const uint64_t> indices) const {
  if (indices.empty()) return {};
  const uint32_t size = bytes_of(scalar_);
  Recorder recorder(*device_);
  std::vector<Readback> readbacks;
  for (const uint64_t index : indices) readbacks.push_back(recorder.read(view(bytes_for(index, size), size)));
  Recording recording = recorder.finish();
  recording.run();
  std::vector<double> numbers;
  numbers.reserve(readbacks.size());
  for (const Readback& readback : readbacks) numbers.push_back(decode(scalar_, recording.result(readback).data()));
  return numbers;
}

}  // namespace spate
