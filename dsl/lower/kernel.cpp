#include "spate/dsl/lower/kernel.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include <fmt/format.h>

#include "spate/compiler/base/text.hpp"
#include "spate/compiler/base/workgroup.hpp"
#include "spate/compiler/ir/matrix_typing.hpp"
#include "spate/dsl/check/values.hpp"
#include "spate/dsl/syntax/limits.hpp"

namespace spate::dsl {
namespace {

constexpr std::array<std::string_view, 3> kSizeFields{"workgroup_size", "workgroup_size_y", "workgroup_size_z"};

std::optional<std::string> given_attribute(const Options& options, std::string_view name) {
  std::optional<std::string> last;
  for (const auto& [given, value] : options.attributes) {
    if (given == name) last = value;
  }
  return last;
}

/// Whether the name is the setting's but for case, underscores, or the axis that `workgroup_size` leaves out.
bool looks_like(std::string_view name, std::string_view setting) {
  const auto letters = [](std::string_view word) {
    std::string kept;
    for (const unsigned char letter : word) {
      if (letter != '_') kept += static_cast<char>(std::tolower(letter));
    }
    return kept;
  };
  return letters(name) == letters(setting) || letters(name) == letters(setting) + 'x';
}

}  // namespace

KernelCompiler::KernelCompiler(const Program& program, const KernelSource& source, const Options& options)
    : source_(source), options_(options), context_(program, options.observer) {
  context_.kernel_key = source.key.text;
  context_.module.span = source.key.span;
  context_.module.attributes.kernel_name = source.key.text;
}

void KernelCompiler::attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (const Abandoned&) {
    return;
  }
}

Item KernelCompiler::source_value() {
  return source_.holder != nullptr ? evaluator_.field(*source_.holder, source_.key)
                                   : evaluator_.definition(*source_.definition, source_.key.span);
}

bool KernelCompiler::find_object() {
  Item item;
  attempt([&] { item = source_value(); });
  const auto* found = item.as<const Object*>();
  if (found == nullptr || (*found)->broken) return false;
  const Object& object = **found;
  if (object.find("main") == nullptr) {
    if (source_.holder == nullptr) return false;
    std::vector<std::string> names;
    for (const Field& field : object.fields()) names.emplace_back(field.name.text);
    const auto typo = closest_word("main", names);
    context_.report({.span = source_.key.span,
                     .message = fmt::format("the kernel `{}` has no `main`", source_.key.text),
                     .help = typo ? fmt::format("is `{}` meant to be `main`?", *typo)
                                  : "an object that is only a base belongs in a `let`, above the kernels"});
    return false;
  }
  context_.kernel = &object;
  for (const std::string_view name : kSizeFields) {
    if (object.find(name) == nullptr) evaluator_.assume(object, name, Integer{1});
  }
  return true;
}

std::optional<Operand> KernelCompiler::own_field(std::string_view name) {
  const Field* found = context_.kernel->find(name);
  if (found == nullptr) return std::nullopt;
  return Operand{evaluator_.field(*context_.kernel, found->name), found->value->span};
}

std::vector<std::optional<std::string>> KernelCompiler::dtypes_of(const Operand& field) {
  if (const auto* one = field.item.as<Text>()) return {std::string(one->value)};
  const auto* list = field.item.as<List>();
  if (list == nullptr) return {std::nullopt};
  if (list->elements->empty() || list->elements->size() > limits::kDtypes) {
    context_.fault(field.span, fmt::format("a list of dtypes has 1 to {}, but this has {}", limits::kDtypes,
                                           list->elements->size()));
  }
  std::vector<std::optional<std::string>> dtypes;
  for (const Item& element : *list->elements) {
    std::optional<std::string> dtype(expect_text(context_, {element, field.span}, "each dtype"));
    if (std::ranges::contains(dtypes, dtype)) context_.fault(field.span, fmt::format("this lists {:?} twice", *dtype));
    dtypes.push_back(std::move(dtype));
  }
  return dtypes;
}

