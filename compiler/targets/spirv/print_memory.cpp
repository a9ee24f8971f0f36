#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/passes/lower_runs.hpp"
#include "spate/compiler/targets/spirv/printer.hpp"

namespace spate::targets::spirv {
namespace {

using ir::Op;
using spv::StorageClass;

spv::Op atomic_instruction(Op op, bool is_signed) {
  switch (op) {
    case Op::AtomicAdd: return spv::Op::OpAtomicIAdd;
    case Op::AtomicMin: return is_signed ? spv::Op::OpAtomicSMin : spv::Op::OpAtomicUMin;
    case Op::AtomicMax: return is_signed ? spv::Op::OpAtomicSMax : spv::Op::OpAtomicUMax;
    case Op::AtomicAnd: return spv::Op::OpAtomicAnd;
    case Op::AtomicOr: return spv::Op::OpAtomicOr;
    case Op::AtomicXor: return spv::Op::OpAtomicXor;
    case Op::AtomicExchange: return spv::Op::OpAtomicExchange;
    case Op::AtomicLoad: return spv::Op::OpAtomicLoad;
    default: bug("{} has no SPIR-V instruction", info(op).name);
  }
}

}  // namespace

StorageClass Printer::storage_of(ir::ValueId pointer) const {
  const ir::Space space = module_.type_of(pointer).space;
  if (space == ir::Space::Function) return StorageClass::Function;
  if (space == ir::Space::Buffer && by_address_) return StorageClass::PhysicalStorageBuffer;
  return homes_[module_[ir::root_of(module_, pointer)].global().index].storage;
}

Id Printer::type_behind(ir::ValueId pointer) {
  const ir::Type& type = module_.type_of(pointer);
  return types_.of(type.element, type.space == ir::Space::Buffer ? Layout::Explicit : Layout::None);
}

/// For a buffer's own pointer, that of the block around its array.
Id Printer::address(ir::ValueId pointer) {
  const ir::Value& value = module_[pointer];
  if (value.op != Op::Global) return use(pointer);
  const Home& home = homes_[value.global().index];
  if (home.member_type == 0) return home.variable;
  const Id member = emit(spv::Op::OpAccessChain, types_.pointer(home.storage, home.member_type),
                         {home.variable, types_.u32(home.member)});
  return module_[value.type].space == ir::Space::Buffer ? emit(spv::Op::OpLoad, home.member_type, {member}) : member;
}

/// A view is aligned to its element, so a vec4f is one 16-byte access.
Words Printer::memory_operands(ir::ValueId pointer, uint32_t least_alignment) const {
  using Access = spv::MemoryAccessMask;
  const ir::Type& type = module_.type_of(pointer);
  const bool ordered =
      type.space == ir::Space::Workgroup || (type.space == ir::Space::Buffer && order_.barriers_order_buffers &&
                                             !order_.constant[module_[ir::root_of(module_, pointer)].global().index]);
  const Access shared = vulkan_memory_model_ && ordered ? Access::NonPrivatePointer : Access::MaskNone;
  if (storage_of(pointer) == StorageClass::PhysicalStorageBuffer) {
    return {Word(shared | Access::Aligned).value, std::max(module_.types.alignment_of(type.element), least_alignment)};
  }
  return shared == Access::MaskNone ? Words{} : Words{Word(shared).value};
}

Id Printer::variable(const ir::Value& value) {
  const ir::TypeId held = module_[value.type].element;
  const Id type = types_.pointer(StorageClass::Function, types_.of(held));
  const Id result = writer_.new_id();
  variables_.add(spv::Op::OpVariable, {type, result, StorageClass::Function});
  body_.add(spv::Op::OpStore, {result, value.operands.empty() ? types_.zero(held) : use(value.operands[0])});
  return result;
}

Id Printer::element(ir::ValueId id) {
  const ir::ValueId whole = module_[id].operands[0];
  Words chain{address(whole)};
  if (module_[whole].op == Op::Global && module_.type_of(whole).space == ir::Space::Buffer) {
    chain.push_back(types_.u32(0U));
  }
  chain.push_back(use(module_[id].operands[1]));
  const Id type = types_.pointer(storage_of(id), type_behind(id));
  if (!passes::is_wide_element(module_[id])) return emit(spv::Op::OpAccessChain, type, {}, chain);
  const Id first = types_.pointer(storage_of(id), types_.of(module_[module_.type_of(whole).element].element));
  return emit(spv::Op::OpBitcast, type, {emit(spv::Op::OpAccessChain, first, {}, chain)});
}

/// Copies a value from the type that buffers hold to the one that functions do, or back.
Id Printer::relay(Id content, const ir::Value& access, ir::TypeId type, Layout to) {
  const ir::Type& shape = module_[type];
  if (shape.kind != ir::TypeKind::Array && shape.kind != ir::TypeKind::Struct) return content;
  if (writer_.version() >= kVersion14) return emit(spv::Op::OpCopyLogical, types_.of(type, to), {content});
  // Each element takes an instruction, and an operand of one more.
  constexpr uint64_t kMostRelayedBytes = 32'768;
  if (module_.types.size_of(type) > kMostRelayedBytes) {
    throw SourceError(
        {.span = access.span,
         .message = fmt::format("this target copies at most {} bytes at once from or to a buffer, and {} has {}",
                                kMostRelayedBytes, module_.types.name(type), module_.types.size_of(type)),
         .help = "copy it element by element"});
  }
  const Layout from = to == Layout::None ? Layout::Explicit : Layout::None;
  Words parts(shape.element ? shape.count : shape.members.size());
  for (uint32_t i = 0; i < parts.size(); ++i) {
    const ir::TypeId part = shape.element ? shape.element : shape.members[i].type;
    parts[i] = relay(emit(spv::Op::OpCompositeExtract, types_.of(part, from), {content, i}), access, part, to);
  }
  return emit(spv::Op::OpCompositeConstruct, types_.of(type, to), {}, parts);
}

Id Printer::load(const ir::Value& value) {
  const ir::ValueId pointer = value.operands[0];
  const Id stored = type_behind(pointer);
  const Id wanted = types_.of(value.type);
  const Id result = emit(spv::Op::OpLoad, stored, {address(pointer)}, memory_operands(pointer));
  return stored == wanted ? result : relay(result, value, value.type, Layout::None);
}

void Printer::store(const ir::Value& value) {
  const ir::ValueId pointer = value.operands[0];
  const ir::TypeId type = module_[value.operands[1]].type;
  const Id stored = type_behind(pointer);
  Id content = use(value.operands[1]);
  if (stored != types_.of(type)) content = relay(content, value, type, Layout::Explicit);
  body_.add(spv::Op::OpStore, {address(pointer), content}, memory_operands(pointer));
}

Id Printer::atomic(const ir::Value& value) {
  const Scalar scalar = module_[value.type].scalar;
  if (is_float(scalar)) bug("a float atomic reached the SPIR-V printer");
  const bool in_buffer = module_.type_of(value.operands[0]).space == ir::Space::Buffer;
  if (in_buffer && vulkan_memory_model_) writer_.require(spv::Capability::VulkanMemoryModelDeviceScope);
  const Id place = address(value.operands[0]);
  const Id scope = types_.u32(in_buffer ? spv::Scope::Device : spv::Scope::Workgroup);
  const Id relaxed = types_.u32(spv::MemorySemanticsMask::MaskNone);
  const Words rest = use(std::span(value.operands).subspan(1));
  const Id type = types_.of(scalar);
  if (value.op == Op::AtomicCompareExchange) {
    return emit(spv::Op::OpAtomicCompareExchange, type, {place, scope, relaxed, relaxed, rest[1], rest[0]});
  }
  return emit(atomic_instruction(value.op, is_signed(scalar)), type, {place, scope, relaxed}, rest);
}

void Printer::barrier() {
  using Semantics = spv::MemorySemanticsMask;
  const Semantics buffers = order_.barriers_order_buffers ? Semantics::UniformMemory : Semantics::MaskNone;
  const Semantics publish =
      vulkan_memory_model_ ? Semantics::MakeAvailable | Semantics::MakeVisible : Semantics::MaskNone;
  const Id workgroup = types_.u32(spv::Scope::Workgroup);
  body_.add(
      spv::Op::OpControlBarrier,
      {workgroup, workgroup, types_.u32(Semantics::AcquireRelease | Semantics::WorkgroupMemory | buffers | publish)});
}

}  // namespace spate::targets::spirv
