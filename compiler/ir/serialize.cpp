#include "spate/compiler/ir/serialize.hpp"

#include <algorithm>
#include <set>

#include "spate/compiler/base/bytes.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/builder.hpp"
#include "spate/compiler/ir/walk.hpp"

// The layout, in ByteWriter's numbers and texts:
//   version; the names of the operations used; files, each with the lines that spans point to; types;
//   attributes, workgroup size, float mode, span; globals; functions, callees first; the entry point; the grid + 1;
//   the guard + 1; tile stages.
// Globals, parameters and instructions are numbered as they are written. An operand is its number + 1, or 0 followed
// by a constant's type and bits. An if or a loop is followed by its two blocks.

namespace spate::ir {
namespace {

constexpr uint64_t kVersion = 2;
constexpr uint32_t kMostLines = 1U << 22;

class Writer {
 public:
  explicit Writer(const Module& module)
      : module_(module), numbers_(module.values.size()), function_numbers_(module.functions.size()) {}

  std::string run() {
    body_.attributes(module_.attributes);
    for (const uint32_t size : module_.workgroup_size) body_.number(size);
    body_.choice(module_.float_mode);
    span(module_.span);
    body_.number(module_.globals.size());
    for (const Global& each : module_.globals) global(each);

    std::vector<FunctionId> functions = reached_functions(module_, module_.entry);
    for (const FunctionId formula : {module_.grid, module_.guard}) {
      if (!formula) continue;
      for (const FunctionId id : reached_functions(module_, formula)) {
        if (!std::ranges::contains(functions, id)) functions.push_back(id);
      }
    }
    body_.number(functions.size());
    for (uint32_t i = 0; i < functions.size(); ++i) {
      function_numbers_[functions[i].index] = i;
      function(module_[functions[i]]);
    }
    body_.number(function_numbers_[module_.entry.index]);
    for (const FunctionId formula : {module_.grid, module_.guard})
      body_.number(formula ? function_numbers_[formula.index] + 1 : 0);
    body_.number(module_.tile_stages);
    return head() + body_.take();
  }

 private:
  struct File {
    const SourceFile* source;
    std::set<uint32_t> lines;
  };

  std::string head() const {
    ByteWriter out;
    out.number(kVersion);
    out.number(ops_.size());
    for (const Op op : ops_) out.text(info(op).name);
    out.number(files_.size());
    for (const File& file : files_) {
      out.text(file.source->path());
      out.number(file.lines.size());
      for (const uint32_t line : file.lines) {
        out.number(line);
        out.text(file.source->line(line));
      }
    }
    out.number(module_.types.size());
    for (uint32_t i = 0; i < module_.types.size(); ++i) write_type(out, module_[TypeId{i}]);
    return out.take();
  }

  static void write_type(ByteWriter& out, const Type& type) {
    out.choice(type.kind);
    if (type.is_scalar_or_vector() || type.is_matrix_or_tile()) out.choice(type.scalar);
    if (type.is_matrix_or_tile()) {
      out.number(type.count);
      out.number(type.columns);
    }
    if (type.kind == TypeKind::Matrix) {
      out.choice(type.use);
      out.number(type.is_signed ? 1 : 0);
    }
    if (type.kind == TypeKind::Pointer) out.choice(type.space);
    if (type.kind == TypeKind::Vector || type.kind == TypeKind::Array) out.number(type.count);
    if (type.element) out.number(type.element.index);
    if (type.kind != TypeKind::Struct) return;
    out.text(type.name);
    out.number(type.members.size());
    for (const Member& member : type.members) {
      out.text(member.name);
      out.number(member.type.index);
    }
  }

  void span(const Span& place) {
    if (place.file == nullptr || place.line > kMostLines) return body_.number(0);
    auto file = std::ranges::find(files_, place.file, &File::source);
    if (file == files_.end()) file = files_.insert(file, {.source = place.file});
    if (place.line > 0) file->lines.insert(place.line);
    body_.number(file - files_.begin() + 1);
    for (const uint32_t part : {place.line, place.column, place.length}) body_.number(part);
  }

  void global(const Global& each) {
    body_.text(each.name);
    body_.choice(each.space);
    body_.number(each.type.index);
    body_.number(each.writable ? 1 : 0);
    body_.choice(each.role);
    body_.number(each.parameters.size());
    for (const uint32_t parameter : each.parameters) body_.number(parameter);
    span(each.span);
    numbers_[each.pointer.index] = ++count_;
  }

