// emit() passes all SPIR-V through the validator, so to return at all is to be valid.

#include <array>

#include <gmock/gmock.h>

#include "kernels.hpp"
#include "spate/compiler/ir/builder.hpp"
#include "spate/compiler/ir/signature.hpp"
#include "spate/compiler/targets/spirv/tools.hpp"
#include "spate/tests/support/snapshot.hpp"

namespace spate::targets {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string assembly(std::string_view fields, const EmitOptions& options = {}) {
  return spirv::disassemble(emit(test::lower(fields), Target::Spirv, options).code);
}

constexpr std::string_view kScale = R"(
    workgroup_size: 64
    x: shader.buffer(vec4f)
    y: shader.buffer_rw(vec4f)
    count: shader.uniform(u32)
    factor: shader.uniform(f32)
    main: fn() {
        let i = global_id().x
        if i < self.count { self.y[i] = self.x[i] * self.factor }
    })";

constexpr std::string_view kRowSum = R"(
    workgroup_size: 64
    x: shader.buffer(f16)
    y: shader.buffer_rw(f32)
    width: shader.uniform(u32)
    parts: shader.workgroup(f32, 16)
    main: fn() {
        var sum = 0.0
        var column = local_index()
        while column < self.width {
            sum += f32(self.x[group_id().x * self.width + column])
            column += 64
        }
        let part = subgroup_add(sum)
        if subgroup_lane() == 0 { self.parts[subgroup_id()] = part }
        barrier()
        if local_index() == 0 { self.y[group_id().x] = self.parts[0] }
    })";

TEST(Spirv, MatchesItsSnapshots) {
  test::expect_snapshot("spirv/scale.spvasm", assembly(kScale));
  test::expect_snapshot("spirv/scale_bound.spvasm", assembly(kScale, {.descriptor_bindings = true}));
  test::expect_snapshot("spirv/row_sum.spvasm", assembly(kRowSum));
}

TEST(Spirv, IsTheSameEveryTime) {
  EXPECT_EQ(emit(test::lower(kRowSum), Target::Spirv), emit(test::lower(kRowSum), Target::Spirv));
}

TEST(Spirv, LoadsAVectorAtOnceUnlessItsViewIsUnaligned) {
  EXPECT_THAT(assembly(kScale), AllOf(HasSubstr("Aligned 16"), Not(HasSubstr("Aligned 4"))));
  EXPECT_THAT(assembly(kScale, {.unaligned_buffers = {0, 1}}),
              AllOf(HasSubstr("Aligned 4"), Not(HasSubstr("Aligned 16"))));
}

TEST(Spirv, CallsABufferConstantOnlyWhenNoViewWritesIt) {
  EXPECT_THAT(assembly(kScale), HasSubstr("%x_buffer 0 NonWritable"));
  for (const bool bound : {false, true}) {
    EXPECT_THAT(assembly(kScale, {.descriptor_bindings = bound, .shared_bindings = {{0, 1}}}),
                Not(HasSubstr("NonWritable")));
  }
}

TEST(Spirv, OrdersBuffersAtABarrierOnlyWhenOneMayComeBeforeIt) {
  // The semantics are AcquireRelease and WorkgroupMemory, 264, with UniformMemory's 64 or without.
  EXPECT_THAT(assembly(kRowSum), AllOf(HasSubstr("%uint_2 %uint_2 %uint_264"), Not(HasSubstr("Coherent"))));
  EXPECT_THAT(assembly(R"(
    y: shader.buffer_rw(u32)
    put: fn(i: u32) { self.y[i] = i }
    main: fn() {
        for i in 0..group_count().x {
            barrier()
            self.put(i)
        }
    })"),
              AllOf(HasSubstr("%uint_2 %uint_2 %uint_328"), HasSubstr("Coherent")));
}

TEST(Spirv, FollowsTheFloatMode) {
  const auto preserves = HasSubstr("SignedZeroInfNanPreserve 32");
  EXPECT_THAT(assembly(kScale), AllOf(preserves, Not(HasSubstr("NoContraction"))));
  EXPECT_THAT(assembly(fmt::format("precise_math: true {}", kScale)), AllOf(preserves, HasSubstr("NoContraction")));
  EXPECT_THAT(assembly(fmt::format("fast_math: true {}", kScale)), Not(preserves));
}

