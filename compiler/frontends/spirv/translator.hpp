#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "spate/compiler/frontends/spirv/effects.hpp"
#include "spate/compiler/frontends/spirv/fences.hpp"
#include "spate/compiler/frontends/spirv/operations.hpp"
#include "spate/compiler/frontends/spirv/structure.hpp"

namespace spate::spirv_frontend {

/// Fills a module with one entry point's parameters and code.
class Translator {
 public:
  /// See Survey for `earlier`.
  Translator(const Binary& binary, const Origin& origin, ir::Module& module, const Survey* earlier,
             Diagnostics& diagnostics);

  /// Reports the faults that it can get past, and throws at any other.
  void translate(Id entry);
  Survey take_survey();

 private:
  /// One function, or one inlined call of it.
  struct Frame {
    Writer& writer;
    Id function = 0;
    Span fallback;  ///< For instructions with no place of their own.
    std::unordered_map<Id, ir::ValueId> values;
    std::unordered_map<Id, Place> places;
    std::unordered_map<Id, ir::ValueId> phis;
    std::unordered_map<Id, ir::ValueId> flags;
    ir::ValueId result;
    bool result_is_variable = false;
  };

  // translator.cpp: functions and control flow.
  ir::FunctionId function_for(Id id);
  const Statements& tree_of(Id function, Returns returns);
  bool must_inline(Frame& frame, const Instruction& call);
  ir::ValueId call(Frame& frame, const Instruction& instruction);
  void emit(Frame& frame, const Statements& list);
  void emit(Frame& frame, const Statement& statement);
  void emit_edge(Frame& frame, const Statement& edge);
  ir::ValueId condition_of(Frame& frame, const Condition& condition);
  ir::ValueId phi_variable(Frame& frame, const Instruction& phi);
  const SourceFile* file_of(const Location& location);
  void locate(Frame& frame, const Instruction& instruction);

  // instructions.cpp: what a block holds.
  void emit_code(Frame& frame, const BasicBlock& block);
  void emit_instruction(Frame& frame, const Instruction& instruction);
  bool emit_memory_access(Frame& frame, const Instruction& instruction);
  Place follow_chain(Frame& frame, const Instruction& chain);
  ir::ValueId compute(Frame& frame, const Instruction& instruction);
  ir::ValueId compute_extended(Frame& frame, const Instruction& instruction);
  ir::ValueId value_of(Frame& frame, Id id);
  Place place_of(Frame& frame, Id id);
  Site site_of(Frame& frame, const Instruction& instruction);

  const Binary& binary_;
  const Origin& origin_;
  ir::Module& module_;
  Diagnostics& diagnostics_;
  TypeTable types_;
  EffectTable effects_;
  Interface interface_;
  Memory memory_;
  Fences fences_;
  std::unordered_map<Id, ir::FunctionId> functions_;
  std::map<std::pair<Id, Returns>, Statements> trees_;
  std::unordered_map<Id, const SourceFile*> files_;
  std::unordered_map<Id, ir::ValueId> privates_;  ///< All their users are inlined into the entry point.
  bool surveying_;
  Id entry_ = 0;
  bool is_bindless_ = false;
  size_t work_ = 0;
  std::set<Id> failed_;  ///< Results whose faults have been reported, so that their users report none.
};

}  // namespace spate::spirv_frontend