  void function(const Function& each) {
    body_.text(each.name);
    span(each.span);
    body_.number(each.parameters.size());
    for (const ValueId parameter : each.parameters) {
      body_.text(module_[parameter].name);
      body_.number(module_[parameter].type.index);
      numbers_[parameter.index] = ++count_;
    }
    body_.number(each.result.index);
    block(each.body);
  }

  void block(BlockId id) {
    body_.number(module_[id].values.size());
    for (const ValueId each : module_[id].values) instruction(each);
  }

  void instruction(ValueId id) {
    const Value& value = module_[id];
    if (!std::ranges::contains(ops_, value.op)) ops_.push_back(value.op);
    body_.number(std::ranges::find(ops_, value.op) - ops_.begin());
    body_.number(value.type.index);
    body_.number(value.operands.size());
    for (const ValueId operand : value.operands) {
      body_.number(numbers_[operand.index]);
      if (module_[operand].op != Op::Constant) continue;
      body_.number(module_[operand].type.index);
      body_.number(module_[operand].immediate);
    }
    body_.number(value.calls() ? function_numbers_[value.callee().index] : value.immediate);
    body_.number((value.native ? 1 : 0) | (value.exact ? 2 : 0));
    body_.text(value.name);
    span(value.span);
    numbers_[id.index] = ++count_;
    for (const BlockId inner : value.blocks) {
      if (inner) block(inner);
    }
  }

  const Module& module_;
  ByteWriter body_;
  std::vector<uint32_t> numbers_;
  std::vector<uint32_t> function_numbers_;
  uint32_t count_ = 0;
  std::vector<Op> ops_;
  std::vector<File> files_;
};

}  // namespace

std::string serialize(const ValidModule& module) { return Writer(*module).run(); }

namespace {

class Reader {
 public:
  explicit Reader(std::string_view bytes) : in_(bytes, "a kernel's IR") {}

  ValidModule run() {
    if (const uint64_t version = in_.number(); version != kVersion) {
      fail("a kernel's IR has version {}, and this Spate reads version {}", version, kVersion);
    }
    for (size_t left = in_.count(); left > 0; --left) {
      const std::string_view name = in_.text();
      const auto op = op_named(name);
      if (!op) fail("a kernel's IR uses the operation {:?}, which this Spate doesn't know", name);
      if (*op == Op::Intrinsic) in_.damaged("it holds a target's own instruction");
      ops_.push_back(*op);
    }
    read_files();
    for (size_t left = in_.count(); left > 0; --left) types_.push_back(read_type());

    module_.attributes = in_.attributes();
    for (uint32_t& size : module_.workgroup_size) size = in_.word();
    module_.float_mode = in_.choice(FloatMode::Exact);
    module_.span = span();
    for (size_t left = in_.count(); left > 0; --left) read_global();
    for (size_t left = in_.count(); left > 0; --left) read_function();
    module_.entry = {in_.word()};
    module_.grid = {in_.word() - 1};
    module_.guard = {in_.word() - 1};
    module_.tile_stages = in_.word();
    in_.expect_end();
    if (const auto fault = find_fault(module_)) in_.damaged(*fault);
    return ValidModule(std::move(module_));
  }

 private:
  template <typename T>
  T pick(const std::vector<T>& known, uint64_t index) const {
    if (index >= known.size()) in_.damaged("it refers to what it doesn't hold");
    return known[index];
  }
  TypeId type() { return pick(types_, in_.number()); }

  /// A file comes back with only the lines that spans point to; the others are empty.
  void read_files() {
    auto sources = std::make_shared<Sources>();
    uint64_t budget = uint64_t{kMostLines} * 2;
    for (size_t left = in_.count(); left > 0; --left) {
      const std::string path(in_.text());
      std::string text;
      uint64_t at = 1;
      for (size_t lines = in_.count(); lines > 0; --lines) {
        const uint64_t line = in_.number(kMostLines);
        if (line < at || line - at > budget) in_.damaged("its source lines are out of order");
        budget -= line - at;
        text.append(line - at, '\n').append(in_.text());
        at = line;
      }
      files_.push_back(&sources->add(path, std::move(text)));
    }
    module_.sources = std::move(sources);
  }

