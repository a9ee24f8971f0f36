#include "spate/dsl/lower/tunings.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "spate/dsl/check/operations.hpp"
#include "spate/dsl/lower/evaluator.hpp"
#include "spate/dsl/syntax/limits.hpp"

namespace spate::dsl {

int64_t Tunables::value_of(const Tunable& tunable, const Operand& operand) {
  const std::optional<bool> truth = operand.item.truth();
  if (tunable.is_bool && truth) return *truth ? 1 : 0;
  const std::optional<Wide> number = operand.item.integer();
  if (!tunable.is_bool && number && fits(*number, Scalar::I64)) return static_cast<int64_t>(*number);
  context_.fault(operand.span, fmt::format("the tunable `{}` takes {}, not {}", tunable.name,
                                           tunable.is_bool ? "bools" : "integers", context_.show(operand.item)));
}

Item Tunables::call(const Span& span, std::span<const Operand> candidates) {
  if (field.empty()) {
    context_.fault(span, "a tunable can stand only in a kernel's own field",
                   "write `name: shader.tunable(...)` in the kernel or a base, and read it as `self.name`");
  }
  expect_arguments(context_, span, "shader.tunable", candidates.size(), 1, limits::kTunings);
  if (std::ranges::contains(found_, field, &Tunable::name)) {
    context_.fault(span, fmt::format("the field `{}` holds a second tunable", field), "give each a field of its own");
  }
  Tunable tunable{.name = field, .span = span, .is_bool = candidates[0].item.truth().has_value()};
  for (const Operand& candidate : candidates) {
    const int64_t value = value_of(tunable, candidate);
    if (std::ranges::contains(tunable.candidates, value)) {
      context_.fault(candidate.span, fmt::format("this lists {} twice", context_.show(candidate.item)));
    }
    tunable.candidates.push_back(value);
  }
  if (const auto given = context_.program.defines().find(field); given != context_.program.defines().end()) {
    tunable.pinned = value_of(tunable, {evaluator_.definition(*given->second, span), span});
  }

  int64_t value = tunable.pinned.value_or(tunable.candidates[0]);
  if (tuning != nullptr && !tunable.pinned) {
    const auto chosen = std::ranges::find(tuning->constants, field, &TunedConstant::name);
    if (chosen == tuning->constants.end() || !std::ranges::contains(tunable.candidates, chosen->value)) {
      context_.fault(span, fmt::format("the candidates of `{}` depend on another tunable", field),
                     "give it all its values, and list the combinations in `tunings`");
    }
    value = chosen->value;
  }
  found_.push_back(tunable);
  if (tunable.is_bool) return literal_from(value != 0);
  const auto* typed = candidates[0].item.as<ir::Literal>();
  if (typed == nullptr) return Integer{value};
  if (!fits(value, typed->scalar)) {
    context_.fault(span,
                   fmt::format("the tunable `{}` is {}, which can't hold {}", field, name_of(typed->scalar), value));
  }
  return literal_from(value, typed->scalar);
}

Tunables::Values Tunables::read_entry(const Operand& entry) {
  const auto* object = entry.item.as<const Object*>();
  if (object == nullptr) {
    context_.fault(entry.span, "each of `tunings` is an object, but one is " + context_.describe(entry.item),
                   fmt::format("write `{{{}: {}}}`", found_[0].name, found_[0].candidates[0]));
  }
  Values values;
  std::vector<std::string> names;
  for (const Tunable& tunable : found_) {
    values.push_back(tunable.pinned.value_or(tunable.candidates[0]));
    names.emplace_back(tunable.name);
  }
  for (const Field& given : (*object)->fields()) {
    const auto tunable = std::ranges::find(found_, given.name.text, &Tunable::name);
    if (tunable == found_.end()) {
      // An error in that field may have hidden its tunable.
      if (context_.faults() > 0 && context_.kernel->find(given.name.text) != nullptr) context_.abandon();
      const std::string guess = suggest(given.name.text, names);
      context_.fault(given.name.span, fmt::format("`{}` is not a tunable of this kernel", given.name.text),
                     guess.empty() ? fmt::format("its tunables are {}", fmt::join(names, ", ")) : guess);
    }
    const Operand operand{evaluator_.field(**object, given.name), given.value->span};
    const int64_t value = value_of(*tunable, operand);
    if (!std::ranges::contains(tunable->candidates, value)) {
      context_.fault(operand.span,
                     fmt::format("{} is not a candidate of `{}`", context_.show(operand.item), tunable->name), "",
                     {{tunable->span, "its candidates are here"}});
    }
    values[tunable - found_.begin()] = tunable->pinned.value_or(value);
  }
  return values;
}

std::vector<Tunables::Values> Tunables::all_combinations() {
  std::vector<Values> combinations(1);
  for (const Tunable& tunable : found_) {
    std::vector<Values> longer;
    for (const Values& start : combinations) {
      for (const int64_t value : tunable.pinned ? Values{*tunable.pinned} : tunable.candidates) {
        longer.emplace_back(start).push_back(value);
      }
    }
    if (longer.size() > limits::kTunings) {
      context_.fault(tunable.span, fmt::format("with this, the kernel has over {} tunings", limits::kTunings),
                     "list the combinations worth trying in `tunings: [{...}, {...}]`");
    }
    combinations = std::move(longer);
  }
  return combinations;
}

std::vector<Tuning> Tunables::expand(const std::optional<Operand>& listed) {
  const auto position = [&](const Tunable& tunable) { return context_.kernel->find(tunable.name); };
  std::ranges::sort(found_, {}, position);

  const List* list = listed ? listed->item.as<List>() : nullptr;
  if (listed && list == nullptr) {
    context_.fault(listed->span, "`tunings` is a list of objects, but this is " + context_.describe(listed->item));
  }
  if (list != nullptr && list->elements->size() > limits::kTunings) {
    context_.fault(listed->span,
                   fmt::format("this lists {} tunings; the limit is {}", list->elements->size(), limits::kTunings));
  }
  std::vector<Values> rows;
  if (list == nullptr || list->elements->empty()) {
    rows = all_combinations();
  } else {
    for (const Item& element : *list->elements) {
      Values row = read_entry({element, listed->span});
      if (!std::ranges::contains(rows, row)) rows.push_back(std::move(row));
    }
  }
  std::ranges::stable_partition(rows, [&](const Values& row) {
    return std::ranges::equal(row, found_, {}, {},
                              [](const Tunable& one) { return one.pinned.value_or(one.candidates[0]); });
  });

  std::vector<Tuning> tunings;
  for (const Values& row : rows) {
    Tuning made{.rank = static_cast<uint32_t>(tunings.size())};
    for (size_t at = 0; at < row.size(); ++at) made.constants.push_back({std::string(found_[at].name), row[at]});
    tunings.push_back(std::move(made));
  }
  return tunings;
}

}  // namespace spate::dsl
