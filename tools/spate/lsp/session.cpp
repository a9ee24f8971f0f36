#include "spate/tools/spate/lsp/session.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/compiler/package/hash.hpp"
#include "spate/compiler/passes/divergent_barriers.hpp"
#include "spate/dsl/eval/program.hpp"
#include "spate/dsl/format/format.hpp"
#include "spate/tools/spate/lsp/document.hpp"

namespace spate::lsp {
namespace {

namespace fs = std::filesystem;
namespace editor = dsl::editor;

/// Null when the path leads nowhere.
const Json& found_at(const Json& json, const char* path) {
  static const Json kNothing;
  const Json::json_pointer pointer(path);
  return json.contains(pointer) ? json[pointer] : kNothing;
}

Position position_in(const Json& json) {
  const auto count = [&](const char* name) {
    return static_cast<uint32_t>(std::clamp<double>(json.at(name).get<double>(), 0, INT32_MAX));
  };
  return {count("line"), count("character")};
}

Json range_between(const Position& start, const Position& end) {
  return {{"start", {{"line", start.line}, {"character", start.character}}},
          {"end", {{"line", end.line}, {"character", end.character}}}};
}

Json range_of(const Span& span) {
  if (span.line == 0) return range_between({}, {});
  const std::string_view line = span.file->line(span.line);
  const size_t start = std::max(span.column, 1U) - 1;
  return range_between({span.line - 1, position_of(line, start).character},
                       {span.line - 1, position_of(line, start + span.length).character});
}

/// The prelude is part of the program, so an editor is shown a copy.
fs::path copy_of_prelude(const SourceFile& prelude) {
  const fs::path path =
      cache_folder() / "prelude" / fmt::format("{:016x}", content_hash(prelude.text())) / "prelude.splash";
  if (fs::exists(path)) return path;
  fs::create_directories(path.parent_path());
  write_file(path, prelude.text());
  fs::permissions(path, fs::perms::owner_read | fs::perms::group_read | fs::perms::others_read);
  return path;
}

/// Keeps the author's words as text. Only `code` stays Markdown, and it can hold nothing else.
std::string as_markdown(std::string_view text) {
  std::string escaped;
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t end = text[at] == '`' ? text.find_first_of("`\n", at + 1) : std::string_view::npos;
    if (end != std::string_view::npos && text[end] == '`' && end > at + 1 && !text.substr(end + 1).starts_with('`')) {
      escaped += text.substr(at, end + 1 - at);
      at = end;
      continue;
    }
    if (std::string_view("\\`*_[]<>#|~&").contains(text[at])) escaped += '\\';
    escaped += text[at];
  }
  return escaped;
}

void check_beyond_the_front_end(const ir::Module& kernel, Diagnostics& diagnostics) {
  passes::warn_of_divergent_barriers(kernel, diagnostics);
  passes::check_uniform_tiles(kernel, diagnostics);
}

}  // namespace

Session::Session(const dsl::Options& options, std::function<void(Json)> send)
    : send_(std::move(send)), workspace_({options, check_beyond_the_front_end}) {}

Json Session::initialize(const Json& params) {
  const auto add_folder = [&](const Json& uri) {
    if (uri.is_string()) workspace_.folders.push_back(path_of(uri.get<std::string>()));
  };
  for (const Json& folder : found_at(params, "/workspaceFolders")) add_folder(found_at(folder, "/uri"));
  if (workspace_.folders.empty()) add_folder(found_at(params, "/rootUri"));
  const Json& formats = found_at(params, "/capabilities/textDocument/hover/contentFormat");
  shows_markdown_ = !formats.is_array() || std::find(formats.begin(), formats.end(), "markdown") != formats.end();
  can_watch_ = found_at(params, "/capabilities/workspace/didChangeWatchedFiles/dynamicRegistration") == true;

  constexpr int kWholeTexts = 1;
  return {{"serverInfo", {{"name", "spate"}}},
          {"capabilities",
           {{"positionEncoding", "utf-16"},
            {"textDocumentSync", {{"openClose", true}, {"change", kWholeTexts}, {"save", true}}},
            {"hoverProvider", true},
            {"definitionProvider", true},
            {"completionProvider", {{"triggerCharacters", Json::array({"."})}}},
            {"documentFormattingProvider", true}}}};
}

