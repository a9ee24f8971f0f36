#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "spate/compiler/package/program.hpp"

namespace spate::test {

struct CudaLaunch {
  std::array<uint32_t, 3> workgroup_size{1, 1, 1};
  std::array<uint32_t, 3> groups{1, 1, 1};
  /// By parameter, as KernelInfo numbers them: a buffer's view, aligned as its element is, or a uniform's value.
  std::vector<std::span<std::byte>> arguments;
};

/// Runs emitted CUDA with no GPU, as host C++. Threads are fibers, which wait for each other at barriers and shuffles.
class CudaShim {
 public:
  /// Whether the compiler that built the tests is here. It isn't where only their programs were copied.
  static bool is_available();

  /// Compiles all the programs at once, which is far quicker than one by one. Throws an Error with the compiler's log.
  explicit CudaShim(std::span<const Program> programs);

  /// Throws an Error for what a GPU leaves undefined: signed overflow, a long shift, a division by zero, a misaligned
  /// access, a wrong lane mask, a deadlock. A program for a split grid is launched in pieces. One thread at a time.
  void run(size_t program, const CudaLaunch& launch) const;

 private:
  std::vector<Program> programs_;
  std::shared_ptr<void> library_;
};

}  // namespace spate::test
