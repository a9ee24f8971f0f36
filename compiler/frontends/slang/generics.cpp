#include "spate/compiler/frontends/slang/generics.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/frontends/slang/settable.hpp"

namespace spate::slang_frontend {
namespace {

constexpr auto kScalarSpellings = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"f32", "float"},
    {"f16", "half"},
    {"bf16", "BFloat16"},
    {"i32", "int"},
    {"u32", "uint"},
    {"i64", "int64_t"},
    {"u64", "uint64_t"},
    {"u16", "uint16_t"},
    {"u8", "uint8_t"},
});

using Settings = std::vector<std::pair<std::string, std::string>>;

const std::string* last_setting(const Settings& settings, std::string_view name) {
  const auto found = std::ranges::find_last(settings, name, &Settings::value_type::first);
  return found.empty() ? nullptr : &found.front().second;
}

struct GenericParameter {
  std::string name;
  bool is_type = false;
};

std::vector<GenericParameter> generic_parameters(slang::IEntryPoint& entry) {
  auto* function = reinterpret_cast<SlangReflectionFunction*>(entry.getFunctionReflection());
  SlangReflectionGeneric* generic = SPATE_SLANG(spReflectionFunction_GetGenericContainer)(function);
  if (generic == nullptr) return {};
  std::vector<std::string> types(SPATE_SLANG(spReflectionGeneric_GetTypeParameterCount)(generic));
  std::vector<std::string> values(SPATE_SLANG(spReflectionGeneric_GetValueParameterCount)(generic));
  for (unsigned index = 0; index < types.size(); ++index) {
    types[index] = variable_name(SPATE_SLANG(spReflectionGeneric_GetTypeParameter)(generic, index));
  }
  for (unsigned index = 0; index < values.size(); ++index) {
    values[index] = variable_name(SPATE_SLANG(spReflectionGeneric_GetValueParameter)(generic, index));
  }
  // Only the declaration has the two kinds in their order.
  std::vector<GenericParameter> parameters;
  SlangReflectionDecl* declaration = SPATE_SLANG(spReflectionGeneric_asDecl)(generic);
  for (unsigned index = 0; index < SPATE_SLANG(spReflectionDecl_getChildrenCount)(declaration); ++index) {
    const char* name =
        SPATE_SLANG(spReflectionDecl_getName)(SPATE_SLANG(spReflectionDecl_getChild)(declaration, index));
    if (name == nullptr) continue;
    const bool is_type = std::ranges::contains(types, name);
    if (is_type || std::ranges::contains(values, name)) parameters.push_back({name, is_type});
  }
  return parameters;
}

/// Slang's parser of lone expressions crashes on one that is cut short, and at a parenthesis.
bool is_spelt_with(std::string_view text, std::string_view marks) {
  const auto is_word_letter = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  return !text.empty() && (is_word_letter(text.back()) || text.back() == '>' || text.back() == '_') &&
         std::ranges::count(text, '<') == std::ranges::count(text, '>') &&
         std::ranges::all_of(text, [&](char letter) { return is_word_letter(letter) || marks.contains(letter); });
}

/// The source's own type of that name, or else Slang's scalar.
std::string type_for(const Program& program, const std::string& dtype) {
  auto* layout = reinterpret_cast<SlangReflection*>(program.module.getLayout());
  if (layout != nullptr && is_spelt_with(dtype, "_") &&
      SPATE_SLANG(spReflection_FindTypeByName)(layout, dtype.c_str()) != nullptr)
    return dtype;
  for (const auto& [name, spelling] : kScalarSpellings) {
    if (name == dtype) return std::string(spelling);
  }
  fail("the dtype {:?} names no type; declare a struct or a typealias called {}", dtype, dtype);
}

std::string_view text_from(const Span& span) {
  const std::string_view line = span.line != 0 ? span.file->line(span.line) : "";
  if (span.column == 0 || span.column > line.size()) return "";
  const std::string_view text = span.file->text();
  return text.substr(line.data() - text.data() + span.column - 1);
}

