#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/frontends/spirv/binary.hpp"
#include "spate/compiler/ir/validate.hpp"

namespace spate::spirv_frontend {

/// An array of more uniforms than this is a buffer parameter instead.
inline constexpr uint64_t kMostUniformsInArray = 32;

/// What a source says of one parameter, and its SPIR-V doesn't.
struct Declaration {
  std::string name;
  std::string block;  ///< The constant buffer or the push constants that hold it, if those have a name.
  Span span;
  ir::Space space = ir::Space::Uniform;
  Scalar scalar = Scalar::U32;
  uint32_t count = 1;
  bool untyped = false;   ///< A byte-address buffer, or an array of them.
  bool is_table = false;  ///< A long array of uniforms.
  bool keep = false;      ///< It is a parameter even if the SPIR-V has lost it for want of use.
};

/// What the compiler that made the SPIR-V knows besides.
struct Origin {
  std::shared_ptr<Sources> sources;
  Span span;  ///< Of the entry point.
  /// The file at a path of the debug information. None for library code, which takes the place of its call.
  std::function<const SourceFile*(Id path)> find_file;
  std::vector<Declaration> declarations;  ///< In the order that the parameters take.
  std::vector<std::pair<std::string, std::string>> attributes;
  std::vector<std::pair<std::string, std::string>> overrides;  ///< Each replaces the attributes of its name.
};

/// Gives nothing after reporting a fault.
std::optional<ir::ValidModule> read_kernel(const Binary& binary, const EntryPoint& entry, const std::string& name,
                                           const Origin& origin, Diagnostics& diagnostics);

/// The word, or the one character, at a column that counts characters.
Span token_at(const SourceFile& file, uint32_t line, uint32_t column);

}  // namespace spate::spirv_frontend
