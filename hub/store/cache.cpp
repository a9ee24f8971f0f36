#include "spate/hub/store/cache.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"

namespace spate::hub {
namespace {

namespace fs = std::filesystem;

bool is_hex(std::string_view text, size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// Safe both as a part of a path and as a part of a URL.
bool is_plain_name(std::string_view name) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; };
  return !name.empty() && name.size() <= 200 && name.front() != '.' && std::ranges::all_of(name, plain);
}

bool is_plain_path(std::string_view path) {
  return !path.empty() && std::ranges::all_of(std::views::split(path, '/'),
                                              [](auto part) { return is_plain_name(std::string_view(part)); });
}

std::string_view checked(std::string_view name, bool valid, std::string_view kind) {
  if (!valid) fail("{:?} is not a valid {}", name.substr(0, 200), kind);
  return name;
}

std::string_view checked_file(std::string_view file) { return checked(file, is_plain_path(file), "file name"); }
std::string_view checked_commit(std::string_view commit) { return checked(commit, is_sha1(commit), "commit"); }
std::string_view checked_hash(std::string_view hash) {
  return checked(hash, is_sha1(hash) || is_sha256(hash), "hash of a file");
}

}  // namespace

bool is_sha1(std::string_view text) { return is_hex(text, 40); }
bool is_sha256(std::string_view text) { return is_hex(text, 64); }

bool is_repository_id(std::string_view id) {
  return is_plain_path(id) && std::ranges::count(id, '/') <= 1 && !id.contains("--") && !id.contains("..") &&
         !id.starts_with('-') && !id.ends_with('-') && !id.ends_with('.');
}

void make_parent_folders(const fs::path& file) {
  std::error_code error;
  fs::create_directories(file.parent_path(), error);
  if (error) fail("can't make the folder {}: {}", file.parent_path().string(), error.message());
}

RepositoryCache::RepositoryCache(const fs::path& cache, const std::string& repository) {
  std::string name = fmt::format("models--{}", checked(repository, is_repository_id(repository), "repository id"));
  if (const size_t slash = name.find('/'); slash != std::string::npos) name.replace(slash, 1, "--");
  folder_ = cache / name;
  locks_ = cache / ".locks" / name;
}

fs::path RepositoryCache::ref(const std::string& revision) const {
  return folder_ / "refs" / checked(revision, is_plain_path(revision), "revision");
}

std::optional<std::string> RepositoryCache::commit_of(const std::string& revision) const {
  if (is_sha1(revision)) return revision;
  std::error_code ignored;
  if (!fs::is_regular_file(ref(revision), ignored)) return std::nullopt;
  std::string commit = read_file(ref(revision));
  commit.erase(commit.find_last_not_of(" \r\n") + 1);
  return is_sha1(commit) ? std::optional(commit) : std::nullopt;
}

void RepositoryCache::set_commit(const std::string& revision, const std::string& commit) const {
  if (is_sha1(revision) || commit_of(revision) == commit) return;
  make_parent_folders(ref(revision));
  write_file(ref(revision), checked_commit(commit));
}

fs::path RepositoryCache::snapshot(const std::string& commit) const {
  return folder_ / "snapshots" / checked_commit(commit);
}

fs::path RepositoryCache::blob(const std::string& hash) const { return folder_ / "blobs" / checked_hash(hash); }

fs::path RepositoryCache::lock_file(const std::string& hash) const {
  return locks_ / fmt::format("{}.lock", checked_hash(hash));
}

bool RepositoryCache::has(const std::string& commit, std::string_view file) const {
  std::error_code ignored;
  return fs::is_regular_file(snapshot(commit) / checked_file(file), ignored);
}

void RepositoryCache::link(const std::string& commit, std::string_view file, const std::string& hash) const {
  const fs::path path = snapshot(commit) / checked_file(file);
  make_parent_folders(path);
  std::error_code error;
  if (has(commit, file)) return;
  fs::remove(path, error);  // A link whose blob is gone.
  fs::create_symlink(blob(hash).lexically_relative(path.parent_path()), path, error);
  // On a file system without links, the snapshot holds the file itself.
  if (error && !has(commit, file)) fs::rename(blob(hash), path, error);
  if (!has(commit, file)) fail("can't make {}: {}", path.string(), error.message());
}

fs::path RepositoryCache::absence_marker(const std::string& commit, std::string_view file) const {
  return folder_ / ".no_exist" / checked_commit(commit) / checked_file(file);
}

bool RepositoryCache::is_known_absent(const std::string& commit, std::string_view file) const {
  std::error_code ignored;
  return fs::exists(absence_marker(commit, file), ignored);
}

void RepositoryCache::mark_absent(const std::string& commit, std::string_view file) const {
  make_parent_folders(absence_marker(commit, file));
  write_file(absence_marker(commit, file), "");
}

}  // namespace spate::hub
