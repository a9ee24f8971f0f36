#pragma once

#include <map>
#include <vector>

#include "spate/hub/layers/mixers.hpp"
#include "spate/runtime/core/elastic_buffer.hpp"
#include "spate/runtime/core/memory_account.hpp"

namespace spate::hub {

inline constexpr uint32_t kPageTokens = 128;  // PAGE_TOKENS in heads.splash.
constexpr uint32_t pages_for(uint32_t tokens) { return (tokens + kPageTokens - 1) / kPageTokens; }

/// What a model remembers of a sequence.
struct CacheShape {
  uint32_t attention_layers = 0;
  AttentionShape attention;
  uint32_t recurrent_layers = 0;
  DeltaShape recurrent;

  /// Of one layer's keys, or of its values.
  uint64_t page_bytes(Scalar scalar) const {
    return uint64_t{kPageTokens} * attention.kv_heads * attention.stored_size() * bytes_of(scalar);
  }
  /// Of one sequence, in all layers.
  uint64_t state_bytes() const;
};

struct CacheAccounts {
  MemoryAccount pages;
  MemoryAccount states;
};

struct PageMove {
  uint32_t from = 0;
  uint32_t to = 0;
};

/// Every layer's memory of all sequences: keys and values in pages, which any sequence may take, and a recurrent state
/// in each sequence's slot.
class Cache {
 public:
  struct Pages {
    Buffer keys;
    Buffer values;
  };
  struct States {
    BufferOf<float> history;
    BufferOf<float> state;
  };

  /// It starts with no pages.
  Cache(Device& device, const CacheShape& shape, Scalar scalar, uint32_t slots, uint32_t most_pages,
        CacheAccounts accounts);

  /// Fewer than were asked for, where the device's memory or the kernels' indices end first.
  uint32_t most_pages() const { return most_pages_; }
  uint32_t pages() const { return pages_; }
  /// If not, `resize` makes new buffers, so record again.
  bool resizes_in_place() const;
  /// The pages that remain keep their content. After OutOfMemory it has as many as before, or fewer if fewer were
  /// asked.
  void resize(uint32_t pages);
  /// No page is both a source and a target.
  void move(std::span<const PageMove> moves);

  /// Each slot can keep one earlier recurrent state, in the host's memory.
  void save_state(uint32_t slot);
  void restore_state(uint32_t slot);

  /// The memory for that many pages.
  uint64_t bytes_at(uint32_t pages) const;
  /// The most pages, up to these, to which it can shrink and keep hardly any memory for more.
  uint32_t snug_pages(uint32_t pages) const;
  const MemoryAccount& page_memory() const { return accounts_.pages; }

  Pages attention(size_t layer) const { return {plane(2 * layer), plane((2 * layer) + 1)}; }
  /// What a page table holds for a page: its place in each layer's Pages, which can have gaps.
  uint32_t entry_for(uint32_t page) const { return page * woven_; }
  const States& recurrent(size_t layer) const { return recurrent_.at(layer); }

 private:
  Buffer plane(size_t index) const;
  void reserve(uint32_t planes);
  uint64_t stride() const { return woven_ * page_bytes_; }
  std::vector<Buffer> states_of(uint32_t slot) const;

  Device& device_;
  uint64_t page_bytes_;
  uint32_t slots_;
  uint32_t most_pages_;
  uint32_t pages_ = 0;
  CacheAccounts accounts_;
  /// A plane is one layer's keys or its values. This many share a buffer, and take turns in it page by page. Drivers
  /// round each buffer up and take time to resize it, so few are better.
  uint32_t woven_ = 1;
  std::vector<ElasticBuffer> paged_;
  std::vector<States> recurrent_;
  std::map<uint32_t, std::vector<std::vector<std::byte>>> saved_;
};

}  // namespace spate::hub
