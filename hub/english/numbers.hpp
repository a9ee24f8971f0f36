#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "spate/hub/english/pronouncer.hpp"

// Numbers as words, separated by spaces. The British say "hundred and".
namespace spate::hub::english {

std::string cardinal(uint64_t number, Accent accent);
std::string ordinal(uint64_t number, Accent accent);
/// In pairs where people say it so: "nineteen oh five".
std::string year(uint64_t number, Accent accent);
/// "three quarters".
std::string fraction(uint64_t numerator, uint64_t denominator, Accent accent);

/// One by one. Other characters are passed over.
std::string digits(std::string_view text);
/// Digits with commas, a point or both. Those with a leading zero, and too many for a name, go one by one.
std::string decimal(std::string_view text, Accent accent);

/// Of at most 18 digits. Other characters are passed over.
uint64_t value_of(std::string_view text);

}  // namespace spate::hub::english