  Scalar read_scalar() { return static_cast<Scalar>(in_.number(kScalarCount - 1)); }

  TypeId read_type() {
    Types& types = module_.types;
    const TypeKind kind = in_.choice(TypeKind::Tile);
    if (kind == TypeKind::Void) return types.none();
    if (kind == TypeKind::Scalar || kind == TypeKind::Vector) {
      const Scalar scalar = read_scalar();
      const uint64_t count = kind == TypeKind::Scalar ? 1 : in_.number(4);
      if (count == 0) in_.damaged("a vector is empty");
      return types.vector(scalar, static_cast<uint32_t>(count));
    }
    if (kind == TypeKind::Matrix || kind == TypeKind::Tile) {
      Type type{.kind = kind, .scalar = read_scalar(), .count = in_.word(), .columns = in_.word()};
      if (kind == TypeKind::Matrix) {
        type.use = in_.choice(MatrixUse::Accumulator);
        type.is_signed = in_.flag();
      }
      return types.add(type);
    }
    if (kind == TypeKind::Pointer) {
      const Space space = in_.choice(Space::Uniform);
      return types.pointer(space, type());
    }
    if (kind == TypeKind::Array) {
      const uint32_t count = in_.word();
      return types.array(type(), count);
    }
    const std::string name(in_.text());
    return types.structure(name, members());
  }

  std::vector<Member> members() {
    std::vector<Member> all;
    for (size_t left = in_.count(); left > 0; --left) all.push_back({.name = std::string(in_.text()), .type = type()});
    return all;
  }

  Span span() {
    const uint64_t file = in_.number();
    if (file == 0) return {};
    return {.file = pick(files_, file - 1), .line = in_.word(), .column = in_.word(), .length = in_.word()};
  }

  void read_global() {
    Global global{.name = std::string(in_.text()),
                  .space = in_.choice(Space::Uniform),
                  .type = type(),
                  .writable = in_.flag(),
                  .role = in_.choice(Role::Declared)};  // Only passes add the others, and they trust them.
    for (size_t left = in_.count(); left > 0; --left) {
      global.parameters.push_back(static_cast<uint32_t>(in_.number(UINT16_MAX)));
    }
    global.span = span();
    values_.push_back(module_[builder_.add_global(std::move(global))].pointer);
  }

  void read_function() {
    const std::string name(in_.text());
    builder_.span = span();
    const std::vector<Member> parameters = members();
    const Function& function = module_[builder_.add_function(name, parameters, type())];
    values_.insert(values_.end(), function.parameters.begin(), function.parameters.end());
    read_block(function.body, 0);
  }

  ValueId read_operand() {
    if (const uint64_t number = in_.number(); number != 0) return pick(values_, number - 1);
    const TypeId scalar = type();
    if (module_[scalar].kind != TypeKind::Scalar) in_.damaged("a constant isn't a scalar");
    return builder_.constant(scalar, in_.number());
  }

  void read_block(BlockId block, uint32_t depth) {
    if (depth > kDeepestNesting) in_.damaged("blocks nest too deeply");
    for (size_t left = in_.count(); left > 0; --left) {
      Value value{.op = pick(ops_, in_.number()), .type = type()};
      for (size_t operands = in_.count(); operands > 0; --operands) value.operands.push_back(read_operand());
      value.immediate = in_.word();
      const uint64_t flags = in_.number(3);
      value.native = (flags & 1) != 0;
      if (value.native && value.op == Op::Element) in_.damaged("it holds a target's own wide element");
      value.exact = (flags & 2) != 0;
      value.name = in_.text();
      value.span = span();
      if (value.op == Op::If || value.op == Op::Loop) value.blocks = {builder_.add_block(), builder_.add_block()};
      const ValueId id = values_.emplace_back(module_.values.add(std::move(value)));
      module_[block].values.push_back(id);
      for (const BlockId inner : module_[id].blocks) {
        if (inner) read_block(inner, depth + 1);
      }
    }
  }

  ByteReader in_;
  Module module_;
  Builder builder_{module_};
  std::vector<Op> ops_;
  std::vector<const SourceFile*> files_;
  std::vector<TypeId> types_;
  std::vector<ValueId> values_;
};

}  // namespace

ValidModule deserialize(std::string_view bytes) { return Reader(bytes).run(); }

}  // namespace spate::ir
