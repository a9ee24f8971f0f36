#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace spate::cli {

/// Writes several files, all or none. Each is drafted beside its place, and `commit` renames the drafts. Without a
/// commit, or when it fails, everything is as it was. Faults throw an Error that names the file.
class StagedFiles {
 public:
  /// It refuses to replace any of `inputs`.
  explicit StagedFiles(const std::vector<std::string>& inputs);
  ~StagedFiles();
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;

  /// Makes the folders that are missing.
  void add(const std::filesystem::path& path, std::string_view content);
  /// Leaves a file that has this content untouched, so that nothing is rebuilt for it.
  void add_if_changed(const std::filesystem::path& path, std::string_view content);
  void commit();

 private:
  struct Entry {
    std::filesystem::path name;   ///< As the user gave it.
    std::filesystem::path place;  ///< With links followed.
    std::filesystem::path draft;
    std::filesystem::path backup;  ///< What was there before, until every draft is in place.
    bool placed = false;
  };

  std::filesystem::path claim(const std::filesystem::path& path);
  void stage(const std::filesystem::path& path, std::string_view content, bool keep_equal);
  void make_folders(const std::filesystem::path& folder);

  std::set<std::filesystem::path> inputs_;
  std::set<std::filesystem::path> claimed_;
  std::vector<Entry> entries_;
  std::vector<std::filesystem::path> new_folders_;
  /// Devices and pipes, such as /dev/null, with their content: they are written to, never replaced.
  std::vector<std::pair<std::filesystem::path, std::string>> streams_;
};

}  // namespace spate::cli
