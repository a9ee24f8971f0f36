#include "spate/compiler/targets/cuda/matrices/instructions.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "spate/compiler/targets/cuda/library.hpp"

namespace spate::targets::cuda {
namespace {

using ir::ValueId;

/// "%first, %first+1, ...".
std::string slots(uint32_t first, uint32_t count) {
  std::string text;
  for (uint32_t i = first; i < first + count; ++i) text += fmt::format("{}%{}", i == first ? "" : ", ", i);
  return text;
}

/// The constraints for the sums of some columns, in the order of PTX's fragments.
std::string sum_operands(uint32_t columns, char access) {
  std::vector<std::string> blocks;
  for (uint32_t i = 0; i < columns / 4; i += 2) {
    blocks.push_back(fmt::format(R"("{0}f"(upper[{1}]), "{0}f"(upper[{2}]), "{0}f"(lower[{1}]), "{0}f"(lower[{2}]))",
                                 access, i, i + 1));
  }
  return fmt::to_string(fmt::join(blocks, ",\n        "));
}

std::string_view unsigned_of(uint32_t bytes) { return bytes == 2 ? "unsigned short" : "unsigned"; }

std::string plain(std::string_view instruction) {
  return fmt::format(R"(asm volatile("{};" ::: "memory");)", instruction);
}

}  // namespace

Expr pack_halves(Code& code, const Expr& low, const Expr& high) {
  return code.builder.bitcast(code.module.types.scalar(Scalar::U32),
                              code.build(passes::polyfill::vector_of({low, high})));
}

Expr unpack_halves(Code& code, Scalar scalar, const Expr& word) {
  return code.builder.bitcast(code.module.types.vector(scalar, 2), code.build(word));
}

/// A `result` of Bool stands for none.
ValueId Instructions::call(const std::string& name, std::string_view parameters, std::string_view body,
                           const std::vector<Expr>& operands, Scalar result) {
  const bool gives = result != Scalar::Bool;
  output_.functions.try_emplace(name, fmt::format("{} {} {}({}) {{\n  {}\n}}", kDeviceFunction,
                                                  gives ? "unsigned" : "void", name, parameters, body));
  ir::Types& types = code_.module.types;
  ir::Value value{.op = ir::Op::Intrinsic, .type = gives ? types.scalar(result) : types.none(), .name = name};
  for (const Expr& operand : operands) value.operands.push_back(code_.build(operand));
  return code_.builder.append(std::move(value));
}

void Instructions::needs(MatrixUnits units) { output_.units = std::max(output_.units, units); }

Expr Instructions::address_of(const std::string& name, ValueId pointer) {
  return call(name, "const void* place", "return unsigned(__cvta_generic_to_shared(place));", {pointer}, Scalar::U32);
}

Expr Instructions::low_address(ValueId pointer) {
  return call("low_address", "const void* place", "return unsigned(reinterpret_cast<unsigned long long>(place));",
              {pointer}, Scalar::U32);
}

Expr Instructions::load_bytes(ValueId pointer, const Expr& offset, uint32_t bytes) {
  return call(
      fmt::format("load_{}_bytes", bytes), "const void* place, unsigned offset",
      fmt::format("return *reinterpret_cast<const {}*>(static_cast<const char*>(place) + offset);", unsigned_of(bytes)),
      {pointer, offset}, Scalar::U32);
}

void Instructions::store_bytes(ValueId pointer, const Expr& offset, uint32_t bytes, const Expr& word) {
  call(fmt::format("store_{}_bytes", bytes), "void* place, unsigned offset, unsigned word",
       fmt::format("*reinterpret_cast<{}*>(static_cast<char*>(place) + offset) = word;", unsigned_of(bytes)),
       {pointer, offset, word});
}

Expr Instructions::warp_index() {
  return call("warp_index", "unsigned invocation", "return __shfl_sync(0xffffffffu, invocation / 32u, 0);",
              {code_.invocation()}, Scalar::U32);
}

Expr Instructions::round_pair(Scalar scalar, const Expr& low, const Expr& high) {
  return call(fmt::format("round_to_{}x2", name_of(scalar)), "float low, float high",
              fmt::format(R"(unsigned word;
  asm("cvt.rn.{}x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
  return word;)",
                          name_of(scalar)),
              {low, high}, Scalar::U32);
}

void Instructions::copy_async(const Expr& address, uint32_t size, ValueId source, const Expr& bytes) {
  // Only whole chunks may pass L1 by.
  call(fmt::format("copy_{}_async", size), "unsigned address, const void* source, unsigned bytes",
       fmt::format(R"(asm volatile("cp.async.{}.shared.global [%0], [%1], {}, %2;"
      :: "r"(address), "l"(source), "r"(bytes));)",
                   size == 16 ? "cg" : "ca", size),
       {address, source, bytes});
}

