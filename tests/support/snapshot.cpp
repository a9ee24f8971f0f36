#include "spate/tests/support/snapshot.hpp"

#include <gtest/gtest.h>

#include "spate/compiler/base/file.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate::test {

void expect_snapshot(std::string_view name, std::string_view actual) {
  const std::filesystem::path path = source_path("tests/snapshots") / name;
  if (environment("SPATE_UPDATE_SNAPSHOTS")) {
    std::filesystem::create_directories(path.parent_path());
    write_file(path, actual);
    return;
  }
  ASSERT_TRUE(std::filesystem::exists(path)) << "no snapshot " << path << "; SPATE_UPDATE_SNAPSHOTS=1 writes it";
  EXPECT_EQ(read_file(path), std::string(actual)) << path << " differs; SPATE_UPDATE_SNAPSHOTS=1 rewrites it";
}

}  // namespace spate::test
