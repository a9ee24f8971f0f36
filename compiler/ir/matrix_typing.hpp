#pragma once

#include <string_view>

#include "spate/compiler/ir/module.hpp"

namespace spate::ir {

inline constexpr ScalarSet kTileScalars = kLane;
inline constexpr ScalarSet kMatrixScalars = kLane | set_of(Scalar::U8);
/// The most rows, and the most columns.
inline constexpr uint32_t kLongestTileSide = 4096;
inline constexpr uint32_t kLongestMatrixSide = 128;
inline constexpr uint32_t kMostTileStages = 16;

/// Whether a matrix's or a tile's scalar and sides are allowed.
bool is_well_formed(const Type& matrix_or_tile);

/// Whether the type is, or has among its parts, a matrix or a tile. Arrays and structs may hold matrices, but no tiles.
bool holds_matrix_or_tile(const Module& module, TypeId type);

/// Whether the operands and the result of an operation on matrices or tiles fit it.
bool fits_matrices_or_tiles(const Module& module, const Value& value);

/// Whether the pointer is to an element of an array in a buffer or in workgroup memory.
bool is_shared_element(const Module& module, ValueId pointer);

/// Whether the matrix can be loaded from an array of such elements, and stored there.
bool can_hold_matrix(const Type& element, const Type& matrix, bool column_major);

/// What an instruction does that the function of a tile's map may not, as a verb phrase; empty when nothing.
std::string_view forbidden_in_map(const Module& module, const Value& value);

}  // namespace spate::ir