void Instructions::commit_copies() { call("commit_copies", "", plain("cp.async.commit_group"), {}); }

void Instructions::await_copies(uint32_t groups_left) {
  call(fmt::format("await_copies_but_{}", groups_left), "", plain(fmt::format("cp.async.wait_group {}", groups_left)),
       {});
}

void Instructions::init_barrier(const Expr& barrier, uint32_t arrivals) {
  call("init_barrier", "unsigned barrier, unsigned arrivals",
       R"(asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" :: "r"(barrier), "r"(arrivals) : "memory");)",
       {barrier, code_.number(arrivals)});
}

void Instructions::arrive_as_warp(const Expr& barrier) {
  call("arrive_as_warp", "unsigned barrier, unsigned invocation", R"(__syncwarp();
  if (invocation % 32u == 0) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" :: "r"(barrier) : "memory");
  })",
       {barrier, code_.invocation()});
}

void Instructions::arrive_expecting(const Expr& barrier, uint32_t bytes) {
  call(
      "arrive_expecting", "unsigned barrier, unsigned bytes",
      R"(asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" :: "r"(barrier), "r"(bytes) : "memory");)",
      {barrier, code_.number(bytes)});
}

void Instructions::await_phase(const Expr& barrier, const Expr& parity) {
  call(
      "await_phase", "unsigned barrier, unsigned parity",
      R"(asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra again; }"
      :: "r"(barrier), "r"(parity) : "memory");)",
      {barrier, parity});
}

void Instructions::copy_box(const Expr& address, ValueId map, const std::vector<Expr>& corner, const Expr& barrier) {
  needs(MatrixUnits::Wgmma);
  call(
      "copy_box", "unsigned address, const void* map, unsigned column, unsigned row, unsigned layer, unsigned barrier",
      R"(asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4}], [%5];"
      :: "r"(address), "l"(map), "r"(column), "r"(row), "r"(layer), "r"(barrier) : "memory");)",
      {address, map, corner[0], corner[1], corner[2], barrier});
}

void Instructions::fence_async(bool only_shared) {
  needs(MatrixUnits::Wgmma);
  call(only_shared ? "fence_async_shared" : "fence_async", "",
       plain(only_shared ? "fence.proxy.async.shared::cta" : "fence.proxy.async"), {});
}

std::vector<Expr> Instructions::load_matrices(uint32_t count, bool transposed, const Expr& address) {
  std::vector<std::string> outputs;
  outputs.reserve(count);
  for (uint32_t i = 0; i < count; ++i) outputs.push_back(fmt::format(R"("=r"(words[{}]))", i));
  const ValueId array = code_.array("fragment", Scalar::U32, count);
  call(fmt::format("load_{}_matrices{}", count, transposed ? "_transposed" : ""), "unsigned* words, unsigned address",
       fmt::format(R"(asm volatile("ldmatrix.sync.aligned.m8n8.x{0}{1}.shared.b16 {{{2}}}, [%{0}];"
      : {3} : "r"(address) : "memory");)",
                   count, transposed ? ".trans" : "", slots(0, count), fmt::join(outputs, ", ")),
       {code_.at(array, 0), address});
  std::vector<Expr> words;
  words.reserve(count);
  for (uint32_t i = 0; i < count; ++i) words.push_back(code_.get(array, i));
  return words;
}

