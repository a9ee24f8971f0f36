#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "spate/compiler/package/program.hpp"
#include "spate/compiler/passes/tiles/code.hpp"

namespace spate::targets::cuda {

using passes::tiles::Code;
using passes::tiles::Expr;

/// What code for matrix units needs beside its IR.
struct MatrixCode {
  MatrixUnits units = MatrixUnits::None;
  std::map<std::string, std::string> functions;  ///< The C++ behind each Intrinsic, by its name.
  std::vector<TensorMap> tensor_maps;
  uint32_t resident_groups = 1;  ///< How many workgroups a multiprocessor should have registers for.
};

/// Workgroup memory that an Intrinsic takes the address of starts on this, the period of the widest swizzle.
inline constexpr uint32_t kSwizzleAlignment = 1024;
inline constexpr std::string_view kSharedAddress = "shared_address";  ///< That Intrinsic.

/// Two elements of 16 bits as a word, and back as a vector.
Expr pack_halves(Code& code, const Expr& low, const Expr& high);
Expr unpack_halves(Code& code, Scalar scalar, const Expr& word);

/// One wgmma of [64, 16] by [16, columns].
struct WarpgroupProduct {
  Scalar scalar = Scalar::F16;
  uint32_t columns = 0;
  bool a_in_registers = false;
  bool a_transposed = false;  ///< In PTX's sense: neighbours in memory aren't terms of one sum.
  bool b_transposed = false;
  bool overwrites = false;  ///< The sums start from zero.
};

/// Builds Intrinsics, each a C++ function round one or two PTX instructions. An address is a u32, in shared memory.
/// Sums are pointers to two rows of an array, of which a lane holds 2 columns in every 8.
class Instructions {
 public:
  Instructions(Code& code, MatrixCode& output) : code_(code), output_(output) {}

  /// Of the tiles' memory, and of any other place in workgroup memory.
  Expr shared_address(ir::ValueId pointer) { return address_of(std::string(kSharedAddress), pointer); }
  Expr matrix_address(ir::ValueId pointer) { return address_of("matrix_address", pointer); }
  /// The low word of the address of a place in a buffer.
  Expr low_address(ir::ValueId pointer);
  /// 2 or 4 bytes, at an offset from a place of any type, as the low end of a word.
  Expr load_bytes(ir::ValueId pointer, const Expr& offset, uint32_t bytes);
  void store_bytes(ir::ValueId pointer, const Expr& offset, uint32_t bytes, const Expr& word);
  /// The index of the invocation's warp, which the compiler then knows to be the same for its lanes.
  Expr warp_index();
  /// Two f32s, rounded to f16 or bf16, in one word.
  Expr round_pair(Scalar scalar, const Expr& low, const Expr& high);

  /// Starts to copy some bytes to an aligned `size` of 4 or 16, and fills the rest with zeros.
  void copy_async(const Expr& address, uint32_t size, ir::ValueId source, const Expr& bytes);
  void commit_copies();
  void await_copies(uint32_t groups_left);

  void init_barrier(const Expr& barrier, uint32_t arrivals);
  void arrive_as_warp(const Expr& barrier);
  void arrive_expecting(const Expr& barrier, uint32_t bytes);
  void await_phase(const Expr& barrier, const Expr& parity);
  /// `corner` is the box's column, row and layer.
  void copy_box(const Expr& address, ir::ValueId map, const std::vector<Expr>& corner, const Expr& barrier);
  /// Orders ordinary accesses before those of wgmma and of the copy engine: to shared memory, or to any.
  void fence_async(bool only_shared);

  /// 2 or 4 matrices of 8 by 8 halves. Each lane gives the address of one row, and gets a word of each.
  std::vector<Expr> load_matrices(uint32_t count, bool transposed, const Expr& address);
  /// [16, 16] by [16, 8], from 4 words of a and 2 of b.
  void warp_product(Scalar scalar, ir::ValueId upper, ir::ValueId lower, std::vector<Expr> words);

  /// `operands` are a's 4 words or its descriptor, and b's descriptor. A descriptor is two words.
  void warpgroup_product(const WarpgroupProduct& product, ir::ValueId upper, ir::ValueId lower,
                         std::vector<Expr> operands);
  void begin_products();
  void commit_products();
  void await_products(uint32_t groups_left);
  /// Keeps the compiler from moving accesses to an array of f32 or u32 across this point.
  void pin(ir::ValueId array);

 private:
  ir::ValueId call(const std::string& name, std::string_view parameters, std::string_view body,
                   const std::vector<Expr>& operands, Scalar result = Scalar::Bool);
  Expr address_of(const std::string& name, ir::ValueId pointer);
  void needs(MatrixUnits units);

  Code& code_;
  MatrixCode& output_;
};

}  // namespace spate::targets::cuda
