#include "generator.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "expressions.hpp"
#include "parameters.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/ir/evaluate.hpp"

namespace spate::test::differential {
namespace {

using ir::Op;
using ir::OpInfo;
using Extent = std::array<uint32_t, 3>;

constexpr uint32_t kFeaturedOps = 3;
constexpr uint32_t kInputLength = 61;
/// All invocations share the first elements of `totals`, each for one operation. Then each has its own.
constexpr uint32_t kSharedTotals = 16;

/// `keep` records a value in the invocation's slots. `tick` is a side effect that shows the order of its calls.
constexpr std::string_view kMethods = R"(        keep: fn(id: u32, slot: u32, x) {
            if len(x) > 1 {
                unroll for i in 0..len(x) { self.keep(id, slot + 2 * i, x[i]) }
            } elif type_of(x) == i64 || type_of(x) == u64 {
                self.slots[id * SLOTS + slot] = u32(x)
                self.slots[id * SLOTS + slot + 1] = u32(x >> 32)
            } elif type_of(x) == f32 || type_of(x) == f16 || type_of(x) == bf16 {
                self.slots[id * SLOTS + slot] = asuint(f32(x))
            } else {
                self.slots[id * SLOTS + slot] = u32(x)
            }
        }
        tick: fn(id: u32, x: u32) -> u32 {
            let last = id * SLOTS + SLOTS - 1
            self.slots[last] = self.slots[last] * 31 + x
            return self.slots[last] >> 24
        }
)";

std::vector<const OpInfo*> ops_with(ir::Traits traits) {
  std::vector<const OpInfo*> ops;
  for (const OpInfo& op : ir::all_ops()) {
    if (!op.signature.empty() && op.is(traits)) ops.push_back(&op);
  }
  return ops;
}

bool shuffles(const OpInfo& op) { return op.op == Op::SubgroupShuffle || op.op == Op::SubgroupShuffleXor; }

bool commutes(const OpInfo& op) {
  return op.op != Op::AtomicExchange && op.op != Op::AtomicCompareExchange && op.op != Op::AtomicLoad;
}

Shape featured_shape(uint64_t seed) {
  constexpr std::array kScalars{Scalar::Bool, Scalar::I32,  Scalar::U32, Scalar::F32,
                                Scalar::F16,  Scalar::BF16, Scalar::I64, Scalar::U64};
  return {kScalars.at(seed % kScalars.size()), 1 + static_cast<uint32_t>(seed / kScalars.size() % 4)};
}

/// Each kernel computes with only a few, so that values of one type meet each other.
std::vector<Scalar> random_scalars(Random& random, Scalar featured) {
  std::vector scalars{Scalar::U32, Scalar::I32, Scalar::F32};
  if (featured != Scalar::Bool && !std::ranges::contains(scalars, featured)) scalars.push_back(featured);
  const Scalar another = random.pick({Scalar::F16, Scalar::BF16, Scalar::I64, Scalar::U64});
  if (another != featured && random.one_in(3)) scalars.push_back(another);
  return scalars;
}

/// What the statements of a block may do.
struct Context {
  int nesting = 0;
  bool together = false;  ///< The whole workgroup is here, so it may meet.
  bool may_jump = false;  ///< No meeting depends on the innermost loop's turns.
  std::string leave;      ///< The pattern of a return; empty where a meeting may follow.
  Shape result;
};

struct Call {
  std::string pattern;
  Shape parameter;
  Shape result;
};

class Generator {
 public:
  explicit Generator(uint64_t seed)
      : random_(seed),
        case_{.seed = seed, .exact = !random_.one_in(3), .storages = {{"slots"}}},
        scalars_(random_scalars(random_, featured_shape(seed).scalar)),
        expressions_(random_, scalars_, case_.exact),
        parameters_(random_, case_) {}

