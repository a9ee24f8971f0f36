#include "spate/dsl/eval/program.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/dsl/prelude/prelude.hpp"
#include "spate/dsl/syntax/limits.hpp"
#include "spate/dsl/syntax/parse.hpp"

namespace spate::dsl {
namespace {

namespace fs = std::filesystem;

/// Drops each `..` unless a link gives it another meaning.
fs::path tidy(const fs::path& path) {
  const fs::path plain = path.lexically_normal();
  return identity_of(plain) == identity_of(path) ? plain : path;
}

}  // namespace

fs::path identity_of(const fs::path& path) {
  std::error_code error;
  const fs::path canonical = fs::weakly_canonical(path, error);
  return error ? path : canonical;
}

const Definition* Unit::find(std::string_view name, size_t position) const {
  const auto found = by_name.find(name);
  if (found == by_name.end()) return nullptr;
  const auto later = std::ranges::lower_bound(found->second, position, {}, &Definition::position);
  return later == found->second.begin() ? *later : *(later - 1);
}

const Definition* Unit::find_used(std::string_view name, size_t position) const {
  for (const std::string_view path : tree->uses) {
    const std::string_view family = path.substr(0, path.rfind('.') + 1);
    const std::string_view last = path.substr(family.size());
    if (last != "*" && last != name) continue;
    if (const Definition* found = find(fmt::format("{}{}", family, name), position)) return found;
  }
  return nullptr;
}

Program::Program(const SourceFile& file, Sources& sources, const Inputs& inputs, Diagnostics& diagnostics)
    : sources_(sources), include_folders_(inputs.include_folders), unsaved_(inputs.unsaved), diagnostics_(diagnostics) {
  const SourceFile& prelude = sources.add("<prelude>", std::string(prelude_text()));
  prelude_ = &add_unit(prelude, syntax::parse(prelude, diagnostics));
  main_ = &add_file(file, identity_of(file.path()));
  for (const auto& [name, value] : inputs.defines) add_define(name, value);
}

void Program::overlook_syntax_errors() {
  for (const Unit& unit : units_) {
    for (syntax::Expression& expression : unit.tree->expressions) {
      if (auto* function = std::get_if<syntax::Function>(&expression.node)) function->broken = false;
      if (auto* object = std::get_if<syntax::Object>(&expression.node)) object->broken = false;
    }
  }
}

const std::string* Program::unsaved_text(const fs::path& path) const {
  if (unsaved_ == nullptr) return nullptr;
  const auto found = unsaved_->find(identity_of(path));
  return found != unsaved_->end() ? &found->second : nullptr;
}

Unit& Program::add_unit(const SourceFile& file, std::unique_ptr<syntax::File> tree) {
  Unit& unit = units_.emplace_back(&file, std::move(tree));
  unit.incomplete = unit.tree->broken;
  for (const syntax::Definition& source : unit.tree->definitions) {
    unit.definitions.push_back({&unit, unit.definitions.size(), &source});
  }
  for (const Definition& definition : unit.definitions) {
    const std::string& name = definition.source->name;
    unit.by_name[name].push_back(&definition);
    for (size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1)) {
      unit.families.insert(name.substr(0, dot));
    }
  }
  return unit;
}

const Unit& Program::add_file(const SourceFile& file, const fs::path& identity) {
  Unit& unit = add_unit(file, syntax::parse(file, diagnostics_));
  unit.identity = identity;
  by_path_[identity] = &unit;
  for (const syntax::Import& line : unit.tree->imports) {
    importing_.emplace_back(&unit, line.span);
    const Unit* imported = resolve(unit, line);
    importing_.pop_back();
    unit.imported.push_back(imported);
    if (imported == nullptr) {
      unit.incomplete = true;
    } else if (!line.alias) {
      unit.incomplete |= imported->incomplete;
      if (!std::ranges::contains(unit.opened, imported)) unit.opened.push_back(imported);
    } else if (unit.aliases.emplace(line.alias->text, imported).first->second != imported) {
      diagnostics_.error(line.alias->span, fmt::format("two imports are called `{}`", line.alias->text));
    }
  }
  return unit;
}

const Unit* Program::resolve(const Unit& importer, const syntax::Import& line) {
  std::vector<std::string> folders{fs::path(importer.source->path()).parent_path().string()};
  folders.insert(folders.end(), include_folders_.begin(), include_folders_.end());
  std::error_code ignored;
  const auto holder = std::ranges::find_if(folders, [&](const std::string& folder) {
    const fs::path candidate = fs::path(folder) / line.path;
    return fs::is_regular_file(candidate, ignored) || unsaved_text(candidate) != nullptr;
  });
  if (holder == folders.end()) {
    std::ranges::replace(folders, std::string(), std::string("."));
    diagnostics_.report({.span = line.span,
                         .message = fmt::format("there is no file {:?} to import", line.path),
                         .help = fmt::format("looked in {}; -I adds a folder", fmt::join(folders, ", "))});
    return nullptr;
  }

  const fs::path path = tidy(fs::path(*holder) / line.path);
  const fs::path identity = identity_of(path);
  if (const auto known = by_path_.find(identity); known != by_path_.end()) {
    auto link = std::ranges::find(importing_, known->second, &std::pair<const Unit*, Span>::first);
    if (link == importing_.end()) return known->second;
    Diagnostic cycle{.span = line.span, .message = fmt::format("importing {:?} makes a cycle", line.path)};
    for (; link + 1 != importing_.end(); ++link) cycle.notes.push_back({link->second, "through this import"});
    diagnostics_.report(std::move(cycle));
    return nullptr;
  }
  try {
    if (importing_.size() > limits::kImportNesting) {
      fail("imports are nested too deeply; the limit is {} levels", limits::kImportNesting);
    }
    if (const std::string* text = unsaved_text(path)) return &add_file(sources_.add(path.string(), *text), identity);
    if (const auto bytes = fs::file_size(path, ignored); !ignored && bytes > limits::kSourceBytes) {
      fail("{:?} has {} bytes; the limit is {}", line.path, bytes, limits::kSourceBytes);
    }
    return &add_file(sources_.load(path.string()), identity);
  } catch (const Error& error) {
    diagnostics_.error(line.span, error.what());
    return nullptr;
  }
}

void Program::add_define(const std::string& name, const std::string& value) {
  // A shell takes the quotes off, so what overrides a string is one.
  const bool overrides_string = std::ranges::any_of(units_, [&](const Unit& unit) {
    const Definition* overridden = unit.find(name);
    return overridden != nullptr && overridden->source->value->as<syntax::String>() != nullptr;
  });
  const bool needs_quotes = overrides_string && !value.starts_with('"');
  const SourceFile& file = sources_.add("-D " + name, needs_quotes ? fmt::format("{:?}", value) : value);
  Unit& unit = add_unit(file, syntax::parse_value(file, diagnostics_));
  unit.definitions[0].from_command_line = true;
  defines_[name] = unit.definitions.data();
}

}  // namespace spate::dsl
