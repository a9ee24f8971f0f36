#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "spate/compiler/base/error.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/tests/support/paths.hpp"
#include "spate/tests/support/process.hpp"

// Shared by the tests of the hub's formats, text and store.
namespace spate::test {

/// For tests that compare with Hugging Face's libraries.
class OracleTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!environment("SPATE_ORACLE_PYTHON")) GTEST_SKIP() << "SPATE_ORACLE_PYTHON names no Python with transformers";
  }
};

/// Runs a script of the checkout, and gives what it printed.
inline std::string run_oracle(std::string_view script, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {*environment("SPATE_ORACLE_PYTHON"), "-B", source_path(script).string()});
  const Finished finished = run_process(arguments);
  if (finished.status != 0) throw std::runtime_error(std::string(script) + " failed:\n" + finished.err);
  return finished.out;
}

/// The message of the Error that the action throws.
inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

}  // namespace spate::test
