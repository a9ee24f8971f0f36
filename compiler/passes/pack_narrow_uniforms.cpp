#include "spate/compiler/passes/pack_narrow_uniforms.hpp"

#include "spate/compiler/passes/globals.hpp"
#include "spate/compiler/passes/words.hpp"

namespace spate::passes {

void pack_narrow_uniforms(ir::Module& module) {
  for (const ir::GlobalId id : used_globals(module, ir::Space::Uniform)) {
    const ir::TypeId declared = module[id].type;
    if (bytes_of(module[declared].scalar) >= 4) continue;
    retype(module, id, module.types.vector(Scalar::U32, word_count(module, declared)));
    replace_uniform(module, id, [&](ir::Builder& builder) {
      return from_words(builder, declared, to_words(builder, builder.load(module[id].pointer)));
    });
  }
}

}  // namespace spate::passes
