#include "spate/hub/store/repository.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <sys/file.h>

#include "spate/compiler/base/fail.hpp"

namespace spate::hub {
namespace {

namespace fs = std::filesystem;

/// The content's hash, without the quotes and the weak marker of an ETag.
std::string hash_in(const HttpResponse& response) {
  std::string tag = response.header(response.headers.contains("x-linked-etag") ? "x-linked-etag" : "etag");
  if (tag.starts_with("W/")) tag.erase(0, 2);
  std::erase(tag, '"');
  return tag;
}

bool describes_file(const HttpResponse& response) { return response.succeeded() || !response.location.empty(); }

/// Takes the lock that huggingface_hub takes. Closing the file, or dying, releases it.
void lock(const Descriptor& file, const fs::path& path, Progress& progress) {
  if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0) return;
  if (errno == EWOULDBLOCK) progress.note("waiting for another program that is downloading it");
  while (::flock(file.get(), LOCK_EX) != 0) {
    if (errno != EINTR) fail("can't lock {}: {}", path.string(), std::strerror(errno));
  }
}

}  // namespace

RemoteRepository::RemoteRepository(const HubSettings& settings, std::string id, FetchOptions options,
                                   std::string_view probe)
    : endpoint_(settings.endpoint),
      id_(std::move(id)),
      options_(std::move(options)),
      cache_(settings.cache, id_),
      http_(endpoint_, settings.token(), options_.stall_timeout) {
  const HttpResponse response = describe(probe, options_.revision);
  if (!describes_file(response)) refused(response, probe);
  commit_ = response.header("x-repo-commit");
  if (!is_sha1(commit_)) {
    fail("{} doesn't answer as a Hugging Face server does: it gives the commit {:?}", endpoint_, commit_.substr(0, 80));
  }
}

std::string RemoteRepository::url_of(std::string_view file, std::string_view revision) const {
  std::string escaped;
  for (const char& letter : revision) escaped += letter == '/' ? "%2F" : std::string_view(&letter, 1);
  return fmt::format("{}/{}/resolve/{}/{}", endpoint_, id_, escaped, file);
}

HttpResponse RemoteRepository::describe(std::string_view file, std::string_view revision) {
  Progress progress(options_.progress, std::string(file), std::nullopt);
  HttpResponse response;
  retry(progress, [&] { response = http_.head(url_of(file, revision)); }, [] { return 0; });
  return response;
}

bool RemoteRepository::fetch(std::string_view file) {
  if (cache_.has(commit_, file)) return true;
  const HttpResponse response = describe(file, commit_);
  if (response.status == 404) {
    cache_.mark_absent(commit_, file);
    return false;
  }
  if (!describes_file(response)) refused(response, file);
  const RemoteFile remote{.name = std::string(file),
                          .hash = hash_in(response),
                          .size = response.number(response.succeeded() ? "content-length" : "x-linked-size")};
  if (!is_sha1(remote.hash) && !is_sha256(remote.hash)) {
    fail("can't verify {}: its ETag {:?} is not a hash", file, remote.hash.substr(0, 80));
  }
  download(remote);
  return true;
}

void RemoteRepository::require(std::string_view file) {
  if (!fetch(file)) throw MissingFile(file);
}

void RemoteRepository::download(const RemoteFile& file) {
  Progress progress(options_.progress, file.name, file.size);
  const fs::path blob = cache_.blob(file.hash);
  const fs::path lock_path = cache_.lock_file(file.hash);
  make_parent_folders(blob);
  make_parent_folders(lock_path);
  const Descriptor lock_file(lock_path, O_RDWR | O_CREAT);
  lock(lock_file, lock_path, progress);

  if (std::error_code ignored; !fs::exists(blob, ignored)) {
    PartialBlob partial(blob);
    if (file.size && partial.size() > *file.size) partial.clear();
    const auto complete = [&] {
      progress.start(partial.size());
      retry(progress, [&] { receive(file, partial, progress); }, [&] { return partial.size(); });
      return partial.hash();
    };
    const bool resumed = partial.size() > 0;
    std::string hash = complete();
    if (hash != file.hash && resumed) {
      progress.note("the part from before was damaged");
      partial.clear();
      hash = complete();
    }
    if (hash != file.hash) {
      partial.discard();
      fail("{} arrived damaged: its hash is {}, and should be {}", file.name, hash, file.hash);
    }
    partial.publish();
  }
  cache_.link(commit_, file.name, file.hash);
}

void RemoteRepository::receive(const RemoteFile& file, PartialBlob& partial, Progress& progress) {
  const uint64_t offset = partial.size();
  if (offset == file.size) return;
  bool started = false;
  const auto sink = [&](const HttpResponse& response, std::string_view bytes) {
    if (!std::exchange(started, true)) {
      if (response.status != 206) {
        partial.clear();  // The server ignored the range.
      } else if (!response.header("content-range").starts_with(fmt::format("bytes {}-", offset))) {
        partial.clear();
        throw TransientError("the server sent another part of the file than was asked for");
      }
    }
    if (file.size && partial.size() + bytes.size() > *file.size) {
      partial.discard();
      fail("{} is longer than the {} bytes that the server announced", file.name, *file.size);
    }
    partial.append(bytes);
    progress.update(partial.size());
  };
  const HttpResponse response = http_.get(url_of(file.name, commit_), offset, sink);
  if (response.status == 416 && offset > 0) return;  // There is no more; the hash will tell.
  if (!response.succeeded()) refused(response, file.name);
  if (file.size && partial.size() < *file.size) {
    throw TransientError(fmt::format("it ended after {} of {} bytes", partial.size(), *file.size));
  }
}

void RemoteRepository::retry(Progress& progress, const std::function<void()>& attempt,
                             const std::function<uint64_t()>& position) const {
  uint64_t furthest = position();
  for (int failures = 0;;) {
    try {
      return attempt();
    } catch (const TransientError& error) {
      failures = position() > furthest ? 0 : failures + 1;
      furthest = std::max(furthest, position());
      if (failures >= options_.attempts) throw;
      progress.note(fmt::format("{}; trying again", error.what()));
      std::this_thread::sleep_for(options_.retry_delay * (1 << std::clamp(failures - 1, 0, 6)));
    }
  }
}

void RemoteRepository::refused(const HttpResponse& response, std::string_view file) const {
  const std::string code = response.header("x-error-code");
  if (code == "GatedRepo") fail("it is gated: accept its terms at {}/{}, and set HF_TOKEN", endpoint_, id_);
  if (code == "RevisionNotFound") fail("the repository has no revision '{}'", options_.revision);
  if (code == "EntryNotFound") throw MissingFile(file);
  // The server doesn't tell a private repository from a missing one.
  if (commit_.empty() && (response.status == 401 || response.status == 403 || response.status == 404)) {
    fail(
        "there is no such folder, and {} offers no such repository (status {}): check the spelling, or set HF_TOKEN "
        "to a valid token if it is private",
        endpoint_, response.status);
  }
  fail("the server answered with status {} for {}", response.status, file);
}

}  // namespace spate::hub
