#pragma once

#include "spate/compiler/package/kernel.hpp"
#include "spate/runtime/backends/cpu/code.hpp"
#include "spate/runtime/hal/plan.hpp"

namespace spate::backends::cpu {

class Pipeline final : public hal::Pipeline {
 public:
  Pipeline(const CompiledKernel& kernel, uint32_t subgroup_size);

  void run(const hal::Dispatch& dispatch, const hal::Inputs& inputs) const;

 private:
  std::vector<Parameter> parameters_;
  Code code_;
  uint32_t subgroup_size_;
};

}  // namespace spate::backends::cpu
