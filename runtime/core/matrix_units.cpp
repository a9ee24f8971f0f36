#include "spate/runtime/core/matrix_units.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/runtime/core/detail/device_state.hpp"

namespace spate {
namespace {

using enum MatrixUnits;

MatrixUnits level_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const MatrixUnits level : {None, CooperativeMatrix, CooperativeMatrix2, Mma, Wgmma}) {
    if (name_of(level) == name) return level;
    names.push_back(name_of(level));
  }
  fail("SPATE_MATRIX_UNITS is '{}', and must be one of {}", name, fmt::join(names, ", "));
}

}  // namespace

std::vector<MatrixUnits> matrix_levels(const Device& device) {
  const MatrixUnits best = DeviceState::of(device).backend().info().matrices.units;
  std::vector<MatrixUnits> levels{None};
  if (best == CooperativeMatrix2) levels.push_back(CooperativeMatrix);
  if (best == Wgmma) levels.push_back(Mma);
  if (best != None) levels.push_back(best);
  return levels;
}

MatrixUnits default_matrix_level(const Device& device) {
  const std::vector<MatrixUnits> levels = matrix_levels(device);
  if (const std::string name = environment("SPATE_MATRIX_UNITS").value_or(""); !name.empty()) {
    if (const MatrixUnits asked = level_named(name); std::ranges::contains(levels, asked)) return asked;
  }
  return DeviceState::of(device).backend().traits().slow_matrix_units ? None : levels.back();
}

MatrixUnitsInUse::MatrixUnitsInUse(Device& device, MatrixUnits level)
    : device_(device), before_(device.info().matrices.units) {
  if (!std::ranges::contains(matrix_levels(device), level)) {
    fail("{} has no matrix units of the kind {}", device.info().name, name_of(level));
  }
  DeviceState::of(device).use_matrix_units(level);
}

MatrixUnitsInUse::~MatrixUnitsInUse() { DeviceState::of(device_).use_matrix_units(before_); }

}  // namespace spate
