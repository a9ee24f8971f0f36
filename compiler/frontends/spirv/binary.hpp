#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include <spirv/unified1/spirv.h>

namespace spate::spirv_frontend {

using Id = uint32_t;

/// A place in the source that the binary was compiled from. The column counts characters.
struct Location {
  Id file = 0;  ///< The OpString of its path, or 0.
  uint32_t line = 0;
  uint32_t column = 0;
};

struct Instruction {
  SpvOp op = SpvOpNop;
  Id type = 0;
  Id result = 0;
  std::vector<uint32_t> operands;  ///< The words after the result.
  Location location;

  uint32_t operator[](size_t index) const { return operands.at(index); }
  std::span<const uint32_t> from(size_t index) const { return std::span(operands).subspan(index); }
  std::string text(size_t index) const;
};

struct BasicBlock {
  std::vector<const Instruction*> phis;
  std::vector<const Instruction*> code;
  const Instruction* merge = nullptr;  ///< OpSelectionMerge or OpLoopMerge.
  const Instruction* terminator = nullptr;
};

struct Function {
  const Instruction* definition = nullptr;
  std::vector<const Instruction*> parameters;
  std::vector<Id> labels;  ///< The entry block is first.
  Location location;       ///< The first that its code has.
};

struct EntryPoint {
  std::string name;
  SpvExecutionModel model = SpvExecutionModelGLCompute;
  Id function = 0;
  std::vector<const Instruction*> modes;
};

enum class Rules : uint8_t {
  Vulkan,
  /// For Slang's output, which may have two blocks of push constants, and switch cases that share their ends.
  Universal,
};

/// A SPIR-V module that has passed SPIRV-Tools' validator, indexed by id. Debug instructions are folded
/// into names and locations.
class Binary {
 public:
  /// Throws an Error when the bytes are not valid SPIR-V.
  Binary(std::string_view bytes, Rules rules);
  Binary(const Binary&) = delete;
  Binary& operator=(const Binary&) = delete;

  std::vector<EntryPoint> entry_points;
  std::vector<const Instruction*> variables;  ///< Those outside functions.
  std::unordered_map<Id, Function> functions;
  std::unordered_map<Id, BasicBlock> blocks;
  std::map<Id, std::string> source_texts;           ///< Embedded sources, by the OpString of the path.
  std::vector<const Instruction*> specializations;  ///< Scalar specialisation constants, and expressions of them.
  std::map<Id, std::vector<uint64_t>> settled;      ///< The bits of their components; see `specialize`.
  bool has_vulkan_memory_model = false;

  const Instruction& operator[](Id id) const;
  /// The definition of the type of a value.
  const Instruction& type_of(Id id) const { return (*this)[(*this)[id].type]; }

  static constexpr uint32_t kWhole = UINT32_MAX;
  /// Empty when it has none.
  std::string name(Id id, uint32_t member = kWhole) const;
  /// A decoration's first operand, or 0 if it takes none.
  std::optional<uint32_t> decoration(Id id, SpvDecoration which, uint32_t member = kWhole) const;
  /// The bits of a scalar constant; a specialisation constant that isn't settled has its default.
  std::optional<uint64_t> constant(Id id) const;
  /// The size that a WorkgroupSize constant or the entry point's modes give.
  std::optional<std::array<uint64_t, 3>> workgroup_size(const EntryPoint& entry) const;

 private:
  void decode(std::span<const uint32_t> words);
  bool read_debug(const Instruction& instruction, Location& location);
  bool serves_debugger(const Instruction& instruction) const;
  void read_declaration(const Instruction& instruction);

  std::vector<Instruction> instructions_;
  std::unordered_map<Id, const Instruction*> definitions_;
  std::map<std::pair<Id, uint32_t>, std::string> names_;
  std::map<std::tuple<Id, uint32_t, uint32_t>, uint32_t> decorations_;
  Id workgroup_size_ = 0;
};

/// "OpImageRead".
std::string name_of(SpvOp op);

}  // namespace spate::spirv_frontend
