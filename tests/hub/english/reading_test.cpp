#include "saying.hpp"
#include "spate/hub/english/numbers.hpp"
#include "spate/hub/english/scanner.hpp"

namespace spate::test {
namespace {

namespace english = hub::english;

std::string spelled_out(std::string_view text, Accent accent) {
  english::Scanner scanner(text, 0, accent);
  std::string words;
  for (size_t at = 0; at < text.size();) {
    const english::Token token = scanner.read(at);
    at = token.end;
    for (const std::string_view word : english::split(token.text)) words.append(words.empty() ? "" : " ").append(word);
  }
  return words;
}

TEST(Numbers, AgreeWithNum2words) {
  for (const Strings& row : rows_of("numbers.tsv")) {
    const uint64_t number = std::stoull(row[0]);
    EXPECT_EQ(english::cardinal(number, Accent::British), row[1]);
    EXPECT_EQ(english::ordinal(number, Accent::British), row[2]);
    if (row.size() > 3) {
      EXPECT_EQ(english::year(number, Accent::British), row[3]);
    }
  }
}

TEST(Reading, SpellsOutWhatIsNotAWord) {
  for (const Strings& row : rows_of("readings.tsv")) {
    EXPECT_EQ(spelled_out(row[0], Accent::American), row[1]) << row[0];
    EXPECT_EQ(spelled_out(row[0], Accent::British), row.back()) << row[0];
  }
}

TEST(Reading, KeepsEveryDigitOfALongRun) {
  EXPECT_EQ(english::split(spelled_out(std::string(43, '7'), Accent::American)),
            std::vector<std::string_view>(43, "seven"));
}

}  // namespace
}  // namespace spate::test
