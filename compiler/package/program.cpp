#include "spate/compiler/package/program.hpp"

#include <array>
#include <utility>

namespace spate {

std::string_view name_of(Feature feature) {
  constexpr std::array<std::string_view, kFeatureCount> kNames{"f16",   "storage16", "storage8",
                                                               "int64", "subgroups", "device_addresses"};
  return kNames.at(std::to_underlying(feature));
}

std::string_view name_of(MatrixUnits units) {
  constexpr std::array<std::string_view, 5> kNames{"none", "coopmat", "coopmat2", "mma", "wgmma"};
  return kNames.at(std::to_underlying(units));
}

}  // namespace spate
