#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spate/compiler/base/error.hpp"
#include "spate/compiler/base/source.hpp"

namespace spate {

enum class Severity : uint8_t { Warning, Error };

/// Another place that bears on a diagnostic: a declaration, or a call that led there.
struct Note {
  Span span;
  std::string message;
};

struct Diagnostic {
  Severity severity = Severity::Error;
  Span span;
  std::string message;
  std::string help;  ///< How to mend it.
  std::vector<Note> notes;
};

/// "file:line:column: error: message", the source line and a caret, then the help and the notes.
std::string render(const Diagnostic& diagnostic);

/// A located Error, for code that can't go on after it.
class SourceError : public Error {
 public:
  explicit SourceError(Diagnostic diagnostic);
  const Diagnostic& diagnostic() const { return diagnostic_; }

 private:
  Diagnostic diagnostic_;
};

class Diagnostics {
 public:
  /// Keeps one of each place and message, since kernels that share code meet the same faults.
  void report(Diagnostic diagnostic);
  void error(Span span, std::string message) { report({.span = span, .message = std::move(message)}); }
  void warning(Span span, std::string message) {
    report({.severity = Severity::Warning, .span = span, .message = std::move(message)});
  }

  /// Counts repeats too, so comparing it before and after a step tells whether that step failed.
  size_t errors_reported() const { return errors_reported_; }
  bool has_errors() const { return errors_reported_ > 0; }
  const std::vector<Diagnostic>& all() const { return all_; }
  std::string render() const;

 private:
  std::vector<Diagnostic> all_;
  size_t errors_reported_ = 0;
  size_t left_out_ = 0;
};

}  // namespace spate
