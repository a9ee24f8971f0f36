// Checks a model of random_model.py against its reference, then times it as `spate-hub bench` does.

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/engine/speed.hpp"
#include "spate/kernels/package.hpp"
#include "spate/tools/bench/reference/logits.hpp"

namespace {

using namespace spate;

void measure(const std::filesystem::path& folder, Backend backend, std::span<char*> options) {
  Registry registry({.allow_experimental = true});
  registry.add(kernels::package());
  hub::SpeedOptions speed;
  for (const std::string option : options) {
    speed.profile |= option == "--profile";
    if (option != "--profile") registry.add_file(option);
  }
  const auto model = bench::load_random_model(folder, Device::shared(backend));
  fmt::print("# {}\n", folder.filename().string());
  for (const uint32_t streams : {1U, speed.streams}) {
    const auto [error, tolerance] = bench::logit_error(*model, registry, folder, {.streams = streams});
    if (error >= tolerance) fail("the logits of {} streams are wrong: their relative error is {:.1e}", streams, error);
    fmt::print("the logits of {} streams have an error of {:.1e}\n", streams, error);
  }
  hub::measure_speed(*model, registry, speed, [](std::string_view line) { fmt::print("{}", line); });
}

}  // namespace

int main(int argc, char** argv) {
  const std::span arguments(argv, argc);
  const auto backend = arguments.size() >= 3 ? backend_named(arguments[2]) : std::nullopt;
  if (!backend) {
    fmt::print(stderr, "usage: spate-bench-decode MODEL_FOLDER cuda|vulkan|webgpu [--profile] [FILE.spate...]\n");
    return 2;
  }
  try {
    measure(arguments[1], *backend, arguments.subspan(3));
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "spate-bench-decode: error: {}\n", error.what());
    return 1;
  }
}
