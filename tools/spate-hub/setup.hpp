#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "spate/runtime/registry/registry.hpp"

namespace spate::hub {

/// What every command takes.
struct CommonOptions {
  std::string model;
  std::optional<Backend> backend;
  std::optional<Scalar> precision;
  std::vector<std::string> packages;
  bool allow_experimental = false;
  bool verbose = false;
};

/// The device, and the kernels that a command runs on it.
class Setup {
 public:
  explicit Setup(const CommonOptions& options);

  const Registry& registry() const { return registry_; }
  Device& device() const { return *device_; }

  /// Says on standard error why an added package went unused; and if `verbose`, what was used.
  void report(bool verbose) const;

 private:
  Registry registry_;
  std::map<std::string, std::vector<Kernel>> added_;
  Device* device_;
};

/// All of standard input.
std::string read_input();
/// To standard output, at once.
void write_result(std::string_view text);

}  // namespace spate::hub
