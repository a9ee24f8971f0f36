#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spate/hub/english/phonemes.hpp"

namespace spate::hub::english {

struct Token {
  enum class Kind : uint8_t {
    Word,       ///< As it was written.
    Phrase,     ///< Words of ours, between spaces. "A.M." is letters, and "," a pause.
    Given,      ///< Phonemes.
    Mark,       ///< Punctuation of Kokoro's.
    Space,      ///< White space.
    Break,      ///< The end of a paragraph, a heading or an item of a list.
    Silent,     ///< Such as a byte-order mark, or Markdown's stars.
    Unsayable,  ///< Such as emoji.
  };

  Kind kind = Kind::Phrase;
  std::string text;
  std::optional<Stress> stress;
  size_t begin = 0;
  size_t end = 0;

  bool is_spoken() const { return kind == Kind::Word || kind == Kind::Phrase || kind == Kind::Given; }
};

struct Match {
  std::array<std::string_view, 10> groups;  ///< The whole, then each group; empty where one took no part.
  std::string_view before;                  ///< Some of the text on each side.
  std::string_view after;
  Accent accent = Accent::American;

  std::string_view operator[](size_t group) const { return groups.at(group); }
  /// The ASCII word before, in small letters, if only a space lies between.
  std::string word_before() const;
  std::string word_after() const;
};

/// A regular expression, and how what it matches is read. The reader may decline.
class Rule {
 public:
  using Reading = std::optional<Token>;

  /// In PCRE2's dialect, with these names: {end} of a word; a {dot} that doesn't end the sentence, if there is one;
  /// a {number} with its commas and decimals; and a minus {sign}, if there is one. The last two are groups.
  Rule(std::string expression, std::function<Reading(const Match&)> read);
  /// Always reads as the same thing.
  Rule(std::string expression, Token::Kind kind, std::string text = "");

  /// What starts just at `at`, in valid UTF-8. Its place is in bytes of `text`.
  Reading apply(std::string_view text, size_t at, Accent accent) const;

 private:
  struct Compiled;

  std::shared_ptr<const Compiled> compiled_;
  std::function<Reading(const Match&)> read_;
};

/// Joins those that aren't empty.
Token phrase(std::initializer_list<std::string_view> words);

// Within each list, and among them in this order, the first rule that reads counts.
std::vector<Rule> address_rules();
std::vector<Rule> calendar_rules();
std::vector<Rule> quantity_rules();
std::vector<Rule> abbreviation_rules();
std::vector<Rule> symbol_rules();

}  // namespace spate::hub::english