void Instructions::warp_product(Scalar scalar, ValueId upper, ValueId lower, std::vector<Expr> words) {
  needs(MatrixUnits::Mma);
  words.insert(words.begin(), {upper, lower});
  call(fmt::format("mma_{}", name_of(scalar)),
       "float* upper, float* lower, unsigned a0, unsigned a1, unsigned a2, unsigned a3, unsigned b0, unsigned b1",
       fmt::format(
           R"(asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.{0}.{0}.f32 {{{1}}}, {{{2}}}, {{%8, %9}}, {{{1}}};"
      : {3}
      : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1));)",
           name_of(scalar), slots(0, 4), slots(4, 4), sum_operands(8, '+')),
       words);
}

void Instructions::warpgroup_product(const WarpgroupProduct& product, ValueId upper, ValueId lower,
                                     std::vector<Expr> operands) {
  needs(MatrixUnits::Wgmma);
  const auto descriptor = [](char name) {
    return fmt::format(R"("l"(static_cast<unsigned long long>({0}_high) << 32 | {0}_low))", name);
  };
  const uint32_t sums = product.columns / 2;
  std::string name = fmt::format("wgmma_{}_n{}", name_of(product.scalar), product.columns);
  std::string parameters = "unsigned a_low, unsigned a_high";
  std::string inputs = descriptor('a');
  std::string sides = slots(sums, 2);
  std::string transposes = fmt::format("{:d}, {:d}", product.a_transposed, product.b_transposed);
  if (product.a_in_registers) {
    name += "_held_a";
    parameters = "unsigned a0, unsigned a1, unsigned a2, unsigned a3";
    inputs = R"("r"(a0), "r"(a1), "r"(a2), "r"(a3))";
    sides = fmt::format("{{{}}}, %{}", slots(sums, 4), sums + 4);
    transposes = fmt::format("{:d}", product.b_transposed);
  }
  if (product.a_transposed) name += "_turned_a";
  if (product.b_transposed) name += "_turned_b";
  if (product.overwrites) name += "_from_zero";
  operands.insert(operands.begin(), {upper, lower});
  call(name, fmt::format("float* upper, float* lower, {}, unsigned b_low, unsigned b_high", parameters),
       fmt::format(R"(asm volatile("wgmma.mma_async.sync.aligned.m64n{0}k16.f32.{1}.{1} {{{2}}}, {3}, {4:d}, 1, 1, {5};"
      : {6}
      : {7}, {8});)",
                   product.columns, name_of(product.scalar), slots(0, sums), sides, !product.overwrites, transposes,
                   sum_operands(product.columns, product.overwrites ? '=' : '+'), inputs, descriptor('b')),
       operands);
}

void Instructions::begin_products() { call("begin_products", "", plain("wgmma.fence.sync.aligned"), {}); }

void Instructions::commit_products() { call("commit_products", "", plain("wgmma.commit_group.sync.aligned"), {}); }

void Instructions::await_products(uint32_t groups_left) {
  call(fmt::format("await_products_but_{}", groups_left), "",
       plain(fmt::format("wgmma.wait_group.sync.aligned {}", groups_left)), {});
}

void Instructions::pin(ValueId array) {
  const ir::Type& type = code_.module[code_.module.type_of(array).element];
  const bool floats = code_.module[type.element].scalar == Scalar::F32;
  code_.unrolled("i", type.count, [&](const Expr& index) {
    call(floats ? "pin_float" : "pin_word", floats ? "float* value" : "unsigned* value",
         fmt::format(R"(asm volatile("" : "+{}"(*value) :: "memory");)", floats ? 'f' : 'r'), {code_.at(array, index)});
  });
}

}  // namespace spate::targets::cuda
