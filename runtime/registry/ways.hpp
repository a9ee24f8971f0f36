#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "spate/runtime/registry/registry.hpp"
#include "spate/runtime/registry/shape.hpp"

namespace spate {

/// Records an operation's launches.
using Recipe = std::function<void(const Launch&)>;

/// One way to do an operation, with any number of dispatches and its own scratch memory.
struct Implementation {
  std::string_view name;
  bool applies = true;    ///< Whether it is right for these arguments and this device.
  bool favoured = false;  ///< Whether it is likely the fastest.
  Recipe record;
};

/// Records one of the implementations that apply: the one that the launch names as its variant, or else the tuned
/// winner for the shape, the first that is favoured, or the first. Throws an Error when none applies.
void launch_one_of(const Launch& how, std::string_view operation, std::initializer_list<Size> shape,
                   std::initializer_list<Implementation> implementations);

/// One way through a recipe's decisions. Both lists hold kernels' ids, and implementations such as "matmul:split_k".
struct Way {
  std::vector<std::string> preferred;  ///< Taken wherever they are legal, the last first.
  std::vector<std::string> taken;      ///< What the recipe then used, once each.

  /// What was taken, in a line.
  std::string name() const;
};

struct WayOptions {
  std::vector<std::string> preferred;  ///< In every way.
  bool vary_kernels = true;            ///< Otherwise the ways differ only in their implementations.
  /// Optional. These kernels are tried wherever they can run, even if they are meant for other devices.
  std::function<bool(const KernelInfo&)> admits;
  /// Optional. Told of each way after its run, and gives whether to go on.
  std::function<bool(const Way&)> go_on;
};

/// Calls `run`, with a new recorder each time, until it has taken each legal variant, tuning and implementation of each
/// of its launches. The first way is the registry's own; each later one changes one decision of an earlier one. The
/// way's `taken` grows as `run` records.
void for_each_way(Device& device, const Registry& registry, const std::string& dtype,
                  const std::function<void(const Launch&, const Way&)>& run, const WayOptions& options = {});

/// The same ways, found without recording a dispatch or making a pipeline.
std::vector<Way> list_ways(Device& device, const Registry& registry, const std::string& dtype, const Recipe& record);

/// Several threads may record ways at once, and so make their pipelines side by side.
Recording record_way(Device& device, const Registry& registry, const std::string& dtype, const Way& way,
                     const Recipe& record);

}  // namespace spate
