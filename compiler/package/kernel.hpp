#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "spate/compiler/base/attributes.hpp"
#include "spate/compiler/base/scalar.hpp"
#include "spate/compiler/package/grid.hpp"
#include "spate/compiler/package/program.hpp"

namespace spate {

enum class ParameterKind : uint8_t { Buffer, Uniform };

/// A buffer or a uniform as the source declares it; the same on every target.
struct Parameter {
  std::string name;
  ParameterKind kind = ParameterKind::Uniform;
  std::string type;             ///< A uniform's type or a buffer's element, as Splash spells it.
  Scalar scalar = Scalar::U32;  ///< For a struct, its first.
  uint32_t components = 1;      ///< 0 for a struct.
  uint32_t stride = 4;          ///< Bytes from one element to the next.
  uint32_t alignment = 4;       ///< A view that starts off this needs the kernel emitted again; see EmitOptions.
  bool writable = false;        ///< As declared.
  bool reads = false;           ///< As the code, or the grid, really does.
  bool writes = false;

  /// One that isn't used need not be bound.
  bool used() const { return reads || writes; }
  bool operator==(const Parameter&) const = default;
};

struct KernelInfo {
  Attributes attributes;
  std::array<uint32_t, 3> workgroup_size{1, 1, 1};
  FloatMode float_mode = FloatMode::Default;
  std::vector<Parameter> parameters;  ///< In declaration order; everything else refers to them by index.
  std::optional<Grid> grid;
  std::optional<Guard> guard;
  bool uses_matrices = false;  ///< Or tiles. The runtime emits it again for a device that has matrix units.

  std::string id() const { return attributes.id(); }
  bool operator==(const KernelInfo&) const = default;
};

/// All that a package holds of one kernel.
struct CompiledKernel {
  KernelInfo info;
  std::vector<Program> programs;  ///< At most one for each target.
  std::string ir;                 ///< See ir::serialize.

  /// None when the package has no code for the target.
  const Program* program(Target target) const;
  bool operator==(const CompiledKernel&) const = default;
};

}  // namespace spate
