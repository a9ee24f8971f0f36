#include <algorithm>
#include <bit>
#include <set>

#include <fmt/format.h>

#include "spate/compiler/base/workgroup.hpp"
#include "spate/compiler/package/records.hpp"

namespace spate::records {
namespace {

// Far above what any device allows; they keep a damaged number from becoming a huge allocation.
constexpr uint32_t kMostArgumentBytes = 1U << 20;
constexpr uint32_t kHighestSlot = 1U << 16;

class KernelReader {
 public:
  explicit KernelReader(ByteReader& in) : in_(in) {}

  CompiledKernel read() {
    KernelInfo& info = kernel_.info;
    info.attributes = in_.attributes();
    for (uint32_t& size : info.workgroup_size) size = in_.word();
    require(is_legal_workgroup(info.workgroup_size), "an empty or too large workgroup");
    info.float_mode = in_.choice(FloatMode::Exact);
    for (size_t left = in_.count(); left > 0; --left) info.parameters.push_back(read_parameter());
    if (in_.flag()) info.grid = read_grid();
    if (in_.flag()) info.guard = read_guard();
    info.uses_matrices = in_.flag();
    for (size_t left = in_.count(); left > 0; --left) kernel_.programs.push_back(read_program());
    kernel_.ir = in_.text();
    return std::move(kernel_);
  }

 private:
  void require(bool holds, std::string_view fault) const {
    if (!holds) in_.damaged(fmt::format("kernel {} has {}", kernel_.info.id(), fault));
  }

  uint32_t word_up_to(uint32_t most) { return static_cast<uint32_t>(in_.number(most)); }

  Scalar read_scalar() { return in_.choice(static_cast<Scalar>(kScalarCount - 1)); }

  const Parameter& parameter(uint32_t index, ParameterKind kind) const {
    const std::vector<Parameter>& parameters = kernel_.info.parameters;
    require(index < parameters.size() && parameters[index].kind == kind,
            "a reference to a parameter that is absent or of the wrong kind");
    return parameters[index];
  }

  Parameter read_parameter() {
    Parameter result{.name = std::string(in_.text()),
                     .kind = in_.choice(ParameterKind::Uniform),
                     .type = std::string(in_.text()),
                     .scalar = read_scalar(),
                     .components = word_up_to(4),
                     .stride = in_.word(),
                     .alignment = in_.word(),
                     .writable = in_.flag(),
                     .reads = in_.flag(),
                     .writes = in_.flag()};
    require(result.kind == ParameterKind::Buffer || result.components > 0, "a uniform with no components");
    require(result.stride > 0 && std::has_single_bit(result.alignment), "a parameter with an impossible layout");
    return result;
  }

  GridStep read_step(size_t earlier_steps) {
    GridStep step{.op = in_.choice(GridOp::Select)};
    for (uint32_t& operand : step.operands) operand = in_.word();
    step.constant = static_cast<int64_t>(in_.number());
    const auto [first, second, third] = step.operands;
    if (step.op == GridOp::Uniform) {
      const Parameter& uniform = parameter(first, ParameterKind::Uniform);
      require(is_integer(uniform.scalar) && second < uniform.components, "a grid that reads no integer uniform");
    } else if (step.op != GridOp::Constant) {
      require(std::max({first, second, step.op == GridOp::Select ? third : 0}) < earlier_steps,
              "a grid step that uses a later one");
    }
    return step;
  }

  std::vector<GridStep> read_steps() {
    std::vector<GridStep> steps;
    for (size_t left = in_.count(); left > 0; --left) steps.push_back(read_step(steps.size()));
    return steps;
  }

  Grid read_grid() {
    Grid grid{.steps = read_steps()};
    for (uint32_t& result : grid.results) {
      result = in_.word();
      require(result < grid.steps.size(), "a grid whose result is no step of it");
    }
    return grid;
  }

