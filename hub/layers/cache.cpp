#include "spate/hub/layers/cache.hpp"

#include <algorithm>
#include <ranges>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub {
namespace {

uint32_t planes_to_weave(const DeviceInfo& device, uint32_t planes, uint64_t plane_bytes) {
  // Offsets stay within 32 bits. A software driver is quick only with what fits a binding.
  const uint64_t most_bytes = std::min(device.view_bytes, uint64_t{1} << (device.kind == DeviceKind::Gpu ? 32 : 27));
  auto count = static_cast<uint32_t>(std::clamp<uint64_t>(most_bytes / plane_bytes, 1, planes));
  while (planes % count != 0) --count;
  return count;
}

}  // namespace

uint64_t CacheShape::state_bytes() const {
  const uint64_t numbers =
      (uint64_t{recurrent.width()} * recurrent.key_size) + (uint64_t{recurrent.channels()} * kMostDeltaTaps);
  return recurrent_layers * numbers * sizeof(float);
}

Cache::Cache(Device& device, const CacheShape& shape, Scalar scalar, uint32_t slots, uint32_t most_pages,
             CacheAccounts accounts)
    : device_(device),
      page_bytes_(shape.page_bytes(scalar)),
      slots_(slots),
      most_pages_(most_pages),
      accounts_(std::move(accounts)),
      recurrent_(shape.recurrent_layers) {
  const uint64_t numbers = uint64_t{slots} * shape.recurrent.width() * shape.recurrent.key_size;
  if (numbers > UINT32_MAX)
    fail("{} sequences need {} numbers of state; the kernels index at most 2^32", slots, numbers);
  for (States& states : recurrent_) {
    const Charge charge(accounts_.states);
    states = {.history = device.allocate<float>(uint64_t{slots} * shape.recurrent.channels() * kMostDeltaTaps),
              .state = device.allocate<float>(numbers)};
  }

  const uint32_t planes = 2 * shape.attention_layers;
  if (planes == 0) return;
  const DeviceInfo& info = device.info();
  uint64_t most_bytes = std::min(info.view_bytes, uint64_t{2} * UINT32_MAX);
  if (info.memory_bytes != 0) most_bytes = std::min(most_bytes, info.memory_bytes / planes);
  most_pages_ = static_cast<uint32_t>(std::clamp<uint64_t>(most_bytes / page_bytes_, 1, most_pages));
  woven_ = planes_to_weave(info, planes, most_pages_ * page_bytes_);
  reserve(planes);
  if (resizes_in_place()) return;

  // Addresses can run out. While one sequence still fits, a lower limit is better than copying.
  const auto reserved = static_cast<uint64_t>(std::ranges::count_if(paged_, &ElasticBuffer::in_place));
  const auto fewer = static_cast<uint32_t>(most_pages_ * reserved / paged_.size());
  if (fewer >= std::max(most_pages / slots, 1U)) {
    most_pages_ = fewer;
    reserve(planes);
    if (resizes_in_place()) return;
  }
  woven_ = 1;  // A copy needs room for one buffer more.
  reserve(planes);
}

void Cache::reserve(uint32_t planes) {
  const Charge charge(accounts_.pages);
  paged_.clear();
  for (uint32_t i = 0; i < planes / woven_; ++i) paged_.emplace_back(device_, most_pages_ * stride());
}

Buffer Cache::plane(size_t index) const {
  const Buffer& whole = paged_.at(index / woven_).buffer();
  const uint64_t offset = index % woven_ * page_bytes_;
  return offset == 0 ? whole : whole.view(offset, whole.bytes() - offset);
}

bool Cache::resizes_in_place() const { return std::ranges::all_of(paged_, &ElasticBuffer::in_place); }

void Cache::resize(uint32_t pages) {
  if (pages > most_pages_) {
    fail("a cache of {} tokens is asked for, and it can hold {}", uint64_t{pages} * kPageTokens,
         uint64_t{most_pages_} * kPageTokens);
  }
  const Charge charge(accounts_.pages);
  pages_ = std::min(pages, pages_);
  try {
    for (ElasticBuffer& buffer : paged_) buffer.resize(pages * stride());
  } catch (const OutOfMemory&) {
    // By copy this can be refused too, and then the next resize evens the layers out.
    for (ElasticBuffer& buffer : paged_) buffer.resize(pages_ * stride());
    throw;
  }
  pages_ = pages;
}

void Cache::move(std::span<const PageMove> moves) {
  Recorder recorder(device_);
  const auto in_a_row = [](const PageMove& a, const PageMove& b) { return b.from == a.from + 1 && b.to == a.to + 1; };
  for (const auto run : moves | std::views::chunk_by(in_a_row)) {
    const uint64_t bytes = run.size() * stride();
    for (const ElasticBuffer& paged : paged_) {
      recorder.copy(paged.buffer().view(run[0].from * stride(), bytes),
                    paged.buffer().view(run[0].to * stride(), bytes));
    }
  }
  recorder.finish().run();
}

std::vector<Buffer> Cache::states_of(uint32_t slot) const {
  std::vector<Buffer> parts;
  for (const States& layer : recurrent_) {
    for (const Buffer& all : {layer.history, layer.state})
      parts.push_back(all.view(all.bytes() / slots_ * slot, all.bytes() / slots_));
  }
  return parts;
}

void Cache::save_state(uint32_t slot) {
  std::vector<std::vector<std::byte>>& saved = saved_[slot];
  saved.clear();
  for (const Buffer& part : states_of(slot)) device_.read(part, saved.emplace_back(part.bytes()));
}

void Cache::restore_state(uint32_t slot) {
  for (size_t i = 0; const Buffer& part : states_of(slot)) device_.write(part, saved_.at(slot).at(i++));
}

uint64_t Cache::bytes_at(uint32_t pages) const {
  return paged_.empty() ? 0 : paged_.size() * paged_[0].held_at(pages * stride());
}

uint32_t Cache::snug_pages(uint32_t pages) const {
  return paged_.empty() ? pages : static_cast<uint32_t>(paged_[0].snug_size(pages * stride()) / stride());
}

}  // namespace spate::hub
