#include "spate/dsl/editor/workspace.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "spate/dsl/editor/analysis.hpp"
#include "spate/dsl/editor/completion.hpp"
#include "spate/dsl/editor/hover.hpp"
#include "spate/dsl/editor/mend.hpp"
#include "spate/dsl/syntax/restore.hpp"

namespace spate::dsl::editor {
namespace {

namespace fs = std::filesystem;

// What keeps a large tree from holding up the editor. docs/editors.md gives the last.
constexpr size_t kMostEntries = 50'000;
constexpr size_t kMostCandidates = 500;
constexpr size_t kMostImporters = 8;

/// Breadth first, passing over hidden entries and links to folders.
void add_splash_files(std::set<fs::path>& files, const fs::path& root) {
  std::vector<fs::path> queue{root};
  size_t entries = 0;
  for (size_t next = 0; next < queue.size(); ++next) {
    std::error_code error;
    std::error_code ignored;
    for (fs::directory_iterator entry(queue[next], error), end; entry != end; entry.increment(error)) {
      if (++entries > kMostEntries) return;
      if (entry->path().filename().string().starts_with('.')) continue;
      if (entry->is_directory(ignored) && !entry->is_symlink(ignored)) queue.push_back(entry->path());
      if (entry->path().extension() == ".splash" && entry->is_regular_file(ignored)) files.insert(entry->path());
    }
  }
}

ptrdiff_t parts_shared(const fs::path& one, const fs::path& other) {
  return std::distance(one.begin(), std::ranges::mismatch(one, other).in1);
}

bool leads_to(const Unit* unit, const SourceFile* file, std::set<const Unit*>& seen) {
  if (unit == nullptr || !seen.insert(unit).second) return false;
  return unit->source == file ||
         std::ranges::any_of(unit->imported, [&](const Unit* next) { return leads_to(next, file, seen); });
}

/// Moves a fault of another file to the nearest of its notes in this one, or else to the import that brings it.
Diagnostic anchored(Diagnostic fault, const Unit& unit) {
  const Span origin = fault.span;
  if (origin.file == unit.source) return fault;
  fault.span = {.file = unit.source};
  if (origin.file == nullptr) return fault;
  std::set<const Unit*> seen;
  const auto line =
      std::ranges::find_if(unit.imported, [&](const Unit* one) { return leads_to(one, origin.file, seen); });
  if (line != unit.imported.end()) fault.span = unit.tree->imports[line - unit.imported.begin()].span;
  const auto note = std::ranges::find(fault.notes, unit.source, [](const Note& one) { return one.span.file; });
  if (note != fault.notes.end()) fault.span = note->span;
  fault.notes.insert(fault.notes.begin(), {origin, "it is here"});
  fault.message =
      fmt::format("{}:{}: {}", fs::path(origin.file->path()).filename().string(), origin.line, fault.message);
  return fault;
}

}  // namespace

Workspace::Workspace(Settings settings) : settings_(std::move(settings)) {}
Workspace::~Workspace() = default;

void Workspace::set_text(const fs::path& path, std::string text) {
  const fs::path identity = identity_of(path);
  if (texts_.insert_or_assign(identity, std::move(text)).second) return forget();
  std::erase_if(analyses_, [&](const auto& entry) { return entry.second->unit(identity) != nullptr; });
}

void Workspace::close(const fs::path& path) {
  texts_.erase(identity_of(path));
  forget();
}

void Workspace::forget() {
  analyses_.clear();
  importers_.clear();
}

Analysis& Workspace::analysis(const fs::path& path) {
  const auto known = analyses_.find(path);
  if (known != analyses_.end() && !known->second->is_outdated()) return *known->second;
  auto made = std::make_unique<Analysis>(path, texts_, settings_, Analysis::Kind::Whole);
  return *(analyses_[path] = std::move(made));
}

std::vector<fs::path> Workspace::find_importers(const fs::path& library) {
  std::set<fs::path> files;
  for (const auto& [identity, text] : texts_) files.insert(identity);
  bool is_inside = false;
  for (const fs::path& given : folders) {
    const fs::path folder = identity_of(given / ".");
    is_inside |= !library.lexically_relative(folder).string().starts_with("..");
    add_splash_files(files, folder);
  }
  if (!is_inside) add_splash_files(files, library.parent_path());

  std::vector<fs::path> candidates(files.begin(), files.end());
  std::ranges::stable_sort(candidates, std::greater(), [&](const fs::path& file) {
    return std::pair(texts_.contains(file), parts_shared(file, library));
  });
  candidates.resize(std::min(candidates.size(), kMostCandidates));
  std::vector<fs::path> importers;
  for (const fs::path& file : candidates) {
    if (importers.size() == kMostImporters) break;
    try {
      const Analysis parsed(file, texts_, settings_, Analysis::Kind::Draft);
      if (file != library && parsed.has_kernels() && parsed.unit(library) != nullptr) importers.push_back(file);
    } catch (const std::runtime_error&) {
      continue;  // What can't be read imports nothing.
    }
  }
  return importers;
}

std::vector<fs::path> Workspace::roots_of(const fs::path& path) {
  std::vector<fs::path> roots{path};
  if (analysis(path).has_kernels()) return roots;
  const fs::path library = identity_of(path);
  if (!importers_.contains(library)) importers_[library] = find_importers(library);
  for (const fs::path& importer : importers_[library]) {
    std::error_code ignored;
    if (texts_.contains(importer) || fs::is_regular_file(importer, ignored)) roots.push_back(importer);
  }
  return roots;
}

std::vector<Diagnostic> Workspace::diagnostics(const fs::path& path, const std::function<bool()>& interrupts) {
  std::vector<Diagnostic> found;
  for (const fs::path& root : roots_of(path)) {
    Analysis& whole = analysis(root);
    const Unit* unit = whole.unit(identity_of(path));
    if (unit == nullptr) continue;
    for (const Diagnostic& fault : whole.diagnostics(interrupts)) {
      if (root != path && fault.span.file != unit->source) continue;
      Diagnostic own = anchored(fault, *unit);
      const auto repeats = [&](const Diagnostic& known) {
        return known.span.line == own.span.line && known.span.column == own.span.column && known.message == own.message;
      };
      if (std::ranges::none_of(found, repeats)) found.push_back(std::move(own));
    }
  }
  return found;
}

std::vector<Sighting> Workspace::sightings_at(const Cursor& cursor) {
  std::vector<Sighting> sightings;
  for (const fs::path& root : roots_of(cursor.path)) {
    Analysis& whole = analysis(root);
    const Unit* unit = whole.unit(identity_of(cursor.path));
    if (unit == nullptr) continue;
    const Mention* mention = whole.resolver().outline().mention_at(*unit, cursor.line, cursor.column);
    if (mention != nullptr) sightings.push_back({&whole, mention});
  }
  return sightings;
}

std::optional<Hover> Workspace::hover(const Cursor& cursor) { return hover_over(sightings_at(cursor)); }

std::vector<Span> Workspace::definitions(const Cursor& cursor) {
  std::vector<Span> places;
  for (const auto& [whole, mention] : sightings_at(cursor)) {
    Declarations found;
    // From a field that overrides, to what it overrides.
    if (mention->declares != nullptr && mention->declares->kind == Declaration::Kind::Field) {
      for (const Holder& parent : whole->resolver().parents_of(*mention->around.object)) {
        found.append_range(whole->resolver().members_of(parent, mention->word.text));
      }
    }
    if (found.empty()) found = whole->declarations_of(*mention);
    for (const Declaration* declared : found) {
      const Span place = declared->imported != nullptr ? Span{.file = declared->imported->source} : declared->name.span;
      const auto is_same = [&](const Span& known) {
        return known.line == place.line && known.column == place.column &&
               identity_of(known.file->path()) == identity_of(place.file->path());
      };
      if (std::ranges::none_of(places, is_same)) places.push_back(place);
    }
  }
  return places;
}

Suggestions Workspace::complete(const Cursor& cursor) {
  const std::vector<fs::path> roots = roots_of(cursor.path);
  const fs::path identity = identity_of(cursor.path);
  std::string& text = texts_.at(identity);
  const Mender mender(SourceFile("", text), cursor.line, cursor.column);
  if (!mender.takes_name()) return {};

  for (const std::string& attempt : mender.attempts()) {
    const Restore mended(text, attempt);
    std::deque<Analysis> drafts;
    std::vector<Sighting> sightings;
    for (const fs::path& root : roots) {
      Analysis& draft = drafts.emplace_back(root, texts_, settings_, Analysis::Kind::Draft);
      const Unit* unit = draft.unit(identity);
      const Mention* mention =
          unit != nullptr ? draft.resolver().outline().mention_at(*unit, cursor.line, mender.column()) : nullptr;
      if (mention != nullptr) sightings.push_back({&draft, mention});
      if (sightings.empty()) break;
    }
    if (!sightings.empty()) return suggest_at(sightings, mender.typed());
  }
  if (mender.follows_dot()) return {};
  Analysis& whole = analysis(cursor.path);
  return suggest_names(whole.resolver(), {.unit = &whole.main()});
}

}  // namespace spate::dsl::editor
