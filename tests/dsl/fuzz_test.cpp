#include <array>
#include <cctype>
#include <random>

#include <gtest/gtest.h>

#include "compiled.hpp"
#include "spate/compiler/base/file.hpp"

namespace spate {
namespace {

/// Mostly makes edits that still parse, so that they reach the checker.
class Mutator {
 public:
  Mutator(std::string text, uint32_t seed) : text_(std::move(text)), random_(seed) {}

  std::string mutate() {
    // Edits near each other meet in one kernel.
    const size_t centre = below(text_.size());
    for (size_t edits = 1 + below(4); edits > 0 && !text_.empty(); --edits) edit((centre + below(400)) % text_.size());
    return text_;
  }

 private:
  using Piece = std::pair<size_t, size_t>;

  size_t below(size_t limit) { return random_() % limit; }
  std::string any_of(std::initializer_list<const char*> choices) { return std::data(choices)[below(choices.size())]; }

  template <typename Predicate>
  Piece run_from(size_t at, Predicate belongs) const {
    while (at < text_.size() && !belongs(text_[at])) ++at;
    while (at > 0 && belongs(text_[at - 1])) --at;
    size_t end = at;
    while (end < text_.size() && belongs(text_[end])) ++end;
    return {at, end - at};
  }
  Piece word_at(size_t at) const {
    return run_from(at, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
  }
  Piece line_at(size_t at) const {
    return run_from(at, [](char c) { return c != '\n'; });
  }
  std::string text_of(Piece piece) const { return text_.substr(piece.first, piece.second); }
  void put(Piece piece, const std::string& text) { text_.replace(piece.first, piece.second, text); }

  std::string value() {
    return any_of({"0",
                   "-1",
                   "33",
                   "4294967295",
                   "0x8000000000000000",
                   "1e39",
                   "0.5h",
                   "2u",
                   "true",
                   "\"f16\"",
                   "T",
                   "f16",
                   "u64",
                   "vec3b",
                   "self",
                   "self.one",
                   "self.record",
                   "self.record[1]",
                   "local_id()",
                   "barrier()",
                   "vec4f(1.0)",
                   "i64(self.one)",
                   "array(f32, 2)",
                   "array(1, 2)",
                   "[1, 2]",
                   "fn(a) { a }",
                   "max",
                   "mod",
                   "shader",
                   "shader.uniform(u32)",
                   "struct { a: u32 }",
                   "struct { a: u32 }(self.one)",
                   "(if self.one == 0 { 1 } else { 2 })",
                   "(if self.one == 0 { return } else { 2.5 })",
                   "(if true { break } else { 1 })",
                   "(self.one > 0 && if self.one > 1 { continue } else { true })"});
  }

  void edit(size_t at) {
    const Piece word = word_at(at);
    const Piece line = line_at(at);
    const std::string control = any_of({"if self.one == 1", "if true", "loop", "while self.one == 2", "for i in 0..2",
                                        "unroll for i in 0..2", "let inner = fn()"});
    const std::string jump = any_of({"break", "continue", "return", "return 1", "return self.one"});
    switch (below(12)) {
      case 0:
      case 1: return put(word, text_of(word_at((at + below(600)) % text_.size())));
      case 2:
      case 3: return put(word, value());
      case 4:
        return put(word, any_of({"min", "select", "dot", "bitcast", "len", "type_of", "array", "atomic_add", "all"}));
      case 5:
        return put(run_from(at, [](char c) { return std::string_view("+-*%&|^<>=").contains(c); }),
                   any_of({"+", "/", "%", "<<", "&", "&&", "||", "==", "<", "=", "|=", ".."}));
      case 6: return put(line, below(2) == 0 ? "" : text_of(line_at(below(text_.size()))));
      case 7: return put(line, control + " {\n" + text_of(line) + "\nif self.one == 3 { " + jump + " } }");
      case 8: return put({line.first, 0}, below(2) == 0 ? jump + "\n" : control + " { " + jump + " }\n");
      case 9: return put({word.first + word.second, 0}, any_of({".x", ".yx", "[0]", "[self.one]", "()", "{}", ".a"}));
      case 10:
        return put({line.first, 0}, "var v = " + value() + any_of({" + ", " << ", " == ", "\nv = "}) + value() + "\n");
      default:
        return put({at, below(8) == 0 ? std::string::npos : below(4)},
                   std::string(below(3), static_cast<char>(random_())));
    }
  }

  std::string text_;
  std::mt19937 random_;
};

uint32_t setting(const char* name, uint32_t otherwise) {
  const auto text = environment(name);
  return text ? static_cast<uint32_t>(std::stoul(*text)) : otherwise;
}

// Any source gives valid IR or an error, and never an exception. $SPATE_FUZZ_RUNS and $SPATE_FUZZ_SEED set the runs.
TEST(Fuzz, EveryKernelIsLoweredOrHasAnError) {
  std::vector<std::pair<std::string, std::string>> corpus;
  for (const char* folder : {"tests/dsl/run/programs", "tests/dsl/faulty"}) {
    for (const auto& path : test::splash_files(folder)) corpus.emplace_back(path, read_file(path));
  }
  const uint32_t first = setting("SPATE_FUZZ_SEED", 0);
  const uint32_t end = first + setting("SPATE_FUZZ_RUNS", 300);
  for (uint32_t seed = first; seed < end; ++seed) {
    const auto& [path, original] = corpus[seed % corpus.size()];
    const std::string text = Mutator(original, seed).mutate();
    size_t declared = 0;
    const dsl::Options options{.wanted = [&](const Attributes&) { return ++declared > 0; }};
    try {
      const test::Compiled compiled(path, text, options);
      const bool is_explained = compiled.diagnostics.render().contains("error: ");
      ASSERT_TRUE(compiled.kernels.size() == declared || is_explained) << "seed " << seed << ":\n" << text;
    } catch (const std::exception& error) {
      FAIL() << "seed " << seed << ": " << error.what() << "\n" << text;
    }
  }
}

}  // namespace
}  // namespace spate
