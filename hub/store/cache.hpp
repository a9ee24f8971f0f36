#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace spate::hub {

/// "name" or "owner/name", by Hugging Face's rules.
bool is_repository_id(std::string_view id);
/// A Git hash: a commit, or the name of a small file's blob.
bool is_sha1(std::string_view text);
bool is_sha256(std::string_view text);

/// One repository's part of the Hugging Face cache:
///
///     models--OWNER--NAME/blobs/HASH                a file's content
///                         snapshots/COMMIT/FILE     a link to its blob
///                         .no_exist/COMMIT/FILE     says that the commit has no such file
///                         refs/REVISION             holds a commit
///     .locks/models--OWNER--NAME/HASH.lock          held while the blob is written
///
/// Every name is checked here before it becomes part of a path.
class RepositoryCache {
 public:
  RepositoryCache(const std::filesystem::path& cache, const std::string& repository);

  const std::filesystem::path& folder() const { return folder_; }
  const std::filesystem::path& locks() const { return locks_; }

  std::optional<std::string> commit_of(const std::string& revision) const;
  void set_commit(const std::string& revision, const std::string& commit) const;

  std::filesystem::path snapshot(const std::string& commit) const;
  std::filesystem::path blob(const std::string& hash) const;
  std::filesystem::path lock_file(const std::string& hash) const;

  bool has(const std::string& commit, std::string_view file) const;
  void link(const std::string& commit, std::string_view file, const std::string& hash) const;
  bool is_known_absent(const std::string& commit, std::string_view file) const;
  void mark_absent(const std::string& commit, std::string_view file) const;

 private:
  std::filesystem::path ref(const std::string& revision) const;
  std::filesystem::path absence_marker(const std::string& commit, std::string_view file) const;

  std::filesystem::path folder_;
  std::filesystem::path locks_;
};

/// Makes the folders that lead to a file. Throws an Error that names the cause.
void make_parent_folders(const std::filesystem::path& file);

}  // namespace spate::hub
