#include "spate/hub/english/numbers.hpp"

#include <algorithm>
#include <array>

#include "spate/hub/english/spelling.hpp"

namespace spate::hub::english {
namespace {

constexpr std::array kBelowTwenty{"zero",     "one",     "two",     "three",     "four",     "five",    "six",
                                  "seven",    "eight",   "nine",    "ten",       "eleven",   "twelve",  "thirteen",
                                  "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"};
constexpr std::array kTens{"twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"};
constexpr std::array kThousands{"thousand", "million", "billion", "trillion", "quadrillion", "quintillion"};

}  // namespace

std::string cardinal(uint64_t number, Accent accent) {
  if (number < 20) return kBelowTwenty.at(number);
  if (number < 100) return kTens.at(number / 10 - 2) + (number % 10 == 0 ? "" : " " + cardinal(number % 10, accent));
  uint64_t unit = number < 1000 ? 100 : 1000;
  size_t power = 0;
  for (; number / unit >= 1000; unit *= 1000) ++power;
  std::string words = cardinal(number / unit, accent) + " " + (unit == 100 ? "hundred" : kThousands.at(power));
  if (const uint64_t rest = number % unit; rest != 0) {
    words += (accent == Accent::British && rest < 100 ? " and " : " ") + cardinal(rest, accent);
  }
  return words;
}

std::string ordinal(uint64_t number, Accent accent) {
  constexpr std::string_view kIrregular =
      "one=first|two=second|three=third|five=fifth|eight=eighth|nine=ninth|twelve=twelfth";
  std::string words = cardinal(number, accent);
  const size_t last = words.rfind(' ') + 1;
  if (const auto irregular = look_up(kIrregular, words.substr(last))) return words.substr(0, last).append(*irregular);
  if (words.ends_with('y')) words.replace(words.size() - 1, 1, "ie");
  return words + "th";
}

std::string year(uint64_t number, Accent accent) {
  const uint64_t century = number / 100;
  const uint64_t rest = number % 100;
  if (century < 10 || century > 99 || (century % 10 == 0 && rest < 10)) return cardinal(number, accent);
  return cardinal(century, accent) + (rest == 0 ? " hundred" : (rest < 10 ? " oh " : " ") + cardinal(rest, accent));
}

std::string fraction(uint64_t numerator, uint64_t denominator, Accent accent) {
  const std::string count = cardinal(numerator, accent) + " ";
  if (denominator == 2) return count + (numerator == 1 ? "half" : "halves");
  std::string part = denominator == 4 ? "quarter" : ordinal(denominator, accent);
  if (part.starts_with("one ")) part.erase(0, 4);
  return count + part + (numerator == 1 ? "" : "s");
}

std::string digits(std::string_view text) {
  std::string words;
  for (const char digit : text) {
    if (is_digit(digit)) words.append(words.empty() ? "" : " ").append(kBelowTwenty.at(digit - '0'));
  }
  return words;
}

std::string decimal(std::string_view text, Accent accent) {
  const size_t point = text.find('.');
  const std::string_view whole = text.substr(0, point);
  const bool has_name = !whole.empty() && whole[0] != '0' && std::ranges::count_if(whole, is_digit) <= 18;
  std::string words = has_name ? cardinal(value_of(whole), accent) : digits(whole);
  if (point != std::string_view::npos) words += (words.empty() ? "point " : " point ") + digits(text.substr(point));
  return words;
}

uint64_t value_of(std::string_view text) {
  uint64_t value = 0;
  for (const char digit : text) {
    if (is_digit(digit)) value = value * 10 + (digit - '0');
  }
  return value;
}

}  // namespace spate::hub::english
