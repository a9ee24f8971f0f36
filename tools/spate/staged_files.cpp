#include "staged_files.hpp"

#include <cerrno>
#include <cstdio>
#include <ranges>

#include <unistd.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"

namespace spate::cli {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const fs::path& path) { return fs::weakly_canonical(fs::absolute(path)); }

void write_in_place(const fs::path& path, std::string_view content) {
  std::FILE* file = std::fopen(path.c_str(), "wbe");
  bool written = file != nullptr;
  if (written) {
    written = std::fwrite(content.data(), 1, content.size(), file) == content.size();
    written = std::fclose(file) == 0 && written;
  }
  if (!written) throw std::system_error(errno, std::generic_category());
}

/// Runs a step, and blames its system errors on the user's name for the file rather than on a draft.
template <typename Step>
void writing(const fs::path& name, const Step& step) {
  try {
    step();
  } catch (const std::system_error& error) {
    fail("cannot write {}: {}", name.string(), error.code().message());
  }
}

}  // namespace

StagedFiles::StagedFiles(const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) inputs_.insert(resolved(input));
}

StagedFiles::~StagedFiles() {
  std::error_code ignored;
  for (const Entry& entry : entries_) {
    fs::remove(entry.draft, ignored);
    if (!entry.backup.empty()) {
      fs::rename(entry.backup, entry.place, ignored);
      fs::remove(entry.backup, ignored);  // Renaming one link of a file over another does nothing.
    } else if (entry.placed) {
      fs::remove(entry.place, ignored);
    }
  }
  for (const fs::path& folder : std::views::reverse(new_folders_)) fs::remove(folder, ignored);
}

void StagedFiles::add(const fs::path& path, std::string_view content) {
  writing(path, [&] { stage(path, content, false); });
}

void StagedFiles::add_if_changed(const fs::path& path, std::string_view content) {
  writing(path, [&] { stage(path, content, true); });
}

void StagedFiles::commit() {
  for (const auto& [path, content] : streams_) writing(path, [&] { write_in_place(path, content); });
  for (Entry& entry : entries_) {
    writing(entry.name, [&] {
      if (fs::is_regular_file(entry.place)) {
        // With a second link, a reader never finds the file missing. Not every file system has links.
        const fs::path backup = fs::path(entry.draft).replace_extension(".old");
        std::error_code no_link;
        fs::create_hard_link(entry.place, backup, no_link);
        if (no_link) fs::rename(entry.place, backup);
        entry.backup = backup;
      }
      fs::rename(entry.draft, entry.place);
      entry.placed = true;
    });
  }
  std::error_code ignored;
  for (const Entry& entry : entries_) fs::remove(entry.backup, ignored);
  entries_.clear();
  new_folders_.clear();
  streams_.clear();
}

fs::path StagedFiles::claim(const fs::path& path) {
  fs::path place = resolved(path);
  if (inputs_.contains(place)) fail("cannot write {}: it is one of the inputs", path.string());
  if (!claimed_.insert(place).second) fail("cannot write {}: two outputs have that name", path.string());
  return place;
}

void StagedFiles::stage(const fs::path& path, std::string_view content, bool keep_equal) {
  const fs::file_status status = fs::status(path);
  if (fs::is_directory(status) || !path.has_filename()) fail("cannot write {}: it is a folder", path.string());
  if (fs::is_other(status)) {
    streams_.emplace_back(path, content);
    return;
  }
  const fs::path place = claim(path);
  if (keep_equal && fs::exists(status) && read_file(place) == content) return;
  make_folders(place.parent_path());
  const fs::path draft = place.parent_path() / fmt::format(".spate-{}-{}.new", getpid(), entries_.size());
  entries_.push_back({.name = path, .place = place, .draft = draft});
  write_in_place(draft, content);
  std::error_code no_modes;  // Not every file system has them.
  if (fs::exists(status)) fs::permissions(draft, status.permissions(), no_modes);
}

void StagedFiles::make_folders(const fs::path& folder) {
  if (fs::exists(folder)) return;
  make_folders(folder.parent_path());
  if (fs::create_directory(folder)) new_folders_.push_back(folder);
}

}  // namespace spate::cli
