#include "spate/compiler/ir/typing.hpp"

#include <algorithm>

#include "spate/compiler/ir/matrix_typing.hpp"
#include "spate/compiler/ir/signature.hpp"
#include "spate/compiler/ir/walk.hpp"

namespace spate::ir {
namespace {

bool has_shape(const Type& type, Shape shape) {
  if (shape.count == 0) return type.kind == TypeKind::Void;
  return type.is_scalar_or_vector() && type.scalar == shape.scalar && type.count == shape.count;
}

class Typing {
 public:
  Typing(const Module& module, const Value& value) : module_(module), value_(value), result_(module[value.type]) {}

  bool fits() const {
    const bool no_result = result_.kind == TypeKind::Void;
    switch (value_.op) {
      case Op::Variable:
        return result_.kind == TypeKind::Pointer && result_.space == Space::Function &&
               is_plain(module_, result_.element) && (takes(0) || (takes(1) && type(0) == result_.element));
      case Op::Element:
        return takes(2) && is_pointer(0) && result_.kind == TypeKind::Pointer && result_.space == operand(0).space &&
               (value_.native ? widens() : indexes(module_[operand(0).element], module_[result_.element]));
      case Op::Load:
        return takes(1) && is_pointer(0) && operand(0).element == value_.type && is_plain(module_, value_.type);
      case Op::Store:
        return no_result && takes(2) && is_pointer(0) && operand(0).element == type(1) && is_plain(module_, type(1));
      case Op::Construct: return constructs();
      case Op::Extract:
        return takes(2) && indexes(operand(0), result_) &&
               (operand(0).kind == TypeKind::Vector ||
                module_.constant_bits(value_.operands[1]) < part_count(operand(0)));
      case Op::Convert: return between_vectors() && operand(0).count == result_.count;
      case Op::Bitcast:
        return between_vectors() && operand(0).scalar != Scalar::Bool && result_.scalar != Scalar::Bool &&
               module_.types.size_of(type(0)) == module_.types.size_of(value_.type);
      case Op::Select:
        return takes(3) && result_.is_scalar_or_vector() && type(1) == value_.type && type(2) == value_.type &&
               (has_shape(operand(0), {Scalar::Bool, 1}) || has_shape(operand(0), {Scalar::Bool, result_.count}));
      case Op::Call: return calls(module_[value_.callee()]);
      case Op::If:
      case Op::Assert: return no_result && takes(1) && has_shape(operand(0), {Scalar::Bool, 1});
      case Op::Loop:
      case Op::Break:
      case Op::Continue: return no_result && takes(0);
      case Op::Return: return no_result && (takes(0) || (takes(1) && is_plain(module_, type(0))));
      case Op::Print:
        return no_result && std::ranges::all_of(value_.operands,
                                                [&](ValueId id) { return module_.type_of(id).is_scalar_or_vector(); });
      case Op::LoadRun: return takes(1) && places_run(result_);
      case Op::StoreRun: return no_result && takes(2) && places_run(operand(1));
      case Op::Intrinsic: return no_result || is_plain(module_, value_.type);
      default: break;
    }
    const OpInfo& about = info(value_.op);
    return about.is(kOnMatrices) || about.is(kOnTiles) ? fits_matrices_or_tiles(module_, value_) : follows_signature();
  }

 private:
  bool takes(size_t count) const { return value_.operands.size() == count; }
  TypeId type(size_t i) const { return module_[value_.operands[i]].type; }
  const Type& operand(size_t i) const { return module_[type(i)]; }
  bool is_pointer(size_t i) const { return operand(i).kind == TypeKind::Pointer; }
  bool between_vectors() const { return takes(1) && operand(0).is_scalar_or_vector() && result_.is_scalar_or_vector(); }

  static uint64_t part_count(const Type& whole) {
    return whole.kind == TypeKind::Struct ? whole.members.size() : whole.count;
  }

  bool is_part(const Type& whole, uint64_t index, const Type& part) const {
    if (whole.kind == TypeKind::Vector) return has_shape(part, {whole.scalar, 1});
    if (whole.kind == TypeKind::Array) return &module_[whole.element] == &part;
    return index < whole.members.size() && &module_[whole.members[index].type] == &part;
  }

  bool indexes(const Type& whole, const Type& part) const {
    const auto index = module_.constant_bits(value_.operands[1]);
    if (value_.op == Op::Extract && whole.kind != TypeKind::Vector && !index) return false;
    return has_shape(operand(1), {Scalar::U32, 1}) && is_part(whole, index.value_or(UINT64_MAX), part);
  }

  bool places_run(const Type& run) const {
    return is_shared_element(module_, value_.operands[0]) && run.kind == TypeKind::Array && run.count > 0 &&
           run.count <= kLongestRun && run.element == operand(0).element;
  }

  /// A wide element, which lower_runs makes: a vector or a word that starts at an array's element.
  bool widens() const {
    const Type& whole = module_[operand(0).element];
    return whole.kind == TypeKind::Array && indexes(whole, module_[whole.element]) &&
           module_[result_.element].is_scalar_or_vector();
  }

  bool constructs() const {
    if (result_.is_matrix_or_tile()) return takes(0);
    if (!is_plain(module_, value_.type) || result_.kind == TypeKind::Scalar) return false;
    if (!takes(0) && !takes(part_count(result_)) && !(takes(1) && result_.kind == TypeKind::Vector)) return false;
    for (size_t i = 0; i < value_.operands.size(); ++i) {
      if (!is_part(result_, i, operand(i))) return false;
    }
    return true;
  }

  bool calls(const Function& callee) const {
    const auto type_of = [&](ValueId id) { return module_[id].type; };
    return callee.result == value_.type && std::ranges::equal(value_.operands, callee.parameters, {}, type_of, type_of);
  }

  bool follows_signature() const {
    const OpInfo& about = info(value_.op);
    const std::string_view letters = about.operands();
    if (about.signature.empty() || !takes(letters.size())) return false;
    const Shape generic = generic_shape(module_, value_.operands);
    if (!letters.empty() && (generic.count == 0 || !about.accepts(generic.scalar))) return false;
    if ((about.is(kScalarOnly) && generic.count != 1) || (about.is(kVec3Only) && generic.count != 3)) return false;
    for (size_t i = 0; i < letters.size(); ++i) {
      const bool fit = letters[i] == 'P' ? is_pointer(i) && (operand(i).space == Space::Buffer ||
                                                             operand(i).space == Space::Workgroup)
                                         : has_shape(operand(i), shape_of_letter(letters[i], generic));
      if (!fit) return false;
    }
    return has_shape(result_, shape_of_letter(about.result(), generic));
  }

  const Module& module_;
  const Value& value_;
  const Type& result_;
};

bool writes_read_only(const Module& module, const Value& value) {
  if (!info(value.op).is(kWrites) || value.op == Op::AtomicLoad || value.op == Op::Intrinsic || value.operands.empty())
    return false;
  const Value& root = module[root_of(module, value.operands[0])];
  if (root.op != Op::Global) return false;
  const Global& global = module[root.global()];
  return global.space != Space::Workgroup && !global.writable;
}

}  // namespace

std::string_view typing_fault(const Module& module, const Value& value) {
  if (!Typing(module, value).fits()) return "its types don't fit";
  if (writes_read_only(module, value)) return "it writes what is read-only";
  return {};
}

bool is_plain(const Module& module, TypeId type) {
  const Type& shape = module[type];
  return shape.kind != TypeKind::Void && shape.kind != TypeKind::Pointer &&
         (shape.kind != TypeKind::Array || shape.count > 0);
}

}  // namespace spate::ir