void Session::watch_files() const {
  if (!can_watch_) return;
  const Json registration{{"id", "files"},
                          {"method", "workspace/didChangeWatchedFiles"},
                          {"registerOptions", {{"watchers", Json::array({{{"globPattern", "**/*.splash"}}})}}}};
  send_({{"id", "watch"},
         {"method", "client/registerCapability"},
         {"params", {{"registrations", Json::array({registration})}}}});
}

void Session::take_text(Document& document, const Json& identifier) {
  const Json& version = found_at(identifier, "/version");
  document.version = version.is_number_integer() ? std::optional(version.get<int64_t>()) : std::nullopt;
  document.published = nullptr;
  // The compiler drops one byte-order mark, while one that the editor sends counts in its positions.
  workspace_.set_text(document.path, "\xEF\xBB\xBF" + document.text);
  for (auto& [uri, each] : documents_) each.is_due = true;
}

Session::Document* Session::document_of(const Json& params) {
  const auto found = documents_.find(params.at("textDocument").at("uri").get<std::string>());
  return found != documents_.end() ? &found->second : nullptr;
}

void Session::open(const Json& params) {
  const Json& item = params.at("textDocument");
  const auto uri = item.at("uri").get<std::string>();
  Document opened{.path = path_of(uri), .text = item.at("text").get<std::string>()};
  take_text(documents_[uri] = std::move(opened), item);
}

void Session::change(const Json& params) {
  Document* document = document_of(params);
  if (document == nullptr) return;
  bool is_doubtful = std::exchange(document->is_doubtful, true);
  std::string text = document->text;
  for (const Json& edit : params.at("contentChanges")) {
    const auto inserted = edit.at("text").get<std::string>();
    const Json& range = found_at(edit, "/range");
    const size_t start = range.is_null() ? 0 : offset_of(text, position_in(range.at("start")));
    const size_t end = range.is_null() ? text.size() : offset_of(text, position_in(range.at("end")));
    text.replace(start, std::max(start, end) - start, inserted);
    is_doubtful &= !range.is_null();
  }
  document->text = std::move(text);
  document->is_doubtful = is_doubtful;
  take_text(*document, params["textDocument"]);
}

void Session::close(const Json& params) {
  const Document* document = document_of(params);
  if (document == nullptr) return;
  workspace_.close(document->path);
  const auto uri = params["textDocument"]["uri"].get<std::string>();
  documents_.erase(uri);
  send_({{"method", "textDocument/publishDiagnostics"}, {"params", {{"uri", uri}, {"diagnostics", Json::array()}}}});
  reload();
}

void Session::reload() {
  workspace_.forget();
  for (auto& [uri, document] : documents_) document.is_due = true;
}

void Session::doubt_texts() {
  for (auto& [uri, document] : documents_) document.is_doubtful = true;
}

Json Session::location_of(const Span& span) const {
  if (span.file == nullptr || span.file->path().starts_with("-D ")) return nullptr;
  fs::path path = span.file->path();
  try {
    if (path == "<prelude>") path = copy_of_prelude(*span.file);
  } catch (const std::runtime_error&) {
    return nullptr;
  }
  const fs::path identity = dsl::identity_of(path);
  const auto is_it = [&](const auto& entry) { return dsl::identity_of(entry.second.path) == identity; };
  const auto open = std::ranges::find_if(documents_, is_it);
  return {{"uri", open != documents_.end() ? open->first : uri_of(path)}, {"range", range_of(span)}};
}

Json Session::diagnostics_of(const Document& document, const std::function<bool()>& interrupts) {
  std::vector<Diagnostic> faults;
  try {
    faults = workspace_.diagnostics(document.path, interrupts);
  } catch (const std::exception& error) {
    faults.push_back({.message = error.what()});
  }
  Json all = Json::array();
  for (const Diagnostic& fault : faults) {
    std::string message = fault.message + (fault.help.empty() ? "" : "\nhelp: " + fault.help);
    Json related = Json::array();
    for (const Note& note : fault.notes) {
      const Json location = location_of(note.span);
      if (location.is_null()) message += "\nnote: " + note.message;
      if (!location.is_null()) related.push_back({{"location", location}, {"message", note.message}});
    }
    all.push_back({{"range", range_of(fault.span)},
                   {"severity", fault.severity == Severity::Error ? 1 : 2},
                   {"source", "spate"},
                   {"message", message},
                   {"relatedInformation", related}});
  }
  return all;
}

