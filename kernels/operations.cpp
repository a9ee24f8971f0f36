#include "spate/kernels/operations.hpp"

#include <algorithm>

#include "embedding_kernels.hpp"
#include "sampling_kernels.hpp"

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

BufferOf<uint32_t> sample(const Launch& launch, const SampleArguments& arguments) {
  constexpr uint32_t kLogitsPerPart = 512;
  constexpr uint32_t kMostParts = 256;
  const auto count = static_cast<uint32_t>(arguments.logits.size());
  const uint32_t parts = std::clamp(count / kLogitsPerPart, 1U, kMostParts);

  Device& device = launch.recorder.device();
  const auto scores = device.allocate<float>(parts);
  const auto tokens = device.allocate<uint32_t>(parts);
  auto winner = device.allocate<uint32_t>(1);
  ml::sample_parts(launch, {.logits = arguments.logits,
                            .scores = scores,
                            .tokens = tokens,
                            .count = count,
                            .parts = parts,
                            .temperature = arguments.temperature,
                            .seed = arguments.seed,
                            .step = arguments.step});
  ml::sample_winner(launch, {.scores = scores, .tokens = tokens, .winner = winner, .count = parts});
  return winner;
}

}  // namespace spate::kernels
