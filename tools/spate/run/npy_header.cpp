#include "run/npy_header.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include <fmt/ranges.h>

#include "run/numbers.hpp"
#include "spate/compiler/base/fail.hpp"

namespace spate::cli {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

/// Reads a Python literal such as {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  NpyHeader parse() {
    NpyHeader header;
    std::set<std::string> keys;
    expect("{");
    parse_items("}", [&] {
      const std::string key = quoted();
      expect(":");
      if (key == "descr") {
        if (accept("[")) fail("it holds records with named fields; save one field, as a plain array");
        header.dtype = quoted();
      } else if (key == "fortran_order") {
        header.fortran_order = accept("True");
        if (!header.fortran_order) expect("False");
      } else if (key == "shape") {
        expect("(");
        parse_items(")", [&] { header.shape.push_back(length()); });
      } else {
        fail("its header has the unknown key {:?}", key);
      }
      keys.insert(key);
    });
    for (const char* key : {"descr", "fortran_order", "shape"}) {
      if (!keys.contains(key)) fail("its header lacks '{}'", key);
    }
    return header;
  }

 private:
  [[noreturn]] void damaged(std::string_view wanted) const {
    fail("its header is damaged: expected {} at {:?}", wanted, rest_.substr(0, 20));
  }

  void skip_blanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skip_blanks();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) damaged(fmt::format("`{}`", token));
  }

  template <typename ParseItem>
  void parse_items(std::string_view closer, const ParseItem& parse_item) {
    while (!accept(closer)) {
      parse_item();
      if (!accept(",")) return expect(closer);
    }
  }

  std::string quoted() {
    const size_t end = accept("'") ? rest_.find('\'') : accept("\"") ? rest_.find('"') : std::string_view::npos;
    if (end == std::string_view::npos) damaged("a text in quotes");
    std::string text(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    return text;
  }

  uint64_t length() {
    skip_blanks();
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error != std::errc{}) damaged("a length");
    rest_ = {end, rest_.end()};
    accept("L");  // As Python 2 wrote it.
    return value;
  }

  std::string_view rest_;
};

std::string_view take(std::string_view& file, size_t bytes) {
  if (file.size() < bytes) fail("it ends inside its header");
  const std::string_view taken = file.substr(0, bytes);
  file.remove_prefix(bytes);
  return taken;
}

}  // namespace

NpyHeader take_npy_header(std::string_view& file) {
  if (file.empty()) fail("it is empty");
  if (file.starts_with("PK")) fail("it is a zip archive, as numpy.savez and torch.save write; use numpy.save");
  if (file.starts_with("\x1F\x8B")) fail("it is compressed with gzip; unpack it first");
  if (!file.starts_with(kMagic)) fail("it is not a .npy file, as numpy.save writes");
  take(file, kMagic.size());
  const uint64_t version = element_at(take(file, 2), 0, 1);
  if (version < 1 || version > 3) fail("its format is version {}, and only 1 to 3 are known", version);
  const size_t length_bytes = version == 1 ? 2 : 4;
  const uint64_t length = element_at(take(file, length_bytes), 0, length_bytes);
  return HeaderParser(take(file, length)).parse();
}

std::string npy_header_bytes(std::string_view dtype, const Shape& shape) {
  constexpr size_t kAlignment = 64;
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", dtype,
                                 fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  std::string bytes(kMagic);
  append_element(bytes, 1, 2);  // Version 1.0.
  const size_t unpadded = bytes.size() + 2 + text.size() + 1;
  text.append((kAlignment - unpadded % kAlignment) % kAlignment, ' ') += '\n';
  append_element(bytes, text.size(), 2);
  return bytes + text;
}

}  // namespace spate::cli
