#include "spate/dsl/syntax/parser.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "spate/dsl/syntax/limits.hpp"
#include "spate/dsl/syntax/parse.hpp"

namespace spate::dsl::syntax {
namespace {

struct Parsed {
  std::unique_ptr<File> file;
  std::optional<std::vector<Token>> tokens;
};

Parsed parse_with(void (Parser::*rule)(), const SourceFile& source, Diagnostics& reported) {
  Diagnostics diagnostics;
  auto file = std::make_unique<File>();
  auto tokens = tokenize(source, diagnostics);
  if (tokens && pair_braces(*tokens, diagnostics)) {
    Parser parser(*tokens, *file, diagnostics);
    (parser.*rule)();
  } else {
    file->broken = true;
  }
  // Each of the three steps found its own.
  std::vector<Diagnostic> found = diagnostics.all();
  std::ranges::stable_sort(found, {}, [](const Diagnostic& one) { return std::pair(one.span.line, one.span.column); });
  for (Diagnostic& one : found) reported.report(std::move(one));
  if (diagnostics.has_errors()) tokens.reset();
  return {std::move(file), std::move(tokens)};
}

}  // namespace

std::unique_ptr<File> parse(const SourceFile& source, Diagnostics& diagnostics) {
  return parse_with(&Parser::whole_file, source, diagnostics).file;
}

std::optional<std::vector<Token>> parse_tokens(const SourceFile& source, Diagnostics& diagnostics) {
  return parse_with(&Parser::whole_file, source, diagnostics).tokens;
}

std::unique_ptr<File> parse_value(const SourceFile& source, Diagnostics& diagnostics) {
  auto file = parse_with(&Parser::lone_value, source, diagnostics).file;
  if (file->definitions.empty()) file->definitions.push_back({.value = &file->expressions.emplace_back()});
  return file;
}

const Token& Parser::take() {
  const Token& token = peek();
  if (token.mended) ++mistakes_;
  if (token.kind != TokenKind::End) ++at_;
  return token;
}

const Token& Parser::take(Role role) {
  tokens_[at_].role = role;
  return take();
}

bool Parser::accept(std::string_view text, Role role) {
  if (!at(text)) return false;
  take(role);
  return true;
}

const Token& Parser::expect(std::string_view text, std::string_view purpose) {
  if (!at(text)) expected(fmt::format("`{}` {}", text, purpose));
  return take();
}

void Parser::skip_separators() {
  while (at(",") || at(";")) take();
}

bool Parser::is_keyword(std::string_view text) { return std::ranges::contains(kKeywords, text); }

Word Parser::word(std::string_view wanted) {
  if (peek().kind != TokenKind::Name) expected(wanted);
  const Token& token = take();
  return {token.text, token.span};
}

Word Parser::new_name(std::string_view wanted) {
  if (is_keyword(peek().text)) expected(wanted, fmt::format("`{}` is a keyword", peek().text));
  return word(wanted);
}

void Parser::refuse(Diagnostic diagnostic) {
  diagnostics_.report(std::move(diagnostic));
  throw Mistake{};
}

void Parser::expected(std::string_view wanted, std::string help, std::vector<Note> notes) {
  const Token& found = peek();
  if (found.kind == TokenKind::Invalid || found.mended) throw Mistake{};
  const std::string shown = found.kind == TokenKind::End ? "the end of the text" : fmt::format("`{:.40}`", found.text);
  refuse({.span = found.span,
          .message = fmt::format("expected {}, found {}", wanted, shown),
          .help = std::move(help),
          .notes = std::move(notes)});
}

Restore<uint32_t> Parser::nest() {
  if (nesting_ >= limits::kSyntaxNesting) {
    refuse({.span = peek().span,
            .message = fmt::format("this is nested too deeply; the limit is {} levels", limits::kSyntaxNesting)});
  }
  return {nesting_, nesting_ + 1};
}

bool Parser::items(const std::function<void()>& item) {
  bool sound = true;
  for (skip_separators(); !at("}") && peek().kind != TokenKind::End; skip_separators()) {
    const size_t start = at_;
    tokens_[start].starts_item = true;
    try {
      item();
    } catch (const Mistake&) {
      sound = false;
      ++mistakes_;
      skip_item(start);
    }
  }
  return sound;
}

/// The next item is taken to start on a later line that is indented no further than this one.
void Parser::skip_item(size_t start) {
  const size_t reached = std::max(at_, start + 1);
  const auto starts_item = [&](const Token& token) {
    const bool could_start =
        token.kind == TokenKind::Name || token.text == ".." || (token.text == "{" && nesting_ == 0);
    return could_start && token.starts_line && token.indent <= tokens_[start].indent && token.text != "else" &&
           token.text != "elif" && mistakes_ < limits::kErrors;
  };
  for (at_ = start; !at("}") && peek().kind != TokenKind::End; ++at_) {
    if (at_ >= reached && starts_item(peek())) return;
    if (at("{")) at_ = peek().partner;
  }
}

void Parser::whole_file() {
  file_.broken = !items([&] { top_level_item(); });
}

void Parser::lone_value() {
  file_.broken = !items([&] {
    if (!file_.definitions.empty()) expected("only one value");
    const Expression* value = expression({});
    file_.definitions.push_back({.span = value->span, .value = value});
  });
  if (file_.definitions.empty() && !file_.broken) diagnostics_.error(peek().span, "expected a value, found nothing");
  if (file_.broken) file_.definitions.clear();
}

void Parser::top_level_item() {
  const Span start = peek().span;
  if (at("use") && peek(1).kind == TokenKind::Name) {
    take();
    file_.uses.push_back(dotted_path(true));
  } else if (at("import") && !peek(1).starts_line && peek(1).text != "{") {
    import_line();
  } else if (accept("let")) {
    const Word name = new_name("a name after `let`");
    const Restore in_let(in_top_level_let_, true);
    define(std::string(name.text), name.span);
  } else if (at("mod") && peek(1).text == ".") {
    std::string path = dotted_path(false);
    // A Makepad script may end with its family, as its value.
    if (peek().kind == TokenKind::End && !file_.definitions.empty()) return;
    define(std::move(path), join(start, last().span));
  } else if (at("var")) {
    expected("`let` or the object of kernels", "only functions have variables");
  } else if (at("fn")) {
    expected("`let` or the object of kernels", "a function is defined as `let name = fn(a, b) { ... }`");
  } else if (at("{") || (peek().kind == TokenKind::Name && peek(1).text == "{")) {
    const Expression* kernels = expression({});
    if (file_.kernels != nullptr) {
      refuse({.span = start,
              .message = "a file has only one object of kernels",
              .notes = {{file_.kernels->span, "the first is here"}}});
    }
    file_.kernels = kernels;
  } else {
    expected("`let`, `import`, `use` or the object of kernels",
             peek(1).text == ":" ? "kernels are the fields of one object: `{ name: { ... } }`" : "");
  }
}

std::string Parser::dotted_path(bool allows_star) {
  std::string path(take().text);
  while (accept(".")) {
    if (allows_star && accept("*")) return path + ".*";
    path += '.';
    path += word("a name after `.`").text;
    if (path.size() <= limits::kTokenBytes) continue;
    refuse({.span = last().span,
            .message = fmt::format("this path is too long; the limit is {} bytes", limits::kTokenBytes)});
  }
  return path;
}

void Parser::define(std::string name, const Span& span) {
  // Entered at once, so that the name is still known when its value has an error.
  const std::string_view own_name = last().text;
  file_.definitions.push_back({.name = std::move(name), .span = span, .value = make(span, Broken{})});
  if (accept(":")) file_.definitions.back().type = type_annotation();
  expect("=", "and a value");
  file_.definitions.back().value = named_value(own_name, {});
}

void Parser::import_line() {
  take();
  if (peek().kind != TokenKind::String) expected("a path in double quotes after `import`");
  const Expression* path = literal();
  Import line{.path = path->as<String>()->value, .span = path->span};
  if (accept("as")) line.alias = new_name("a name after `as`");
  file_.imports.push_back(std::move(line));
}

}  // namespace spate::dsl::syntax
