#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "spate/compiler/frontends/cuda/lower/flow.hpp"
#include "spate/compiler/frontends/cuda/lower/survey.hpp"

namespace spate::cuda_frontend {

/// C++'s objects, on the IR's variables and globals. An object keeps its own type for as long as every access follows
/// that type; any other, and every buffer, is flat: an array of one scalar.
class Memory {
 public:
  Memory(Flow& flow, Survey& survey) : flow_(flow), module_(flow.module), survey_(survey) {}

  Pointer add_local(Id id, const std::string& name, const Shape& shape, const Operand* initial = nullptr);
  Pointer add_shared(Id id, const std::string& name, const Shape& shape);
  /// The next parameter. With no element, as for a `void*`, its first use gives its scalar.
  Pointer add_buffer(Id id, const std::string& name, const Shape* element, bool writable);
  /// The next parameter, and its value.
  ir::ValueId add_uniform(const std::string& name, ir::TypeId type);
  /// For a buffer that stands for a variable, and so is never null.
  void take_as_given(const Pointer& buffer);

  Operand load(const Pointer& pointer, const Shape& shape);
  void store(const Pointer& pointer, const Shape& shape, const Operand& operand);
  ir::ValueId atomic(ir::Op op, const Pointer& pointer, const Shape& shape, const std::vector<ir::ValueId>& operands);

  /// Whether it isn't null. For a buffer `x` that is the uniform `has_x`.
  ir::ValueId is_set(const Pointer& pointer);
  ir::ValueId are_equal(const Pointer& a, const Pointer& b);
  /// An i32 with the sign of `a - b`.
  ir::ValueId order(const Pointer& a, const Pointer& b);
  /// `a - b`, as an i64 number of strides.
  ir::ValueId distance(const Pointer& a, const Pointer& b, uint64_t stride);
  /// Whether other invocations may see what it points to.
  bool is_visible(const Pointer& pointer) const;

 private:
  struct Root {
    Id id = kNull;
    std::string name;
    const Shape* shape = nullptr;  ///< None for a buffer.
    ir::Space space = ir::Space::Function;
    ir::BlockId scope;  ///< Of a local.
    Facts facts;
    ir::ValueId memory;
    Scalar unit = Scalar::U32;  ///< When it is flat.
    std::vector<Id> parts;      ///< When it is split.
    ir::ValueId presence;       ///< Of a buffer.

    // A pointer has its one value, or two variables.
    std::optional<Pointer> value;
    ir::ValueId selector;
    ir::ValueId offset;
  };

  /// An object that an access may reach. Of an access's targets, the condition of just one holds.
  struct Target {
    ir::ValueId condition;
    Root* root = nullptr;
    Offset offset;
  };
  using Targets = std::span<const Target>;

  Root& add_root(Id id, const std::string& name, const Shape* shape, ir::Space space);
  ir::TypeId type_in_memory(Root& root);
  std::string parameter_name(std::string wanted);
  ir::ValueId presence_of(Root& buffer);
  void require_one_buffer(const Pointer& a, const Pointer& b) const;

  std::vector<Target> targets_of(const Pointer& pointer, const Shape& shape);
  void add_targets(Target target, const Shape& shape, std::vector<Target>& targets);
  ir::ValueId from_one_of(Targets targets, ir::TypeId type, const std::function<ir::ValueId(const Target&)>& make);
  Pointer load_pointer(const Root& root);
  void store_pointer(Root& root, const Pointer& pointer);

  // In access.cpp. When one finds that an object must be declared otherwise, it notes that, and builds what it can.
  ir::ValueId typed_place(const Target& target, const Shape& shape);
  bool unit_fits(const Root& root, const Shape& shape);
  ir::ValueId unit_index(const Target& target);
  ir::ValueId load_from(const Target& target, const Shape& shape);
  void store_to(const Target& target, const Shape& shape, ir::ValueId value);
  ir::ValueId atomic_at(const Target& target, ir::Op op, const Shape& shape, std::vector<ir::ValueId> operands);
  ir::ValueId update_by_exchange(ir::ValueId place, ir::Op op, ir::ValueId operand);
  void note_write(const Root& root);

  Flow& flow_;
  ir::Module& module_;
  Survey& survey_;
  std::map<Id, Root> roots_;
  std::set<std::string> parameter_names_;
};

}  // namespace spate::cuda_frontend