  Case run() && {
    const std::vector<const OpInfo*> ops = ops_with(ir::kPure);
    std::vector<const OpInfo*> featured;
    featured.reserve(kFeaturedOps);
    // Far apart in the table, so that the costly ones, which are neighbours, don't share a kernel.
    for (uint32_t i = 0; i < kFeaturedOps; ++i) {
      featured.push_back(ops[(case_.seed + (i * ((ops.size() + kFeaturedOps - 1) / kFeaturedOps))) % ops.size()]);
    }
    choose_launch(featured);
    declare();
    if (random_.one_in(2)) function();
    main(featured);
    assemble();
    return std::move(case_);
  }

 private:
  uint32_t group_size() const { return workgroup_[0] * workgroup_[1] * workgroup_[2]; }
  uint32_t invocations() const { return group_size() * case_.groups[0] * case_.groups[1] * case_.groups[2]; }
  std::string fresh(char letter) { return fmt::format("{}{}", letter, names_++); }
  std::string fill(std::string_view pattern, Shape shape = {}, int depth = 2) {
    return expressions_.fill(pattern, shape, depth);
  }
  void line(std::string_view text) { code_ += fmt::format("{:{}}{}\n", "", 4 * indent_, text); }
  void offer(std::string pattern, Shape shape, bool writable = false) {
    expressions_.sources.push_back({std::move(pattern), shape, writable});
  }

  void choose_launch(const std::vector<const OpInfo*>& featured) {
    // A shuffle needs its source lane to exist.
    may_shuffle_ = random_.one_in(2) || std::ranges::any_of(featured, [](const OpInfo* op) { return shuffles(*op); });
    workgroup_ = may_shuffle_ ? random_.pick<Extent>({{32, 1, 1}, {64, 1, 1}, {8, 4, 2}, {2, 16, 1}})
                              : random_.pick<Extent>({{40, 1, 1}, {7, 3, 1}, {3, 2, 5}, {16, 1, 1}});
    case_.groups = random_.pick<Extent>({{2, 1, 1}, {3, 1, 1}, {1, 2, 1}, {2, 1, 2}});
  }

  void declare() {
    for (const Scalar scalar : scalars_) {
      const Shape shape = expressions_.any_shape(ir::set_of(scalar));
      const std::string name = fmt::format("in_{}", name_of(scalar));
      parameters_.buffer(name, shape, kInputLength, false);
      const auto at = [&](const char* index) { return fmt::format("self.{}[{} % {}]", name, index, kInputLength); };
      offer(at("(id + $k)"), shape);
      offer(at("$u"), shape);
      // The second goes round at another pace, so that the invocations see many pairs.
      inputs_.push_back({at("(id + $k)"), shape});
      inputs_.push_back({at("(id * $k + id / 61)"), shape});
    }
    const Shape setting = expressions_.any_shape(ir::kNumber);
    parameters_.uniform("setting", setting);
    offer("self.setting", setting);
    parameters_.uniform("turns", {});
    offer("id", {});
    offer("self.tick(id, $u)", {});

    total_ = {random_.pick({Scalar::U32, Scalar::I32})};
    parameters_.buffer("totals", total_, kSharedTotals + invocations(), true);
    offer(own_total(), total_, true);
    const View sums = parameters_.buffer("sums", {Scalar::F32}, 2, true);
    std::ranges::fill(case_.storages[sums.storage].bytes, std::byte{0});
    declare_cells();
    tile_ = expressions_.any_shape(ir::kNumber);
  }

  /// An element for each invocation, perhaps seen through a second view too, which starts one element later.
  void declare_cells() {
    cell_ = expressions_.any_shape(ir::kNumber);
    View view = parameters_.buffer("cells", cell_, invocations() + 1, true);
    offer("self.cells[id + 1]", cell_, true);
    if (random_.one_in(2)) return;

    view = {"twin", view.storage, view.offset + cell_.stride(), view.bytes - cell_.stride()};
    const bool writable = random_.one_in(2);
    const bool as_words = is_integer(cell_.scalar) && random_.one_in(2);
    const Shape shape = as_words ? Shape{random_.pick({Scalar::U32, Scalar::I32})} : cell_;
    parameters_.alias(view, shape, writable);
    offer(
        as_words ? fmt::format("self.twin[id * {} + $k % {}]", cell_.stride() / 4, cell_.bytes() / 4) : "self.twin[id]",
        shape, writable);
    // Two views matter only when one is written and then the other is read.
    aliased_ = expressions_.sources.back();
  }

