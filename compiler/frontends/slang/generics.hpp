#pragma once

#include <string>
#include <vector>

#include "spate/compiler/frontends/slang/compile.hpp"
#include "spate/compiler/frontends/slang/reflection.hpp"

namespace spate::slang_frontend {

/// One kernel that an entry point gives.
struct Instance {
  std::string dtype;                   ///< Empty unless it chose the type.
  std::vector<std::string> arguments;  ///< For the generic parameters, as Slang expressions.
};

/// A generic entry point gives a kernel for each dtype that it lists, with that as its first type parameter; `-D` and
/// the defaults give the others. Any other entry point gives one. Throws an Error at a parameter with no value.
std::vector<Instance> instances_of(const Program& program, slang::IEntryPoint& entry, const Reflection& reflection,
                                   const Options& options);

/// None for an instance with no arguments. Throws an Error when they don't suit the parameters.
Owned<slang::IComponentType> instantiate(slang::IEntryPoint& entry, const Instance& instance);

}  // namespace spate::slang_frontend
