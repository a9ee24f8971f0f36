// Amplifies some samples and clips them, on the back end that the first argument names, or else on the best one.
#include <iostream>

#include "embedding_kernels.hpp"

int main(int argc, char** argv) try {
  const auto backend = argc > 1 ? spate::backend_named(argv[1]) : std::nullopt;
  if (argc > 1 && !backend) {
    std::cerr << "usage: embedding [cuda|vulkan|webgpu|cpu]\n";
    return 2;
  }
  spate::Device& device = spate::Device::shared(backend);
  spate::Registry registry;
  registry.add(kernels::package());

  const auto x = device.upload<float>({-3, -0.25, 0.5, 2});
  const auto n = static_cast<uint32_t>(x.size());
  const auto y = device.allocate<float>(n);

  spate::Recorder recorder(device);
  kernels::audio::scale({.recorder = recorder, .registry = registry}, {.x = x, .y = y, .n = n, .gain = 2.0F});
  // A Slang kernel declares no grid.
  kernels::audio::clip({.recorder = recorder, .registry = registry, .groups = spate::Groups{(n + 63) / 64, 1, 1}},
                       {.samples = y, .n = n, .limit = 1.5F});
  recorder.finish().run();

  for (const float sample : device.download(y)) std::cout << sample << '\n';
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
