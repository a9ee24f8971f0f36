#include "spate/compiler/ir/print.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "spate/compiler/ir/evaluate.hpp"
#include "spate/compiler/ir/walk.hpp"

namespace spate::ir {
namespace {

constexpr std::array kSpaces{"function", "workgroup", "buffer", "uniform"};
constexpr std::array kRoles{
    "",      " element_offset", " dynamic_values", " dynamic_index", " group_offset", " group_count",
    " zero", " tensor_map"};
constexpr std::array kReductions{".sum", ".max", ".min"};

class Printer {
 public:
  explicit Printer(const Module& module) : module_(module) {}

  std::string run() {
    text_ = fmt::format("kernel {} workgroup({}) {}", module_.attributes.id(), fmt::join(module_.workgroup_size, ", "),
                        name_of(module_.float_mode));
    text_ += module_.tile_stages == 0 ? "\n" : fmt::format(" tile_stages({})\n", module_.tile_stages);
    for (uint32_t i = 0; i < module_.types.size(); ++i) print_struct(module_[TypeId{i}]);
    for (const Global& global : module_.globals) {
      text_ += fmt::format("{}{} {}: {}{}", kSpaces.at(std::to_underlying(global.space)), global.writable ? "_rw" : "",
                           name(global.pointer), module_.types.name(global.type),
                           kRoles.at(std::to_underlying(global.role)));
      text_ += global.parameters.empty() ? "\n" : fmt::format(" #{}\n", fmt::join(global.parameters, " #"));
    }
    for (const FunctionId root : {module_.entry, module_.grid, module_.guard}) {
      if (!root) continue;
      for (const FunctionId function : reached_functions(module_, root)) print_function(function);
    }
    return std::move(text_);
  }

 private:
  /// The name, or a number for what has none; a repeated name gets a suffix.
  std::string unique(char sigil, const std::string& wanted) {
    const uint32_t repeats = taken_[sigil + wanted]++;
    if (wanted.empty()) return fmt::format("{}{}", sigil, repeats);
    return repeats == 0 ? sigil + wanted : fmt::format("{}{}.{}", sigil, wanted, repeats);
  }

  std::string name(ValueId id) {
    if (!module_.values.holds(id)) return "?";
    const Value& value = module_[id];
    if (value.op == Op::Constant) {
      const Scalar scalar = module_[value.type].scalar;
      const std::string digits = to_text(scalar, value.immediate);
      return scalar == Scalar::Bool ? digits : fmt::format("{}:{}", digits, name_of(scalar));
    }
    std::string& known = names_[id.index];
    if (known.empty()) known = unique(value.op == Op::Global ? '@' : '%', value.name);
    return known;
  }

  void print_struct(const Type& type) {
    if (type.kind != TypeKind::Struct) return;
    text_ += fmt::format("struct {} {{", type.name);
    for (const Member& member : type.members)
      text_ += fmt::format(" {}: {}", member.name, module_.types.name(member.type));
    text_ += " }\n";
  }

  void print_function(FunctionId id) {
    if (function_names_.contains(id.index)) return;
    const Function& function = module_[id];
    function_names_[id.index] = unique('$', function.name);
    std::vector<std::string> parameters;
    parameters.reserve(function.parameters.size());
    for (const ValueId parameter : function.parameters) {
      parameters.push_back(fmt::format("{}: {}", name(parameter), module_.types.name(module_[parameter].type)));
    }
    const char* word = id == module_.grid ? "grid" : "fn";
    if (id == module_.guard) word = "guard";
    text_ += fmt::format("\n{} {}({})", id == module_.entry ? "entry" : word, function_names_[id.index],
                         fmt::join(parameters, ", "));
    if (module_[function.result].kind != TypeKind::Void) text_ += " -> " + module_.types.name(function.result);
    print_block(function.body, 0);
    text_ += '\n';
  }

  void print_block(BlockId block, size_t depth) {
    text_ += " {\n";
    for (const ValueId id : module_[block].values) print_instruction(id, depth + 1);
    text_ += std::string(2 * depth, ' ') + '}';
  }

  void print_instruction(ValueId id, size_t depth) {
    const Value& value = module_[id];
    text_ += std::string(2 * depth, ' ');
    if (module_[value.type].kind != TypeKind::Void)
      text_ += fmt::format("{}: {} = ", name(id), module_.types.name(value.type));
    text_ += fmt::format("{}{}{}", info(value.op).name, value.native ? ".native" : "", value.exact ? ".exact" : "");
    if (value.op == Op::Loop && value.immediate != 0) text_ += ".unroll";
    if (value.op == Op::TileReduce) text_ += kReductions.at(value.immediate);
    if ((value.op == Op::MatrixLoad || value.op == Op::MatrixStore) && value.immediate != 0) text_ += ".column_major";
    if (value.op == Op::Intrinsic) text_ += fmt::format(".{}", value.immediate);
    if (value.calls()) text_ += ' ' + function_names_[value.callee().index];
    if (value.op == Op::Print || value.op == Op::Assert || value.op == Op::Intrinsic)
      text_ += fmt::format(" {:?}", value.name);
    for (size_t i = 0; i < value.operands.size(); ++i) text_ += (i == 0 ? " " : ", ") + name(value.operands[i]);
    if (value.blocks[0]) print_block(value.blocks[0], depth);
    if (value.blocks[1] && !module_[value.blocks[1]].values.empty()) {
      text_ += value.op == Op::If ? " else" : " step";
      print_block(value.blocks[1], depth);
    }
    text_ += '\n';
  }

  const Module& module_;
  std::string text_;
  std::unordered_map<uint32_t, std::string> names_;
  std::unordered_map<uint32_t, std::string> function_names_;
  std::unordered_map<std::string, uint32_t> taken_;
};

}  // namespace

std::string print(const Module& module) { return Printer(module).run(); }

}  // namespace spate::ir
