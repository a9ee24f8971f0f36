#include "spate/dsl/check/context.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "spate/compiler/base/text.hpp"
#include "spate/dsl/syntax/limits.hpp"
#include "spate/dsl/syntax/restore.hpp"

namespace spate::dsl {
namespace {

/// Keeps both ends of a long chain.
void shorten(std::vector<Note>& notes) {
  constexpr ptrdiff_t kEnd = 4;
  if (std::ssize(notes) <= (2 * kEnd) + 1) return;
  notes[kEnd] = {.message = fmt::format("through {} more", std::ssize(notes) - (2 * kEnd))};
  notes.erase(notes.begin() + kEnd + 1, notes.end() - kEnd);
}

std::string_view describe_resource(const Resource& resource) {
  if (resource.space == ir::Space::Workgroup) return "a workgroup array";
  return resource.space == ir::Space::Uniform ? "a uniform" : "a buffer";
}

}  // namespace

ir::Builder& Context::code(const Span& span) {
  if (in_constant()) {
    fault(span, "this is not known at compile time",
          "a field or a top-level `let` holds a constant; compute run-time values in a function");
  }
  builder.span = span;
  return builder;
}

void Context::splice(ir::BlockId block) {
  std::vector<ir::ValueId>& moved = module[block].values;
  if (moved.empty()) return;
  module[builder.block].values.append_range(moved);
  moved.clear();
}

void Context::add_trail(Diagnostic& diagnostic) const {
  std::vector<Note> notes(trail.rbegin(), trail.rend());
  // What goes wrong in the prelude is the fault of the call that entered it.
  const auto is_users = [&](const Span& span) { return span.file != program.prelude().source; };
  const auto entry = std::ranges::find_if(notes, is_users, &Note::span);
  if (!is_users(diagnostic.span) && entry != notes.end()) {
    diagnostic.notes = {{diagnostic.span, "found here in the prelude, " + entry->message}};
    diagnostic.span = entry->span;
    notes.erase(notes.begin(), entry + 1);
  }
  if (kernel != nullptr) {
    const Span outermost = notes.empty() ? diagnostic.span : notes.back().span;
    std::vector<Object::Parent> path = kernel->path_to(outermost);
    if (path.empty()) path = kernel->path_to(diagnostic.span);
    for (size_t at = path.size(); at-- > 1;) {
      notes.push_back({path[at].span, fmt::format("inherited from `{}`", syntax::text_of(path[at].span))});
    }
    const std::string which = has_sibling_dtypes ? fmt::format(" with dtype {}", dtype.value_or("")) : "";
    if (!path.empty()) {
      notes.push_back({path[0].span, fmt::format("in the kernel `{}`{}, which derives from `{}`", kernel_key, which,
                                                 syntax::text_of(path[0].span))});
    } else if (has_sibling_dtypes || !kernel->encloses(outermost)) {
      notes.push_back({module.span, fmt::format("in the kernel `{}`{}", kernel_key, which)});
    }
  }
  shorten(notes);
  diagnostic.notes.append_range(notes);
}

void Context::report(Diagnostic diagnostic) {
  const bool is_error = diagnostic.severity == Severity::Error;
  if (is_error) ++faults_;
  if (quiet_ || (!is_error && diagnostics_.size() >= limits::kErrors)) return;
  if (is_error && ++errors_ > limits::kErrors) throw Exhausted{};
  add_trail(diagnostic);
  diagnostics_.push_back(std::move(diagnostic));
}

void Context::warn(const Span& span, std::string message, std::string help) {
  report({.severity = Severity::Warning, .span = span, .message = std::move(message), .help = std::move(help)});
}

void Context::fault(const Span& span, std::string message, std::string help, std::vector<Note> notes) {
  report({.span = span, .message = std::move(message), .help = std::move(help), .notes = std::move(notes)});
  throw Abandoned{};
}

void Context::abandon() {
  ++faults_;
  throw Abandoned{};
}

bool Context::quietly(const std::function<void()>& attempt) {
  const Restore uncounted(faults_, 0U);
  const Restore quiet(quiet_, true);
  try {
    attempt();
  } catch (const Abandoned&) {
    return false;
  }
  return faults_ == 0;
}

void Context::exhaust(const Span& span, std::string message, std::string help) {
  const Restore aloud(quiet_, false);
  report({.span = span, .message = std::move(message), .help = std::move(help)});
  throw Exhausted{};
}

void Context::spend(const Span& span, uint64_t steps) {
  steps_ += steps;
  if (steps_ <= limits::kSteps) return;
  exhaust(span, fmt::format("this kernel is too large: compiling it takes more than {} steps", limits::kSteps),
          "unroll less, or call functions with fewer different constants");
}

ir::TypeId Context::type_of(const Item& item) {
  if (const auto* constant = item.as<ir::Literal>()) return module.types.vector(constant->scalar, constant->count);
  if (const auto* value = item.as<Runtime>()) return module[value->id].type;
  if (const auto* constant = item.as<Aggregate>()) return constant->type;
  return {};
}

std::string Context::describe(const Item& item) {
  if (const ir::TypeId type = type_of(item)) return name_of(type);
  if (const auto* place = item.as<Place>()) return name_of(module.type_of(place->pointer).element);
  if (const auto* type = item.as<ir::TypeId>()) return "the type " + name_of(*type);
  if (const auto* resource = item.as<Resource>()) return std::string(describe_resource(*resource));
  if (item.is<Integer>()) return "an integer";
  if (item.is<Real>()) return "a float";
  if (item.is<Text>()) return "a string";
  if (item.is<List>()) return "a list";
  if (item.is<const Object*>()) return "an object";
  if (item.is<Function>() || item.is<Builtin>()) return "a function";
  if (item.is<Namespace>()) return "a module";
  if (item.is<Grid>()) return "a grid";
  if (const auto* word = item.as<MatrixWord>())
    return fmt::format("`shader.{}`, which only `shader.coopmat` takes", word->name);
  return "no value";
}

std::string Context::show(const Item& item) {
  if (const auto* number = item.as<Integer>()) return to_text(number->exact);
  if (const auto* number = item.as<Real>()) return ir::to_text(Scalar::F32, number->in(Scalar::F32).bits[0]);
  if (const auto* constant = item.as<ir::Literal>(); constant != nullptr && constant->count == 1) {
    return ir::to_text(constant->scalar, constant->bits[0]);
  }
  if (const auto* text = item.as<Text>()) return fmt::format("{:?}", text->value);
  if (const auto* type = item.as<ir::TypeId>()) return name_of(*type);
  const auto* resource = item.as<Resource>();
  return resource != nullptr && !resource->name.empty() ? fmt::format("self.{}", resource->name) : describe(item);
}

std::string suggest(std::string_view word, std::span<const std::string> candidates) {
  const auto closest = closest_word(word, candidates);
  return closest ? fmt::format("did you mean `{}`?", *closest) : "";
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace spate::dsl
