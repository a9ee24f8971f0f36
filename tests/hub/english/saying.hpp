#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "../formats/oracle.hpp"
#include "spate/hub/english/pronouncer.hpp"
#include "spate/hub/english/spelling.hpp"
#include "spate/hub/text/unicode.hpp"

namespace spate::test {

using hub::Accent;
using Strings = std::vector<std::string>;

inline constexpr size_t kKokoroLimit = 510;

/// Finds espeak-ng only on the PATH that is given.
inline hub::Pronouncer pronouncer_on(const std::string& path, Accent accent = Accent::American) {
  const std::string usual = environment("PATH").value_or("");
  setenv("PATH", path.c_str(), 1);
  hub::Pronouncer result(accent);
  setenv("PATH", usual.c_str(), 1);
  return result;
}

/// Without espeak-ng, so that it says the same on every machine.
inline const hub::Pronouncer& pronouncer(Accent accent = Accent::American) {
  static const hub::Pronouncer kAmerican = pronouncer_on("/nonexistent");
  static const hub::Pronouncer kBritish = pronouncer_on("/nonexistent", Accent::British);
  return accent == Accent::British ? kBritish : kAmerican;
}

inline std::vector<hub::Utterance> utterances_of(std::string_view text, size_t most = kKokoroLimit,
                                                 const hub::Pronouncer& by = pronouncer()) {
  std::vector<hub::Utterance> all;
  size_t position = 0;
  while (auto utterance = by.next(text, position, most)) all.push_back(std::move(*utterance));
  return all;
}

inline std::string in_utf8(std::u32string_view phonemes) {
  std::string text;
  for (const char32_t phoneme : phonemes) text += hub::to_utf8(phoneme);
  return text;
}

inline std::string said(std::string_view text, const hub::Pronouncer& by = pronouncer()) {
  std::string all;
  for (const hub::Utterance& one : utterances_of(text, kKokoroLimit, by)) {
    all += (all.empty() ? "" : " ") + in_utf8(one.phonemes);
  }
  return all;
}

/// The columns of each line that isn't a comment, in a file of this folder.
inline std::vector<Strings> rows_of(const std::string& name) {
  const std::string text = read_file(source_path("tests/hub/english/" + name));
  std::vector<Strings> rows;
  for (const std::string_view line : hub::english::split(text, "\n")) {
    const auto columns = hub::english::split(line, "\t");
    if (!line.starts_with("# ")) rows.emplace_back(columns.begin(), columns.end());
  }
  if (rows.empty()) throw std::runtime_error(name + " has no rows");
  return rows;
}

}  // namespace spate::test
