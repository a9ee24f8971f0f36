#include <algorithm>
#include <utility>

#include "spate/compiler/ir/walk.hpp"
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

bool loads_from_buffer(const ir::Module& module, const ir::Value& value) {
  return value.op == Op::Load && module.type_of(value.operands[0]).space == ir::Space::Buffer;
}

/// Whether running it again, at once, gives the same value.
bool is_repeatable(const ir::Value& value) { return (info(value.op).traits & (ir::kWrites | ir::kTogether)) == 0; }

spv::LoopControlMask control_of(const ir::Value& loop) {
  return loop.immediate != 0 ? spv::LoopControlMask::Unroll : spv::LoopControlMask::MaskNone;
}

}  // namespace

void Printer::print_function(ir::FunctionId id) {
  const ir::Function& function = module_[id];
  const Id result = types_.of(function.result);
  Words parameters;
  for (const ir::ValueId parameter : function.parameters) parameters.push_back(types_.of(module_[parameter].type));
  const Id signature = writer_.type(spv::Op::OpTypeFunction, {result}, parameters);

  Section& out = writer_.functions;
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
  print_instructions(module_[function.body].values);
  if (block_is_open_) {
    end_block(module_[function.result].kind == ir::TypeKind::Void ? spv::Op::OpReturn : spv::Op::OpUnreachable);
  }
  out.add(std::exchange(variables_, {}));
  out.add(std::exchange(body_, {}));
  out.add(spv::Op::OpFunctionEnd);
}

void Printer::print_instructions(std::span<const ir::ValueId> instructions) {
  for (const ir::ValueId id : instructions) {
    if (block_is_open_) print_instruction(id);
  }
}

void Printer::print_if(const ir::Value& value) {
  const Id merge = writer_.new_id();
  if (breaking_side(module_, value)) {
    print_test(value, merge, loops_.back().merge);
    start_block(merge);
    return;
  }

  std::array<Id, 2> labels{};
  labels[0] = writer_.new_id();
  labels[1] = module_[value.blocks[1]].values.empty() ? merge : writer_.new_id();
  const Id condition = use(value.operands[0]);
  body_.add(spv::Op::OpSelectionMerge, {merge, spv::SelectionControlMask::MaskNone});
  end_block(spv::Op::OpBranchConditional, {condition, labels[0], labels[1]});
  bool rejoins = labels[1] == merge;
  for (const size_t side : {0, 1}) {
    if (labels.at(side) == merge) continue;
    start_block(labels.at(side));
    print_instructions(module_[value.blocks.at(side)].values);
    rejoins |= block_is_open_;
    fall_into(merge);
  }
  start_block(merge);
  if (!rejoins) end_block(spv::Op::OpUnreachable);
}

/// A conditional break is one branch with no merge: the form in which drivers recognise a counted loop.
void Printer::print_test(const ir::Value& test, Id stay, Id leave) {
  if (breaking_side(module_, test) == 0) std::swap(stay, leave);
  end_block(spv::Op::OpBranchConditional, {use(test.operands[0]), stay, leave});
}

void Printer::print_loop(const ir::Value& loop) {
  if (const auto test = find_rotatable_test(loop)) return print_rotated_loop(loop, *test);
  const auto [header, labels] = start_loop(loop);
  print_instructions(module_[loop.blocks[0]].values);
  print_step(loop);
  end_block(spv::Op::OpBranch, {header});
  start_block(labels.merge);
}

/// `while c { ... }` as `if c { do { ... } while c }`. Lavapipe runs the rest of a turn after its last invocation has
/// left, and still performs uniform loads through device addresses, which by then may point past the buffer.
void Printer::print_rotated_loop(const ir::Value& loop, size_t test) {
  const std::span<const ir::ValueId> body = module_[loop.blocks[0]].values;
  const std::span<const ir::ValueId> before_test = body.first(test);
  const Id enter = writer_.new_id();
  const Id after = writer_.new_id();
  print_instructions(before_test);
  body_.add(spv::Op::OpSelectionMerge, {after, spv::SelectionControlMask::MaskNone});
  print_test(module_[body[test]], enter, after);

  start_block(enter);
  const auto [header, labels] = start_loop(loop);
  print_instructions(before_test);
  print_instructions(body.subspan(test + 1));
  print_step(loop);
  print_instructions(before_test);
  print_test(module_[body[test]], header, labels.merge);
  start_block(labels.merge);
  fall_into(after);
  start_block(after);
}

/// Where the loop's opening test is, if it has one and may load through an address.
std::optional<size_t> Printer::find_rotatable_test(const ir::Value& loop) const {
  if (!by_address_) return std::nullopt;
  const std::vector<ir::ValueId>& body = module_[loop.blocks[0]].values;
  const auto test = std::ranges::find_if(body, [&](ir::ValueId id) { return !is_repeatable(module_[id]); });
  if (test == body.end() || !breaking_side(module_, module_[*test])) return std::nullopt;
  bool loads = false;
  ir::walk(module_, loop.blocks[0],
           [&](ir::ValueId id) { loads |= module_[id].op == Op::Call || loads_from_buffer(module_, module_[id]); });
  return loads ? std::optional<size_t>(test - body.begin()) : std::nullopt;
}

/// Gives the header's label too, and leaves the body's block open.
std::pair<Id, Printer::LoopLabels> Printer::start_loop(const ir::Value& loop) {
  const Id header = writer_.new_id();
  const Id body = writer_.new_id();
  const LoopLabels labels{.step = writer_.new_id(), .merge = writer_.new_id()};
  fall_into(header);
  start_block(header);
  body_.add(spv::Op::OpLoopMerge, {labels.merge, labels.step, control_of(loop)});
  fall_into(body);
  start_block(body);
  loops_.push_back(labels);
  return {header, labels};
}

/// Ends the body, and leaves the step's last block open.
void Printer::print_step(const ir::Value& loop) {
  const Id step = loops_.back().step;
  loops_.pop_back();
  fall_into(step);
  start_block(step);
  print_instructions(module_[loop.blocks[1]].values);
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
