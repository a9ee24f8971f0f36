#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spate {

// Packages store the numbers of these enumerations: add at the end.
enum class Status : uint8_t { Stable, Experimental, Deprecated };
enum class Target : uint8_t { Spirv, Wgsl, Cuda };
enum class DeviceKind : uint8_t { Gpu, Cpu };
enum class FloatMode : uint8_t { Default, Fast, Exact };

std::string_view name_of(Status status);
std::string_view name_of(Target target);
std::string_view name_of(DeviceKind kind);
std::string_view name_of(FloatMode mode);
std::optional<Status> status_named(std::string_view name);
std::optional<Target> target_named(std::string_view name);

/// The value that a tunable constant has in one of a kernel's tunings.
struct TunedConstant {
  std::string name;
  int64_t value = 0;

  bool operator==(const TunedConstant&) const = default;
};

/// What a kernel's author says of it. The registry chooses by these.
struct Attributes {
  std::string kernel_name;
  std::string domain = "general";
  std::string variant = "generic";
  std::string dtype;
  Status status = Status::Stable;

  // From `requires`, a list such as "gpu, cuda, subgroup_size=32".
  std::optional<DeviceKind> device_kind;
  std::optional<Target> target;
  uint32_t subgroup_size = 0;  ///< 0 when none is declared.
  bool matrix_units = false;   ///< Worth choosing only where its tiles or matrices run on matrix units.

  int32_t preference = 0;                     ///< Of two variants that fit, the higher wins.
  std::map<std::string, std::string> labels;  ///< `layout` and `tune_family`, which are carried as they are.

  std::vector<TunedConstant> tuned;  ///< In declaration order.
  uint32_t tuning_rank = 0;          ///< Its place among the kernel's tunings; 0 is the default.

  /// "domain/kernel_name/variant/dtype".
  std::string id() const;

  /// Whether `set` knows the name: the five, `requires`, `preference`, `layout` and `tune_family`.
  static bool has(std::string_view name);
  /// Sets an attribute from its text in a source or on the command line. Throws an Error that says what is allowed.
  /// The parts of an id become file names, so they are letters, digits, `_`, `-` and `.`, and don't start with the last
  /// two.
  void set(std::string_view name, std::string_view value);

  bool operator==(const Attributes&) const = default;
};

}  // namespace spate
