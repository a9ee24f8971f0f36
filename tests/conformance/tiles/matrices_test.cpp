#include <fmt/format.h>
#include <gmock/gmock.h>

#include "numbers.hpp"
#include "spate/compiler/base/error.hpp"

namespace spate::test {
namespace {

struct Component {
  std::string_view name;
  Scalar scalar;
  int least = -4;
  int most = 4;
};
constexpr Component kF16{"f16", Scalar::F16};
constexpr Component kBf16{"bf16", Scalar::BF16};
constexpr Component kF32{"f32", Scalar::F32};
constexpr Component kI32{"i32", Scalar::I32};
constexpr Component kU32{"u32", Scalar::U32, 0};
constexpr Component kI8{"shader.i8", Scalar::U8, -128, 127};
constexpr Component kU8{"shader.u8", Scalar::U8, 0, 255};

struct Product {
  std::array<Component, 3> components;
  uint32_t m;
  uint32_t n;
  uint32_t k;
  std::array<int, 3> layouts{};
  std::string_view memory = "u32";
  uint32_t memory_bytes = 4;
  uint32_t invocations = 64;
  uint32_t subgroup_size = 32;  ///< Of the one kernel that declares it.

  std::string definitions() const {
    return fmt::format("EA={} EB={} EC={} M={} N={} K={} LA={} LB={} LC={} MEMORY={} W={} SUBGROUP=\"{}\" WIDE={}",
                       components[0].name, components[1].name, components[2].name, m, n, k, layouts[0], layouts[1],
                       layouts[2], memory, invocations, subgroup_size, is_float(components[2].scalar) ? "f32" : "i32");
  }

  /// Three matrices for the first factor, the second, or the sum.
  std::vector<Table> operands(size_t which) const {
    const Component& component = components.at(which);
    std::vector<Table> tables;
    tables.reserve(3);
    for (uint32_t i = 0; i < 3; ++i) {
      tables.push_back(Table::random(which == 1 ? k : m, which == 0 ? k : n, static_cast<uint32_t>((3 * which) + i),
                                     component.least, component.most));
    }
    return tables;
  }

  /// Matrix units want lines to start at multiples of 16 bytes. There is always a gap between lines.
  uint32_t stride_bytes(size_t which) const {
    const Table first = operands(which)[0];
    return (((layouts.at(which) == 0 ? first.columns : first.rows) * bytes_of(components.at(which).scalar) / 16) + 1) *
           16;
  }
  std::array<uint32_t, 3> strides() const {
    return {stride_bytes(0) / memory_bytes, stride_bytes(1) / memory_bytes, stride_bytes(2) / memory_bytes};
  }

