#pragma once

#include <string>
#include <vector>

namespace spate::test {

struct Finished {
  int status = 0;  ///< The exit status, or 128 plus the signal.
  std::string out;
  std::string err;
};

/// Runs a program to its end, with no shell and no input. `variables` are NAME=VALUE, added to the environment.
Finished run_process(const std::vector<std::string>& command, const std::vector<std::string>& variables = {});

}  // namespace spate::test
