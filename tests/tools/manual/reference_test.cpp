#include <regex>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "spate/compiler/base/file.hpp"
#include "spate/dsl/check/builtins.hpp"
#include "spate/dsl/prelude/prelude.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate {
namespace {

/// Whether the language reference has the name as code in its prose or its tables. An example doesn't count.
bool is_described(const std::string& name) {
  static const std::string kPages =
      read_file(test::source_path("docs/splash.md")) + read_file(test::source_path("docs/tiles.md"));
  return kPages.contains(fmt::format("`{}`", name)) || kPages.contains(fmt::format("`{}(", name)) ||
         kPages.contains(fmt::format("`{} {{", name));
}

TEST(Reference, DescribesEveryBuiltin) {
  const std::vector<std::string> names = dsl::builtin_names();
  ASSERT_GT(names.size(), 100U);
  for (const std::string& name : names) {
    std::smatch vector;
    if (std::regex_match(name, vector, std::regex("(vec[234])([^t]\\w*)"))) {
      EXPECT_TRUE(is_described(vector[1]) && is_described(vector[2])) << name;
    } else if (name != "shader") {
      EXPECT_TRUE(is_described(name)) << name;
    }
  }
}

TEST(Reference, DescribesThePrelude) {
  const std::string prelude(dsl::prelude_text());
  const std::regex definition("\nlet ([^_ ]\\w*)");
  const std::vector<std::string> names{std::sregex_token_iterator(prelude.begin(), prelude.end(), definition, 1),
                                       std::sregex_token_iterator()};
  ASSERT_GT(names.size(), 10U);
  for (const std::string& name : names) EXPECT_TRUE(is_described(name)) << name;
}

}  // namespace
}  // namespace spate
