#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "spate/compiler/base/scalar.hpp"

namespace spate::ir {

// Every operation, once: X(enumerator, name, signature, the scalars that T may hold, traits).
//
// A signature lists the operands, a colon, and the result. T is any one scalar or vector type, and an operation on
// vectors works per component. S is T's scalar, B and U are the bools and the u32s of T's width, and P points to T in
// a buffer or in workgroup memory. The rest are fixed: b bool, u u32, i i32, f f32, 2 vec2f, 3 vec3u, 4 vec4u, v none.
// An operation with no signature has its own rules, given above it. Packages store operations by name.
// clang-format off
#define SPATE_IR_OPS(X)                                                                                               \
  /* In no block. A constant is a scalar, with its bits in `immediate`. A global is a pointer to what it holds. */    \
  X(Constant, "constant", "", kAny, kPure)                                                                            \
  X(Global, "global", "", kAny, kPure)                                                                                \
  X(Parameter, "parameter", "", kAny, kPure)                                                                          \
  /* ([initial]): a pointer to new function memory, set each time that it runs; to zero when there is no operand. */  \
  X(Variable, "variable", "", kAny, kWrites)                                                                          \
  /* (pointer, u32 index): a pointer to an element or a component; to a member when the index is constant. */         \
  X(Element, "element", "", kAny, kPure)                                                                              \
  /* (pointer) and (pointer, value). */                                                                               \
  X(Load, "load", "", kAny, kReads)                                                                                   \
  X(Store, "store", "", kAny, kWrites)                                                                                \
  /* (parts...): one operand for each component, element or member. One scalar fills a vector. None gives zero. */    \
  X(Construct, "construct", "", kAny, kPure)                                                                          \
  /* (value, u32 index): only a vector's index may be other than constant. */                                         \
  X(Extract, "extract", "", kAny, kPure)                                                                              \
  /* (value): to the same width. Integers wrap or extend; floats round to nearest even, and to an integer they */     \
  /* truncate and saturate, with NaN giving 0; a bool is 0 or 1, and to bool is `!= 0`. */                            \
  X(Convert, "convert", "", kAny, kPure)                                                                              \
  /* (value): between scalars or vectors of one size in bytes, lowest bits first. No bools. */                        \
  X(Bitcast, "bitcast", "", kAny, kPure)                                                                              \
  /* (condition, if true, if false): of scalars or vectors; the condition is one bool, or one for each component. */  \
  X(Select, "select", "", kAny, kPure)                                                                                \
  /* (arguments...): `immediate` is the function. */                                                                  \
  X(Call, "call", "", kAny, kWrites)                                                                                  \
  /* (bool): blocks are then and else. */                                                                             \
  X(If, "if", "", kAny, kWrites)                                                                                      \
  /* Blocks are the body, repeated until a break, and the step that runs between turns. The step neither jumps out */ \
  /* nor uses a value of the body. A nonzero `immediate` asks the driver to unroll. */                                \
  X(Loop, "loop", "", kAny, kWrites)                                                                                  \
  X(Break, "break", "", kAny, kWrites | kJump)                                                                        \
  X(Continue, "continue", "", kAny, kWrites | kJump)                                                                  \
  X(Return, "return", "", kAny, kWrites | kJump)                                                                      \
  /* (values...) and (bool): `name` is the text, in which each {} stands for a value. */                              \
  X(Print, "print", "", kAny, kWrites)                                                                                \
  X(Assert, "assert", "", kAny, kWrites)                                                                              \
  /* (pointer) and (pointer, array): neighbouring elements of a buffer or of workgroup memory, from the pointer */    \
  /* on, as an array. The caller promises that the index is a multiple of their number, so one access serves. */      \
  X(LoadRun, "load_run", "", kAny, kReads)                                                                            \
  X(StoreRun, "store_run", "", kAny, kWrites)                                                                         \
  /* (anything...): made by a target's own passes for its printer, which `immediate` and `name` instruct. Never in */ \
  /* a package. It counts as reading what its pointers lead to, and as writing it unless that is read-only. */        \
  X(Intrinsic, "intrinsic", "", kAny, kReads | kWrites | kVaries | kTogether)                                         \
                                                                                                                      \
  /* (scalar). */                                                                                                     \
  X(MatrixFill, "matrix_fill", "", kAny, kOnMatrices)                                                                 \
  /* (pointer, u32 stride) and (pointer, u32 stride, matrix): the bytes from the pointer on. The stride counts */     \
  /* elements of the pointer's array. `immediate` is 0 for rows after rows, and 1 for columns after columns. */       \
  X(MatrixLoad, "matrix_load", "", kAny, kOnMatrices | kReads)                                                        \
  X(MatrixStore, "matrix_store", "", kAny, kOnMatrices | kWrites)                                                     \
  /* (a, b, accumulator), (matrix, scalar) and (matrix). */                                                           \
  X(MatrixMulAdd, "matrix_mul_add", "", kAny, kOnMatrices)                                                            \
  X(MatrixScale, "matrix_scale", "", kAny, kOnMatrices)                                                               \
  X(MatrixConvert, "matrix_convert", "", kAny, kOnMatrices)                                                           \
                                                                                                                      \
  /* See TileOperand. The tile has the buffer's scalar. Outside the view a load gives 0 and a store does nothing. */  \
  X(TileLoad, "tile_load", "", kAny, kOnTiles | kReads)                                                               \
  X(TileStore, "tile_store", "", kAny, kOnTiles | kWrites)                                                            \
  /* (a [M, K], b [K, N], c [M, N]): a * b + c, summed in any order. a and b have one float type, and c is f32. */    \
  X(TileMulAdd, "tile_mul_add", "", kAny, kOnTiles)                                                                   \
  X(TileTranspose, "tile_transpose", "", kAny, kOnTiles)                                                              \
  X(TileConvert, "tile_convert", "", kAny, kOnTiles)                                                                  \
  /* (arguments...): element [r, c] is the function `immediate` of (u32 r, u32 c, arguments...). An argument is a */  \
  /* tile of the result's shape, or of [M, 1], which gives its element; or a value that the workgroup agrees on. */   \
  /* The function may read buffers and uniforms. It writes none, and neither meets nor tells invocations apart. */    \
  X(TileMap, "tile_map", "", kAny, kOnTiles | kReads)                                                                 \
  /* (tile [M, N]): a tile [M, 1], each row by the Reduction in `immediate`, in any order. */                         \
  X(TileReduce, "tile_reduce", "", kAny, kOnTiles)                                                                    \
                                                                                                                      \
  X(Negate, "negate", "T:T", kNumber, kPure)                                                                          \
  X(Not, "not", "T:T", kInteger | kBool, kPure)                                                                       \
  X(Add, "add", "TT:T", kNumber, kPure)                                                                               \
  X(Subtract, "subtract", "TT:T", kNumber, kPure)                                                                     \
  X(Multiply, "multiply", "TT:T", kNumber, kPure)                                                                     \
  X(Divide, "divide", "TT:T", kNumber, kPure)                                                                         \
  X(Remainder, "remainder", "TT:T", kNumber, kPure)                                                                   \
  X(And, "and", "TT:T", kInteger | kBool, kPure)                                                                      \
  X(Or, "or", "TT:T", kInteger | kBool, kPure)                                                                        \
  X(Xor, "xor", "TT:T", kInteger | kBool, kPure)                                                                      \
  X(ShiftLeft, "shift_left", "TU:T", kInteger, kPure)                                                                 \
  X(ShiftRight, "shift_right", "TU:T", kInteger, kPure)                                                               \
  X(Equal, "equal", "TT:B", kNumber | kBool, kPure)                                                                   \
  X(NotEqual, "not_equal", "TT:B", kNumber | kBool, kPure)                                                            \
  X(Less, "less", "TT:B", kNumber, kPure)                                                                             \
  X(LessEqual, "less_equal", "TT:B", kNumber, kPure)                                                                  \
  X(Greater, "greater", "TT:B", kNumber, kPure)                                                                       \
  X(GreaterEqual, "greater_equal", "TT:B", kNumber, kPure)                                                            \
                                                                                                                      \
  X(LocalId, "local_id", ":3", kAny, kBuiltin | kVaries)                                                              \
  X(GroupId, "group_id", ":3", kAny, kBuiltin)                                                                        \
  X(GlobalId, "global_id", ":3", kAny, kBuiltin | kVaries)                                                            \
  X(GroupCount, "group_count", ":3", kAny, kBuiltin)                                                                  \
  X(LocalIndex, "local_index", ":u", kAny, kBuiltin | kVaries)                                                        \
                                                                                                                      \
  X(Barrier, "barrier", ":v", kAny, kBuiltin | kWrites | kTogether)                                                   \
  X(AtomicAdd, "atomic_add", "PT:T", kWord | kF32, kAtomic)                                                           \
  X(AtomicMin, "atomic_min", "PT:T", kWord, kAtomic)                                                                  \
  X(AtomicMax, "atomic_max", "PT:T", kWord, kAtomic)                                                                  \
  X(AtomicAnd, "atomic_and", "PT:T", kWord, kAtomic)                                                                  \
  X(AtomicOr, "atomic_or", "PT:T", kWord, kAtomic)                                                                    \
  X(AtomicXor, "atomic_xor", "PT:T", kWord, kAtomic)                                                                  \
  X(AtomicExchange, "atomic_exchange", "PT:T", kWord, kAtomic)                                                        \
  /* (place, expected, value): never fails spuriously. */                                                             \
  X(AtomicCompareExchange, "atomic_compare_exchange", "PTT:T", kWord, kAtomic)                                        \
  X(AtomicLoad, "atomic_load", "P:T", kWord, kAtomic)                                                                 \
                                                                                                                      \
  X(SubgroupSize, "subgroup_size", ":u", kAny, kBuiltin | kSubgroup)                                                  \
  X(SubgroupLane, "subgroup_lane", ":u", kAny, kBuiltin | kSubgroup | kVaries)                                        \
  X(SubgroupId, "subgroup_id", ":u", kAny, kBuiltin | kSubgroup | kVaries)                                            \
  X(SubgroupAdd, "subgroup_add", "T:T", kLane, kCollective)                                                           \
  X(SubgroupMin, "subgroup_min", "T:T", kLane, kCollective)                                                           \
  X(SubgroupMax, "subgroup_max", "T:T", kLane, kCollective)                                                           \
  X(SubgroupFirst, "subgroup_first", "T:T", kLane, kCollective)                                                       \
  X(SubgroupShuffle, "subgroup_shuffle", "Tu:T", kLane, kCollective)                                                  \
  X(SubgroupShuffleXor, "subgroup_shuffle_xor", "Tu:T", kLane, kCollective)                                           \
  X(SubgroupInclusiveAdd, "subgroup_inclusive_add", "T:T", kLane, kCollective)                                        \
  X(SubgroupExclusiveAdd, "subgroup_exclusive_add", "T:T", kLane, kCollective)                                        \
  X(SubgroupBallot, "subgroup_ballot", "b:4", kAny, kCollective)                                                      \
                                                                                                                      \
  X(UnpackHalf2, "unpack_half2", "u:2", kAny, kBuiltin)                                                               \
  X(PackHalf2, "pack_half2", "2:u", kAny, kBuiltin)                                                                   \
  X(Dot4U8, "dot4_u8", "uu:u", kAny, kBuiltin)                                                                        \
  X(Dot4I8, "dot4_i8", "uu:i", kAny, kBuiltin)                                                                        \
  /* (x, offset, count): both are clamped to the word, as in WGSL. An i32 is extended with its sign. */               \
  X(ExtractBits, "extract_bits", "Tuu:T", kWord, kBuiltin)                                                            \
  X(CountOnes, "count_ones", "T:T", kWord, kBuiltin)                                                                  \
  X(LeadingZeros, "leading_zeros", "T:T", kWord, kBuiltin)                                                            \
  X(TrailingZeros, "trailing_zeros", "T:T", kWord, kBuiltin)                                                          \
  X(ReverseBits, "reverse_bits", "T:T", kWord, kBuiltin)                                                              \
                                                                                                                      \
  X(All, "all", "T:S", kBool, kBuiltin)                                                                               \
  X(Any, "any", "T:S", kBool, kBuiltin)                                                                               \
  X(IsNan, "is_nan", "T:B", kFloat, kBuiltin)                                                                         \
  X(IsInf, "is_inf", "T:B", kFloat, kBuiltin)                                                                         \
  X(Abs, "abs", "T:T", kNumber, kBuiltin)                                                                             \
  X(Sign, "sign", "T:T", kNumber, kBuiltin)                                                                           \
  X(Min, "min", "TT:T", kNumber, kBuiltin)                                                                            \
  X(Max, "max", "TT:T", kNumber, kBuiltin)                                                                            \
  /* min(max(x, low), high). */                                                                                       \
  X(Clamp, "clamp", "TTT:T", kNumber, kBuiltin)                                                                       \
  X(Floor, "floor", "T:T", kFloat, kBuiltin)                                                                          \
  X(Ceil, "ceil", "T:T", kFloat, kBuiltin)                                                                            \
  X(Round, "round", "T:T", kFloat, kBuiltin)                                                                          \
  X(Trunc, "trunc", "T:T", kFloat, kBuiltin)                                                                          \
  /* x - floor(x); x - y * floor(x / y); a * (1 - t) + b * t. */                                                      \
  X(Fract, "fract", "T:T", kFloat, kBuiltin)                                                                          \
  X(Mod, "mod", "TT:T", kFloat, kBuiltin)                                                                             \
  X(Mix, "mix", "TTT:T", kFloat, kBuiltin)                                                                            \
  X(Step, "step", "TT:T", kFloat, kBuiltin)                                                                           \
  X(Smoothstep, "smoothstep", "TTT:T", kFloat, kBuiltin)                                                              \
  X(Fma, "fma", "TTT:T", kFloat, kBuiltin)                                                                            \
  X(Sqrt, "sqrt", "T:T", kFloat, kBuiltin)                                                                            \
  X(InverseSqrt, "inverseSqrt", "T:T", kFloat, kBuiltin)                                                              \
  X(Dot, "dot", "TT:S", kNumber, kBuiltin)                                                                            \
  X(Cross, "cross", "TT:T", kFloat, kBuiltin | kVec3Only)                                                             \
  X(Length, "length", "T:S", kFloat, kBuiltin)                                                                        \
  X(Distance, "distance", "TT:S", kFloat, kBuiltin)                                                                   \
  X(Normalize, "normalize", "T:T", kFloat, kBuiltin)                                                                  \
  X(Pow, "pow", "TT:T", kFloat, kBuiltin | kApproximate)                                                              \
  X(Exp, "exp", "T:T", kFloat, kBuiltin | kApproximate)                                                               \
  X(Exp2, "exp2", "T:T", kFloat, kBuiltin | kApproximate)                                                             \
  X(Log, "log", "T:T", kFloat, kBuiltin | kApproximate)                                                               \
  X(Log2, "log2", "T:T", kFloat, kBuiltin | kApproximate)                                                             \
  X(Sin, "sin", "T:T", kFloat, kBuiltin | kApproximate)                                                               \
  X(Cos, "cos", "T:T", kFloat, kBuiltin | kApproximate)                                                               \
  X(Tan, "tan", "T:T", kFloat, kBuiltin | kApproximate)                                                               \
  X(Asin, "asin", "T:T", kFloat, kBuiltin | kApproximate)                                                             \
  X(Acos, "acos", "T:T", kFloat, kBuiltin | kApproximate)                                                             \
  X(Atan, "atan", "T:T", kFloat, kBuiltin | kApproximate)                                                             \
  X(Atan2, "atan2", "TT:T", kFloat, kBuiltin | kApproximate)                                                          \
  X(Sinh, "sinh", "T:T", kFloat, kBuiltin | kApproximate)                                                             \
  X(Cosh, "cosh", "T:T", kFloat, kBuiltin | kApproximate)                                                             \
  X(Tanh, "tanh", "T:T", kFloat, kBuiltin | kApproximate)                                                             \
  X(Erf, "erf", "T:T", kFloat, kBuiltin | kApproximate)
// clang-format on

enum class Op : uint8_t {
#define SPATE_IR_ENUMERATOR(enumerator, ...) enumerator,
  SPATE_IR_OPS(SPATE_IR_ENUMERATOR)
#undef SPATE_IR_ENUMERATOR
};

/// A set of scalars, one bit each.
using ScalarSet = uint32_t;
constexpr ScalarSet set_of(Scalar scalar) { return 1U << static_cast<uint32_t>(scalar); }
inline constexpr ScalarSet kBool = set_of(Scalar::Bool);
inline constexpr ScalarSet kF32 = set_of(Scalar::F32);
inline constexpr ScalarSet kWord = set_of(Scalar::I32) | set_of(Scalar::U32);
inline constexpr ScalarSet kInteger = kWord | set_of(Scalar::I64) | set_of(Scalar::U64);
inline constexpr ScalarSet kFloat = kF32 | set_of(Scalar::F16) | set_of(Scalar::BF16);
inline constexpr ScalarSet kNumber = kInteger | kFloat;
inline constexpr ScalarSet kLane = kWord | kFloat;
inline constexpr ScalarSet kAny = UINT32_MAX;

using Traits = uint32_t;
inline constexpr Traits kPure = 0;
inline constexpr Traits kBuiltin = 1U << 0;   ///< Splash calls it by its name.
inline constexpr Traits kReads = 1U << 1;     ///< Its result depends on memory.
inline constexpr Traits kWrites = 1U << 2;    ///< It has an effect, so it is never dropped or moved.
inline constexpr Traits kJump = 1U << 3;      ///< It ends its block.
inline constexpr Traits kVaries = 1U << 4;    ///< Equal operands may give invocations different results.
inline constexpr Traits kTogether = 1U << 5;  ///< Invocations meet at it, so it never moves across control flow.
inline constexpr Traits kSubgroup = 1U << 6;
inline constexpr Traits kApproximate = 1U << 7;  ///< Targets differ in the last bits.
inline constexpr Traits kScalarOnly = 1U << 8;
inline constexpr Traits kVec3Only = 1U << 9;
inline constexpr Traits kOnMatrices = (1U << 10) | kSubgroup | kTogether | kVaries;  ///< The whole subgroup meets.
inline constexpr Traits kOnTiles = (1U << 11) | kTogether;  ///< The whole workgroup meets, with equal operands.
inline constexpr Traits kAtomic = kBuiltin | kReads | kWrites | kVaries | kScalarOnly;
inline constexpr Traits kCollective = kBuiltin | kSubgroup | kTogether | kVaries;

/// The operands of a tile's load or store. All between the first and the last are u32.
enum class TileOperand : uint8_t {
  Buffer,  ///< A buffer of scalars, as a global's own pointer. The view starts at its first element.
  Layers,
  Rows,
  Columns,
  LayerStride,  ///< Strides count elements. Columns lie side by side.
  RowStride,
  Layer,  ///< Where the tile's first element is. Positions wrap, so a tile can start before the view.
  Row,
  Column,
  Tile,  ///< Of a store.
};

enum class Reduction : uint8_t { Sum, Max, Min };

struct OpInfo {
  Op op;
  std::string_view name;
  std::string_view signature;
  ScalarSet scalars;
  Traits traits;

  /// Whether it has all of them.
  bool is(Traits wanted) const { return (traits & wanted) == wanted; }
  bool accepts(Scalar scalar) const { return (scalars & set_of(scalar)) != 0; }
  std::string_view operands() const { return signature.substr(0, signature.find(':')); }
  char result() const { return signature.back(); }
};

const OpInfo& info(Op op);
std::span<const OpInfo> all_ops();
std::optional<Op> op_named(std::string_view name);

}  // namespace spate::ir
