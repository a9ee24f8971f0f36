#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/targets/spirv/printer.hpp"

namespace spate::targets::spirv {

Id Printer::subgroup(const ir::Value& value) {
  using ir::Op;
  using spv::Capability;
  using spv::GroupOperation;
  using enum spv::Op;
  // Before 1.6, SubgroupSize may be the device's usual size and not this pipeline's.
  writer_.require_version(kVersion16);
  writer_.require(Capability::GroupNonUniform);

  const Scalar scalar = module_[value.type].scalar;
  const auto collective = [&](Capability capability, spv::Op op, std::optional<GroupOperation> operation = {}) {
    writer_.require(capability);
    Words operands = use(value.operands);
    if (operation) operands.insert(operands.begin(), Word(*operation).value);
    const Id type = types_.of(value.type);
    return emit(op, type, {types_.u32(spv::Scope::Subgroup)}, operands);
  };
  const auto fold = [&](GroupOperation operation, spv::Op on_floats, spv::Op on_signed, spv::Op on_unsigned) {
    const spv::Op op = is_float(scalar) ? on_floats : is_signed(scalar) ? on_signed : on_unsigned;
    return collective(Capability::GroupNonUniformArithmetic, op, operation);
  };
  const auto sum = [&](GroupOperation operation) {
    return fold(operation, OpGroupNonUniformFAdd, OpGroupNonUniformIAdd, OpGroupNonUniformIAdd);
  };

  switch (value.op) {
    case Op::SubgroupSize: return load_builtin(spv::BuiltIn::SubgroupSize, value);
    case Op::SubgroupLane: return load_builtin(spv::BuiltIn::SubgroupLocalInvocationId, value);
    case Op::SubgroupId: return load_builtin(spv::BuiltIn::SubgroupId, value);
    case Op::SubgroupAdd: return sum(GroupOperation::Reduce);
    case Op::SubgroupInclusiveAdd: return sum(GroupOperation::InclusiveScan);
    case Op::SubgroupExclusiveAdd: return sum(GroupOperation::ExclusiveScan);
    case Op::SubgroupMin:
      return fold(GroupOperation::Reduce, OpGroupNonUniformFMin, OpGroupNonUniformSMin, OpGroupNonUniformUMin);
    case Op::SubgroupMax:
      return fold(GroupOperation::Reduce, OpGroupNonUniformFMax, OpGroupNonUniformSMax, OpGroupNonUniformUMax);
    case Op::SubgroupFirst: return collective(Capability::GroupNonUniformBallot, OpGroupNonUniformBroadcastFirst);
    case Op::SubgroupBallot: return collective(Capability::GroupNonUniformBallot, OpGroupNonUniformBallot);
    case Op::SubgroupShuffle: return collective(Capability::GroupNonUniformShuffle, OpGroupNonUniformShuffle);
    case Op::SubgroupShuffleXor: return collective(Capability::GroupNonUniformShuffle, OpGroupNonUniformShuffleXor);
    default: bug("{} has no SPIR-V instruction", info(value.op).name);
  }
}

}  // namespace spate::targets::spirv