std::vector<std::string> listed_words(std::string_view list) {
  std::vector<std::string> words;
  for (size_t at = list.find_first_not_of(", "); at != std::string_view::npos;) {
    const size_t end = list.find_first_of(", ", at);
    words.emplace_back(list.substr(at, end - at));
    at = list.find_first_not_of(", ", end);
  }
  return words;
}

}  // namespace

std::vector<Instance> instances_of(const Program& program, slang::IEntryPoint& entry, const Reflection& reflection,
                                   const Options& options) {
  const SlangInt open = entry.getSpecializationParamCount();
  if (open == 0) return std::vector<Instance>(1);
  const std::vector<GenericParameter> parameters = generic_parameters(entry);
  if (std::ssize(parameters) != open) {
    fail("the entry point {:?} has a parameter whose type is an interface or a pack; use a generic type",
         reflection.name);
  }
  const auto is_set = [&](const GenericParameter& one) { return last_setting(options.defines, one.name) != nullptr; };
  const auto typed = std::ranges::find_if(parameters, [&](const auto& one) { return one.is_type && !is_set(one); });
  const std::string* list = last_setting(options.attributes, "dtype");
  if (list == nullptr) list = last_setting(reflection.attributes, "dtype");

  std::vector<Instance> instances;
  if (typed != parameters.end() && list != nullptr) {
    for (std::string& dtype : listed_words(*list)) instances.push_back({.dtype = std::move(dtype)});
  }
  if (instances.empty()) instances.emplace_back();
  const std::map<std::string, std::string> defaults = generic_defaults(text_from(reflection.span));
  for (Instance& instance : instances) {
    for (const GenericParameter& parameter : parameters) {
      const std::string& name = parameter.name;
      if (!instance.dtype.empty() && name == typed->name) {
        instance.arguments.push_back(type_for(program, instance.dtype));
      } else if (is_set(parameter)) {
        instance.arguments.push_back(*last_setting(options.defines, name));
      } else if (defaults.contains(name) && !defaults.at(name).empty()) {
        instance.arguments.push_back(defaults.at(name));
      } else {
        const bool could_be_listed = typed != parameters.end() && name == typed->name;
        fail("the generic parameter {0} of {1:?} has no value; {2}, or pass -D {0}=...", name, reflection.name,
             could_be_listed ? R"(list its types, as in [dtype("f32, f16")])" : "give it a default");
      }
    }
  }
  return instances;
}

Owned<slang::IComponentType> instantiate(slang::IEntryPoint& entry, const Instance& instance) {
  if (instance.arguments.empty()) return nullptr;
  for (const std::string& text : instance.arguments) {
    if (!is_spelt_with(text, "_.,<>+-*/ \t\r\n")) {
      fail("the generic argument {:?} must be a type, or a number with no parentheses", text);
    }
  }
  std::vector<slang::SpecializationArg> arguments(instance.arguments.size());
  std::ranges::transform(instance.arguments, arguments.begin(),
                         [](const std::string& text) { return slang::SpecializationArg::fromExpr(text.c_str()); });
  Owned<slang::IComponentType> result;
  Owned<ISlangBlob> messages;
  const SlangResult status =
      entry.specialize(arguments.data(), std::ssize(arguments), std::out_ptr(result), std::out_ptr(messages));
  if (SLANG_SUCCEEDED(status) && result) return result;
  // These messages don't come in the machine-readable form. Each starts as in "error[E38029]: ".
  std::string_view cause = bytes_of(messages);
  cause = cause.substr(0, cause.find('\n'));
  if (const size_t start = cause.find(": "); start != std::string_view::npos) cause.remove_prefix(start + 2);
  fail("<{}> doesn't suit the entry point's generic parameters{}{}", fmt::join(instance.arguments, ", "),
       cause.empty() ? "" : ": ", cause);
}

}  // namespace spate::slang_frontend
