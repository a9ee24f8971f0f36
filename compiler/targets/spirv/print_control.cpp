#include <optional>
#include <utility>

#include "spate/compiler/targets/spirv/printer.hpp"

namespace spate::targets::spirv {
namespace {

using ir::Op;

/// The side of an `if` that only breaks, when the other is empty.
std::optional<size_t> breaking_side(const ir::Module& module, const ir::Value& value) {
  if (value.op != Op::If) return std::nullopt;
  for (const size_t side : {0, 1}) {
    const std::vector<ir::ValueId>& values = module[value.blocks.at(side)].values;
    const bool breaks = !values.empty() && module[values[0]].op == Op::Break;
    if (breaks && module[value.blocks.at(1 - side)].values.empty()) return side;
  }
  return std::nullopt;
}

}  // namespace

void Printer::print_function(ir::FunctionId id) {
  const ir::Function& function = module_[id];
  const Id result = types_.of(function.result);
  Words parameters;
  for (const ir::ValueId parameter : function.parameters) parameters.push_back(types_.of(module_[parameter].type));
  const Id signature = writer_.type(spv::Op::OpTypeFunction, {result}, parameters);

  Section out;
  const Id self = function_ids_[id.index] = writer_.new_id();
  writer_.name(self, id == module_.entry ? module_.attributes.kernel_name : function.name);
  out.add(spv::Op::OpFunction, {result, self, spv::FunctionControlMask::MaskNone, signature});
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Id parameter = ids_[function.parameters[i].index] = writer_.new_id();
    writer_.name(parameter, module_[function.parameters[i]].name);
    out.add(spv::Op::OpFunctionParameter, {parameters[i], parameter});
  }
  out.add(spv::Op::OpLabel, {writer_.new_id()});

  block_is_open_ = true;
  print_block(function.body);
  if (block_is_open_) {
    end_block(module_[function.result].kind == ir::TypeKind::Void ? spv::Op::OpReturn : spv::Op::OpUnreachable);
  }
  out.add(std::exchange(variables_, {}));
  out.add(std::exchange(body_, {}));
  out.add(spv::Op::OpFunctionEnd);
  writer_.functions.add(out);
}

void Printer::print_block(ir::BlockId block) {
  for (const ir::ValueId id : module_[block].values) {
    if (block_is_open_) print_instruction(id);
  }
}

void Printer::print_if(const ir::Value& value) {
  const Id merge = writer_.new_id();
  const Id condition = use(value.operands[0]);
  if (const auto side = breaking_side(module_, value)) {
    // One branch with no merge: the form in which drivers recognise a loop's test.
    const Id exit = loops_.back().merge;
    end_block(spv::Op::OpBranchConditional, {condition, *side == 0 ? exit : merge, *side == 0 ? merge : exit});
    start_block(merge);
    return;
  }

  std::array<Id, 2> labels{};
  labels[0] = writer_.new_id();
  labels[1] = module_[value.blocks[1]].values.empty() ? merge : writer_.new_id();
  body_.add(spv::Op::OpSelectionMerge, {merge, spv::SelectionControlMask::MaskNone});
  end_block(spv::Op::OpBranchConditional, {condition, labels[0], labels[1]});
  bool rejoins = labels[1] == merge;
  for (const size_t side : {0, 1}) {
    if (labels.at(side) == merge) continue;
    start_block(labels.at(side));
    print_block(value.blocks.at(side));
    rejoins |= block_is_open_;
    fall_into(merge);
  }
  start_block(merge);
  if (!rejoins) end_block(spv::Op::OpUnreachable);
}

void Printer::print_loop(const ir::Value& loop) {
  const Id header = writer_.new_id();
  const Id body = writer_.new_id();
  const LoopLabels labels{.step = writer_.new_id(), .merge = writer_.new_id()};
  const auto control = loop.immediate != 0 ? spv::LoopControlMask::Unroll : spv::LoopControlMask::MaskNone;
  fall_into(header);
  start_block(header);
  body_.add(spv::Op::OpLoopMerge, {labels.merge, labels.step, control});
  fall_into(body);

  start_block(body);
  loops_.push_back(labels);
  print_block(loop.blocks[0]);
  loops_.pop_back();
  fall_into(labels.step);

  start_block(labels.step);
  print_block(loop.blocks[1]);
  fall_into(header);
  start_block(labels.merge);
}

void Printer::print_jump(const ir::Value& value) {
  if (value.op != Op::Return) {
    fall_into(value.op == Op::Break ? loops_.back().merge : loops_.back().step);
  } else if (value.operands.empty()) {
    end_block(spv::Op::OpReturn);
  } else {
    end_block(spv::Op::OpReturnValue, {use(value.operands[0])});
  }
}

void Printer::start_block(Id label) {
  body_.add(spv::Op::OpLabel, {label});
  block_is_open_ = true;
}

void Printer::end_block(spv::Op op, Operands operands) {
  body_.add(op, operands);
  block_is_open_ = false;
}

void Printer::fall_into(Id label) {
  if (block_is_open_) end_block(spv::Op::OpBranch, {label});
}

}  // namespace spate::targets::spirv
