#include "spate/compiler/package/program.hpp"

#include <array>
#include <utility>

namespace spate {

std::string_view name_of(Feature feature) {
  constexpr std::array<std::string_view, kFeatureCount> kNames{"f16",   "storage16", "storage8",
                                                               "int64", "subgroups", "device_addresses"};
  return kNames.at(std::to_underlying(feature));
}

}  // namespace spate
