#pragma once

#include <map>
#include <string>

#include "spate/compiler/ir/walk.hpp"
#include "spate/compiler/targets/common/pipeline.hpp"
#include "spate/compiler/targets/text/printer.hpp"

namespace spate::targets::wgsl {

inline constexpr std::string_view kEntryPoint = "main";

struct PrintOptions {
  bool browser = false;
  /// Workgroup memory that every invocation reads together; WGSL must be told that they get one value.
  ir::GlobalId broadcast;
};

class Printer final : public text::Printer {
 public:
  Printer(const ir::ValidModule& module, const Interface& interface, const PrintOptions& options);

  std::string print() &&;

 private:
  using Expression = text::Expression;

  std::string type_name(ir::TypeId id);
  std::string memory_type(ir::GlobalId id);
  std::string directives() const;
  std::string argument_members();
  std::string globals();
  void name_builtin_inputs();

  Expression constant(const ir::Value& value) override;
  Expression operation(const ir::Value& value) override;
  bool has_compound(const ir::Value& operation) const override;
  Expression compound_operand(const ir::Value& operation) override;
  std::string declaration(const ir::Value& value, const std::string& name, const Expression& initial) override;
  Expression zero(ir::TypeId type) override;
  void effect(const ir::Value& value) override;
  void add_captures(const ir::Value& value, text::Captures& captures) const override;
  std::string capture_name(uint32_t capture) override;
  std::string signature(ir::FunctionId id, const std::string& name, const text::Captures& captures) override;

  bool is_atomic(ir::ValueId pointer) const;
  Expression address(ir::ValueId pointer);
  Expression builtin_input(ir::Op op);
  Expression load(const ir::Value& value);
  Expression atomic(const ir::Value& value);
  Expression compare_exchange(const ir::Value& value);
  Expression with_operator(const ir::Value& value);
  Expression convert(const ir::Value& value);
  Expression bitcast(const ir::Value& value);

  const Interface& interface_;
  PrintOptions options_;
  std::vector<ir::GlobalUse> uses_;
  bool barriers_order_buffers_;
  std::map<uint32_t, std::string> input_names_;
  std::map<ir::GlobalId, std::string> exchanger_names_;
};

}  // namespace spate::targets::wgsl
