#include "spate/compiler/frontends/spirv/binary.hpp"

#include <bit>
#include <cstring>
#include <memory>

#include <spirv-tools/libspirv.h>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include "spate/compiler/base/fail.hpp"

namespace spate::spirv_frontend {
namespace {

constexpr size_t kHeaderWords = 5;

template <typename T>
std::unique_ptr<T, void (*)(T*)> owned(T* pointer, void (*destroy)(T*)) {
  return {pointer, destroy};
}

auto make_context(Rules rules) {
  return owned(spvContextCreate(rules == Rules::Vulkan ? SPV_ENV_VULKAN_1_3 : SPV_ENV_UNIVERSAL_1_6),
               spvContextDestroy);
}

std::vector<uint32_t> words_of(std::string_view bytes) {
  if (bytes.size() < kHeaderWords * 4 || bytes.size() % 4 != 0) {
    fail("this is not SPIR-V: it has {} bytes, and a module is five or more words of four", bytes.size());
  }
  std::vector<uint32_t> words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (std::byteswap(words[0]) == SpvMagicNumber) {
    for (uint32_t& word : words) word = std::byteswap(word);
  }
  if (words[0] != SpvMagicNumber) {
    fail("this is not SPIR-V: it starts with {:#010x}, not {:#010x}", words[0], SpvMagicNumber);
  }
  return words;
}

void validate(std::span<const uint32_t> words, Rules rules) {
  const auto options = owned(spvValidatorOptionsCreate(), spvValidatorOptionsDestroy);
  spvValidatorOptionsSetScalarBlockLayout(options.get(), true);
  spv_const_binary_t binary{words.data(), words.size()};
  spv_diagnostic found = nullptr;
  const spv_result_t result = spvValidateWithOptions(make_context(rules).get(), options.get(), &binary, &found);
  const auto diagnostic = owned(found, spvDiagnosticDestroy);
  if (result == SPV_SUCCESS) return;
  const std::string_view cause = diagnostic ? diagnostic->error : "the validator gives no cause";
  if (rules == Rules::Universal && cause.starts_with("Case construct")) return;
  fail("the SPIR-V is not valid{}: {}", rules == Rules::Vulkan ? " for Vulkan 1.3" : "",
       cause.substr(0, cause.find('\n')));
}

spv_result_t collect(void* list, const spv_parsed_instruction_t* parsed) {
  const size_t first = size_t{1} + (parsed->type_id != 0 ? 1 : 0) + (parsed->result_id != 0 ? 1 : 0);
  static_cast<std::vector<Instruction>*>(list)->push_back(
      {.op = static_cast<SpvOp>(parsed->opcode),
       .type = parsed->type_id,
       .result = parsed->result_id,
       .operands = {parsed->words + first, parsed->words + parsed->num_words}});
  return SPV_SUCCESS;
}

}  // namespace

std::string name_of(SpvOp op) { return std::string("Op") + spvOpcodeString(op); }

std::string Instruction::text(size_t index) const {
  const std::span<const uint32_t> words = from(index);
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  return std::string(bytes.substr(0, bytes.find('\0')));
}

Binary::Binary(std::string_view bytes, Rules rules) {
  const std::vector<uint32_t> words = words_of(bytes);
  validate(words, rules);
  decode(words);
  Function* function = nullptr;
  BasicBlock* block = nullptr;
  Location location;
  for (Instruction& instruction : instructions_) {
    if (read_debug(instruction, location)) continue;
    instruction.location = location;
    if (instruction.op == SpvOpFunction) {
      function = &functions[instruction.result];
      function->definition = &instruction;
    } else if (function == nullptr) {
      read_declaration(instruction);
    } else if (instruction.op == SpvOpFunctionParameter) {
      function->parameters.push_back(&instruction);
    } else if (instruction.op == SpvOpFunctionEnd) {
      function = nullptr;
      block = nullptr;
      location = {};
    } else if (instruction.op == SpvOpLabel) {
      function->labels.push_back(instruction.result);
      block = &blocks[instruction.result];
    } else if (block == nullptr) {
      fail("{} stands outside any block", name_of(instruction.op));
    } else if (instruction.op == SpvOpPhi) {
      block->phis.push_back(&instruction);
    } else if (instruction.op == SpvOpSelectionMerge || instruction.op == SpvOpLoopMerge) {
      block->merge = &instruction;
    } else {
      // Each instruction counts as the terminator until another follows it.
      if (block->terminator != nullptr) block->code.push_back(block->terminator);
      block->terminator = &instruction;
      if (function->location.file == 0) function->location = location;
    }
  }
}

void Binary::decode(std::span<const uint32_t> words) {
  if (spvBinaryParse(make_context(Rules::Universal).get(), &instructions_, words.data(), words.size(), nullptr, collect,
                     nullptr) != SPV_SUCCESS) {
    bug("SPIRV-Tools can't parse a module that it has validated");
  }
  for (const Instruction& instruction : instructions_) {
    if (instruction.result != 0) definitions_[instruction.result] = &instruction;
  }
}

bool Binary::read_debug(const Instruction& instruction, Location& location) {
  if (instruction.op == SpvOpLine) location = {instruction[0], instruction[1], instruction[2]};
  if (instruction.op == SpvOpLine || instruction.op == SpvOpNoLine || instruction.op == SpvOpNop) return true;
  if (serves_debugger(instruction)) return true;
  if (instruction.op != SpvOpExtInst && instruction.op != SpvOpExtInstWithForwardRefsKHR) return false;

  const std::string set = (*this)[instruction[0]].text(0);
  if (set.starts_with("NonSemantic.Shader.DebugInfo.")) {
    const auto number = [&](size_t index) { return static_cast<uint32_t>(constant(instruction[index]).value_or(0)); };
    if (instruction[1] == NonSemanticShaderDebugInfo100DebugSource && instruction.operands.size() > 3) {
      source_texts[instruction[2]] = (*this)[instruction[3]].text(0);
    } else if (instruction[1] == NonSemanticShaderDebugInfo100DebugLine) {
      location = {(*this)[instruction[2]][2], number(3), number(5)};
    } else if (instruction[1] == NonSemanticShaderDebugInfo100DebugValue && instruction.operands.size() == 5) {
      const Instruction& value = (*this)[instruction[3]];
      const bool reads_variable = value.op == SpvOpLoad && type_of(value[0])[0] == SpvStorageClassFunction;
      if (!reads_variable) names_.try_emplace({value.result, kWhole}, (*this)[(*this)[instruction[2]][2]].text(0));
    }
  }
  return set.starts_with("NonSemantic.") && set != "NonSemantic.DebugPrintf";
}

/// Slang copies each value into a variable that only a debugger reads.
bool Binary::serves_debugger(const Instruction& instruction) const {
  const Instruction* root = &instruction;
  while (root->op == SpvOpStore || root->op == SpvOpAccessChain) root = &(*this)[(*root)[0]];
  return root->op == SpvOpVariable && (*root)[0] == SpvStorageClassFunction &&
         name(root->result).starts_with("_dbgvar_");
}

void Binary::read_declaration(const Instruction& instruction) {
  const auto operand_or_zero = [&](size_t index) {
    return index < instruction.operands.size() ? instruction[index] : 0;
  };
  switch (instruction.op) {
    case SpvOpEntryPoint:
      entry_points.push_back({.name = instruction.text(2),
                              .model = static_cast<SpvExecutionModel>(instruction[0]),
                              .function = instruction[1]});
      break;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId:
      for (EntryPoint& entry : entry_points) {
        if (entry.function == instruction[0]) entry.modes.push_back(&instruction);
      }
      break;
    case SpvOpSource:
      if (instruction.operands.size() > 3) source_texts[instruction[2]] = instruction.text(3);
      break;
    case SpvOpName: names_[{instruction[0], kWhole}] = instruction.text(1); break;
    case SpvOpMemberName: names_[{instruction[0], instruction[1]}] = instruction.text(2); break;
    case SpvOpDecorate:
      decorations_[{instruction[0], instruction[1], kWhole}] = operand_or_zero(2);
      if (instruction[1] == SpvDecorationBuiltIn && instruction[2] == SpvBuiltInWorkgroupSize) {
        workgroup_size_ = instruction[0];
      }
      break;
    case SpvOpMemberDecorate:
      decorations_[{instruction[0], instruction[2], instruction[1]}] = operand_or_zero(3);
      break;
    case SpvOpDecorationGroup:
      fail("decoration groups are not supported; `spirv-opt --flatten-decorations` removes them");
    case SpvOpMemoryModel: has_vulkan_memory_model = instruction[1] == SpvMemoryModelVulkan; break;
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse:
    case SpvOpSpecConstant:
    case SpvOpSpecConstantOp: specializations.push_back(&instruction); break;
    case SpvOpVariable: variables.push_back(&instruction); break;
    default: break;
  }
}

const Instruction& Binary::operator[](Id id) const {
  const auto found = definitions_.find(id);
  if (found == definitions_.end()) fail("the SPIR-V uses %{}, which it doesn't define", id);
  return *found->second;
}

std::string Binary::name(Id id, uint32_t member) const {
  const auto found = names_.find({id, member});
  return found == names_.end() ? "" : found->second;
}

std::optional<uint32_t> Binary::decoration(Id id, SpvDecoration which, uint32_t member) const {
  const auto found = decorations_.find({id, which, member});
  return found == decorations_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<uint64_t> Binary::constant(Id id) const {
  if (const auto found = settled.find(id); found != settled.end() && found->second.size() == 1) return found->second[0];
  const Instruction& definition = (*this)[id];
  switch (definition.op) {
    case SpvOpConstantNull: return type_of(id).op == SpvOpTypeInt ? std::optional<uint64_t>(0) : std::nullopt;
    case SpvOpConstantTrue:
    case SpvOpSpecConstantTrue: return 1;
    case SpvOpConstantFalse:
    case SpvOpSpecConstantFalse: return 0;
    case SpvOpConstant:
    case SpvOpSpecConstant: {
      const uint32_t width = type_of(id)[0];
      if (width == 64) return definition[0] | uint64_t{definition[1]} << 32U;
      return definition[0] & ((uint64_t{1} << width) - 1);
    }
    default: return std::nullopt;
  }
}

std::optional<std::array<uint64_t, 3>> Binary::workgroup_size(const EntryPoint& entry) const {
  const auto constants = [&](std::span<const Id> ids) -> std::optional<std::array<uint64_t, 3>> {
    if (ids.size() != 3 || !constant(ids[0]) || !constant(ids[1]) || !constant(ids[2])) return std::nullopt;
    return std::array{*constant(ids[0]), *constant(ids[1]), *constant(ids[2])};
  };
  if (workgroup_size_ != 0) return constants((*this)[workgroup_size_].operands);
  for (const Instruction* mode : entry.modes) {
    if ((*mode)[1] == SpvExecutionModeLocalSize) return std::array<uint64_t, 3>{(*mode)[2], (*mode)[3], (*mode)[4]};
    if ((*mode)[1] == SpvExecutionModeLocalSizeId) return constants(mode->from(2));
  }
  return std::nullopt;
}

}  // namespace spate::spirv_frontend
