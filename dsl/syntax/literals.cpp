#include <charconv>
#include <limits>

#include "spate/compiler/base/fail.hpp"
#include "spate/dsl/syntax/lexer.hpp"

namespace spate::dsl::syntax {
namespace {

std::optional<Scalar> suffix_named(char letter, bool is_hex) {
  if (letter == 'u') return Scalar::U32;
  if (letter == 'i') return Scalar::I32;
  if (letter == 'f' && !is_hex) return Scalar::F32;
  if (letter == 'h' && !is_hex) return Scalar::F16;
  return std::nullopt;
}

}  // namespace

Number number_of(std::string_view text) {
  Number number{.is_hex = text.starts_with("0x") || text.starts_with("0X")};
  std::string digits(text.substr(number.is_hex ? 2 : 0));
  std::erase(digits, '_');
  if (!digits.empty()) number.suffix = suffix_named(digits.back(), number.is_hex);
  if (number.suffix) digits.pop_back();

  const bool has_fraction = !number.is_hex && digits.find_first_of(".eE") != std::string::npos;
  const char* end = digits.data() + digits.size();
  std::from_chars_result parsed{};
  if (has_fraction || (number.suffix && is_float(*number.suffix))) {
    double value = 0;
    parsed = std::from_chars(digits.data(), end, value);
    if (parsed.ec == std::errc::result_out_of_range) {
      const bool is_tiny = digits.contains('-') || digits.starts_with("0.0");
      value = is_tiny ? 0 : std::numeric_limits<double>::infinity();
      parsed.ec = {};
    }
    number.value = value;
  } else {
    uint64_t value = 0;
    parsed = std::from_chars(digits.data(), end, value, number.is_hex ? 16 : 10);
    number.value = value;
  }
  if (parsed.ptr != end || parsed.ec == std::errc::invalid_argument) {
    fail("`{}` is not a number; the suffixes are `u`, `i`, `f` and `h`", text);
  }
  if (parsed.ec != std::errc{}) fail("`{}` needs more than 64 bits", text);
  if (has_fraction && number.suffix && !is_float(*number.suffix)) {
    fail("`{}` is written as a float, but has an integer's suffix", text);
  }
  return number;
}

std::string string_of(std::string_view text) {
  constexpr std::string_view kWritten = "nt\"\\";
  constexpr std::string_view kMeant = "\n\t\"\\";
  std::string value;
  for (size_t at = 1; at + 1 < text.size(); ++at) {
    if (text[at] != '\\') {
      value += text[at];
      continue;
    }
    const size_t escape = kWritten.find(text[++at]);
    if (escape == std::string_view::npos) fail(R"(this string has an escape other than \n, \t, \" and \\)");
    value += kMeant[escape];
  }
  return value;
}

}  // namespace spate::dsl::syntax
