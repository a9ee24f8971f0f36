#include <filesystem>

#include "saying.hpp"
#include "spate/hub/english/espeak.hpp"

namespace spate::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(Words, AgreeWithMisaki) {
  for (const Strings& row : rows_of("misaki.tsv")) {
    EXPECT_EQ(said(row[0]), row[1]) << row[0];
    EXPECT_EQ(said(row[0], pronouncer(Accent::British)), row[2]) << row[0];
  }
}

TEST(Words, FollowTheirNeighbours) {
  EXPECT_THAT(said("Have you read it?"), HasSubstr("ɹˈɛd"));
  EXPECT_THAT(said("I am not used to the cold."), HasSubstr("jˈust"));
  EXPECT_THAT(said("Metals contract in the cold."), HasSubstr("kəntɹˈækt"));
  EXPECT_EQ(said("plan A is a plan"), "plˈæn ˈA ɪz ɐ plˈæn");
}

TEST(Words, TellAcronymsFromShouting) {
  EXPECT_EQ(said("the US and its GPUs"), "ðə jˌuˈɛs ænd ɪts ʤˌipˌijˈuz");
  EXPECT_EQ(said("ask IT"), "ˈæsk ˌItˈi");
  EXPECT_EQ(said("STOP IT"), "stˈɑp ˌɪt");
  EXPECT_EQ(said("NASA"), "nˈæsə");
}

TEST(Words, AreBuiltFromTheirParts) {
  EXPECT_EQ(said("that'll"), "ðæTᵊl");
  EXPECT_EQ(said("James’s"), "ʤˈAmzᵻz");
  EXPECT_EQ(said("U.K.’s"), "jˌukˈAz");
  EXPECT_EQ(said("walkin'"), "wˈɔkɪn");
  EXPECT_EQ(said("openWindow"), "ˌOpᵊnwˈɪndO");
  EXPECT_EQ(said("gibibytes"), "ɡˈɪbibˌIts");
}

TEST(Words, AreReadAsPeopleTypeThem) {
  const std::string plain = said("\"It's a naive cafe,\" he said. Fine.");
  EXPECT_EQ(said("\uFEFF“It’s a naïve café,” he said.\r\nFine.\r\n"), plain);
  EXPECT_EQ(said("\"It's\u00A0a nai\u0308ve\r\nca\u00ADfe\u0301,\"\the **said**.  ﬁne."), plain);
  EXPECT_EQ(said("𝐛𝐨𝐥𝐝"), said("bold"));
}

TEST(Words, CanBeGivenAsPhonemes) {
  EXPECT_EQ(said("the [Ada](/ˈAɾə/)!"), "ði ˈAɾə!");
  EXPECT_EQ(said("[big](-1) [or](+2) [small](-2)"), "bˌɪɡ ˈɔɹ smɔl");
  const hub::Utterance faulty = utterances_of("[go](/g'O7/)").at(0);
  EXPECT_EQ(in_utf8(faulty.phonemes), "ɡˈO");
  EXPECT_THAT(faulty.warnings, testing::ElementsAre(HasSubstr("lacks '7'")));
}

TEST(Words, AreSpelledWhenUnknown) { EXPECT_EQ(said("zqo"), "zˌikjˌuˈO"); }

TEST(Lexicons, AreRefusedByName) {
  const ScratchFolder folder;
  const auto load = [&] { const hub::Pronouncer unused(Accent::American, folder.path()); };
  EXPECT_THAT(error_of(load), HasSubstr("us_gold.json"));
  folder.write("us_gold.json", R"({"cat": "kˈæt")");
  EXPECT_THAT(error_of(load), HasSubstr("us_gold.json isn't a lexicon"));
  folder.write("us_gold.json", R"({"cat": "k9t"})");
  folder.write("us_silver.json", R"({"dog": [1]})");
  EXPECT_THAT(error_of(load), AllOf(HasSubstr("us_silver.json"), HasSubstr("'dog'")));
  folder.write("us_silver.json", "{}");
  EXPECT_THAT(error_of([&] { said("cat", hub::Pronouncer(Accent::American, folder.path())); }),
              HasSubstr("'cat' isn't in Kokoro's alphabet"));
}

/// Notes its arguments and its input, then runs `answer`.
hub::Pronouncer with_mock_espeak(const ScratchFolder& folder, const std::string& answer) {
  folder.write("log", "");
  const auto program = folder.write("espeak-ng", "#!/bin/sh\nread -r word\necho \"$* < $word\" >> '" +
                                                     (folder.path() / "log").string() + "'\n" + answer + "\n");
  std::filesystem::permissions(program, std::filesystem::perms::owner_all);
  return pronouncer_on(folder.path());
}

TEST(Espeak, GetsEachWordOnceAndNeverAsAnArgument) {
  const ScratchFolder folder;
  EXPECT_EQ(said("zqo --zqo zqo's", with_mock_espeak(folder, "echo 'zˈo^ʊɾɚ'")), "zˈOTəɹ — zˈOTəɹ zˈOTəɹz");
  EXPECT_EQ(read_file(folder.path() / "log"), "-q -b 1 --ipa --tie=^ -v en-us < zqo\n");
}

TEST(Espeak, IsNotNeededForWhatIsSpelledOut) {
  const ScratchFolder folder;
  const hub::Pronouncer by = with_mock_espeak(folder, "");
  for (const Strings& row : rows_of("readings.tsv")) said(row[0], by);
  EXPECT_EQ(read_file(folder.path() / "log"), "");
}

TEST(Espeak, LeavesTheWordToBeSpelledWhenItFails) {
  for (const char* answer : {"echo 'zˈuː'; exit 1", "echo", "while echo 'zˈuː'; do :; done"}) {
    const ScratchFolder folder;
    EXPECT_EQ(said("zqo", with_mock_espeak(folder, answer)), said("zqo")) << answer;
  }
}

TEST(Espeak, IsMappedToKokorosAlphabet) {
  using hub::english::from_espeak;
  EXPECT_EQ(in_utf8(from_espeak(" ˈɛnd^ʒɪn bˈɑːɾə^l\n", Accent::American)), "ˈɛnʤɪn bˈɑɾᵊl");
  EXPECT_EQ(in_utf8(from_espeak("hˈe^əɹiə kˈə^ʊt^ʃ", Accent::British)), "hˈɛːɹɪə kˈQʧ");
  EXPECT_EQ(in_utf8(from_espeak("(de)bˈɑːx(en)", Accent::British)), "bˈɑːk");
}

TEST(Espeak, SaysANameWhereItIsInstalled) {
  if (!std::filesystem::exists("/usr/bin/espeak-ng")) GTEST_SKIP() << "espeak-ng isn't installed";
  EXPECT_EQ(said("Zorbington", pronouncer_on("/usr/bin")), "zˈɔɹbɪŋtən");
  EXPECT_EQ(said("Zorbington", pronouncer_on("/usr/bin", Accent::British)), "zˈɔːbɪŋtən");
}

}  // namespace
}  // namespace spate::test
