#include "spate/kernels/operations.hpp"

#include "embedding_kernels.hpp"

namespace spate::kernels {

void embed(Launch launch, const EmbeddingArguments& arguments) {
  // Slang can't declare a grid. A variant with none gets an invocation for each number.
  const Query query{.domain = "ml", .kernel_name = "embedding", .variant = launch.variant, .dtype = launch.dtype};
  const Kernel chosen = launch.registry.select(query, launch.recorder.device().info());
  const uint32_t size = chosen.info().workgroup_size[0];
  if (!chosen.info().grid) launch.groups = {(arguments.columns + size - 1) / size, 1, 1};
  ml::embedding(launch, {.table = arguments.table,
                         .y = arguments.y,
                         .columns = arguments.columns,
                         .stride = padded(arguments.columns),
                         .token = arguments.token});
}

}  // namespace spate::kernels
