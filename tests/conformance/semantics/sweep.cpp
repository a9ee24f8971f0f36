#include "sweep.hpp"

#include <cmath>
#include <map>
#include <utility>

#include <fmt/format.h>

namespace spate::test {
namespace {

using enum Scalar;

constexpr uint32_t kWorkgroup = 64;
constexpr size_t kFailuresShown = 4;

// Every operand and result is two words, so that one pair of buffers serves all types.
constexpr std::string_view kAccessors = R"(
  operands: shader.buffer(vec2u)
  results: shader.buffer_rw(vec2u)
  rows: shader.uniform(u32)
  as_u32: fn(words) { return words.x }
  as_i32: fn(words) { return asint(words.x) }
  as_f32: fn(words) { return asfloat(words.x) }
  as_f16: fn(words) { return f16(unpack_half2(words.x).x) }
  as_bf16: fn(words) { return bf16(asfloat(words.x << 16)) }
  as_u64: fn(words) { return u64(words.x) | u64(words.y) << 32 }
  as_i64: fn(words) { return i64(self.as_u64(words)) }
  of_word: fn(x) { return vec2u(u32(x), 0) }
  of_float: fn(x) { return vec2u(asuint(f32(x)), 0) }
  of_wide: fn(x) { return vec2u(u32(u64(x)), u32(u64(x) >> 32)) }
)";

std::string type_name(Scalar scalar, uint32_t width) {
  const std::map<Scalar, std::string_view> suffixes{{I32, "i"}, {U32, "u"}, {F32, "f"}, {F16, "h"}};
  if (width == 1) return std::string(name_of(scalar));
  return fmt::format("vec{}{}", width, suffixes.contains(scalar) ? suffixes.at(scalar) : name_of(scalar));
}

std::string literal(Scalar scalar, uint64_t bits) {
  const double number = number_from(scalar, bits);
  if (scalar == U64) return fmt::format("u64({})", bits);
  if (scalar == I64) return fmt::format("i64({})", static_cast<int64_t>(bits));
  if (!is_float(scalar)) return fmt::format("{}({:.0f})", name_of(scalar), number);
  if (std::isfinite(number)) return fmt::format("{}({:.17e})", name_of(scalar), number);
  return fmt::format("{}(asfloat({}u))", name_of(scalar), bits_from(F32, number));
}

std::string with_constructors(std::string text, uint32_t width) {
  for (size_t at = text.find('$'); at != std::string::npos; at = text.find('$')) {
    const size_t length = text.find('(', at) - at;
    text.replace(at, length, type_name(scalar_named(text.substr(at + 1, length - 1)).value(), width));
  }
  return text;
}

std::string statements(const Expression& expression, size_t number, uint32_t width) {
  std::string text;
  for (size_t n = 0; n < 3; ++n) {
    std::string parts;
    for (uint32_t i = 0; i < width; ++i) {
      const auto& constant = expression.constants.at(n);
      parts += i == 0 ? "" : ", ";
      parts += constant ? literal(expression.operands, *constant)
                        : fmt::format("self.as_{}(given[{}])", name_of(expression.operands), (size_t{i} * 3) + n);
    }
    text += fmt::format("    let {} = {}({})\n", "abc"[n], type_name(expression.operands, width), parts);
  }
  text += fmt::format("    let result = {}({})\n", type_name(expression.result, width),
                      with_constructors(expression.text, width));
  const char* kind = is_float(expression.result) ? "float" : bytes_of(expression.result) == 8 ? "wide" : "word";
  for (uint32_t i = 0; i < width; ++i) {
    text += fmt::format("    found[{}] = self.of_{}(result{})\n", (number * width) + i, kind,
                        width == 1 ? "" : fmt::format("[{}]", i));
  }
  return text;
}

/// The buffers are touched in few places, since each place takes a software driver long to compile.
std::string source_of(const std::vector<Expression>& expressions, SweepShape shape) {
  std::string loads;
  for (uint32_t i = 0; i < shape.width * 3; ++i) loads += fmt::format("self.operands[row * 3 + {}], ", i);
  std::string body;
  for (size_t i = 0; i < expressions.size(); ++i) body += statements(expressions[i], i, shape.width);
  return fmt::format(R"({{ sweep: {{
  workgroup_size: {0}
  precise_math: {1}
  fast_math: {2}{3}
  main: fn() {{
    let row = global_id().x * {4}
    if row >= self.rows {{ return }}
    let given = array({5})
    var found = array(vec2u, {6})
{7}    for i in 0..min({6}, self.rows * {6}) {{ self.results[i / {4} * self.rows + row + i % {4}] = found[i] }}
  }}
}} }})",
                     kWorkgroup, shape.mode == FloatMode::Exact, shape.mode == FloatMode::Fast, kAccessors, shape.width,
                     loads, expressions.size() * shape.width, body);
}

}  // namespace

