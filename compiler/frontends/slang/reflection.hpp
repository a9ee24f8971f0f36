#pragma once

#include <string>
#include <utility>
#include <vector>

#include "spate/compiler/frontends/slang/files.hpp"
#include "spate/compiler/frontends/spirv/kernel.hpp"

namespace spate::slang_frontend {

/// What Slang knows of an entry point and leaves out of its SPIR-V.
struct Reflection {
  std::string name;
  Span span;
  bool is_compute = false;
  std::vector<std::pair<std::string, std::string>> attributes;
  std::vector<spirv_frontend::Declaration> parameters;
};

struct Program {
  slang::ISession& session;
  slang::IModule& module;
  const SourceFile& file;
  const Files& files;
};

/// Empty when it has none.
std::string variable_name(SlangReflectionVariable* variable);

/// Fills in the name and the span.
Reflection describe(const Program& program, slang::IEntryPoint& entry);

/// Those of Spate's that the source gives. Throws an Error at one that isn't a string.
std::vector<std::pair<std::string, std::string>> attributes_of(slang::IEntryPoint& entry);

/// Fills in what is known after linking. Unused globals stay parameters only when the file has one entry point: with
/// several, each takes those that it uses.
void reflect(const Program& program, slang::ProgramLayout& layout, Reflection& reflection);

}  // namespace spate::slang_frontend
