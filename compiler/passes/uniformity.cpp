#include "spate/compiler/passes/uniformity.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "spate/compiler/ir/walk.hpp"

namespace spate::passes {
namespace {

using ir::Op;
using ir::ValueId;

/// What something depends on: bit 0 for the invocation itself, and a bit for each parameter of its function.
using Sources = uint64_t;
constexpr Sources kInvocation = 1;
Sources source_of(size_t parameter) { return Sources{1} << std::min<size_t>(parameter + 1, 63); }

/// The first nodes are the module's values. The rest are states of variables, results, and points of control.
using NodeId = uint32_t;

struct Node {
  Sources sources = 0;
  std::vector<NodeId> dependents;
  bool is_control = false;
  ValueId parted_by;
};

/// Who depends on whom, within each function. A call stands for its callee by what the result depends on.
class Graph {
 public:
  Graph(const ir::Module& module, const UniformityOptions& options)
      : nodes(module.values.size()),
        control_of(module.values.size()),
        module_(module),
        options_(options),
        results_(module.functions.size()) {}

  /// Callees come first.
  void add_function(ir::FunctionId id) {
    const ir::Function& function = module_[id];
    seeds_.clear();
    for (size_t i = 0; i < function.parameters.size(); ++i) seed(function.parameters[i].index, source_of(i));
    result_ = add_node({});
    NodeId control = add_control({});
    add_block(function.body, control);
    while (!seeds_.empty()) {
      const NodeId from = seeds_.back();
      seeds_.pop_back();
      for (const NodeId to : nodes[from].dependents) seed(to, nodes[from].sources);
    }
    results_[id.index] = nodes[result_].sources;
  }

  std::vector<Node> nodes;
  std::vector<NodeId> control_of;               ///< By instruction.
  std::unordered_map<uint32_t, NodeId> inside;  ///< The control within each `if`.

 private:
  struct OpenLoop {
    NodeId head;
    std::vector<ValueId> loads;  ///< Of variables from outside it, which see its later stores too.
  };
  struct Variable {
    NodeId state;
    size_t loop_depth;
  };
  struct Exits {
    bool any = false;
    bool returns = false;
  };

  void seed(NodeId node, Sources sources) {
    if ((sources & ~nodes[node].sources) == 0) return;
    nodes[node].sources |= sources;
    seeds_.push_back(node);
  }
  void link(NodeId from, NodeId to) { nodes[from].dependents.push_back(to); }
  NodeId add_node(std::initializer_list<NodeId> inputs) {
    const auto node = static_cast<NodeId>(nodes.size());
    nodes.emplace_back();
    for (const NodeId input : inputs) link(input, node);
    return node;
  }
  NodeId add_control(std::initializer_list<NodeId> inputs) {
    const NodeId node = add_node(inputs);
    nodes[node].is_control = true;
    return node;
  }

  /// Leaves in `control` that at the block's end.
  Exits add_block(ir::BlockId block, NodeId& control) {
    Exits exits;
    for (const ValueId id : module_[block].values) {
      control_of[id.index] = control;
      const Op op = module_[id].op;
      const Exits more = op == Op::If                 ? add_branch(id, control)
                         : op == Op::Loop             ? add_loop(id, control)
                         : ir::info(op).is(ir::kJump) ? add_jump(module_[id], control)
                                                      : add_value(id, control);
      exits = {exits.any || more.any, exits.returns || more.returns};
    }
    return exits;
  }

  Exits add_branch(ValueId id, NodeId& control) {
    const ir::Value& value = module_[id];
    NodeId then = inside[id.index] = add_control({control, value.operands[0].index});
    NodeId otherwise = then;
    const Exits first = add_block(value.blocks[0], then);
    const Exits second = add_block(value.blocks[1], otherwise);
    if (first.any || second.any) control = add_control({then, otherwise});
    return {first.any || second.any, first.returns || second.returns};
  }

