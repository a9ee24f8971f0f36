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
#include "spate/runtime/registry/winner.hpp"

namespace spate {

struct Decision;
struct Launch;
struct Steering;

// The empty initialisers here let a caller leave members out with no warning from -Wextra.

/// An empty field matches anything.
struct Query {
  std::string domain = {};
  std::string kernel_name = {};
  std::string variant = {};  ///< Naming one also opts in to it when it is experimental, or meant for other devices.
  std::string dtype = {};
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
  /// Told once of each deprecated kernel that is chosen, and of each operation whose tuning is stale. The default
  /// writes to standard error.
  std::function<void(const std::string&)> warn = {};
  std::vector<Winner> winners = {};  ///< From `stored_winners` or `tune`.
};

/// Kernels by their attributes. Every method may be called from any thread.
///
/// Of the kernels that match the query, fit the device and whose guards hold, it prefers, in this order: one whose
/// guard reads no dynamic uniform; an experimental one that was opted in to, then stable, then deprecated; the tuned
/// winner for the arguments' shape; the higher declared preference; the later package; one written for this kind of
/// device, this target or matrix units; the first id; the earlier tuning.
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

  // Guards and tuned winners need a launch's arguments. A guard holds when those that it reads aren't given.
  Choice explain(const Query& query, const DeviceInfo& device, std::span<const Argument> arguments = {}) const;
  std::optional<Kernel> find(const Query& query, const DeviceInfo& device,
                             std::span<const Argument> arguments = {}) const;
  /// Throws an Error that lists each candidate with the reason that it lost, or else the nearest name.
  Kernel select(const Query& query, const DeviceInfo& device, std::span<const Argument> arguments = {}) const;
  /// The ids that `select` and launches have given so far, sorted.
  std::vector<std::string> selected_ids() const;

  /// Which option to take: the steering's, or else the tuned winner, or else the decision's own.
  size_t decide(Decision decision, const DeviceInfo& device) const;
  /// A view that shares this one's kernels, and leaves its decisions to the steering.
  Registry steered(Steering steering) const;
  /// Changes when a kernel of those subjects (see Decision) is added or changed.
  uint64_t hash_of(std::span<const std::string> operations) const;

 private:
  friend void launch(const Launch& how, std::string_view domain, std::string_view kernel_name,
                     std::span<const Argument> arguments);
  struct State;

  Registry(std::shared_ptr<State> state, std::shared_ptr<const Steering> steering);

  std::shared_ptr<State> state_;
  std::shared_ptr<const Steering> steering_;
};

/// What every generated launcher takes first.
struct Launch {
  Recorder& recorder;
  const Registry& registry;
  std::string dtype = {};  ///< May be empty when the operation has only one.
  std::string variant = {};
  std::optional<Groups> groups = {};
};

/// Selects an operation's kernel for the recorder's device, and records a dispatch of it.
void launch(const Launch& how, std::string_view domain, std::string_view kernel_name,
            std::span<const Argument> arguments);

}  // namespace spate
