#include <ctime>
#include <random>

#include "saying.hpp"

namespace spate::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// The text of each utterance, from its first word to its last.
Strings sentences_of(std::string_view text, size_t most = kKokoroLimit) {
  Strings all;
  for (const hub::Utterance& one : utterances_of(text, most)) {
    all.emplace_back(
        text.substr(one.words.front().text_begin, one.words.back().text_end - one.words.front().text_begin));
  }
  return all;
}

Strings warnings_of(std::string_view text) {
  Strings all;
  for (const hub::Utterance& one : utterances_of(text)) all.append_range(one.warnings);
  return all;
}

std::string repeated(std::string_view text, size_t bytes) {
  std::string result;
  while (result.size() < bytes) result += text;
  return result;
}

TEST(Splitting, IsAtSentences) {
  EXPECT_THAT(
      sentences_of("Dr. Lee ran 3.5 km. J. K. Lee saw the U.S. Army in the U.K. It rained! \"Why?\" she asked."),
      ElementsAre("Dr. Lee ran 3.5 km", "J. K. Lee saw the U.S. Army in the U.K", "It rained", "Why?\" she asked"));
  EXPECT_THAT(sentences_of("# Plan\r\n\r\nBuy these\r\n- milk\r\n- eggs"),
              ElementsAre("Plan", "Buy these", "milk", "eggs"));
  EXPECT_EQ(sentences_of("This line is wrapped at a margin, just before the name\nParis, and goes on.").size(), 1);
}

TEST(Splitting, KeepsQuotesWithTheirSentence) {
  const auto all = utterances_of("\"Go.\" (Now.)");
  ASSERT_EQ(all.size(), 2);
  EXPECT_EQ(in_utf8(all[0].phonemes), "“ɡˌO.”");
  EXPECT_EQ(in_utf8(all[1].phonemes), "(nˈW.)");
}

TEST(Splitting, OfALongSentenceIsAtClausesAndThenWords) {
  EXPECT_THAT(sentences_of("When the rain stopped, we walked down the hill together", 40),
              ElementsAre("When the rain stopped", "we walked down the hill together"));
  EXPECT_THAT(sentences_of("red green blue red green blue", 20), ElementsAre("red green blue red", "green blue"));
}

TEST(Splitting, OfAWholeThatCannotFitIsWarnedOf) {
  EXPECT_THAT(utterances_of("777,777,777,777", 40).at(0).warnings,
              ElementsAre(HasSubstr("'777,777,777,777' is too long")));
  EXPECT_THAT(error_of([] { utterances_of("[x](/" + std::string(600, 'a') + "/)"); }),
              HasSubstr("at most 510 phonemes"));
}

TEST(SpokenWords, AreTiedToTheText) {
  const std::string text = "\uFEFFHi. “Café,” $5.20 [x](/ks/)";
  const hub::Utterance second = utterances_of(text).at(1);
  Strings pairs;
  for (const hub::SpokenWord& word : second.words) {
    pairs.push_back(text.substr(word.text_begin, word.text_end - word.text_begin) + "=" +
                    in_utf8(second.phonemes.substr(word.phoneme_begin, word.phoneme_end - word.phoneme_begin)));
  }
  EXPECT_THAT(pairs, ElementsAre("Café=kæfˈA", "$5.20=fˈIv dˈɑləɹz ænd twˈɛnti sˈɛnts", "[x](/ks/)=ks"));
}

TEST(Warnings, NameWhatCannotBeSaid) {
  EXPECT_THAT(warnings_of("🎉 Hello Привет мир there. Bye.\n\n👨‍👩‍👧"),
              ElementsAre("can't say '🎉'", "can't say 'Привет мир'", "can't say '👨‍👩‍👧'"));
  EXPECT_THAT(warnings_of("Hello [x](/77/)"), ElementsAre("can't say '[x](/77/)'"));
  EXPECT_THAT(warnings_of("\uFEFF“Hello” — *there*…\r\n"), ElementsAre());
}