  Exits add_loop(ValueId id, NodeId& control) {
    const NodeId head = add_control({control});
    loops_.push_back({head, {}});
    bool returns = false;
    for (const ir::BlockId block : module_[id].blocks) {
      NodeId inner = head;
      returns |= add_block(block, inner).returns;
    }
    for (const ValueId load : loops_.back().loads) link(variable_behind(load).state, load.index);
    loops_.pop_back();
    if (returns) {
      control = head;
      if (!loops_.empty()) link(head, loops_.back().head);
    }
    return {returns, returns};
  }

  Exits add_jump(const ir::Value& jump, NodeId control) {
    if (!loops_.empty() && (jump.op != Op::Continue || options_.wgsl_rules)) link(control, loops_.back().head);
    if (!jump.operands.empty()) {
      link(jump.operands[0].index, result_);
      link(control, result_);
    }
    return {true, jump.op == Op::Return};
  }

  Variable& variable_behind(ValueId access) {
    return variables_.at(ir::root_of(module_, module_[access].operands[0]).index);
  }

  Exits add_value(ValueId id, NodeId control) {
    const ir::Value& value = module_[id];
    if (value.op == Op::Variable) {
      variables_[id.index] = {value.operands.empty() ? add_node({}) : add_node({value.operands[0].index}),
                              loops_.size()};
    } else if (value.op == Op::Store) {
      if (module_.type_of(value.operands[0]).space != ir::Space::Function) return {};
      NodeId& state = variable_behind(id).state;
      state = add_node({state, control, value.operands[0].index, value.operands[1].index});
    } else if (value.op == Op::Intrinsic) {
      seed(id.index, kInvocation);
      for (const ValueId operand : value.operands) {
        const auto written = variables_.find(ir::root_of(module_, operand).index);
        if (written != variables_.end()) written->second.state = add_node({written->second.state, id.index});
      }
    } else if (value.op == Op::Call) {
      const Sources sources = results_[value.callee().index];
      seed(id.index, sources & kInvocation);
      for (size_t i = 0; i < value.operands.size(); ++i) {
        if ((sources & source_of(i)) != 0) link(value.operands[i].index, id.index);
      }
    } else if (options_.wgsl_rules || !is_shared_anyway(value)) {
      if (ir::info(value.op).is(ir::kVaries)) seed(id.index, kInvocation);
      for (const ValueId operand : value.operands) link(operand.index, id.index);
      if (value.op == Op::Load || value.op == Op::LoadRun) add_load(id);
    }
    return {};
  }

  void add_load(ValueId id) {
    const ir::Value& root = module_[ir::root_of(module_, module_[id].operands[0])];
    if (root.op == Op::Global) {
      const ir::Global& global = module_[root.global()];
      if (options_.wgsl_rules && (global.writable || global.space == ir::Space::Workgroup)) seed(id.index, kInvocation);
      return;
    }
    const Variable& variable = variable_behind(id);
    if (variable.loop_depth < loops_.size()) {
      loops_[variable.loop_depth].loads.push_back(id);
    } else {
      link(variable.state, id.index);
    }
  }

  /// The axis, if the value is one of local_id() or global_id().
  std::optional<uint64_t> axis_of(const ir::Value& value) const {
    if (value.op != Op::Extract) return std::nullopt;
    const Op whole = module_[value.operands[0]].op;
    const auto axis = module_.constant_bits(value.operands[1]);
    return (whole == Op::LocalId || whole == Op::GlobalId) && axis.value_or(3) < 3 ? axis : std::nullopt;
  }

  bool rows_are_whole_subgroups() const {
    return options_.subgroup_size != 0 && module_.workgroup_size[0] % options_.subgroup_size == 0;
  }

