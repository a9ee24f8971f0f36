#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <clang/AST/ASTContext.h>

#include "spate/compiler/frontends/cuda/messages.hpp"

namespace spate::cuda_frontend {

using Functions = std::vector<const clang::FunctionDecl*>;

/// A parsed source. Clang's errors are kept aside, since only those in the code that a kernel reaches count.
class Unit {
 public:
  /// Calls `use` while the syntax tree lives.
  static void parse(const Request& request, const std::function<void(Unit&)>& use);

  clang::ASTContext& context() const { return *context_; }
  const std::shared_ptr<Sources>& sources() const { return sources_; }
  std::vector<std::string> headers() const;

  /// Whether the place is in the user's text, rather than in Spate's headers or on the command line.
  bool is_users(clang::SourceLocation place) const;
  /// The token there.
  Span span_of(clang::SourceLocation place);

  /// Clang's errors in a declaration's text, and in that of the broken declarations that it names.
  std::vector<Diagnostic> errors_in(const clang::Decl& declaration);
  /// The errors that hid a kernel or ended the parse, `#error` and failed static assertions. Those in `kernels` are
  /// left to them. `declared` also has the templates.
  std::vector<Diagnostic> errors_of_file(const Functions& kernels, const Functions& declared);
  /// Those in angle brackets, which may be the cause of an error.
  std::vector<Note> missing_headers();
  /// Of the missing headers in quotes, as their macros may change the kernels with no error.
  std::vector<Diagnostic> warnings();

 private:
  class Action;
  class Listener;
  class Includes;

  struct Message {
    clang::SourceLocation place;
    std::string text;
  };
  struct ClangError {
    Message message;
    std::vector<Message> notes;
    bool always_counts = false;
  };
  struct Word {
    clang::SourceLocation place;
    const clang::IdentifierInfo* name = nullptr;
  };
  /// From `template` to the body or value.
  struct TemplateHead {
    clang::SourceRange text;
    const clang::IdentifierInfo* specialized = nullptr;  ///< Null unless it specialises a class or a variable.
  };

  void watch(const clang::Token& token);
  void watch_templates(const clang::Token& token);
  void find_broken(const clang::DeclContext& scope);
  std::vector<Diagnostic> causes_of(const clang::Decl& broken);
  bool is_before(clang::SourceLocation a, clang::SourceLocation b) const;
  bool holds(clang::SourceRange range, clang::SourceLocation place) const;
  Diagnostic diagnostic_of(const ClangError& error);

  clang::ASTContext* context_ = nullptr;
  clang::SourceManager* manager_ = nullptr;
  std::shared_ptr<Sources> sources_ = std::make_shared<Sources>();
  std::map<clang::FileID, const SourceFile*> files_;
  std::vector<ClangError> errors_;
  std::vector<std::pair<Message, bool>> missing_headers_;  ///< With whether each is in angle brackets.
  std::vector<Word> words_;                                ///< The user's identifiers, in order.
  std::vector<clang::SourceRange> kernel_texts_;           ///< From each `__global__` to the end of its declaration.
  int open_braces_ = -1;                                   ///< Within the last of those; -1 once it has ended.
  std::vector<clang::SourceRange> kernel_definitions_;
  std::vector<TemplateHead> template_heads_;
  int open_angles_ = -1;  ///< Within the last of those; -1 once it has ended.
  std::multimap<const clang::IdentifierInfo*, const clang::Decl*> broken_;
  std::map<const clang::Decl*, std::vector<Diagnostic>> errors_by_declaration_;
};

}  // namespace spate::cuda_frontend