  static std::string own_total() { return fmt::format("self.totals[{} + id]", kSharedTotals); }

  void assemble() {
    case_.slots.push_back({.origin = "the order and the arguments of the calls of self.tick"});
    case_.storages[0].bytes.resize(size_t{4} * invocations() * case_.slots.size());
    parameters_.alias({"slots", 0, 0, case_.storages[0].bytes.size()}, {}, true);
    const std::string head = fmt::format(
        "// Seed {}, for {} x {} x {} workgroups.\nlet SLOTS = {}\n{}{}{{\n    fuzz: {{\n"
        "        precise_math: {}\n        workgroup_size: {}, workgroup_size_y: {}, workgroup_size_z: {}\n{}"
        "        tile: shader.workgroup({}, {})\n"
        "        tally: shader.workgroup({}, 2)\n        float_tally: shader.workgroup(f32, 2)\n{}",
        case_.seed, case_.groups[0], case_.groups[1], case_.groups[2], case_.slots.size(), kExpressionHelpers, structs_,
        case_.exact, workgroup_[0], workgroup_[1], workgroup_[2], parameters_.declarations(), tile_.name(),
        group_size(), total_.name(), kMethods);
    case_.first_removable_line = std::ranges::count(head, '\n');
    case_.source = head + code_ + "    }\n}\n";
  }

  /// Writes `opening`, then a block with its own scope, and then `closing` unless it is empty.
  void block(std::string_view opening, const std::function<void()>& body, std::string_view closing = "}") {
    line(opening);
    const size_t outer = expressions_.sources.size();
    ++indent_;
    body();
    --indent_;
    expressions_.sources.resize(outer);
    if (!closing.empty()) line(closing);
  }

  void function() {
    const std::string name = fresh('f');
    const Shape result = expressions_.any_shape();
    const Shape parameter = expressions_.any_shape();
    block(fmt::format("{}: fn(id: u32, n: u32, p: {}) -> {} {{", name, parameter.name(), result.name()), [&] {
      offer("n", {});
      offer("p", parameter);
      statements({.nesting = 1, .leave = "return $x", .result = result}, 2);
      line(fill("return $x", result));
    });
    // Drivers inline every call, so there is just one.
    call_ = {fmt::format("self.{}(id, $u, $x)", name), parameter, result};
  }

  void main(const std::vector<const OpInfo*>& featured) {
    block("main: fn() {", [&] {
      line("let group = (group_id().z * group_count().y + group_id().y) * group_count().x + group_id().x");
      line(fmt::format("let id = group * {} + local_index()", group_size()));
      for (const Source& input : inputs_) {
        const std::string name = fresh('x');
        line(fmt::format("let {} = {}", name, fill(input.pattern)));
        offer(name, input.shape);
      }
      if (random_.one_in(2)) {
        line(fill("self.tile[local_index()] = $x", tile_, 0));
        offer("self.tile[local_index()]", tile_, true);
        has_tile_ = true;
      }
      if (call_) record({fill(call_->pattern, call_->parameter, 1), call_->result});
      for (const OpInfo* op : featured) {
        use(*op);
        if (op != featured.back()) statement({.together = true});
      }
      if (aliased_) {
        line(fill("self.cells[id + 1] = $x", cell_, 1));
        record({fill(aliased_->pattern), aliased_->shape});
      }
      if (random_.one_in(4)) runs();
      const Shape shape = featured_shape(case_.seed);
      record({fill("select($b, $x, $x)", shape, 1), shape});
      record(expressions_.chain());
      if (random_.one_in(3)) jump({.leave = "return"});
      statement({.leave = "return"});
    });
  }