  /// Whether all who are compared get one result, whatever the operands.
  bool is_shared_anyway(const ir::Value& value) const {
    const auto& size = module_.workgroup_size;
    if (size == std::array<uint32_t, 3>{1, 1, 1}) return true;
    if (const auto axis = axis_of(value)) return size.at(*axis) == 1 || (*axis > 0 && rows_are_whole_subgroups());
    const uint32_t lanes = options_.subgroup_size;
    switch (value.op) {
      case Op::SubgroupId:
      case Op::SubgroupAdd:
      case Op::SubgroupMin:
      case Op::SubgroupMax:
      case Op::SubgroupFirst:
      case Op::SubgroupBallot:
        return lanes != 0 || uint64_t{size[0]} * size[1] * size[2] <= module_.attributes.subgroup_size;
      case Op::Divide:
      case Op::Less:
      case Op::GreaterEqual:
      case Op::ShiftRight: {
        // A subgroup's positions are a run that starts at a multiple of its size.
        const ir::Value& left = module_[value.operands[0]];
        const bool counts_lanes = left.op == Op::LocalIndex || (axis_of(left) == 0 && rows_are_whole_subgroups());
        const auto right = module_.constant_bits(value.operands[1]);
        if (lanes == 0 || !counts_lanes || right.value_or(0) == 0) return false;
        return (value.op == Op::ShiftRight ? uint64_t{1} << (*right % 32) : *right) % lanes == 0;
      }
      default: return false;
    }
  }

  const ir::Module& module_;
  UniformityOptions options_;
  std::vector<Sources> results_;
  std::unordered_map<uint32_t, Variable> variables_;
  std::vector<OpenLoop> loops_;
  std::vector<NodeId> seeds_;
  NodeId result_ = 0;
};

void spread_parting(std::vector<Node>& nodes, NodeId start, ValueId branch) {
  for (std::vector<NodeId> pending{start}; !pending.empty();) {
    Node& node = nodes[pending.back()];
    pending.pop_back();
    if (!node.is_control || node.parted_by) continue;
    node.parted_by = branch;
    pending.append_range(node.dependents);
  }
}

}  // namespace

Uniformity::Uniformity(const ir::Module& module, const UniformityOptions& options)
    : varies_(module.values.size()), parted_by_(module.values.size()) {
  const std::vector<ir::FunctionId> functions = ir::reached_functions(module, module.entry);
  Graph graph(module, options);
  for (const ir::FunctionId function : functions) graph.add_function(function);

  struct Entry {
    Sources varying = kInvocation;
    ValueId parted_by;
  };
  std::vector<Entry> entries(module.functions.size());
  for (const ir::FunctionId function : std::views::reverse(functions)) {
    const Entry entry = entries[function.index];
    const auto judge = [&](ValueId id) { varies_[id.index] = (graph.nodes[id.index].sources & entry.varying) != 0; };
    std::ranges::for_each(module[function].parameters, judge);
    ir::walk(module, module[function].body, [&](ValueId id) {
      judge(id);
      if (module[id].op == Op::If && varies(module[id].operands[0]))
        spread_parting(graph.nodes, graph.inside[id.index], id);
    });
    ir::walk(module, module[function].body, [&](ValueId id) {
      const ValueId nearby = graph.nodes[graph.control_of[id.index]].parted_by;
      parted_by_[id.index] = nearby ? nearby : entry.parted_by;
      const ir::Value& value = module[id];
      if (!value.calls()) return;
      Entry& callee = entries[value.callee().index];
      // A map's function takes a row and a column first, and each invocation has elements of its own.
      const size_t first = value.op == Op::TileMap ? 2 : 0;
      if (first > 0) callee.varying |= source_of(0) | source_of(1);
      if (!callee.parted_by) callee.parted_by = parted_by(id);
      for (size_t i = 0; i < value.operands.size(); ++i) {
        const bool is_element = first > 0 && module.type_of(value.operands[i]).kind == ir::TypeKind::Tile;
        if (is_element || varies(value.operands[i])) callee.varying |= source_of(first + i);
      }
    });
  }
}

}  // namespace spate::passes