TEST(Errors, NameTheirCause) {
  EXPECT_THAT(error_of([] { said(""); }), HasSubstr("nothing to say"));
  EXPECT_THAT(error_of([] { said(" ... \n"); }), HasSubstr("nothing to say"));
  EXPECT_THAT(error_of([] { said("你好。"); }), HasSubstr("你好"));
  size_t position = 0;
  EXPECT_THAT(error_of([&] { pronouncer().next(repeated("Hi. ", 9000) + "\xE9", position, kKokoroLimit); }),
              HasSubstr("UTF-8"));
}

TEST(AnyText, GivesOnlyKokorosPhonemesAndLosesNoWord) {
  // From the tokenizer.json of onnx-community/Kokoro-82M-v1.0-ONNX, without "$", its padding, and the flap and the
  // glottal stop, which v1.0 wasn't trained on.
  const std::u32string vocabulary =
      U";:,.!?—…\"()“” \u0303ʣʥʦʨᵝꭧAIOQSTWYᵊabcdefhijklmnopqrstuvwxyz"
      U"ɑɐɒæβɔɕçɖðʤəɚɛɜɟɡɥɨɪʝɯɰŋɳɲɴøɸθœɹɻʁɽʂʃʈʧʊʋʌɣɤχʎʒˈˌːʰʲ↓→↗↘ᵻ";
  const auto bits = hub::english::split(
      " | | | "
      "|\n|\r\n|.|,|-|–|'|’|\"|(|)|[|]|/|:|$|£|%|@|#|_|=|0|1|12|2024|000|1/2|½|st|s|m|km|pm|May|Dr|St|I|IV|A|a|x|e|"
      "the|water|button|US|Mc|ing|ed|é|ß|\u0301|😀|я|π|²|www.|.com|\u00AD|ª|Ⅷ|ǅ",
      "|");
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  for (int run = 0; run < 1500; ++run) {
    std::string text = "Go ";
    for (size_t count = random() % 40; count > 0; --count) text += bits[random() % bits.size()];
    const size_t most = run % 3 == 0 ? 32 : kKokoroLimit;
    std::string rest = text;
    std::string warned;
    size_t end = 0;
    for (const hub::Utterance& one : utterances_of(text, most, pronouncer(static_cast<Accent>(run % 2)))) {
      ASSERT_LE(one.phonemes.size(), most) << text;
      ASSERT_EQ(one.phonemes.find_first_not_of(vocabulary), std::u32string::npos) << text;
      for (const std::string& warning : one.warnings) warned += warning;
      for (const hub::SpokenWord& word : one.words) {
        ASSERT_TRUE(end <= word.text_begin && word.text_begin < word.text_end) << text;
        ASSERT_TRUE(word.phoneme_begin < word.phoneme_end && word.phoneme_end <= one.phonemes.size()) << text;
        end = word.text_end;
        rest.replace(word.text_begin, end - word.text_begin, end - word.text_begin, ' ');
      }
    }
    for (const char left : rest) {
      ASSERT_TRUE(!(hub::english::is_letter(left) || hub::english::is_digit(left)) || warned.contains(left)) << text;
    }
  }
}

TEST(AnyText, TakesLinearTime) {
  const auto ticks = [](std::string_view unit, size_t bytes) {
    const std::string text = "Go " + repeated(unit, bytes);
    const std::clock_t start = std::clock();
    for (size_t position = 0; pronouncer().next(text, position, kKokoroLimit);) continue;
    return std::clock() - start;
  };
  for (const char* unit : {"word ", "Hi. ", "b", "7", "[", "😀 ", "!", "\n", "a@b-"}) {
    // Eight times the text would take 64 times as long if the time were quadratic.
    EXPECT_LT(ticks(unit, 32000), 24 * ticks(unit, 4000) + CLOCKS_PER_SEC / 100) << unit;
  }
}

}  // namespace
}  // namespace spate::test
