#include <algorithm>
#include <map>
#include <random>

#include "formatted.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/compiler/ir/print.hpp"
#include "spate/dsl/lower/compile.hpp"
#include "spate/dsl/syntax/lexer.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate::test {
namespace {

namespace fs = std::filesystem;

/// Texts by their paths, which are relative so that imports work in a copy.
using Files = std::map<fs::path, std::string>;

Files files_under(const fs::path& root, std::initializer_list<const char*> folders) {
  Files files;
  for (const char* folder : folders) {
    for (const auto& entry : fs::recursive_directory_iterator(root / folder)) {
      if (entry.path().extension() == ".splash") files[entry.path().lexically_relative(root)] = read_file(entry.path());
    }
  }
  return files;
}

Files project_files() { return files_under(source_path(""), {"dsl", "kernels", "tests", "tools"}); }

/// The IR of each sound kernel's default tuning, and the number of faults.
std::string meaning_of(const fs::path& path, const std::string& text) {
  const auto sources = std::make_shared<Sources>();
  Diagnostics diagnostics;
  const dsl::Options options{.wanted = [](const Attributes& kernel) { return kernel.tuning_rank == 0; }};
  std::string meaning;
  for (const ir::ValidModule& kernel : dsl::compile(sources->add(path, text), sources, options, diagnostics)) {
    meaning += ir::print(*kernel);
  }
  return meaning + std::to_string(diagnostics.errors_reported());
}

Files meanings_of(const Files& files) {
  const ScratchFolder folder;
  for (const auto& [path, text] : files) folder.write(path.string(), text);
  Files meanings;
  for (const auto& [path, text] : files) meanings[path] = meaning_of(folder.path() / path, text);
  return meanings;
}

std::string without_space(std::string text) {
  std::erase_if(text, [](char letter) { return std::string_view(" \t\r\n").contains(letter); });
  return text;
}

class Scrambler {
 public:
  explicit Scrambler(size_t seed) : random_(seed) {}

  /// Changes all the white space that bears on no meaning, and adds comments.
  std::string harmlessly(const std::string& text) {
    return change_gaps(text, [&](const std::string& gap, std::string_view next) {
      if (gap.contains('\n')) return gap + pick({"", "", "\t", "\r\n\n ", "// own line\n", "/* a\n\tb */ ", "       "});
      if (!gap.empty()) return pick({" ", " ", "\t", "    ", " /* inside */"}) + (gap.contains('/') ? gap : "");
      return std::string_view("([{").contains(next) ? "" : pick({"", " ", "\t "});
    });
  }

  /// Replaces a few gaps by any other, which may give the text another meaning, or none.
  std::string wildly(const std::string& text) {
    return change_gaps(text, [&](const std::string& gap, std::string_view) {
      return random_() % 40 != 0 ? gap : pick({"", " ", "\n", "\n", "\n\n", " // end\n", "/**/", "/*\n*/"});
    });
  }

 private:
  std::string pick(std::initializer_list<const char*> choices) { return choices.begin()[random_() % choices.size()]; }

  static std::string change_gaps(const std::string& text, const auto& change) {
    const SourceFile file("", text);
    Diagnostics ignored;
    std::string changed;
    std::string_view rest = file.text();
    for (const dsl::syntax::Token& token : dsl::syntax::tokenize(file, ignored).value()) {
      const auto gap = static_cast<size_t>(token.text.data() - rest.data());
      changed += change(std::string(rest.substr(0, gap)), token.text);
      changed += token.text;
      rest.remove_prefix(gap + token.text.size());
    }
    return changed;
  }

  std::mt19937 random_;
};

void expect_same_meanings(const Files& files) {
  Files plain = files;
  Files scrambled = files;
  Scrambler scrambler(files.size());
  for (const auto& [path, text] : files) {
    SCOPED_TRACE(path);
    const std::optional<std::string> result = formatted(text);
    if (!result) {
      EXPECT_EQ(path.parent_path().filename(), "faulty");
      continue;
    }
    plain[path] = *result;
    const std::string untidy = scrambler.harmlessly(text);
    scrambled[path] = formatted(untidy).value();
    EXPECT_EQ(without_space(plain[path]), without_space(text));
    EXPECT_EQ(without_space(scrambled[path]), without_space(untidy));
  }
  const Files wanted = meanings_of(files);
  EXPECT_TRUE(std::ranges::any_of(wanted, [](const auto& entry) { return entry.second.contains("main"); }));
  for (const Files& variant : {plain, scrambled}) {
    for (const auto& [path, meaning] : meanings_of(variant)) EXPECT_EQ(meaning, wanted.at(path)) << path;
  }
}

TEST(Meaning, OfEveryFileOfTheProjectStays) { expect_same_meanings(project_files()); }

TEST(Meaning, OfTheReferenceKernelsStays) {
  const auto folder = shared_path("reference-kernels");
  if (!folder) GTEST_SKIP() << "the reference kernels are absent";
  expect_same_meanings(files_under(*folder, {""}));
}

TEST(Meaning, StaysWhateverTheWhiteSpaceMakesIt) {
  const int runs = std::stoi(environment("SPATE_FUZZ_RUNS").value_or("40"));
  Scrambler scrambler(runs);
  int sound = 0;
  for (const auto& [path, text] : files_under(source_path("tests/dsl/run/programs"), {""})) {
    const fs::path place = source_path("tests/dsl/run/programs") / path;
    for (int run = 0; run < runs; ++run) {
      const std::string untidy = scrambler.wildly(text);
      const std::optional<std::string> result = formatted(untidy);
      if (!result) continue;
      ++sound;
      ASSERT_EQ(without_space(*result), without_space(untidy));
      ASSERT_EQ(meaning_of(place, *result), meaning_of(place, untidy)) << untidy;
    }
  }
  EXPECT_GT(sound, runs);
}

TEST(Library, IsFormatted) {
  const Files files = files_under(source_path(""), {"kernels", "dsl/prelude"});
  ASSERT_GT(files.size(), 1U);
  for (const auto& [path, text] : files) EXPECT_TRUE(formatted(text) == text) << "run `spate fmt` on " << path;
}

}  // namespace
}  // namespace spate::test