std::vector<std::optional<std::string>> KernelCompiler::find_dtypes() {
  try {
    if (!find_object()) return {};
    if (auto given = given_attribute(options_, "dtype")) return {std::move(given)};
    const std::optional<Operand> field = own_field("dtype");
    if (!field) return {std::nullopt};
    return dtypes_of(*field);
  } catch (const Abandoned&) {
    return {};
  } catch (const Exhausted&) {
    return {};
  }
}

void KernelCompiler::set_attribute(std::string_view name, std::string_view value, const Span& span) {
  try {
    context_.module.attributes.set(name, value);
  } catch (const Error& error) {
    context_.report({.span = span, .message = error.what()});
  }
}

void KernelCompiler::declare(const Field& field) {
  const std::string_view name = field.name.text;
  const Operand held = *own_field(name);
  if (const auto* text = held.item.as<Text>()) {
    if (Attributes::has(name) && !given_attribute(options_, name)) set_attribute(name, text->value, held.span);
  } else if (const std::optional<Wide> number = held.item.integer(); number && name == "preference") {
    if (!given_attribute(options_, name)) set_attribute(name, to_text(*number), held.span);
  } else if (held.item.is<Grid>() && name != "grid") {
    context_.warn(field.name.span, fmt::format("`{}` holds a grid, but only the field `grid` is the kernel's", name));
  } else if (const auto* resource = held.item.as<Resource>(); resource != nullptr && resource->name == name) {
    context_.spend(field.name.span, context_.globals.size() / 4);
    context_.globals[name] =
        context_.builder.add_global({.name = std::string(name),
                                     .space = resource->space,
                                     .type = resource->type,
                                     .writable = resource->writable && resource->space == ir::Space::Buffer,
                                     .span = field.name.span});
  }
}

/// Any name makes a constant, so a misspelt setting would silently leave the default in force.
void KernelCompiler::warn_of_misspelt_settings() {
  const Object& kernel = *context_.kernel;
  for (const std::string_view setting : {"workgroup_size", "precise_math", "kernel_name", "tile_stages", "tune_by"}) {
    if (kernel.find(setting) != nullptr) continue;
    for (const Field& field : kernel.fields()) {
      const std::string_view name = field.name.text;
      if (!looks_like(name, setting)) continue;
      context_.warn(field.name.span, fmt::format("`{}` is an ordinary field, and sets nothing", name),
                    fmt::format("did you mean `{}`?", setting));
    }
  }
}

void KernelCompiler::settle_attributes() {
  ir::Module& module = context_.module;
  for (const auto& [name, value] : options_.attributes) set_attribute(name, value, {});
  // The key is the default name, and is held to the same rules.
  set_attribute("kernel_name", std::string(module.attributes.kernel_name), module.span);
  if (!module.attributes.dtype.empty()) return;
  const auto first = std::ranges::find(module.globals, ir::Space::Buffer, &ir::Global::space);
  module.attributes.dtype =
      name_of(first != module.globals.end() ? module.types.first_scalar(first->type) : Scalar::F32);
}

void KernelCompiler::read_workgroup_size() {
  auto& size = context_.module.workgroup_size;
  Span last;
  for (size_t axis = 0; axis < size.size(); ++axis) {
    const std::optional<Operand> given = own_field(kSizeFields[axis]);
    if (!given) continue;
    size[axis] = expect_count(context_, *given, fmt::format("`{}`", kSizeFields[axis]), 1, kMostInvocations);
    last = given->span;
  }
  const uint64_t invocations = uint64_t{size[0]} * size[1] * size[2];
  if (invocations <= kMostInvocations) return;
  context_.fault(last, fmt::format("a workgroup of {} x {} x {} has {} invocations; the limit is {}", size[0], size[1],
                                   size[2], invocations, kMostInvocations));
}

