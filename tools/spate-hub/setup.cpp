#include "setup.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <future>
#include <iostream>

#include "spate/compiler/base/fail.hpp"
#include "spate/kernels/package.hpp"
#include "spate/runtime/tuning/store.hpp"

namespace spate::hub {
namespace {

/// Why a kernel lost, in the query that the model made for its operation.
std::string why_unused(const Kernel& kernel, const Registry& registry, const DeviceInfo& device) {
  const Attributes& own = kernel.info().attributes;
  const std::vector<std::string> chosen = registry.selected_ids();
  Query query;
  for (const Kernel& rival : registry.kernels()) {
    const Attributes& other = rival.info().attributes;
    if (other.kernel_name != own.kernel_name || !std::ranges::contains(chosen, other.id())) continue;
    query = {.domain = other.domain, .kernel_name = other.kernel_name, .dtype = other.dtype};
    if (other.dtype == own.dtype) break;
  }
  if (query.kernel_name.empty()) return fmt::format("the model has no operation '{}'", own.kernel_name);
  const Choice choice = registry.explain(query, device);
  const auto is_it = [&](const Candidate& candidate) { return &candidate.kernel.info() == &kernel.info(); };
  return std::ranges::find_if(choice.candidates, is_it)->reason;
}

/// Else a slip in an attribute would pass the built-in kernel's reply off as the user's.
void note_if_unused(const std::string& package, std::span<const Kernel> kernels, const Registry& registry,
                    const DeviceInfo& device) {
  std::string reasons;
  for (const Kernel& kernel : kernels) {
    const std::string reason = why_unused(kernel, registry, device);
    if (reason.empty()) return;
    reasons += fmt::format("  {}: {}\n", kernel.info().id(), reason);
  }
  fmt::print(stderr, "note: no kernel of {} was chosen\n{}", package, reasons);
}

std::vector<Kernel> add_package(Registry& registry, const std::string& path) {
  const auto earlier = std::ssize(registry.kernels());
  registry.add_file(path);
  const std::vector<Kernel> all = registry.kernels();
  return {all.begin() + earlier, all.end()};
}

}  // namespace

Setup::Setup(const CommonOptions& options)
    : registry_({.allow_experimental = options.allow_experimental, .winners = stored_winners()}) {
  // Opening a device takes long, and sets variables of the environment, which decoding the kernels doesn't read.
  auto decoded = std::async(std::launch::async, kernels::package);
  device_ = &Device::shared(options.backend);
  registry_.add(decoded.get());
  for (const std::string& package : options.packages) added_[package] = add_package(registry_, package);
}

void Setup::report(bool verbose) const {
  const DeviceInfo& device = device_->info();
  for (const auto& [package, kernels] : added_) note_if_unused(package, kernels, registry_, device);
  if (!verbose) return;
  fmt::print(stderr, "device: {} ({})\n", device.name, name_of(device.backend));
  for (const std::string& id : registry_.selected_ids()) fmt::print(stderr, "kernel: {}\n", id);
}

std::string read_input() { return {std::istreambuf_iterator(std::cin), {}}; }

void write_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail("cannot write the result: {}", std::generic_category().message(errno));
  }
}

}  // namespace spate::hub
