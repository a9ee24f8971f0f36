#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "spate/dsl/editor/workspace.hpp"

namespace spate::lsp {

using Json = nlohmann::json;

/// The open documents, and the protocol's methods on them. Each throws a Json::exception for wrong parameters.
class Session {
 public:
  Session(const dsl::Options& options, std::function<void(Json)> send);

  Json initialize(const Json& params);
  void watch_files() const;

  void open(const Json& params);
  void change(const Json& params);
  void close(const Json& params);
  void reload();
  /// For when a change was lost. Until it has a document's whole text again, it won't format it.
  void doubt_texts();
  /// Of the documents whose diagnostics may have changed. If it is interrupted, the next call goes on.
  void publish_diagnostics(const std::function<bool()>& interrupts);

  Json hover(const Json& params);
  Json definition(const Json& params);
  Json completion(const Json& params);
  Json formatting(const Json& params);

 private:
  struct Document {
    std::filesystem::path path;
    std::string text;
    std::optional<int64_t> version;
    bool is_doubtful = false;
    bool is_due = false;
    Json published;  ///< Its last diagnostics; null after each change of its own.
  };

  void take_text(Document& document, const Json& identifier);
  /// None for a document that isn't open.
  Document* document_of(const Json& params);
  std::optional<dsl::editor::Cursor> cursor_of(const Json& params);
  /// Null for a place that is in no file.
  Json location_of(const Span& span) const;
  Json diagnostics_of(const Document& document, const std::function<bool()>& interrupts);

  std::function<void(Json)> send_;
  dsl::editor::Workspace workspace_;
  std::map<std::string, Document> documents_;  ///< By URI.
  bool shows_markdown_ = true;
  bool can_watch_ = false;
};

}  // namespace spate::lsp