void KernelCompiler::read_float_mode() {
  const std::optional<Operand> precise = own_field("precise_math");
  const std::optional<Operand> fast = own_field("fast_math");
  const bool is_precise = precise && precise->item.truth() == true;
  const bool is_fast = fast && fast->item.truth() == true;
  if (is_precise && is_fast) {
    context_.fault(fast->span, "a kernel can't have both `fast_math` and `precise_math`", "set one of them to false",
                   {{precise->span, "`precise_math` is set here"}});
  }
  context_.module.float_mode = is_precise ? FloatMode::Exact : is_fast ? FloatMode::Fast : FloatMode::Default;
}

void KernelCompiler::read_tile_stages() {
  const std::optional<Operand> stages = own_field("tile_stages");
  if (stages) context_.module.tile_stages = expect_count(context_, *stages, "`tile_stages`", 1, ir::kMostTileStages);
}

void KernelCompiler::lower_code() {
  attempt([&] {
    // Any other field of this name is an ordinary one.
    const std::optional<Operand> field = own_field("guard");
    const Function* guard = field ? field->item.as<Function>() : nullptr;
    if (guard == nullptr || !guard->source->parameters.empty()) return;
    context_.module.guard = evaluator_.lower_guard(*guard, field->span);
  });
  attempt([&] {
    const std::optional<Operand> grid = own_field("grid");
    if (grid && grid->item.is<Grid>()) context_.module.grid = evaluator_.lower_grid(*grid->item.as<Grid>());
  });
  attempt([&] {
    const Operand main = *own_field("main");
    if (!main.item.is<Function>()) {
      context_.fault(main.span, "`main` must be a function, but this is " + context_.describe(main.item));
    }
    context_.module.entry = evaluator_.lower_entry(*main.item.as<Function>());
  });
}

bool KernelCompiler::is_wanted() const { return !options_.wanted || options_.wanted(context_.module.attributes); }

std::optional<ir::Module> KernelCompiler::compile(const std::optional<std::string>& dtype, bool has_siblings,
                                                  const Tuning* tuning) {
  Tunables& tunables = evaluator_.tunables();
  tunables.tuning = tuning;
  if (tuning != nullptr) {
    context_.module.attributes.tuned = tuning->constants;
    context_.module.attributes.tuning_rank = tuning->rank;
  }
  context_.dtype = dtype;
  context_.has_sibling_dtypes = has_siblings;
  try {
    if (!find_object()) return std::nullopt;
    attempt([&] {
      const std::optional<Operand> field = dtype ? own_field("dtype") : std::nullopt;
      const bool is_ordinary = field && !field->item.is<Text>() && !field->item.is<List>();
      if (dtype && !is_ordinary) evaluator_.assume(*context_.kernel, "dtype", Text{*context_.dtype});
    });
    for (const Field& field : context_.kernel->fields()) attempt([&] { declare(field); });
    settle_attributes();
    if (tuning == nullptr && !tunables.empty()) {
      attempt([&] { tunings_ = tunables.expand(own_field("tunings")); });
      return std::nullopt;
    }
    rejected_ = !is_wanted();
    if (*rejected_) return std::nullopt;
    warn_of_misspelt_settings();
    attempt([&] { read_workgroup_size(); });
    attempt([&] { read_float_mode(); });
    attempt([&] { read_tile_stages(); });
    lower_code();
  } catch (const Exhausted&) {
    return std::nullopt;
  }
  if (context_.faults() > 0) return std::nullopt;
  return std::move(context_.module);
}

std::vector<Diagnostic> KernelCompiler::take_diagnostics() {
  std::vector<Diagnostic> found = context_.take_diagnostics();
  // Each tuning finds its own, and the defaults together need not be one.
  if (!tunings_.empty()) return {};
  if (const Attributes& attributes = context_.module.attributes; !attributes.tuned.empty()) {
    const std::string id = attributes.id();
    for (Diagnostic& one : found) one.notes.push_back({.message = "in the tuning " + id.substr(id.rfind('/') + 1)});
  }
  if (!rejected_ && context_.faults() > 0) rejected_ = !is_wanted();
  if (rejected_ == true) found.clear();
  return found;
}

}  // namespace spate::dsl
