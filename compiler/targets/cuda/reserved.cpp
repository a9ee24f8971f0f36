#include "spate/compiler/targets/cuda/reserved.hpp"

#include <algorithm>

#include "spate/compiler/targets/text/names.hpp"

namespace spate::targets::cuda {
namespace {

constexpr std::string_view kKeywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class"
    " co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype"
    " default delete do double dynamic_cast else enum explicit export extern false float for friend goto if import"
    " inline int long module mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected"
    " public register reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast"
    " struct switch template this thread_local throw true try typedef typeid typename typeof union unsigned using"
    " virtual void volatile wchar_t while xor xor_eq ";

// nvcc includes the C library's headers unasked.
constexpr std::string_view kMacros =
    " alloca assert errno linux math_errhandling offsetof stderr stdin stdout unix va_arg va_copy va_end va_list"
    " va_start main assert_perror isascii issubnormal strdupa strndupa toascii be16toh be32toh be64toh le16toh le32toh"
    " le64toh htobe16 htobe32 htobe64 htole16 htole32 htole64 ";

constexpr std::string_view kBuiltins =
    " threadIdx blockIdx blockDim gridDim warpSize memcpy min max fabsf fminf fmaxf floorf ceilf rintf truncf fmodf"
    " fmaf sqrtf rsqrtf powf expf exp2f logf log2f sinf cosf tanf asinf acosf atanf atan2f sinhf coshf tanhf erff"
    " atomicAdd atomicMin atomicMax atomicAnd atomicOr atomicXor atomicExch atomicCAS ";

constexpr std::string_view kHelpers =
    " array padded half u8 u16 i64 u64 bit_cast to_float atomic_load dynamic_shared local_id group_id global_id"
    " group_count local_index ";

bool may_be_a_macro(std::string_view word) {
  const bool shouts = std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
  const bool prefixed = word.size() > 2 && word[0] >= 'A' && word[0] <= 'Z' && word[1] == '_';
  const bool takes_a_locale = (word.starts_with("is") || word.starts_with("to")) && word.ends_with("_l");
  return (shouts && word.size() > 2) || prefixed || takes_a_locale || word.starts_with("cuda") ||
         word.starts_with("NV_") || text::is_listed(word, kMacros);
}

/// Those that are made for a type or a family of operations.
bool may_be_a_helper(std::string_view word) {
  const std::string_view last = word.substr(word.rfind('_') + 1);
  return (last.size() >= 5 && last.starts_with("vec") && last[3] >= '2' && last[3] <= '4') || last == "half" ||
         word.starts_with("wrapping_") || word.starts_with("approximate_") || word.starts_with("subgroup_");
}

}  // namespace

bool is_reserved(std::string_view word) {
  return may_be_a_macro(word) || may_be_a_helper(word) || text::is_listed(word, kKeywords) ||
         text::is_listed(word, kBuiltins) || text::is_listed(word, kHelpers);
}

}  // namespace spate::targets::cuda