  Guard read_guard() {
    Guard guard{.steps = read_steps(), .result = in_.word()};
    require(guard.result < guard.steps.size(), "a guard whose result is no step of it");
    return guard;
  }

  std::vector<MatrixShape> read_matrix_shapes() {
    std::vector<MatrixShape> shapes;
    for (size_t left = in_.count(); left > 0; --left) {
      shapes.push_back({in_.word(), in_.word(), in_.word(), read_scalar(), read_scalar(), in_.flag(), in_.flag()});
    }
    return shapes;
  }

  /// What the host writes into the field; checks the parameter that it takes this from.
  uint32_t bytes_written(const Field& field) const {
    switch (field.kind) {
      case FieldKind::Uniform: {
        const Parameter& uniform = parameter(field.parameter, ParameterKind::Uniform);
        return bytes_of(uniform.scalar) * uniform.components;
      }
      case FieldKind::Address: parameter(field.parameter, ParameterKind::Buffer); return 8;
      case FieldKind::ElementOffset: parameter(field.parameter, ParameterKind::Buffer); return 4;
      case FieldKind::DynamicIndex: parameter(field.parameter, ParameterKind::Uniform); return 4;
      case FieldKind::DynamicAddress: return 8;
      case FieldKind::GroupOffset:
      case FieldKind::GroupCount: return 12;
      case FieldKind::TensorMap: return 128;
      case FieldKind::Zero: break;
    }
    return 4;
  }

  void read_fields(Program& program) {
    uint64_t end = 0;
    for (size_t left = in_.count(); left > 0; --left) {
      const Field field{.kind = in_.choice(FieldKind::Zero),
                        .parameter = in_.word(),
                        .offset = in_.word(),
                        .size = in_.word(),
                        .unit = in_.word()};
      require(field.size >= bytes_written(field) && field.unit > 0, "an argument of the wrong size");
      require(field.offset >= end, "arguments that overlap");
      end = uint64_t{field.offset} + field.size;
      require(end <= program.argument_bytes, "an argument past the end of its block");
      program.fields.push_back(field);
    }
  }

  void read_bindings(Program& program) {
    std::set<uint32_t> slots;
    for (size_t left = in_.count(); left > 0; --left) {
      Binding binding{.kind = in_.choice(BindingKind::Arguments), .slot = word_up_to(kHighestSlot)};
      require(slots.insert(binding.slot).second, "two bindings in one slot");
      for (size_t buffers = in_.count(); buffers > 0; --buffers) {
        parameter(binding.parameters.emplace_back(in_.word()), ParameterKind::Buffer);
      }
      require(binding.kind != BindingKind::Buffer || !binding.parameters.empty(), "a binding for no buffer");
      binding.writable = in_.flag();
      program.bindings.push_back(std::move(binding));
    }
  }

  Program read_program() {
    Program program{.target = in_.choice(Target::Cuda),
                    .code = std::string(in_.text()),
                    .entry_point = std::string(in_.text()),
                    .requirements = {.features = {in_.number((uint64_t{1} << kFeatureCount) - 1)},
                                     .subgroup_size = in_.word(),
                                     .workgroup_bytes = in_.word(),
                                     .buffers = in_.word(),
                                     .matrix_units = in_.choice(MatrixUnits::Wgmma),
                                     .matrix_shapes = read_matrix_shapes()}};
    require(kernel_.program(program.target) == nullptr, "two programs for one target");
    require(program.target != Target::Spirv || program.code.size() % 4 == 0, "SPIR-V that isn't whole words");
    program.argument_bytes = word_up_to(kMostArgumentBytes);
    program.inline_bytes = word_up_to(program.argument_bytes);
    read_fields(program);
    read_bindings(program);
    return program;
  }

  ByteReader& in_;
  CompiledKernel kernel_;
};

}  // namespace

CompiledKernel read_kernel(ByteReader& in) { return KernelReader(in).read(); }

}  // namespace spate::records