void Session::publish_diagnostics(const std::function<bool()>& interrupts) try {
  // The document that was edited comes first.
  for (const bool edited : {true, false}) {
    for (auto& [uri, document] : documents_) {
      if (!document.is_due || document.published.is_null() != edited) continue;
      if (interrupts()) return;
      const Json diagnostics = diagnostics_of(document, interrupts);
      document.is_due = false;
      if (diagnostics == std::exchange(document.published, diagnostics)) continue;
      Json params{{"uri", uri}, {"diagnostics", diagnostics}};
      if (document.version) params["version"] = *document.version;
      send_({{"method", "textDocument/publishDiagnostics"}, {"params", params}});
    }
  }
} catch (const editor::Interrupted&) {
  return;
}

std::optional<editor::Cursor> Session::cursor_of(const Json& params) {
  const Document* document = document_of(params);
  const Position given = position_in(params.at("position"));
  if (document == nullptr) return std::nullopt;
  const size_t offset = offset_of(document->text, given);
  const uint32_t line = position_of(document->text, offset).line;
  const auto column = static_cast<uint32_t>(offset - offset_of(document->text, {.line = line}));
  return editor::Cursor{document->path, line + 1, column + 1};
}

Json Session::hover(const Json& params) {
  const std::optional<editor::Cursor> cursor = cursor_of(params);
  const std::optional<editor::Hover> found = cursor ? workspace_.hover(*cursor) : std::nullopt;
  if (!found) return nullptr;
  std::string text = shows_markdown_ ? fmt::format("```splash\n{}\n```", found->code) : found->code;
  if (!found->remark.empty()) text += "\n\n" + (shows_markdown_ ? as_markdown(found->remark) : found->remark);
  return {{"contents", {{"kind", shows_markdown_ ? "markdown" : "plaintext"}, {"value", text}}},
          {"range", range_of(found->span)}};
}

Json Session::definition(const Json& params) {
  const std::optional<editor::Cursor> cursor = cursor_of(params);
  Json locations = Json::array();
  for (const Span& span : cursor ? workspace_.definitions(*cursor) : std::vector<Span>()) {
    if (Json location = location_of(span); !location.is_null()) locations.push_back(std::move(location));
  }
  return locations;
}

Json Session::completion(const Json& params) {
  // The protocol's numbers for Variable, Constant, Field, Method, Function, Struct, Class, Module and Keyword.
  static constexpr std::array kKinds{6, 21, 5, 2, 3, 22, 7, 9, 14};
  const std::optional<editor::Cursor> cursor = cursor_of(params);
  const editor::Suggestions found = cursor ? workspace_.complete(*cursor) : editor::Suggestions();
  Json items = Json::array();
  for (const editor::Suggestion& suggestion : found.all) {
    Json item{{"label", suggestion.name},
              {"kind", kKinds.at(std::to_underlying(suggestion.kind))},
              {"sortText", fmt::format("{:06}", items.size())}};
    if (!suggestion.detail.empty()) item["detail"] = suggestion.detail;
    if (!suggestion.remark.empty()) item["documentation"] = suggestion.remark;
    items.push_back(std::move(item));
  }
  return {{"isIncomplete", found.is_partial}, {"items", items}};
}

Json Session::formatting(const Json& params) {
  const Document* document = document_of(params);
  if (document == nullptr) return nullptr;
  if (document->is_doubtful) fail("a change to this document could not be read, so formatting might undo it");
  Sources sources;
  Diagnostics published_already;
  const std::string& text = document->text;
  const std::optional<std::string> formatted = dsl::format_source(document->path, text, sources, published_already);
  if (!formatted) return nullptr;
  if (*formatted == text) return Json::array();
  return Json::array({{{"range", range_between({}, position_of(text, text.size()))}, {"newText", *formatted}}});
}

}  // namespace spate::lsp