  Numbers in_memory(size_t which, const std::vector<Table>& tables) const {
    const Scalar scalar = components.at(which).scalar;
    Numbers numbers;
    for (const Table& table : tables)
      numbers.append_range(
          (layouts.at(which) == 0 ? table : table.transposed()).with_stride(stride_bytes(which) / bytes_of(scalar)));
    return rounded(scalar, numbers);
  }
};

/// Runs a kernel on the product's operands, and gives what `c` then holds.
Numbers run_on(Device& device, const Kernel& kernel, const Product& product, std::vector<Argument> arguments = {}) {
  const auto upload = [&](size_t which) {
    return DeviceNumbers(device, product.components.at(which).scalar,
                         product.in_memory(which, product.operands(which)));
  };
  const DeviceNumbers c = upload(2);
  arguments.append_range(std::array<Argument, 4>{
      {{"a", upload(0).view()}, {"b", upload(1).view()}, {"c", c.view()}, {"strides", product.strides()}}});
  Recorder recorder(device);
  recorder.dispatch(kernel, arguments, Groups{1, 1, 1});
  recorder.finish().run();
  return c.read();
}

Numbers expected_products(const Product& product) {
  std::vector<Table> sums = product.operands(2);
  for (size_t i = 0; i < sums.size(); ++i) {
    const Table more = product.operands(0)[i].times(product.operands(1)[i]);
    for (size_t at = 0; at < more.numbers.size(); ++at) sums[i].numbers[at] += more.numbers[at];
  }
  return product.in_memory(2, sums);
}

class Matrices : public MatrixUnitsTest {
 protected:
  static void expect_each(const std::string& name, size_t few, const std::vector<Product>& products,
                          const std::vector<Argument>& arguments, Numbers (*expected)(const Product&)) {
    for (const Product& product : affordable(products, few)) {
      SCOPED_TRACE(product.definitions());
      const Kernel compiled = kernel("matrices.splash", name, product.definitions());
      at_each_level([&] { expect_numbers(run_on(device(), compiled, product, arguments), expected(product)); });
    }
  }
};
SPATE_ON_EVERY_BACKEND(Matrices);

TEST_P(Matrices, MultiplyInEachShapeTypeAndLayout) {
  expect_each("products", 3,
              {{{kF16, kF16, kF32}, 8, 8, 8, {1, 1, 0}, "f16", 2},
               {{kU8, kI8, kI32}, 8, 8, 8, {0, 1, 1}},
               {{kF32, kF16, kBf16}, 5, 3, 7, {0, 1, 0}, "bf16", 2, 44},
               {{kF16, kF16, kF32}, 16, 16, 16, {0, 1, 0}, "f16", 2},
               {{kF16, kF16, kF16}, 16, 8, 16, {1, 0, 1}, "vec4f", 16},
               {{kF16, kF16, kF32}, 16, 8, 8, {0, 0, 1}, "f32"},
               {{kBf16, kBf16, kF32}, 16, 16, 16, {0, 0, 0}, "vec2u", 8},
               {{kI8, kI8, kI32}, 16, 16, 32, {0, 1, 0}},
               {{kU8, kU8, kU32}, 8, 8, 16, {0, 0, 0}},
               {{kU8, kI8, kI32}, 16, 8, 32, {1, 0, 1}, "vec4u", 16},
               {{kF16, kF16, kF32}, 64, 16, 16, {0, 1, 0}}},
              {}, expected_products);
}

TEST_P(Matrices, LiveInArraysLoopsAndWorkgroupMemory) {
  expect_each("held", 1,
              {{{kF16, kF16, kF32}, 8, 8, 8, {0, 0, 0}, "f32", 4, 16, 8},
               {{kF16, kF16, kF16}, 16, 16, 16, {0, 1, 0}, "f16", 2},
               {{kI8, kU8, kI32}, 16, 16, 32, {0, 1, 0}}},
              {{"factor", -2}}, [](const Product& product) {
                std::vector<Table> sums = product.operands(2);
                for (uint32_t j = 0; j < 2; ++j) {
                  std::ranges::fill(sums[j].numbers, -2.0 * j);
                  for (const Table& a : product.operands(0)) {
                    const Table more = a.times(product.operands(1)[j]);
                    for (size_t at = 0; at < more.numbers.size(); ++at) sums[j].numbers[at] -= 2 * more.numbers[at];
                  }
                }
                return product.in_memory(2, sums);
              });
}

TEST_P(Matrices, ScaleFillAndStoreFactors) {
  expect_each("moved", 1,
              {{{kU8, kU8, kU8}, 12, 4, 4, {1, 0, 1}},
               {{kI8, kI8, kI8}, 16, 32, 32, {0, 0, 1}},
               {{kF16, kF16, kF16}, 16, 16, 16, {1, 0, 0}, "f16", 2}},
              {{"factor", 5.0F}}, [](const Product& product) {
                std::vector<Table> results = product.operands(2);
                results[0] = product.operands(0)[0];
                for (double& number : results[0].numbers) number *= 3;
                std::ranges::fill(results[1].numbers, 5);
                return product.in_memory(2, results);
              });
}

class CheckedMatrices : public MatrixUnitsTest {};
INSTANTIATE_TEST_SUITE_P(, CheckedMatrices, testing::Values(Backend::Cpu), backend_label);

TEST_P(CheckedMatrices, WorkAtEverySubgroupSize) {
  for (const uint32_t invocations : {128U, 42U}) {
    const Product product{{kF16, kF16, kF16}, 10, 6, 4, {0, 1, 1}, "u32", 4, invocations};
    const Kernel compiled = kernel("matrices.splash", "products", product.definitions());
    for (uint32_t size = 4; size <= 128; size *= 2) {
      SCOPED_TRACE(fmt::format("{} invocations in subgroups of {}", invocations, size));
      expect_numbers(run_on(Device::interpreter(size), compiled, product), expected_products(product));
    }
  }
}

TEST_P(CheckedMatrices, ShowTheirMisuse) {
  const Product product{{kF32, kF32, kF32}, 8, 8, 8};
  const std::vector<std::pair<std::string, std::string>> cases{
      {"outside", "out of bounds"},
      {"racing", "race"},
      {"parted", "every invocation of a subgroup must reach `coopmat_fill`"},
      {"askew", "a place and a stride that are multiples of 16 bytes to `coopmat_load`"},
      {"unequal", "every invocation of a subgroup must give the same arguments to `coopmat_load`"}};
  for (const auto& [name, message] : cases) {
    const Kernel compiled = kernel("matrices.splash", name, product.definitions());
    EXPECT_THAT([&] { run_on(device(), compiled, product, {{"n", 3U}}); },
                testing::ThrowsMessage<Error>(
                    testing::AllOf(testing::HasSubstr(message), testing::HasSubstr("matrices.splash:"))));
  }
}

}  // namespace
}  // namespace spate::test
