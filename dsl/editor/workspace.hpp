#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spate/dsl/lower/compile.hpp"

// What an editor asks about Splash files. Nothing here knows a protocol.
namespace spate::dsl::editor {

struct Settings {
  Options options;
  /// Optional. Adds the faults that lie beyond the front end.
  std::function<void(const ir::Module&, Diagnostics&)> check_kernel;
};

/// Counted as in a Span.
struct Cursor {
  std::filesystem::path path;
  uint32_t line = 1;
  uint32_t column = 1;
};

struct Hover {
  Span span;
  std::string code;
  std::string remark;  ///< Plain text, such as the declaration's comment.
};

struct Suggestion {
  enum class Kind : uint8_t { Variable, Constant, Field, Method, Function, Type, Object, Module, Keyword };

  std::string name;
  Kind kind = Kind::Variable;
  std::string detail;
  std::string remark;
};

struct Suggestions {
  std::vector<Suggestion> all;  ///< The likeliest first.
  bool is_partial = false;      ///< More letters may bring others.
};

struct Interrupted {};

class Analysis;
struct Sighting;

/// The files that are open in an editor. A library, which has no kernel, is seen through the files that import it.
/// The spans in a result last until the next call.
class Workspace {
 public:
  explicit Workspace(Settings settings);
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  /// Where a library's importers are looked for; for a library outside them all, it is its own folder.
  std::vector<std::filesystem::path> folders;

  void set_text(const std::filesystem::path& path, std::string text);
  void close(const std::filesystem::path& path);
  /// For when files have come, gone or changed on the disk.
  void forget();

  /// All lie in that file: the fault of an import is put on what leads to it. Throws Interrupted when asked to.
  std::vector<Diagnostic> diagnostics(const std::filesystem::path& path, const std::function<bool()>& interrupts);
  std::optional<Hover> hover(const Cursor& cursor);
  std::vector<Span> definitions(const Cursor& cursor);
  Suggestions complete(const Cursor& cursor);

 private:
  Analysis& analysis(const std::filesystem::path& path);
  /// The file, and then its importers if it is a library.
  std::vector<std::filesystem::path> roots_of(const std::filesystem::path& path);
  std::vector<std::filesystem::path> find_importers(const std::filesystem::path& library);
  std::vector<Sighting> sightings_at(const Cursor& cursor);

  Settings settings_;
  std::map<std::filesystem::path, std::string> texts_;  ///< By their files' identities.
  std::map<std::filesystem::path, std::unique_ptr<Analysis>> analyses_;
  std::map<std::filesystem::path, std::vector<std::filesystem::path>> importers_;
};

}  // namespace spate::dsl::editor
