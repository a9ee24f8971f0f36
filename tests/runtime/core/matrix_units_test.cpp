#include "spate/runtime/core/matrix_units.hpp"

#include <cstdlib>

#include "fixture.hpp"
#include "spate/compiler/base/file.hpp"

namespace spate::test {
namespace {

class MatrixLevels : public BackendTest {
 protected:
  void TearDown() override { ask_for(asked_); }

  static void ask_for(const std::string& name) { setenv("SPATE_MATRIX_UNITS", name.c_str(), 1); }

 private:
  std::string asked_ = environment("SPATE_MATRIX_UNITS").value_or("");
};
SPATE_ON_EVERY_BACKEND(MatrixLevels);

TEST_P(MatrixLevels, AreInUseOneAtATime) {
  const MatrixSupport before = device().info().matrices;
  EXPECT_EQ(matrix_levels(device()).at(0), MatrixUnits::None);
  for (const MatrixUnits level : matrix_levels(device())) {
    const MatrixUnitsInUse in_use(device(), level);
    EXPECT_EQ(device().info().matrices.units, level);
    EXPECT_EQ(device().info().matrices.shapes.empty(), level == MatrixUnits::None);
  }
  EXPECT_EQ(device().info().matrices, before);

  const MatrixUnits foreign = backend() == Backend::Cuda ? MatrixUnits::CooperativeMatrix : MatrixUnits::Mma;
  EXPECT_THAT([&] { const MatrixUnitsInUse in_use(device(), foreign); },
              fails_with(device().info().name, "no matrix units", std::string(name_of(foreign))));
}

TEST_P(MatrixLevels, StartAtTheOneThatIsAskedForOrAtTheFastest) {
  const std::vector<MatrixUnits> levels = matrix_levels(device());
  ask_for("");
  const MatrixUnits usual = default_matrix_level(device());
  if (device().info().kind == DeviceKind::Cpu) {
    EXPECT_EQ(usual, MatrixUnits::None);
  } else if (device().info().name.starts_with("NVIDIA")) {
    EXPECT_EQ(usual, levels.back());
  }
  ask_for(backend() == Backend::Cuda ? "coopmat" : "mma");
  EXPECT_EQ(default_matrix_level(device()), usual);
  for (const MatrixUnits level : levels) {
    ask_for(std::string(name_of(level)));
    EXPECT_EQ(default_matrix_level(device()), level);
  }
  ask_for("tensor");
  EXPECT_THAT([] { default_matrix_level(device()); }, fails_with("SPATE_MATRIX_UNITS", "'tensor'", "none, coopmat"));
}

TEST_P(MatrixLevels, RunAKernelThatHasOnlyItsIr) {
  CompiledKernel bare = compile_splash(R"({ count: {
    workgroup_size: 4
    y: shader.buffer_rw(u32)
    main: fn() { self.y[local_index()] = local_index() + 5 }
  } })")
                            .compiled();
  bare.programs.clear();
  const auto y = output<uint32_t>(4);
  run(Kernel(bare), {{"y", y}}, Groups{1, 1, 1});
  EXPECT_EQ(y.read(), counting<uint32_t>(4, 5));
}

}  // namespace
}  // namespace spate::test
