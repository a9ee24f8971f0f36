#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "spate/compiler/base/error.hpp"
#include "spate/hub/store/cache.hpp"
#include "spate/hub/store/http.hpp"
#include "spate/hub/store/partial_blob.hpp"
#include "spate/hub/store/progress.hpp"
#include "spate/hub/store/settings.hpp"
#include "spate/hub/store/store.hpp"

namespace spate::hub {

/// The repository is there, but not a file that it needs.
class MissingFile : public Error {
 public:
  explicit MissingFile(std::string_view file) : Error("the repository has no " + std::string(file)) {}
};

/// A repository on a Hugging Face server, from which files are brought into the cache. All come from one commit.
class RemoteRepository {
 public:
  /// Finds the commit by asking for `probe`, a file that the repository must have.
  RemoteRepository(const HubSettings& settings, std::string id, FetchOptions options, std::string_view probe);

  const std::string& commit() const { return commit_; }
  /// Puts a file in the commit's snapshot, unless it is there. False when the repository has no such file.
  bool fetch(std::string_view file);
  /// Throws an Error when the repository has no such file.
  void require(std::string_view file);

 private:
  struct RemoteFile {
    std::string name;
    std::string hash;
    std::optional<uint64_t> size;
  };

  std::string url_of(std::string_view file, std::string_view revision) const;
  HttpResponse describe(std::string_view file, std::string_view revision);
  void download(const RemoteFile& file);
  void receive(const RemoteFile& file, PartialBlob& partial, Progress& progress);
  /// Repeats `attempt` after a TransientError, for as long as `position` keeps reaching new heights.
  void retry(Progress& progress, const std::function<void()>& attempt, const std::function<uint64_t()>& position) const;
  [[noreturn]] void refused(const HttpResponse& response, std::string_view file) const;

  std::string endpoint_;
  std::string id_;
  FetchOptions options_;
  RepositoryCache cache_;
  HttpClient http_;
  std::string commit_;
};

}  // namespace spate::hub
