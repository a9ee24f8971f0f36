#pragma once

#include <map>
#include <string>
#include <vector>

#include <spirv/unified1/GLSL.std.450.h>

#include "spate/compiler/targets/common/pipeline.hpp"
#include "spate/compiler/targets/spirv/buffer_order.hpp"
#include "spate/compiler/targets/spirv/intrinsics.hpp"
#include "spate/compiler/targets/spirv/types.hpp"
#include "spate/compiler/targets/spirv/writer.hpp"

namespace spate::targets::spirv {

inline constexpr std::string_view kEntryPoint = "main";

/// Writes a legalised module as SPIR-V. Each group of methods has a source file of its own.
class Printer {
 public:
  Printer(const ir::ValidModule& module, const Interface& interface, const EmitOptions& options);

  std::string print();

 private:
  /// A variable, or a member of a block of arguments. For a buffer that comes by address, the member holds that.
  struct Home {
    Id variable = 0;
    spv::StorageClass storage = spv::StorageClass::Workgroup;
    uint32_t member = 0;
    Id member_type = 0;
  };
  struct LoopLabels {
    Id step = 0;
    Id merge = 0;
  };

  // printer.cpp
  void print_entry_point();
  void print_instruction(ir::ValueId id);
  Id compute(const ir::Value& value);
  /// An operand's id.
  Id use(ir::ValueId id);
  Words use(std::span<const ir::ValueId> ids);
  bool is_constant(std::span<const ir::ValueId> ids) const;
  /// Appends an instruction that has a result.
  Id emit(spv::Op op, Id type, Operands first, std::span<const uint32_t> rest = {});
  Id emit_extended(GLSLstd450 instruction, Id type, std::span<const uint32_t> operands);

  // print_interface.cpp
  void declare_globals();
  void declare_arguments(spv::StorageClass storage, uint32_t from, uint32_t to);
  Id declare_buffer_block(ir::GlobalId id);
  Id declare_variable(spv::StorageClass storage, Id type, std::string_view name);
  void bind(Id variable, uint32_t slot);
  Id load_builtin(spv::BuiltIn builtin, const ir::Value& value);

  // print_control.cpp
  void print_function(ir::FunctionId id);
  void print_block(ir::BlockId block);
  void print_if(const ir::Value& value);
  void print_loop(const ir::Value& loop);
  void print_jump(const ir::Value& value);
  void start_block(Id label);
  void end_block(spv::Op op, Operands operands = {});
  /// Does nothing after a jump.
  void fall_into(Id label);

  // print_memory.cpp
  spv::StorageClass storage_of(ir::ValueId pointer) const;
  Id type_behind(ir::ValueId pointer);
  Id address(ir::ValueId pointer);
  Words memory_operands(ir::ValueId pointer, uint32_t least_alignment = 1) const;
  Id variable(const ir::Value& value);
  Id element(ir::ValueId id);
  Id relay(Id content, const ir::Value& access, ir::TypeId type, Layout to);
  Id load(const ir::Value& value);
  void store(const ir::Value& value);
  Id atomic(const ir::Value& value);
  void barrier();

  // print_arithmetic.cpp
  Id arithmetic(const ir::Value& value);
  Id special_arithmetic(const ir::Value& value, Id type, const Words& operands);
  Id select(const ir::Value& value);
  Id construct(const ir::Value& value);
  Id extract(const ir::Value& value);
  Id convert(const ir::Value& value);
  Id keep_unfused(Id result, const ir::Value& value);

  // print_subgroup.cpp
  Id subgroup(const ir::Value& value);

  // print_matrix.cpp
  Id matrix(const ir::Value& value);
  Id product(const ir::Value& value, const Words& operands);
  Id intrinsic(const ir::Value& value, const Words& operands);
  Id combiner(Intrinsic reduction);
  Id tensor_layout(std::span<const Id> dimensions, uint32_t rows, uint32_t columns, bool clips);
  Id transposing_view(uint32_t dimensions);
  Id tensor_access(const ir::Value& value, const Words& operands);

  const ir::Module& module_;
  const Interface& interface_;
  const bool by_address_;
  const bool float_controls_;
  /// Matrices need it. It has no `Coherent`: accesses say that they are shared, and barriers publish them.
  const bool vulkan_memory_model_;
  const BufferOrder order_;
  Writer writer_;
  Types types_;

  std::vector<Id> ids_;
  std::vector<bool> is_constant_;
  std::vector<Id> function_ids_;
  std::vector<Home> homes_;
  std::map<spv::BuiltIn, Id> builtins_;
  std::map<Intrinsic, Id> combiners_;
  Words interface_variables_;

  // Of the function in hand.
  Section variables_;
  Section body_;
  bool block_is_open_ = false;
  std::vector<LoopLabels> loops_;
};

}  // namespace spate::targets::spirv
