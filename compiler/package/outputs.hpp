#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "spate/compiler/base/attributes.hpp"

// What is written for hosts other than Spate's runtime. None of it is stored in a package.
namespace spate {

/// The targets, and the languages that SPIRV-Cross makes of SPIR-V.
enum class Output : uint8_t { Spirv, Wgsl, Cuda, Msl, Hlsl, Glsl };
inline constexpr std::array kOutputs{Output::Spirv, Output::Wgsl, Output::Cuda,
                                     Output::Msl,   Output::Hlsl, Output::Glsl};

std::string_view name_of(Output output);
std::optional<Output> output_named(std::string_view name);
/// None for SPIRV-Cross's languages.
std::optional<Target> as_target(Output output);

/// What a shader may ask of a device: each Feature, and two more that Spate's runtime takes for granted.
struct AllowedFeatures {
  bool f16 = true;
  bool storage16 = true;
  bool storage8 = true;
  bool int64 = true;
  bool subgroups = true;
  bool device_addresses = true;
  bool integer_dot = true;
  bool float_controls = true;

  bool operator==(const AllowedFeatures&) const = default;
};

struct FeatureSwitch {
  std::string_view name;
  bool AllowedFeatures::* allowed;
  uint32_t core_since;  ///< The first SPIR-V 1.x that has it with no extension.
};
inline constexpr std::array<FeatureSwitch, 8> kFeatureSwitches{{
    {"f16", &AllowedFeatures::f16, 0},
    {"storage16", &AllowedFeatures::storage16, 3},
    {"storage8", &AllowedFeatures::storage8, 5},
    {"int64", &AllowedFeatures::int64, 0},
    {"subgroups", &AllowedFeatures::subgroups, 3},
    {"device_addresses", &AllowedFeatures::device_addresses, 5},
    {"integer_dot", &AllowedFeatures::integer_dot, 6},
    {"float_controls", &AllowedFeatures::float_controls, 4},
}};

}  // namespace spate
