#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "spate/tests/cuda_shim/scheduler.hpp"

namespace spate::test::cuda_shim {

/// What the shim puts in the 128 bytes of a tensor map. Its elements have 2 bytes.
struct BoxSource {
  const std::byte* elements = nullptr;
  std::array<uint32_t, 3> sizes{};
  std::array<uint32_t, 2> strides{};
  std::array<uint32_t, 2> box{};
  uint32_t swizzle_bytes = 0;
};

/// PTX's matrix instructions, asynchronous copies and mbarriers, for one block. What is asynchronous spoils its
/// destination when it starts, and happens only when some thread waits for it, so a missing wait gives a wrong result.
class MatrixUnits {
 public:
  explicit MatrixUnits(Scheduler& scheduler) : scheduler_(scheduler) {}

  uint32_t shared_address(const void* place);
  /// `operands` point to the statement's outputs and then its inputs.
  void run(std::string_view text, void* const* operands);
  /// Throws an Error when a copy or a product was never waited for.
  void finish_block();

 private:
  using Work = std::function<void()>;
  using Operands = void* const*;

  /// One thread's copies or products: the committed groups, and then the open one.
  struct Queue {
    std::deque<std::vector<Work>> groups{1};

    void finish_all_but(uint32_t count);
  };

  struct Barrier {
    uint32_t arrivals = 0;
    uint32_t pending = 0;
    int64_t bytes = 0;
    uint32_t phase = 0;
    std::vector<Work> copies;

    void settle();
  };

  std::byte* shared(uint32_t address, uint32_t alignment) const;
  uint16_t half_at(uint32_t address) const;
  Barrier& barrier_at(uint32_t address);
  /// Each lane's value of each of the operands.
  std::vector<std::array<uint32_t, 32>> gather(Operands operands, uint32_t count);

  void on_barrier(std::string_view text, Operands operands);
  void copy_chunk(uint32_t size, Operands operands);
  void copy_box(Operands operands);
  void load_matrices(std::string_view text, Operands operands);
  void multiply_in_warp(std::string_view text, Operands operands);
  void multiply_in_warpgroup(std::string_view text, Operands operands);
  uint16_t described(uint64_t descriptor, bool transposed, uint32_t line, uint32_t term) const;

  Scheduler& scheduler_;
  uintptr_t base_ = 0;
  std::map<uint32_t, Queue> copies_;  ///< By thread.
  std::map<uint32_t, Queue> products_;
  std::map<uint32_t, Barrier> barriers_;
};

}  // namespace spate::test::cuda_shim
