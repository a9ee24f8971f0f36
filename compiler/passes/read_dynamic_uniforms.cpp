#include "spate/compiler/passes/read_dynamic_uniforms.hpp"

#include "spate/compiler/passes/globals.hpp"
#include "spate/compiler/passes/words.hpp"

namespace spate::passes {

void read_dynamic_uniforms(ir::Module& module, std::span<const uint32_t> parameters) {
  ir::GlobalId values;
  for (const ir::GlobalId id : used_globals(module, ir::Space::Uniform)) {
    const ir::Global& uniform = module[id];
    if (!is_among(uniform, parameters)) continue;
    if (!values) {
      values = ir::Builder(module).add_global({.name = "dynamic_values",
                                               .type = module.types.array(module.types.scalar(Scalar::U32), 0),
                                               .role = ir::Role::DynamicValues});
    }
    const ir::ValueId index =
        add_hidden_uniform(module, uniform.name + "_index", ir::Role::DynamicIndex, 1, uniform.parameters);
    replace_uniform(module, id, [&](ir::Builder& builder) {
      const ir::ValueId first = builder.load(index);
      std::vector<ir::ValueId> words(word_count(module, uniform.type));
      for (uint32_t i = 0; i < words.size(); ++i) {
        const ir::ValueId at = builder.op(ir::Op::Add, {first, builder.u32(i)});
        words[i] = builder.load(builder.element(module[values].pointer, at));
      }
      return from_words(builder, uniform.type, words);
    });
  }
}

}  // namespace spate::passes
