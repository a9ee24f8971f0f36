#include <functional>
#include <map>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "compiled.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/tests/support/snapshot.hpp"

namespace spate {
namespace {

using namespace std::string_literals;
using test::Compiled;

TEST(Diagnostics, FallOnTheMarkedLinesAndSpareTheSoundKernel) {
  const auto paths = test::splash_files("tests/dsl/faulty");
  ASSERT_FALSE(paths.empty());
  for (const std::filesystem::path& path : paths) {
    SCOPED_TRACE(path.filename());
    const std::string text = read_file(path);
    const Compiled compiled(path, text);
    const SourceFile file(path, text);
    std::map<uint32_t, Severity> marked;
    for (uint32_t line = 1; line <= std::ranges::count(text, '\n'); ++line) {
      if (file.line(line).ends_with("// error")) marked[line] = Severity::Error;
      if (file.line(line).ends_with("// warning")) marked[line] = Severity::Warning;
    }
    std::map<uint32_t, Severity> reported;
    for (const Diagnostic& diagnostic : compiled.diagnostics.all()) {
      if (diagnostic.span.file->path() == path) reported[diagnostic.span.line] = diagnostic.severity;
    }
    EXPECT_EQ(reported, marked);
    EXPECT_THAT(compiled.ids(), testing::Contains(testing::StartsWith("general/sound/")));
    test::expect_snapshot("diagnostics/" + path.stem().string() + ".txt",
                          test::replaced(compiled.diagnostics.render(), path.parent_path().string(), "faulty"));
  }
}

std::string repeated(int count, const std::function<std::string(int)>& piece) {
  std::string text;
  for (int i = 0; i < count; ++i) text += piece(i);
  return text;
}

std::string repeated(int count, const std::string& piece) {
  return repeated(count, [&](int) { return piece; });
}

std::string kernel(const std::string& code) {
  return "{ k: { y: shader.buffer_rw(u32) main: fn() {\nlet n = local_index()\n" + code + "\n} } }\n";
}

std::string chain_of_calls(int length, std::string_view body) {
  const auto link = [&](int i) {
    return fmt::format("let f{} = fn(x) {{ return {} }}\n", i + 1,
                       test::replaced(std::string(body), "f", fmt::format("f{}", i)));
  };
  return "let f0 = fn(x) { return x }\n" + repeated(length, link);
}

std::string chain_of_bases(int length) {
  const auto link = [](int i) { return fmt::format("let b{} = b{}{{ depth: {} }}\n", i + 1, i, i); };
  return "let b0 = { main: fn() {} }\n" + repeated(length, link) + fmt::format("{{ k: b{}{{}} }}", length);
}

std::string else_ifs(int count) {
  return repeated(count, [](int i) { return fmt::format("if n == {} {{ self.y[0] = 1 }}\nelse ", i); }) + "{}";
}

TEST(Diagnostics, RefuseAWholeSourceWithOneError) {
  const std::vector<std::pair<std::string, std::string>> sources{
      {"utf16", "\xFF\xFE{\0}\0"s},
      {"utf16_with_no_mark", "\0{\0}"s},
      {"utf32", "\xFF\xFE\0\0{\0\0\0"s},
      {"binary",
       "\x7F"
       "ELF\2\1\1\0"s},
      {"latin1", "let a = \xA7"},
      {"too_large", std::string((8 << 20) + 1, ' ')},
      {"long_name", "let " + std::string(2000, 'a') + " = 1"},
      {"long_path", "mod" + repeated(2000, ".a") + " = 1"},
      {"many_parameters", "let f = fn(" + repeated(300, [](int i) { return fmt::format("a{}\n    ", i); }) + ") {}"},
      {"open_comment", "/* never closed\n{}"},
      {"open_brace", "{ k: { main: fn() {} }"},
      {"cut_short", "let a = 1 +"},
      {"kernel_with_no_name", "{ main: fn() {} }"},
      {"no_object", "struct { a: f32 }"},
      {"kernels_from_a_function", "let make = fn(n) { return { k: { rows: n } } }\n{ ..make(1) }"},
      {"deep_parentheses", kernel("let a = " + repeated(20000, "(") + "1" + repeated(20000, ")"))},
      {"deep_blocks", kernel(repeated(20000, "{") + repeated(20000, "}"))},
      {"deep_negation", kernel("let a = " + repeated(20000, "-") + "1")},
      {"deep_swizzle", kernel("let a = vec2f(0.0)" + repeated(20000, ".xy"))},
      {"deep_branches", kernel(else_ifs(200))},
      {"deep_type", kernel("let A = " + repeated(20, "array(") + "f32" + repeated(20, ", 1)"))},
      {"deep_definitions", "let n0 = 1\n" +
                               repeated(2000, [](int i) { return fmt::format("let n{} = n{}\n", i + 1, i); }) +
                               kernel("let a = n2000")},
      {"deep_calls", chain_of_calls(100, "f(x)") + kernel("f100(n)")},
      {"many_instances", kernel("let f = fn(a, b) { return a + b }\nunroll for i in 0..4096 { f(n, i) f(i, n) }")},
      {"many_steps", kernel("unroll for i in 0..4096 { unroll for j in 0..4096 { unroll for k in 0..4096 {} } }")},
  };
  std::string all;
  for (const auto& [name, text] : sources) {
    const Compiled compiled(name + ".splash", text);
    EXPECT_EQ(compiled.diagnostics.all().size(), 1U) << name;
    EXPECT_TRUE(compiled.diagnostics.has_errors()) << name;
    EXPECT_THAT(compiled.ids(), testing::IsEmpty()) << name;
    all += compiled.diagnostics.render() + '\n';
  }
  test::expect_snapshot("diagnostics/whole_sources.txt", all);
}

TEST(Diagnostics, SpareLargeSourcesWithinTheLimits) {
  for (const std::string& text : {kernel("self.y[0] = n" + repeated(5000, "\n+ n * 3")), kernel(else_ifs(150)),
                                  kernel(repeated(3000, "let n = n + 1\n")), chain_of_bases(3000),
                                  chain_of_calls(60, "f(x) + f(x + 1)") + kernel("f60(n)")}) {
    const Compiled compiled("large.splash", text);
    EXPECT_EQ(compiled.diagnostics.render(), "");
    EXPECT_EQ(compiled.kernels.size(), 1U);
  }
}

}  // namespace
}  // namespace spate