Sweep::Sweep(std::vector<Expression> expressions, SweepShape shape)
    : expressions_(std::move(expressions)), shape_(shape), kernel_(compile_splash(source_of(expressions_, shape))) {}

std::vector<std::vector<uint64_t>> Sweep::run(Device& device, const std::vector<Operands>& rows) const {
  const auto count = static_cast<uint32_t>(rows.size());
  const auto results = device.allocate<uint64_t>(expressions_.size() * count);
  Recorder recorder(device);
  const std::vector<Argument> arguments{{"operands", device.upload(rows)}, {"results", results}, {"rows", count}};
  recorder.dispatch(kernel_, arguments, Groups{((count / shape_.width) + kWorkgroup - 1) / kWorkgroup, 1, 1});
  recorder.finish().run();

  const std::vector<uint64_t> all = device.download(results);
  std::vector<std::vector<uint64_t>> split;
  for (const Expression& expression : expressions_) {
    const std::span own = std::span(all).subspan(split.size() * count, count);
    std::vector<uint64_t>& bits = split.emplace_back(own.begin(), own.end());
    if (bytes_of(expression.result) != 2) continue;
    size_t unrounded = 0;
    for (uint64_t& value : bits) {
      const uint64_t widened = std::exchange(value, bits_from(expression.result, number_from(F32, value)));
      unrounded += same_bits(F32, widened, bits_from(F32, number_from(expression.result, value))) ? 0 : 1;
    }
    EXPECT_EQ(unrounded, 0) << expression.text << " was not rounded to " << name_of(expression.result);
  }
  return split;
}

void Sweep::expect(Device& device, const std::vector<Operands>& rows, const Judge& judge) const {
  const auto results = run(device, rows);
  for (size_t e = 0; e < expressions_.size(); ++e) {
    const Expression& expression = expressions_[e];
    size_t wrong = 0;
    std::string shown;
    for (size_t row = 0; row < rows.size(); ++row) {
      const auto expected = judge(e, row, results[e][row]);
      if (!expected || ++wrong > kFailuresShown) continue;
      shown += "\n ";
      for (size_t n = 0; n < 3; ++n) {
        shown += fmt::format(" {}{} = {},", expression.constants.at(n) ? "constant " : "", "abc"[n],
                             describe(expression.operands, rows[row].at(n)));
      }
      shown += fmt::format(" gives {}, not {}", describe(expression.result, results[e][row]), *expected);
    }
    if (wrong == 0) continue;
    ADD_FAILURE() << fmt::format("`{}` on {} in {} mode is wrong in {} of {} rows:{}", expression.text,
                                 type_name(expression.operands, shape_.width), name_of(shape_.mode), wrong, rows.size(),
                                 shown);
  }
}

std::vector<Operands> sweep_rows(Scalar scalar, size_t random) {
  std::vector<Operands> rows = sample_operands(std::array{scalar, scalar, scalar}, random);
  rows.resize(rows.size() - (rows.size() % 12));
  return rows;
}

}  // namespace spate::test
