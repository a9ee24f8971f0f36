#include "spate/compiler/frontends/spirv/effects.hpp"

#include "spate/compiler/base/fail.hpp"

namespace spate::spirv_frontend {
namespace {

constexpr uint32_t kSeveral = 2;
constexpr uint32_t kDeepestCalls = 64;

}  // namespace

bool is_access_chain(SpvOp op) { return op == SpvOpAccessChain || op == SpvOpInBoundsAccessChain; }

bool is_atomic(SpvOp op) {
  return (op >= SpvOpAtomicLoad && op <= SpvOpAtomicXor) || op == SpvOpAtomicFAddEXT || op == SpvOpAtomicFMinEXT ||
         op == SpvOpAtomicFMaxEXT;
}

const Effects& EffectTable::operator[](Id function) {
  if (const auto found = known_.find(function); found != known_.end()) return found->second;
  if (++depth_ > kDeepestCalls) fail("calls nest more than {} deep", kDeepestCalls);
  const std::vector<Id>& labels = binary_.functions.at(function).labels;
  if (labels.empty()) fail("the function {:?} has no body", binary_.name(function));
  Effects effects;
  for (const Id label : labels) {
    for (const Instruction* instruction : binary_.blocks.at(label).code) note(*instruction, effects);
  }
  --depth_;
  return known_[function] = std::move(effects);
}

void EffectTable::note(const Instruction& instruction, Effects& effects) {
  const SpvOp op = instruction.op;
  if (op == SpvOpFunctionCall) {
    const Effects& callee = (*this)[instruction[0]];
    effects.globals.insert_range(callee.globals);
    const std::vector<const Instruction*>& parameters = binary_.functions.at(instruction[0]).parameters;
    for (size_t index = 0; index < parameters.size(); ++index) {
      note_pointer(instruction[index + 1], callee.writes.contains(parameters[index]->result) ? kSeveral : 0, effects);
    }
  } else if (op == SpvOpStore || op == SpvOpCopyMemory) {
    note_pointer(instruction[0], 1, effects);
    note_pointer(instruction[1], 0, effects);
  } else if (op == SpvOpLoad || op == SpvOpArrayLength || op == SpvOpCopyObject || is_access_chain(op)) {
    note_pointer(instruction[0], 0, effects);
  } else if (is_atomic(op)) {
    note_pointer(instruction[0], kSeveral, effects);
  } else if (op == SpvOpExtInst) {
    for (const Id operand : instruction.from(2)) note_pointer(operand, kSeveral, effects);
  } else if (op == SpvOpVariable && instruction.operands.size() > 1) {
    note_pointer(instruction.result, 1, effects);
  }
}

void EffectTable::note_pointer(Id pointer, uint32_t writes, Effects& effects) const {
  const Instruction* root = &binary_[pointer];
  while (is_access_chain(root->op) || root->op == SpvOpCopyObject) {
    root = &binary_[(*root)[0]];
    writes *= writes == 1 ? kSeveral : 1;
  }
  if (root->op == SpvOpVariable && (*root)[0] != SpvStorageClassFunction) effects.globals.insert(root->result);
  if (writes > 0) effects.writes[root->result] += writes;
}

}  // namespace spate::spirv_frontend
