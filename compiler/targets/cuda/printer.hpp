#pragma once

#include <string>
#include <vector>

#include "spate/compiler/targets/common/pipeline.hpp"
#include "spate/compiler/targets/cuda/library.hpp"
#include "spate/compiler/targets/text/printer.hpp"

namespace spate::targets::cuda {

/// The most that a kernel may declare. One that needs more takes all of it at launch.
inline constexpr uint32_t kStaticSharedBytes = 48 * 1024;

struct MatrixCode;

class Printer final : public text::Printer {
 public:
  Printer(const ir::ValidModule& module, const Interface& interface, const MatrixCode& matrices);

  /// With its code and entry point filled in.
  Program print() &&;

 private:
  using Expression = text::Expression;

  ir::Shape shape_of(ir::TypeId type) const { return {module_[type].scalar, module_[type].count}; }
  std::string type_name(ir::TypeId id);
  std::string element_name(ir::TypeId id);
  std::string struct_definition(ir::TypeId id);
  std::string parameter_for(ir::GlobalId id);
  std::string kernel_signature();
  void declare_workgroup_memory();

  Operation operation_of(const ir::Value& value, std::span<const ir::ValueId> operands) const;
  Expression construct(const ir::Value& value);
  Expression memory_at(ir::ValueId pointer, std::string_view qualifier);
  Expression load(const ir::Value& value);
  Expression intrinsic(const ir::Value& value);

  Expression constant(const ir::Value& value) override;
  Expression operation(const ir::Value& value) override;
  Expression part(ir::ValueId whole, uint32_t index) override;
  bool has_compound(const ir::Value& operation) const override;
  Expression compound_operand(const ir::Value& operation) override;
  std::string declaration(const ir::Value& value, const std::string& name, const Expression& initial) override;
  Expression zero(ir::TypeId type) override;
  void add_captures(const ir::Value& value, text::Captures& captures) const override;
  std::string capture_name(uint32_t capture) override;
  std::string signature(ir::FunctionId id, const std::string& name, const text::Captures& captures) override;
  void begin_entry_point() override;

  const Interface& interface_;
  const MatrixCode& matrices_;
  Library library_;
  std::string entry_point_;
  std::vector<ir::GlobalId> workgroup_memory_;
  ir::GlobalId swizzled_;               ///< The workgroup memory that Intrinsics use.
  std::vector<std::string> unpacking_;  ///< Statements that make vectors of the kernel's arguments.
};

}  // namespace spate::targets::cuda
