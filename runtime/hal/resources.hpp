#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "spate/compiler/package/program.hpp"

namespace spate::hal {

constexpr uint64_t round_down(uint64_t value, uint64_t unit) { return value / unit * unit; }
constexpr uint64_t round_up(uint64_t value, uint64_t unit) { return round_down(value + unit - 1, unit); }

/// Something of a driver's, which its destructor gives back.
class Resource {
 public:
  Resource() = default;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;
};

/// The size and the address of every Memory that a device allocates are multiples of this.
inline constexpr uint64_t kMemoryAlignment = 256;

class Memory : public Resource {
 public:
  uint64_t bytes() const { return bytes_; }
  /// As kernels see it; 0 where they only have bindings.
  uint64_t address() const { return address_; }
  /// The unit in which a reservation is committed; 0 for other memory.
  uint64_t granule() const { return granule_; }
  /// Where the host reaches it with no copy; empty if it can't.
  std::span<std::byte> mapped() const { return {mapped_, mapped_ != nullptr ? bytes_ : 0}; }

 protected:
  uint64_t bytes_ = 0;
  uint64_t address_ = 0;
  uint64_t granule_ = 0;
  std::byte* mapped_ = nullptr;
};

struct Range {
  const Memory* memory = nullptr;
  uint64_t offset = 0;
  uint64_t bytes = 0;

  uint64_t end() const { return offset + bytes; }
  uint64_t address() const { return memory->address() + offset; }
  Range part(uint64_t first, uint64_t count) const { return {memory, offset + first, count}; }
  /// The least range round this one that starts and ends on multiples of `unit`.
  Range widened(uint64_t unit) const {
    return {memory, round_down(offset, unit), round_up(end(), unit) - round_down(offset, unit)};
  }
};

/// A kernel, ready to launch on one device.
class Pipeline : public Resource {
 public:
  explicit Pipeline(Program program) : program_(std::move(program)) {}

  /// Empty on a back end that interprets the IR.
  const Program& program() const { return program_; }

 private:
  Program program_;
};

}  // namespace spate::hal
