#include "run/numbers.hpp"

#include <bit>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <ranges>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/evaluate.hpp"

namespace spate::cli {
namespace {

static_assert(std::numeric_limits<Number>::digits >= 64);

std::string shown(Number value) {
  if (std::trunc(value) == value && std::abs(value) < 1e21L) return fmt::format("{:.0f}", value);
  const auto narrow = static_cast<double>(value);
  return std::isinf(narrow) ? fmt::format("{:g}", value) : fmt::format("{}", narrow);
}

uint64_t float_bits(Scalar scalar, Number value) {
  const uint64_t bits = scalar == Scalar::F32 ? std::bit_cast<uint32_t>(static_cast<float>(value))
                                              : ir::from_number(scalar, static_cast<double>(value));
  if (std::isfinite(value) && std::isinf(ir::to_number(scalar, bits))) {
    const uint64_t largest = ir::from_number(scalar, std::numeric_limits<double>::infinity()) - 1;
    fail("{} is out of range for {}, whose largest number is {}", shown(value), name_of(scalar),
         ir::to_number(scalar, largest));
  }
  return bits;
}

uint64_t integer_bits(Scalar scalar, Number value) {
  const uint64_t mask = scalar == Scalar::Bool ? 1 : UINT64_MAX >> (64 - 8 * bytes_of(scalar));
  const uint64_t most = is_signed(scalar) ? mask >> 1 : mask;
  const int64_t least = is_signed(scalar) ? -static_cast<int64_t>(most) - 1 : 0;
  if (std::trunc(value) != value) fail("{} is not a whole number, as {} needs", shown(value), name_of(scalar));
  if (value < least || value > most) {
    fail("{} is out of range for {}, which holds {} to {}", shown(value), name_of(scalar), least, most);
  }
  return (value < 0 ? static_cast<uint64_t>(static_cast<int64_t>(value)) : static_cast<uint64_t>(value)) & mask;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const size_t first = text.find_first_not_of(kBlanks);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(kBlanks) + 1 - first);
}

}  // namespace

uint64_t bits_for(Scalar scalar, Number value) {
  return is_float(scalar) ? float_bits(scalar, value) : integer_bits(scalar, value);
}

uint64_t parse_scalar(Scalar scalar, std::string_view text) {
  const std::string digits(trimmed(text));
  char* end = nullptr;
  errno = 0;
  const Number value = std::strtold(digits.c_str(), &end);
  if (digits.empty() || *end != '\0') fail("{:?} is not a number", digits);
  if (errno == ERANGE && std::isinf(value)) fail("{} is out of range for {}", digits, name_of(scalar));
  return bits_for(scalar, value);
}

std::vector<uint64_t> parse_list(Scalar scalar, std::string_view text) {
  text = trimmed(text);
  if (!text.starts_with('[') || !text.ends_with(']')) fail("{:?} is not a list such as [1,2,3]", text);
  text = trimmed(text.substr(1, text.size() - 2));
  if (text.size() > 1 && text.ends_with(',')) text.remove_suffix(1);
  std::vector<uint64_t> elements;
  for (const auto item : std::views::split(text, ',')) elements.push_back(parse_scalar(scalar, std::string_view(item)));
  return elements;
}

void append_element(std::string& bytes, uint64_t bits, size_t size) {
  for (size_t byte = 0; byte < size; ++byte) bytes += static_cast<char>(bits >> (8 * byte));
}

uint64_t element_at(std::string_view bytes, size_t index, size_t size) {
  uint64_t bits = 0;
  for (size_t byte = 0; byte < size; ++byte) {
    bits |= uint64_t{static_cast<unsigned char>(bytes[index * size + byte])} << (8 * byte);
  }
  return bits;
}

}  // namespace spate::cli
