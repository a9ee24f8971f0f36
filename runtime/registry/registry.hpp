#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spate/compiler/package/package.hpp"
#include "spate/runtime/core/recorder.hpp"

namespace spate {

/// An empty field matches anything.
struct Query {
  std::string domain;
  std::string kernel_name;
  std::string variant;  ///< Naming one also opts in to it when it is experimental, or meant for other devices.
  std::string dtype;
  bool allow_experimental = false;
};

struct Candidate {
  Kernel kernel;
  std::string reason;  ///< Why it lost; empty for the winner.
};

/// Every variant of the operation, the winner first if there is one.
struct Choice {
  std::vector<Candidate> candidates;

  const Kernel* winner() const;
};

struct RegistryOptions {
  bool allow_experimental = false;  ///< For every query.
  /// Told once of each deprecated kernel that is chosen. The default writes to standard error.
  std::function<void(const std::string&)> warn;
};

/// Kernels by their attributes. Every method may be called from any thread.
///
/// Of the kernels that match the query and fit the device it prefers, in this order: an experimental one that was opted
/// in to, then stable, then deprecated; the higher declared preference; the later package; one written for this kind
/// of device or this target; the first id.
class Registry {
 public:
  explicit Registry(RegistryOptions options = {});
  Registry(Registry&&) noexcept;
  Registry& operator=(Registry&&) noexcept;
  ~Registry();

  /// A kernel with the id of an earlier one stands beside it, and wins a tie.
  void add(Package package);
  void add_file(const std::string& path);

  std::vector<Kernel> kernels() const;
  Choice explain(const Query& query, const DeviceInfo& device) const;
  /// Throws an Error that lists each candidate with the reason that it lost, or else the nearest name.
  Kernel select(const Query& query, const DeviceInfo& device) const;
  /// The ids that `select` has given so far, sorted.
  std::vector<std::string> selected_ids() const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

/// What every generated launcher takes first.
struct Launch {
  Recorder& recorder;
  const Registry& registry;
  std::string dtype;  ///< May be empty when the operation has only one.
  std::string variant;
  std::optional<Groups> groups;
};

/// Selects an operation's kernel for the recorder's device, and records a dispatch of it.
void launch(const Launch& how, std::string_view domain, std::string_view kernel_name,
            std::span<const Argument> arguments);

}  // namespace spate
