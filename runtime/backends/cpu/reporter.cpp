#include "spate/runtime/backends/cpu/reporter.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace spate::backends::cpu {
namespace {

/// Keeps the source lines alive, as the error may outlast its kernel.
class KernelFault : public SourceError {
 public:
  KernelFault(const Diagnostic& diagnostic, std::shared_ptr<const Sources> sources)
      : SourceError(diagnostic), sources_(std::move(sources)) {}

 private:
  std::shared_ptr<const Sources> sources_;
};

std::string_view verb(AccessKind kind) {
  constexpr std::array kVerbs{"reads", "writes", "atomically reads", "atomically changes"};
  return kVerbs.at(std::to_underlying(kind));
}

}  // namespace

Groups local_id(const ir::Module& module, uint32_t lane) {
  const auto& size = module.workgroup_size;
  return {lane % size[0], lane / size[0] % size[1], lane / size[0] / size[1]};
}

void Reporter::start_workgroup(const Groups& id) { workgroups_.push_back({phase_, id}); }

void Reporter::end_phase() {
  if (uninitialized_) raise(*uninitialized_);
  ++phase_;
}

std::string Reporter::who(const Access& access) const {
  const auto next = std::ranges::upper_bound(workgroups_, access.phase, {}, &Workgroup::first_phase);
  return fmt::format("invocation ({}) of workgroup ({})", fmt::join(local_id(module_, access.lane), ", "),
                     fmt::join(std::prev(next)->id, ", "));
}

Diagnostic Reporter::at(ir::ValueId instruction, std::string message, std::string help) const {
  Diagnostic diagnostic{.span = module_[instruction].span, .message = std::move(message), .help = std::move(help)};
  for (const ir::ValueId call : std::views::reverse(calls_)) {
    diagnostic.notes.push_back(
        {module_[call].span, fmt::format("in this call of `{}`", module_[module_[call].callee()].name)});
  }
  return diagnostic;
}

void Reporter::raise(const Diagnostic& diagnostic) const {
  // What goes wrong after an uninitialized read may be only its consequence.
  throw KernelFault(uninitialized_.value_or(diagnostic), module_.sources);
}

void Reporter::race(const std::string& place, AccessKind kind, const Access& access, const Conflict& earlier) const {
  const Span other = module_[earlier.access.instruction].span;
  Diagnostic diagnostic =
      at(access.instruction,
         fmt::format("data race on `{}`: {} {} it here, and {} {} it at {}", place, who(access), verb(kind),
                     who(earlier.access), verb(earlier.kind), to_string(other)),
         earlier.access.phase == access.phase
             ? "put a barrier() between the two, give each invocation its own element, or make both atomic"
             : "nothing orders two workgroups; give each its own elements, make both atomic, or use two dispatches");
  diagnostic.notes.push_back({other, "the other access"});
  throw KernelFault(diagnostic, module_.sources);
}

void Reporter::out_of_bounds(ir::ValueId instruction, uint32_t lane, const std::string& name, uint64_t index,
                             uint64_t length) const {
  std::string help;
  if (length == 0) help = "the buffer is empty, or was passed as none";
  if (index > INT32_MAX) help = fmt::format("as an i32 the index is {}", static_cast<int32_t>(index));
  raise(at(instruction,
           fmt::format("index {} is out of bounds for `{}`, whose length is {}, in {}", index, name, length, who(lane)),
           help));
}

void Reporter::divergent_barrier(ir::ValueId barrier, const Lanes& arrived, uint32_t invocations) const {
  uint32_t missing = 0;
  while (missing < arrived.size() && arrived[missing] == missing) ++missing;
  raise(at(barrier,
           fmt::format("only {} of {} invocations reach this barrier: {} does, and {} doesn't", arrived.size(),
                       invocations, who(arrived.front()), who(missing)),
           "every invocation of a workgroup must reach the same barrier(), so none may return or branch round it"));
}

void Reporter::failed_assertion(ir::ValueId assertion, uint32_t lane) const {
  const std::string& text = module_[assertion].name;
  raise(at(assertion, fmt::format("assertion failed in {}{}{}", who(lane), text.empty() ? "" : ": ", text), ""));
}

void Reporter::uninitialized(const std::string& place, const Access& access) {
  if (uninitialized_) return;
  uninitialized_ =
      at(access.instruction, fmt::format("{} reads uninitialized workgroup memory, `{}`", who(access), place),
         "workgroup memory starts with any content; write it first, then call barrier()");
}

}  // namespace spate::backends::cpu
