#include "spate/compiler/frontends/cuda/lower/memory.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

namespace spate::cuda_frontend {
namespace {

using ir::Op;
using ir::Space;
using ir::ValueId;

constexpr uint64_t kLargestObject = 1 << 20;
constexpr uint32_t kMostSplitParts = 256;

bool has_parts(const Shape& shape) { return shape.is_split() && shape.kind != Shape::Kind::Pointer; }

/// A struct's one scalar; or, if it has several, the unit that reaches each of them.
Scalar buffer_scalar(const Shape& element) {
  const std::vector<Scalar> scalars = scalars_in(element);
  if (scalars.empty()) return Scalar::U8;
  if (std::ranges::count(scalars, scalars[0]) == std::ssize(scalars)) return scalars[0];
  return unit_within(bytes_of(std::ranges::min(scalars, {}, bytes_of)));
}

/// In its own type, each would take four bytes.
bool holds_narrow_integer(const Shape& shape) {
  if (shape.kind == Shape::Kind::Number) return shape.stored != shape.held && shape.held != Scalar::Bool;
  return shape.kind == Shape::Kind::Array && holds_narrow_integer(*shape.element);
}

}  // namespace

Memory::Root& Memory::add_root(Id id, const std::string& name, const Shape* shape, Space space) {
  if (shape != nullptr && (shape->size > kLargestObject || (shape->is_split() && shape->count > kMostSplitParts))) {
    flow_.refuse(fmt::format("`{}` is too large", name),
                 fmt::format("a variable holds at most {} bytes, or {} pointers", kLargestObject, kMostSplitParts));
  }
  return roots_[id] = {.id = id, .name = name, .shape = shape, .space = space, .facts = survey_.known(id)};
}

ir::TypeId Memory::type_in_memory(Root& root) {
  if (!root.facts.flat) return root.shape->type;
  root.unit = root.facts.unit.value_or(Scalar::U32);
  const uint64_t count = (root.shape->size + bytes_of(root.unit) - 1) / bytes_of(root.unit);
  return module_.types.array(module_.types.scalar(root.unit), static_cast<uint32_t>(count));
}

Pointer Memory::add_local(Id id, const std::string& name, const Shape& shape, const Operand* initial) {
  Root& root = add_root(id, name, &shape, Space::Function);
  root.scope = flow_.block;
  const ir::TypeId word = module_.types.scalar(Scalar::U32);
  if (!shape.is_split()) {
    const bool whole = initial != nullptr && !root.facts.flat;
    root.memory = flow_.variable(name, type_in_memory(root), whole ? initial->value : ValueId{});
    if (whole) return {.roots = {id}};
  } else if (has_parts(shape)) {
    for (uint32_t i = 0; i < shape.part_count(); ++i) {
      const std::string part = shape.kind == Shape::Kind::Array ? std::to_string(i) : shape.fields[i].name;
      root.parts.push_back(survey_.identify(id, i));
      add_local(root.parts.back(), fmt::format("{}_{}", name, part), shape.part(i));
    }
  } else if (root.facts.changes) {
    root.selector = flow_.variable(name + "_root", word);
    root.offset = flow_.variable(name, word);
  }
  if (initial != nullptr) store({.roots = {id}}, shape, *initial);
  return {.roots = {id}};
}

Pointer Memory::add_shared(Id id, const std::string& name, const Shape& shape) {
  if (shape.is_split() && scalars_in(shape).empty()) return add_local(id, name, shape);
  if (shape.is_split())
    flow_.refuse(fmt::format("the `__shared__` variable `{}` holds a pointer, which is not supported", name));
  Root& root = add_root(id, name, &shape, Space::Workgroup);
  root.facts.flat |= holds_narrow_integer(shape);
  const ir::Global global{.name = name, .space = Space::Workgroup, .type = type_in_memory(root), .span = flow_.span};
  root.memory = module_[flow_.add_global(global)].pointer;
  return {.roots = {id}};
}

std::string Memory::parameter_name(std::string wanted) {
  while (!parameter_names_.insert(wanted).second) wanted += '_';
  return wanted;
}

Pointer Memory::add_buffer(Id id, const std::string& name, const Shape* element, bool writable) {
  Root& root = add_root(id, parameter_name(name), nullptr, Space::Buffer);
  root.facts.flat = true;
  if (element != nullptr && !root.facts.unit) root.facts.unit = survey_.learn(id).unit = buffer_scalar(*element);
  root.unit = root.facts.unit.value_or(Scalar::U8);

  const auto array_of = [&](Scalar scalar) { return module_.types.array(module_.types.scalar(scalar), 0); };
  const Scalar declared = element != nullptr ? buffer_scalar(*element) : root.unit;
  ir::Global global{.name = root.name, .type = array_of(root.unit), .writable = writable, .span = flow_.span};
  if (declared != root.unit && bytes_of(declared) >= bytes_of(root.unit)) {
    // The host sees the first global, and the code uses the second.
    ir::Global seen = global;
    seen.type = array_of(declared);
    global.parameters = module_[flow_.add_global(std::move(seen))].parameters;
  }
  root.memory = module_[flow_.add_global(std::move(global))].pointer;
  return {.roots = {id}};
}

ValueId Memory::add_uniform(const std::string& name, ir::TypeId type) {
  const ir::GlobalId id =
      flow_.add_global({.name = parameter_name(name), .space = Space::Uniform, .type = type, .span = flow_.span});
  return flow_.load(module_[id].pointer);
}

void Memory::take_as_given(const Pointer& buffer) { roots_.at(*buffer.roots.begin()).presence = flow_.boolean(true); }

/// Goes down through split objects, to one that is a pointer or has memory.
void Memory::add_targets(Target target, const Shape& shape, std::vector<Target>& targets) {
  const Root& root = *target.root;
  const bool is_pointer = root.shape != nullptr && root.shape->kind == Shape::Kind::Pointer;
  const auto refuse_access = [&] {
    flow_.refuse(fmt::format("`{}` holds a pointer, so it can't be reached as another type or by a pointer that moves",
                             root.name));
  };
  if (root.shape == nullptr || !has_parts(*root.shape)) {
    if (is_pointer && (shape.kind != Shape::Kind::Pointer || !target.offset.is_zero())) refuse_access();
    if (!is_pointer && shape.kind == Shape::Kind::Pointer) {
      flow_.refuse(fmt::format("a pointer that is kept in the memory of `{}` is not supported", root.name),
                   "keep an index there, and pass the buffer as a parameter");
    }
    targets.push_back(std::move(target));
    return;
  }
  if (root.shape->kind == Shape::Kind::Array) {
    const ValueId index = target.offset.take(flow_, std::max<uint64_t>(root.shape->element->size, 1));
    flow_.expect(flow_.op(Op::Or, {flow_.op(Op::Not, {target.condition}),
                                   flow_.op(Op::Less, {index, flow_.u32(root.shape->count)})}),
                 fmt::format("the index is within `{}`", root.name));
    for (uint32_t i = 0; i < root.parts.size(); ++i) {
      const ValueId here = flow_.op(Op::Equal, {index, flow_.u32(i)});
      if (here == flow_.boolean(false)) continue;
      add_targets({flow_.op(Op::And, {target.condition, here}), &roots_.at(root.parts[i]), target.offset}, shape,
                  targets);
    }
    return;
  }
  for (uint32_t i = 0; i < root.parts.size(); ++i) {
    const auto start = static_cast<int64_t>(root.shape->offset_of(i));
    const int64_t within = target.offset.constant - start;
    if (within < 0 || within + shape.size > root.shape->part(i).size) continue;
    if (!std::ranges::all_of(target.offset.terms, &Offset::Term::array) && root.shape->part(i).count == 0) break;
    target.root = &roots_.at(root.parts[i]);
    target.offset.constant = within;
    return add_targets(std::move(target), shape, targets);
  }
  refuse_access();
}

std::vector<Memory::Target> Memory::targets_of(const Pointer& pointer, const Shape& shape) {
  std::vector<Target> targets;
  ValueId is_sound = flow_.boolean(false);
  size_t alive = 0;
  for (const Id id : pointer.roots) {
    const auto found = roots_.find(id);
    if (found == roots_.end() || (found->second.scope && !flow_.is_open(found->second.scope))) continue;
    const ValueId here = flow_.op(Op::Equal, {pointer.root(flow_), flow_.u32(id)});
    is_sound = alive++ == 0 ? here : flow_.op(Op::Or, {is_sound, here});
    add_targets({here, &found->second, pointer.offset}, shape, targets);
  }
  if (alive == 0 || alive < pointer.roots.size()) flow_.expect(is_sound, "the pointer isn't null, unset or dangling");
  return targets;
}

ValueId Memory::from_one_of(Targets targets, ir::TypeId type, const std::function<ValueId(const Target&)>& make) {
  if (targets.empty()) return flow_.zero(type);
  if (targets.size() == 1) return make(targets[0]);
  return flow_.choose(
      targets[0].condition, [&] { return make(targets[0]); },
      [&] { return from_one_of(targets.subspan(1), type, make); });
}

Pointer Memory::load_pointer(const Root& root) {
  if (!root.facts.changes) return root.value.value_or(Pointer{});
  // What this translation has learnt so far spares the next some rounds.
  const Facts& facts = survey_.learn(root.id);
  const Pointer start{.roots = facts.targets,
                      .selector = facts.targets.size() > 1 ? flow_.load(root.selector) : ValueId{}};
  return start.plus(flow_, flow_.load(root.offset), static_cast<int64_t>(facts.granule));
}

void Memory::store_pointer(Root& root, const Pointer& pointer) {
  if (!root.facts.changes && !root.value && root.scope == flow_.block) {
    root.value = pointer;
    return;
  }
  Facts& facts = survey_.learn(root.id);
  facts.changes = true;
  facts.targets.insert_range(pointer.roots);
  facts.granule = std::gcd(facts.granule, pointer.offset.granule());
  if (!root.facts.changes) return;
  flow_.store(root.selector, pointer.root(flow_));
  flow_.store(root.offset, pointer.offset.count(flow_, facts.granule));
}

Operand Memory::load(const Pointer& pointer, const Shape& shape) {
  if (has_parts(shape)) {
    Operand whole;
    for (uint32_t i = 0; i < shape.part_count(); ++i) {
      whole.parts.push_back(load(pointer.plus(static_cast<int64_t>(shape.offset_of(i))), shape.part(i)));
    }
    return whole;
  }
  const std::vector<Target> targets = targets_of(pointer, shape);
  if (!shape.is_split()) {
    return {.value = from_one_of(targets, shape.type, [&](const Target& target) { return load_from(target, shape); })};
  }
  Pointer loaded;
  for (const Target& target : targets) {
    const Pointer held = load_pointer(*target.root);
    loaded = &target == targets.data() ? held : select_pointer(flow_, target.condition, held, loaded);
  }
  return {.pointer = loaded};
}

void Memory::store(const Pointer& pointer, const Shape& shape, const Operand& operand) {
  if (has_parts(shape)) {
    for (uint32_t i = 0; i < shape.part_count(); ++i) {
      store(pointer.plus(static_cast<int64_t>(shape.offset_of(i))), shape.part(i), operand.parts[i]);
    }
    return;
  }
  const std::vector<Target> targets = targets_of(pointer, shape);
  for (const Target& target : targets) {
    flow_.when(targets.size() == 1 ? flow_.boolean(true) : target.condition, [&] {
      if (shape.is_split()) return store_pointer(*target.root, operand.pointer);
      store_to(target, shape, operand.value);
    });
  }
}

ValueId Memory::atomic(Op op, const Pointer& pointer, const Shape& shape, const std::vector<ValueId>& operands) {
  return from_one_of(targets_of(pointer, shape), shape.type,
                     [&](const Target& target) { return atomic_at(target, op, shape, operands); });
}

ValueId Memory::presence_of(Root& buffer) {
  if (buffer.presence) return buffer.presence;
  flow_.in_prologue([&] {
    buffer.presence = flow_.convert(Scalar::Bool, add_uniform("has_" + buffer.name, module_.types.scalar(Scalar::U32)));
  });
  return buffer.presence;
}

ValueId Memory::is_set(const Pointer& pointer) {
  const ValueId root = pointer.root(flow_);
  ValueId set = flow_.op(Op::NotEqual, {root, flow_.u32(kNull)});
  for (const Id id : pointer.roots) {
    const auto found = roots_.find(id);
    if (found == roots_.end() || found->second.space != Space::Buffer) continue;
    set = flow_.select(flow_.op(Op::Equal, {root, flow_.u32(id)}), presence_of(found->second), set);
  }
  return set;
}

/// Two parameters may be views of one buffer, and no target but CUDA could tell.
void Memory::require_one_buffer(const Pointer& a, const Pointer& b) const {
  const auto is_buffer = [&](Id id) { return roots_.contains(id) && roots_.at(id).space == Space::Buffer; };
  for (const Id first : a.roots) {
    for (const Id second : b.roots) {
      if (first == second || !is_buffer(first) || !is_buffer(second)) continue;
      flow_.refuse(fmt::format("pointers into two buffers, `{}` and `{}`, can't be compared or subtracted",
                               roots_.at(first).name, roots_.at(second).name));
    }
  }
}

ValueId Memory::are_equal(const Pointer& a, const Pointer& b) {
  const std::set<Id> null{kNull};
  if (a.roots == null || b.roots == null) return flow_.op(Op::Not, {is_set(a.roots == null ? b : a)});
  const ValueId apart = flow_.convert(Scalar::Bool, order(a, b));
  return flow_.op(Op::And, {flow_.op(Op::Equal, {a.root(flow_), b.root(flow_)}), flow_.op(Op::Not, {apart})});
}

/// It counts the granules that the two have in common.
ValueId Memory::order(const Pointer& a, const Pointer& b) {
  require_one_buffer(a, b);
  const uint64_t granule = std::gcd(a.offset.granule(), b.offset.granule());
  const ValueId steps = flow_.op(Op::Subtract, {a.offset.count(flow_, granule), b.offset.count(flow_, granule)});
  return flow_.convert(Scalar::I32, steps);
}

ValueId Memory::distance(const Pointer& a, const Pointer& b, uint64_t stride) {
  const uint64_t granule = std::gcd(a.offset.granule(), b.offset.granule());
  const uint64_t common = std::gcd(granule, stride);
  const ir::TypeId wide = module_.types.scalar(Scalar::I64);
  const ValueId scaled =
      flow_.op(Op::Multiply, {flow_.convert(Scalar::I64, order(a, b)), flow_.constant(wide, granule / common)});
  return flow_.op(Op::Divide, {scaled, flow_.constant(wide, stride / common)});
}

bool Memory::is_visible(const Pointer& pointer) const {
  return std::ranges::any_of(pointer.roots,
                             [&](Id id) { return roots_.contains(id) && roots_.at(id).space != Space::Function; });
}

}  // namespace spate::cuda_frontend