  void statements(const Context& context, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) statement(context);
  }

  void statement(const Context& context) {
    if (context.together && random_.one_in(3)) return meeting(context);
    switch (random_.below(context.nesting < 2 ? 12 : 8)) {
      case 0:
      case 1: {
        const Shape shape = expressions_.any_shape();
        return record({fill("$x", shape, 3), shape});
      }
      case 2: return aggregate();
      case 3:
      case 4: return assignment();
      case 5: return atomic(*random_.pick(ops_with(ir::kAtomic)));
      case 6:
      case 7: return jump(context);
      case 8:
      case 9: return branch(context);
      default: return loop(context);
    }
  }

  /// Every value that gets a name is recorded, so the first difference is close to its cause.
  void record(const Expression& value) {
    const std::string name = fresh('v');
    const bool is_variable = value.tolerance.ulps == 0 && random_.one_in(2);
    line(fmt::format("{} {} = {}; {}", is_variable ? "var" : "let", name, value.text, keep(name, value)));
    if (value.tolerance.ulps == 0) offer(name, value.shape, is_variable);
  }

  std::string keep(const std::string& name, const Expression& value) {
    std::string call = fmt::format("self.keep(id, {}, {})", case_.slots.size(), name);
    for (uint32_t i = 0; i < value.shape.count; ++i) {
      const std::string part = value.shape.count == 1 ? name : fmt::format("{}.{}", name, "xyzw"[i]);
      const std::string origin = fmt::format("{} of `{} = {}`", part, name, value.text);
      case_.slots.push_back({value.shape.scalar, value.tolerance, origin});
      case_.slots.push_back({.origin = "the high word of " + origin});
    }
    return call;
  }

  /// A local array, alone or in a struct; written and read at run-time indices, and copied.
  void aggregate() {
    const Shape shape = expressions_.any_shape();
    const uint32_t length = random_.between(2, 5);
    const std::string name = fresh('a');
    std::string element = fmt::format("{}[$u % {}]", name, length);
    if (random_.one_in(3)) {
      const Shape head = expressions_.any_shape();
      const std::string type = fresh('S');
      structs_ +=
          fmt::format("let {} = struct {{ head: {}, rest: array({}, {}) }}\n", type, head.name(), shape.name(), length);
      line(fmt::format("var {0}: {1}; {0}.head = {2}", name, type, fill("$x", head, 1)));
      element = fmt::format("{}.rest[$u % {}]", name, length);
      offer(name + ".head", head, true);
    } else {
      std::string elements = "$x";
      for (uint32_t i = 1; i < length; ++i) elements += ", $x";
      line(fill(fmt::format("var {} = array({})", name, elements), shape, -1));
    }
    const bool restores = random_.one_in(3);
    if (restores) line(fmt::format("let {0}_before = {0}", name));
    line(fill(element + " = $x", shape, 1));
    if (restores) line(fill(fmt::format("if $b {{ {0} = {0}_before }}", name), {}, 0));
    record({fill(element, shape, 0), shape});
    offer(element, shape, true);
  }

  /// Each invocation changes its own run, which it may also read element by element.
  void runs() {
    const Shape shape = expressions_.any_shape(ir::kNumber);
    const uint32_t count = random_.pick({1, 2, 4, 6, 8});
    parameters_.buffer("runs", shape, count * invocations(), true);
    const std::string name = fresh('a');
    line(fmt::format("var {0} = load_run(self.runs[id * {1}], {1})", name, count));
    line(fill(fmt::format("{}[$u % {}] = $x", name, count), shape, 1));
    line(fmt::format("store_run(self.runs[id * {}], {})", count, name));
    if (random_.one_in(2)) record({fill(fmt::format("self.runs[id * {0} + $u % {0}]", count), shape, 0), shape});
  }

  void assignment() {
    std::vector<Source> places = expressions_.sources;
    std::erase_if(places, [](const Source& source) { return !source.writable; });
    const Source place = random_.pick(places);
    std::string target = place.pattern;
    Shape shape = place.shape;
    if (shape.count > 1 && random_.one_in(2)) {
      const bool swizzles = random_.one_in(2);
      target += swizzles ? ".yx" : fmt::format("[$u % {}]", shape.count);
      shape.count = swizzles ? 2 : 1;
    }
    target = fill(target, shape, 0);
    const char* symbol = is_integer(shape.scalar) ? random_.pick({"=", "+=", "-=", "*=", "^=", "|=", "/=", "%="}) : "=";
    const std::string text = fmt::format("{} {} {}", target, symbol, fill("$x", shape));
    const std::string name = fresh('v');
    const std::string after = fill(place.pattern, place.shape, -1);
    line(fmt::format("{}; let {} = {}; {}", text, name, after,
                     keep(name, {fmt::format("{}`, after `{}", after, text), place.shape})));
  }

  void jump(const Context& context) {
    std::string action = context.leave;
    if (context.may_jump && (action.empty() || !random_.one_in(4))) action = random_.pick({"break", "continue"});
    if (action.empty()) {
      line(fmt::format("assert(id < {0}, \"in the grid\"); if id > {0} {{ print(\"{{}}\", id) }}", invocations()));
      return;
    }
    line(fill("if $b && (id + $k) % 3 != 0 { " + action + " }", context.result, 1));
  }

  void branch(Context context) {
    ++context.nesting;
    context.together = false;
    const auto arm = [&] { statements(context, random_.between(1, 2)); };
    const bool has_else = random_.one_in(2);
    block(fill("if $b {"), arm, has_else ? "" : "}");
    if (has_else) block(random_.one_in(3) ? fill("} elif $b {", {}, 1) : "} else {", arm);
  }

  /// A counter moves on the line that opens its loop, where neither a `continue` nor shrinking can skip it.
  void loop(Context context) {
    ++context.nesting;
    context.together = false;
    context.may_jump = true;
    const std::string counter = fresh('i');
    const std::string_view form =
        random_.pick({"for {0} in 0..$u % 5 {{", "for {0} in id % 3..$u % 6 {{", "unroll for {0} in 0..2 {{",
                      "var {0} = 0u; while {0} < 4 && $b {{ {0} += 1",
                      "var {0} = id % 4; loop {{ {0} += 1; if {0} > 4 {{ break }}"});
    block(fill(fmt::format(fmt::runtime(form), counter), {}, 1), [&] {
      offer(counter, {});
      statement(context);
      if (random_.one_in(2)) jump(context);
      assignment();
    });
  }

  void use(const OpInfo& op) {
    if (op.op == Op::Barrier) return exchange();
    if (op.is(ir::kAtomic)) return commutes(op) && random_.one_in(2) ? tally(op) : atomic(op);
    if (op.is(ir::kCollective)) return collective(op);
    if (op.operands().empty())
      return record({fmt::format("{}()", op.name), {Scalar::U32, op.result() == '3' ? 3U : 1U}});
    if (!ir::can_evaluate(op.op)) bug("the generator doesn't know how to use {}", op.name);
    record(expressions_.apply(op));
  }

  /// Something that needs other invocations.
  void meeting(Context context) {
    switch (random_.below(context.nesting < 2 ? 7 : 5)) {
      case 0:
      case 1: return exchange();
      case 2: return tally(ir::info(Op::AtomicAdd));
      case 3:
      case 4: return collective(*random_.pick(ops_with(ir::kCollective)));
      default: break;
    }
    ++context.nesting;
    const std::string_view form = random_.pick({"for {0} in 0..1 + self.turns % 3 {{", "for {0} in 0..group % 3 {{",
                                                "if (group + self.turns) % 2 == 0 {{ let {0} = group"});
    const std::string counter = fresh('i');
    block(fmt::format(fmt::runtime(form), counter), [&] {
      offer(counter, {});
      meeting(context);
      statement(context);
    });
  }

  /// Between two barriers nothing is written, so any element of the workgroup's may be read.
  void exchange() {
    const bool in_tile = has_tile_ && !random_.one_in(3);
    const Shape shape = in_tile ? tile_ : cell_;
    const std::string other = fresh('n');
    line(fill(in_tile ? "self.tile[local_index()] = $x" : "self.cells[id + 1] = $x", shape, 1));
    line(fill(fmt::format("let {} = (id + $u) % {}", other, group_size()), {}, 0));
    line("barrier()");
    record({in_tile ? fmt::format("self.tile[{}]", other)
                    : fmt::format("self.cells[group * {} + {} + 1]", group_size(), other),
            shape});
    line("barrier()");
  }

  bool adds_floats(const OpInfo& op) { return op.accepts(Scalar::F32) && !case_.exact && random_.one_in(2); }

  /// A shared place takes one commuting operation, whose result is dropped. An invocation's own takes any.
  void atomic(const OpInfo& op) {
    if (adds_floats(op)) return line(fill(fmt::format("{}(self.sums[id % 2], $c)", op.name), {Scalar::F32}, 1));
    if (commutes(op) && random_.one_in(2)) {
      const uint32_t index = static_cast<uint32_t>(op.op) % kSharedTotals;
      return line(fill(fmt::format("{}(self.totals[{}], $x)", op.name, index), total_, 1));
    }
    std::string call = fmt::format("{}({}", op.name, own_total());
    if (op.op == Op::AtomicCompareExchange) call += fmt::format(", select($b, {}, $x)", own_total());
    if (op.op != Op::AtomicLoad) call += ", $x";
    record({fill(call + ")", total_, 1), total_});
  }

  /// The workgroup combines values in its memory.
  void tally(const OpInfo& op) {
    const bool floats = adds_floats(op);
    const Shape shape = floats ? Shape{Scalar::F32} : total_;
    const std::string place = fmt::format("self.{}[local_index() % 2]", floats ? "float_tally" : "tally");
    const std::string_view operand = floats ? "$c" : "$x";
    line(fill(fmt::format("if local_index() < 2 {{ {} = {} }}", place, operand), shape, 0));
    line("barrier()");
    line(fill(fmt::format("if $b {{ {}({}, {}) }}", op.name, place, operand), shape, 1));
    line("barrier()");
    record({place, shape});
    line("barrier()");
  }

  void collective(const OpInfo& op) {
    if (shuffles(op) && !may_shuffle_) return exchange();
    if (op.op == Op::SubgroupBallot) return record({fill("subgroup_ballot($b)", {}, 1), {Scalar::U32, 4}});
    const bool sums = op.name.ends_with("add");
    const Shape shape = expressions_.any_shape(sums && case_.exact ? ir::kWord : op.scalars);
    std::string operands = "$x";
    // Even a bf16 holds each sum of 128 of these. A minimum is promised no order of zeros.
    if (is_float(shape.scalar) && sums) operands = "$T($I % 3)";
    if (is_float(shape.scalar) && (op.op == Op::SubgroupMin || op.op == Op::SubgroupMax)) operands = "$m";
    // A kernel that never asks the size gets 32 lanes, emulated if need be, and then can't split its workgroup.
    const bool asks_size = random_.one_in(2);
    if (shuffles(op)) {
      operands += op.op == Op::SubgroupShuffle ? ", $u % " : ", $k % ";
      operands += asks_size ? "min(subgroup_size(), 32)" : "4";
    }
    const Expression value{fill(fmt::format("{}({})", op.name, operands), shape, 1), shape};
    if (!asks_size || random_.one_in(2)) return record(value);
    block("if (subgroup_id() + subgroup_size() / 4) % 2 == 0 {", [&] { record(value); });
  }

  Random random_;
  Case case_;
  std::vector<Scalar> scalars_;
  Expressions expressions_;
  Parameters parameters_;

  Extent workgroup_{};
  bool may_shuffle_ = false;
  bool has_tile_ = false;
  Shape total_;
  Shape cell_;
  Shape tile_;
  std::optional<Source> aliased_;
  std::vector<Source> inputs_;
  std::optional<Call> call_;

  std::string structs_;
  std::string code_;
  int indent_ = 2;
  uint32_t names_ = 0;
};

}  // namespace

Case generate(uint64_t seed) { return Generator(seed).run(); }

}  // namespace spate::test::differential