TEST(Spirv, KeepsAwkwardControlFlowStructured) {
  constexpr std::string_view kAwkward = R"(
    y: shader.buffer_rw(u32)
    sign_of: fn(v: u32) -> u32 {
        loop { if v > 5 { return 1u } else { return 2u } }
    }
    main: fn() {
        while self.y[0] < 9 {
            if self.y[1] == 0 { continue } else { break }
        }
        for i in 0..self.y[2] { return }
        loop {
            if self.y[3] == self.sign_of(self.y[4]) { break }
        }
    })";
  EXPECT_THAT(assembly(kAwkward), HasSubstr("OpUnreachable"));
  EXPECT_THAT(assembly(kAwkward, {.bottom_tested_loops = true}), Not(HasSubstr("OpUnreachable")));
}

TEST(Spirv, TheValidatorRefusesADamagedModule) {
  std::string code = emit(test::lower(kScale), Target::Spirv).code;
  EXPECT_EQ(spirv::find_fault(code), std::nullopt);
  code.resize(code.size() - 4);
  EXPECT_NE(spirv::find_fault(code), std::nullopt);
  EXPECT_THROW(spirv::disassemble("text"), Error);
}

/// Applies everything that takes one type to values from buffers, and stores each result.
class EveryOperation {
 public:
  EveryOperation(Scalar scalar, uint32_t count) : type_(module_.types.vector(scalar, count)) {
    module_.entry = code_.add_function(std::string("any\0na\xFFme", 9), {}, module_.types.none());
    code_.block = module_[module_.entry].body;
    for (const ir::OpInfo& about : ir::all_ops()) {
      const bool fits = (count == 1 || !about.is(ir::kScalarOnly)) && (count == 3 || !about.is(ir::kVec3Only));
      if (!about.signature.empty() && about.accepts(scalar) && fits) apply(about, {scalar, count});
    }
    for (uint32_t to = 0; to < kScalarCount; ++to) keep(code_.convert(static_cast<Scalar>(to), operand(type_)));
  }

  ir::ValidModule finish() { return ir::ValidModule(std::move(module_)); }

 private:
  void apply(const ir::OpInfo& about, ir::Shape generic) {
    std::vector<ir::ValueId> operands;
    for (const char letter : about.operands()) {
      if (letter == 'P') {
        operands.push_back(place(type_));
      } else {
        const ir::Shape shape = ir::shape_of_letter(letter, generic);
        operands.push_back(operand(module_.types.vector(shape.scalar, shape.count)));
      }
    }
    keep(code_.op(about.op, operands));
  }

  ir::TypeId stored(ir::TypeId type) {
    return module_[type].scalar == Scalar::Bool ? module_.types.with_scalar(type, Scalar::U32) : type;
  }

  ir::ValueId place(ir::TypeId type) {
    ir::GlobalId& buffer = buffers_[type];
    if (!buffer) buffer = code_.add_global({.name = "data", .type = module_.types.array(type, 0), .writable = true});
    return code_.element(module_[buffer].pointer, code_.u32(next_++));
  }

  ir::ValueId operand(ir::TypeId type) { return code_.convert(module_[type].scalar, code_.load(place(stored(type)))); }

  void keep(ir::ValueId value) {
    if (module_.type_of(value).kind == ir::TypeKind::Void) return;
    const ir::TypeId type = stored(module_[value].type);
    code_.store(place(type), code_.convert(module_[type].scalar, value));
  }

  ir::Module module_;
  ir::Builder code_{module_};
  ir::TypeId type_;
  std::map<ir::TypeId, ir::GlobalId> buffers_;
  uint32_t next_ = 0;
};

TEST(Spirv, TakesEveryOperationOnEveryType) {
  for (uint32_t scalar = 0; scalar < kScalarCount; ++scalar) {
    for (const uint32_t count : {1U, 3U}) {
      const ir::ValidModule module = EveryOperation(static_cast<Scalar>(scalar), count).finish();
      EXPECT_NO_THROW(emit(module, Target::Spirv, {.descriptor_bindings = count == 3}))
          << count << " of " << name_of(static_cast<Scalar>(scalar));
    }
  }
}

}  // namespace
}  // namespace spate::targets
