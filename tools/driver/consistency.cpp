#include "spate/tools/driver/consistency.hpp"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>

namespace spate::driver {
namespace {

std::string_view name_of(ParameterKind kind) { return kind == ParameterKind::Buffer ? "buffer" : "uniform"; }

const Parameter* find_parameter(const KernelInfo& kernel, const std::string& name) {
  const auto found = std::ranges::find(kernel.parameters, name, &Parameter::name);
  return found != kernel.parameters.end() ? &*found : nullptr;
}

std::vector<std::string> differences(const KernelInfo& kernel, const KernelInfo& first) {
  std::vector<std::string> found;
  for (const Parameter& own : kernel.parameters) {
    const Parameter* other = find_parameter(first, own.name);
    if (other == nullptr) {
      found.push_back(fmt::format("it adds the {} `{}`", name_of(own.kind), own.name));
    } else if (other->kind != own.kind) {
      found.push_back(fmt::format("its `{}` is a {}, not a {}", own.name, name_of(own.kind), name_of(other->kind)));
    }
  }
  for (const Parameter& other : first.parameters) {
    if (find_parameter(kernel, other.name) == nullptr) {
      found.push_back(fmt::format("it lacks the {} `{}`", name_of(other.kind), other.name));
    }
  }
  return found;
}

class ConflictFinder {
 public:
  std::optional<Diagnostic> admit(const Emitted& kernel) {
    const KernelInfo& info = kernel.kernel.info;
    const auto [same_id, is_new] = by_id_.try_emplace(info.id(), &kernel);
    if (!is_new) {
      return Diagnostic{.span = kernel.module->span,
                        .message = fmt::format("two kernels have the id {}", info.id()),
                        .help = "give one of the two another `variant`, `dtype`, `kernel_name` or `domain`",
                        .notes = {{same_id->second->module->span, "the first is here"}}};
    }
    const Emitted& first =
        *by_operation_.try_emplace({info.attributes.domain, info.attributes.kernel_name}, &kernel).first->second;
    const std::vector<std::string> found = differences(info, first.kernel.info);
    if (found.empty()) return std::nullopt;
    return Diagnostic{.span = kernel.module->span,
                      .message = fmt::format("the parameters of {} differ from those of {}: {}", info.id(),
                                             first.kernel.info.id(), fmt::join(found, "; ")),
                      .help = "an operation's variants declare the same buffers and uniforms, and need not use all",
                      .notes = {{first.module->span, "the operation's first variant is here"}}};
  }

 private:
  std::map<std::string, const Emitted*> by_id_;
  std::map<std::pair<std::string, std::string>, const Emitted*> by_operation_;
};

}  // namespace

void drop_conflicts(std::vector<Emitted>& kernels, Diagnostics& diagnostics) {
  ConflictFinder finder;
  std::vector<Emitted*> admitted;
  for (Emitted& kernel : kernels) {
    if (std::optional<Diagnostic> conflict = finder.admit(kernel)) {
      diagnostics.report(std::move(*conflict));
    } else {
      admitted.push_back(&kernel);
    }
  }
  std::vector<Emitted> kept;
  kept.reserve(admitted.size());
  for (Emitted* kernel : admitted) kept.push_back(std::move(*kernel));
  kernels = std::move(kept);
}

}  // namespace spate::driver
