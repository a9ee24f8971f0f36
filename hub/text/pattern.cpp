#include "spate/hub/text/pattern.hpp"

#include <array>
#include <cstring>
#include <new>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/text/unicode.hpp"

namespace spate::hub {
namespace {

std::string describe(int code) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(code, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

/// PCRE2's `\s` takes U+180E as well, which Unicode no longer counts as white space.
std::string in_pcre2_dialect(std::string_view expression) {
  std::string result;
  for (size_t at = 0; at < expression.size();) {
    const std::string_view item = expression.substr(at, expression[at] == '\\' ? 2 : 1);
    result += item == "\\s" ? "\\p{White_Space}" : item == "\\S" ? "\\P{White_Space}" : item;
    at += item.size();
  }
  return result;
}

}  // namespace

struct Pattern::Compiled {
  std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)> code;
  std::string expression;
};

Pattern Pattern::literal(std::string text) {
  if (text.empty()) fail("a pattern is the empty string");
  Pattern result;
  result.literal_ = std::move(text);
  return result;
}

Pattern Pattern::regex(std::string_view expression) {
  const std::string source = in_pcre2_dialect(expression);
  int error = 0;
  PCRE2_SIZE offset = 0;
  pcre2_code* code =
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source.data()), source.size(),
                    PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C, &error, &offset, nullptr);
  if (code == nullptr) fail("the regular expression '{}' is not supported: {}", expression, describe(error));
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);  // Where this fails, matching interprets.
  Pattern result;
  result.compiled_ = std::make_shared<Compiled>(Compiled{{code, &pcre2_code_free}, std::string(expression)});
  return result;
}

std::vector<ByteRange> Pattern::find_all(std::string_view text) const {
  std::vector<ByteRange> found;
  if (!compiled_) {
    for (size_t at = 0; (at = find_text(text, literal_, at)) != std::string_view::npos; at += literal_.size()) {
      found.push_back({at, at + literal_.size()});
    }
    return found;
  }

  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> data(pcre2_match_data_create(1, nullptr),
                                                                                 &pcre2_match_data_free);
  if (!data) throw std::bad_alloc();
  for (size_t at = 0; at < text.size();) {
    // Checking the UTF-8 on each call would make the loop quadratic.
    const auto match = [&](uint32_t options) {
      return pcre2_match(compiled_->code.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), at,
                         options | PCRE2_NO_UTF_CHECK, data.get(), nullptr);
    };
    int status = match(0);
    if (status == PCRE2_ERROR_JIT_STACKLIMIT) status = match(PCRE2_NO_JIT);
    if (status == PCRE2_ERROR_NOMATCH) break;
    if (status < 0) fail("can't split the text by '{}': {}", compiled_->expression, describe(status));
    const PCRE2_SIZE* offsets = pcre2_get_ovector_pointer(data.get());
    const ByteRange range{offsets[0], offsets[1]};
    if (range.size() > 0 || found.empty() || found.back().end != range.end) found.push_back(range);
    at = range.end;
    if (range.size() == 0 && at < text.size()) at += character_at(text, at).size;
  }
  return found;
}

size_t find_text(std::string_view text, std::string_view wanted, size_t from) {
  if (from > text.size()) return std::string_view::npos;
  if (wanted.empty()) return from;
  const void* found = ::memmem(text.data() + from, text.size() - from, wanted.data(), wanted.size());
  return found == nullptr ? std::string_view::npos : static_cast<const char*>(found) - text.data();
}

}  // namespace spate::hub
