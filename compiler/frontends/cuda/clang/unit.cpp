#include "spate/compiler/frontends/cuda/clang/unit.hpp"

#include <algorithm>
#include <exception>
#include <ranges>
#include <set>

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/DiagnosticLex.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Tooling/Tooling.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/frontends/cuda/headers.hpp"

namespace spate::cuda_frontend {
namespace {

constexpr std::string_view kHeaderFolder = "/<spate>";

/// No header of the machine is read, so a source means the same everywhere.
std::vector<std::string> arguments_for(const Request& request) {
  const std::string folder(kHeaderFolder);
  std::vector<std::string> arguments{"clang", "-cc1", "-fsyntax-only", "-std=c++20", "-fgnuc-version=4.2.1"};
  arguments.append_range(std::array{"-triple", "nvptx64-nvidia-cuda", "-aux-triple", "x86_64-unknown-linux-gnu"});
  arguments.append_range(std::array{"-fcuda-is-device", "-target-cpu", "sm_80", "-fno-builtin", "-fcxx-exceptions"});
  arguments.append_range(std::array{"-nostdsysteminc", "-nobuiltininc", "-fno-spell-checking", "-ferror-limit", "0"});
  // nvcc only warns of these.
  arguments.append_range(std::array{"-w", "-Wno-c++11-narrowing", "-Wno-register", "-fno-caret-diagnostics"});
  for (const std::string& include : request.options.include_folders) arguments.insert(arguments.end(), {"-I", include});
  for (const auto& [name, value] : request.options.defines) arguments.push_back(fmt::format("-D{}={}", name, value));
  arguments.insert(arguments.end(), {"-isystem", folder, "-include", folder + "/cuda_runtime.h", "-x", "cuda"});
  arguments.push_back(request.path.starts_with('-') ? "./" + request.path : request.path);
  return arguments;
}

}  // namespace

class Unit::Listener : public clang::DiagnosticConsumer {
 public:
  explicit Listener(Unit& unit) : unit_(unit) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override {
    llvm::SmallString<128> text;
    diagnostic.FormatDiagnostic(text);
    Message message{diagnostic.getLocation(), std::string(text)};
    if (level == clang::DiagnosticsEngine::Note) {
      if (takes_notes_) unit_.errors_.back().notes.push_back(std::move(message));
      return;
    }
    takes_notes_ = level >= clang::DiagnosticsEngine::Error;
    if (!takes_notes_) return;
    constexpr std::array kNeverHosts{+clang::diag::err_pp_hash_error, +clang::diag::err_pp_unterminated_conditional,
                                     +clang::diag::err_unterminated_block_comment,
                                     +clang::diag::err_static_assert_failed,
                                     +clang::diag::err_static_assert_requirement_failed};
    const bool counts = level == clang::DiagnosticsEngine::Fatal || message.place.isInvalid() ||
                        std::ranges::contains(kNeverHosts, static_cast<int>(diagnostic.getID()));
    unit_.errors_.push_back({.message = std::move(message), .always_counts = counts});
  }

 private:
  Unit& unit_;
  bool takes_notes_ = false;
};

/// A header that isn't there is taken for the host's, and skipped.
class Unit::Includes : public clang::PPCallbacks {
 public:
  explicit Includes(Unit& unit) : unit_(unit) {}

  bool FileNotFound(llvm::StringRef) override { return true; }

  void InclusionDirective(clang::SourceLocation, const clang::Token&, llvm::StringRef name, bool is_angled,
                          clang::CharSourceRange range, clang::OptionalFileEntryRef file, llvm::StringRef,
                          llvm::StringRef, const clang::Module*, bool, clang::SrcMgr::CharacteristicKind) override {
    constexpr std::array kStandard{"std",      "math.h", "float.h", "limits.h", "assert.h",
                                   "string.h", "time.h", "cuda.h",  "device_",  "sys/"};
    const auto starts = [&](const char* start) { return name.starts_with(start); };
    if (file || !name.contains('.') || std::ranges::any_of(kStandard, starts)) return;
    unit_.missing_headers_.push_back({{range.getBegin(), name.str()}, is_angled});
  }

 private:
  Unit& unit_;
};

class Unit::Action : public clang::ASTFrontendAction {
 public:
  Action(Unit& unit, std::function<void()> parsed) : unit_(unit), parsed_(std::move(parsed)) {}

 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler, llvm::StringRef) override {
    unit_.context_ = &compiler.getASTContext();
    unit_.manager_ = &compiler.getSourceManager();
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<Includes>(unit_));
    compiler.getPreprocessor().setTokenWatcher([this](const clang::Token& token) { unit_.watch(token); });
    return std::make_unique<clang::ASTConsumer>();
  }
  void EndSourceFileAction() override { parsed_(); }

 private:
  Unit& unit_;
  std::function<void()> parsed_;
};

void Unit::parse(const Request& request, const std::function<void(Unit&)>& use) {
  const auto disk = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::getRealFileSystem());
  const auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  disk->pushOverlay(memory);
  for (const auto& [name, text] : shipped_headers()) {
    memory->addFile(fmt::format("{}/{}", kHeaderFolder, name), 0, llvm::MemoryBuffer::getMemBuffer(text));
  }
  memory->addFile(request.path, 0, llvm::MemoryBuffer::getMemBuffer(request.text));
  const auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions(), disk);

  Unit unit;
  bool used = false;
  std::exception_ptr thrown;  // Clang is built without exceptions, so none may pass through it.
  const auto parsed = [&] {
    used = true;
    try {
      unit.files_[unit.manager_->getMainFileID()] = &unit.sources_->add(request.path, request.text);
      unit.find_broken(*unit.context_->getTranslationUnitDecl());
      use(unit);
    } catch (...) {
      thrown = std::current_exception();
    }
  };
  Listener listener(unit);
  clang::tooling::ToolInvocation invocation(arguments_for(request), std::make_unique<Action>(unit, parsed),
                                            files.get());
  invocation.setDiagnosticConsumer(&listener);
  invocation.run();
  if (thrown) std::rethrow_exception(thrown);
  if (!used) fail("{}", unit.errors_.empty() ? "Clang didn't read the source" : unit.errors_[0].message.text);
}

/// The tokens are all that is left of a kernel that Clang gives up on.
void Unit::watch(const clang::Token& token) {
  watch_templates(token);
  if (token.is(clang::tok::identifier)) {
    if (!is_users(token.getLocation())) return;
    words_.push_back({token.getLocation(), token.getIdentifierInfo()});
    if (token.getIdentifierInfo()->isStr("__global__")) {
      kernel_texts_.emplace_back(token.getLocation());
      open_braces_ = 0;
    }
  }
  if (open_braces_ < 0) return;
  kernel_texts_.back().setEnd(token.getLocation());
  open_braces_ += token.is(clang::tok::l_brace) ? 1 : token.is(clang::tok::r_brace) ? -1 : 0;
  if (open_braces_ != 0 || !token.isOneOf(clang::tok::semi, clang::tok::r_brace)) return;
  open_braces_ = -1;
  if (token.is(clang::tok::r_brace)) kernel_definitions_.push_back(kernel_texts_.back());
}

/// Clang drops a specialisation whose head has an error, and uses the general template in its place.
void Unit::watch_templates(const clang::Token& token) {
  using namespace clang::tok;
  if (open_angles_ < 0) {
    if (!token.is(kw_template) || !is_users(token.getLocation())) return;
    template_heads_.push_back({.text = token.getLocation()});
    open_angles_ = 0;
  }
  TemplateHead& head = template_heads_.back();
  const bool follows_word = !words_.empty() && words_.back().place == head.text.getEnd();
  head.text.setEnd(token.getLocation());
  if (open_angles_ == 0 && token.is(less) && follows_word) head.specialized = words_.back().name;
  if (open_angles_ == 0 && token.is(l_paren)) head.specialized = nullptr;
  if (token.isOneOf(l_brace, semi) || (open_angles_ == 0 && token.isOneOf(l_paren, colon, equal))) {
    open_angles_ = -1;
  } else if (token.is(less)) {
    ++open_angles_;
  } else if (token.isOneOf(greater, greatergreater)) {
    open_angles_ = std::max(0, open_angles_ - (token.is(greater) ? 1 : 2));
  }
}

/// Clang reports nothing more about a type or a constant that has had an error, and drops what uses it.
void Unit::find_broken(const clang::DeclContext& scope) {
  for (const clang::Decl* declaration : scope.decls()) {
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration)) {
      find_broken(*llvm::cast<clang::DeclContext>(declaration));
    }
    const auto* named = llvm::dyn_cast<clang::NamedDecl>(declaration);
    if (named == nullptr || named->getIdentifier() == nullptr) continue;
    const auto* pattern = llvm::dyn_cast<clang::TemplateDecl>(named);
    const clang::Decl* inner = pattern != nullptr ? pattern->getTemplatedDecl() : named;
    if (inner == nullptr) continue;
    const auto* variable = llvm::dyn_cast<clang::VarDecl>(inner);
    const bool is_constant = variable != nullptr && variable->getType().isConstQualified();
    const bool is_devices = llvm::isa<clang::TypeDecl>(inner) || is_constant ||
                            inner->hasAttr<clang::CUDADeviceAttr>() || inner->hasAttr<clang::CUDAConstantAttr>() ||
                            inner->hasAttr<clang::CUDASharedAttr>();
    const bool has_bad_value = is_constant && !variable->hasExternalStorage() &&
                               (!variable->hasInit() || variable->getInit()->containsErrors());
    if (is_devices && (inner->isInvalidDecl() || has_bad_value)) broken_.emplace(named->getIdentifier(), inner);
  }
}

std::vector<std::string> Unit::headers() const {
  std::set<std::string> paths;
  for (const auto& [file, content] : llvm::make_range(manager_->fileinfo_begin(), manager_->fileinfo_end())) {
    if (!file.getName().starts_with(kHeaderFolder) && !manager_->isMainFile(file.getFileEntry()))
      paths.emplace(file.getName());
  }
  return {paths.begin(), paths.end()};
}

bool Unit::is_users(clang::SourceLocation place) const {
  if (place.isInvalid()) return false;
  const auto file = manager_->getFileEntryRefForID(manager_->getFileID(manager_->getFileLoc(place)));
  return file && !file->getName().starts_with(kHeaderFolder);
}

Span Unit::span_of(clang::SourceLocation place) {
  if (!is_users(place)) return {.file = files_.at(manager_->getMainFileID())};
  place = manager_->getFileLoc(place);
  const auto [id, offset] = manager_->getDecomposedLoc(place);
  const SourceFile*& file = files_[id];
  if (file == nullptr) {
    file = &sources_->add(manager_->getFileEntryRefForID(id)->getName().str(), manager_->getBufferData(id).str());
  }
  return {.file = file,
          .line = manager_->getLineNumber(id, offset),
          .column = manager_->getColumnNumber(id, offset),
          .length = clang::Lexer::MeasureTokenLength(place, *manager_, context_->getLangOpts())};
}

bool Unit::is_before(clang::SourceLocation a, clang::SourceLocation b) const {
  return manager_->isBeforeInTranslationUnit(manager_->getExpansionLoc(a), manager_->getExpansionLoc(b));
}

bool Unit::holds(clang::SourceRange range, clang::SourceLocation place) const {
  return range.isValid() && place.isValid() && !is_before(place, range.getBegin()) && !is_before(range.getEnd(), place);
}

/// An error within Spate's headers is shown where the user's code led to it.
Diagnostic Unit::diagnostic_of(const ClangError& error) {
  constexpr size_t kMostNotes = 4;
  Diagnostic diagnostic{.span = span_of(error.message.place), .message = error.message.text};
  for (const Message& note : error.notes) {
    if (!is_users(note.place) || diagnostic.notes.size() == kMostNotes) continue;
    if (diagnostic.span.line == 0) {
      diagnostic.span = span_of(note.place);
    } else {
      diagnostic.notes.push_back({span_of(note.place), note.text});
    }
  }
  return diagnostic;
}

std::vector<Diagnostic> Unit::errors_in(const clang::Decl& declaration) {
  if (errors_.empty()) return {};
  // The empty entry also ends a cycle of names.
  const auto [known, is_new] = errors_by_declaration_.try_emplace(&declaration);
  if (!is_new) return known->second;
  std::vector<Diagnostic> found;
  const clang::SourceRange range = declaration.getSourceRange();
  std::vector<clang::SourceRange> texts{range};
  if (range.isValid()) {
    const auto first =
        std::ranges::partition_point(words_, [&](const Word& word) { return is_before(word.place, range.getBegin()); });
    std::set<const clang::Decl*> named;
    for (auto word = first; word != words_.end() && holds(range, word->place); ++word) {
      for (const auto& [name, broken] : llvm::make_range(broken_.equal_range(word->name))) {
        if (named.insert(broken).second) found.append_range(causes_of(*broken));
      }
      for (const TemplateHead& head : template_heads_) {
        if (head.specialized == word->name) texts.push_back(head.text);
      }
    }
  }
  for (const ClangError& error : errors_) {
    const auto is_here = [&](clang::SourceRange text) { return holds(text, error.message.place); };
    if (std::ranges::any_of(texts, is_here)) found.push_back(diagnostic_of(error));
  }
  return known->second = std::move(found);
}

/// A declaration's text ends before a value that Clang has dropped, so the error may come just after it.
std::vector<Diagnostic> Unit::causes_of(const clang::Decl& broken) {
  std::vector<Diagnostic> found = errors_in(broken);
  if (!found.empty()) return found;
  const Span name = span_of(broken.getLocation());
  for (const ClangError& error : errors_) {
    const Span at = span_of(error.message.place);
    if (at.file == name.file && at.line == name.line) found.push_back(diagnostic_of(error));
  }
  return found;
}

std::vector<Diagnostic> Unit::errors_of_file(const Functions& kernels, const Functions& declared) {
  std::vector<Diagnostic> found;
  for (const ClangError& error : errors_) {
    const clang::SourceLocation place = error.message.place;
    const auto in_text = [&](clang::SourceRange text) { return holds(text, place); };
    const auto in_kernel = [&](const clang::FunctionDecl* kernel) { return in_text(kernel->getSourceRange()); };
    const bool on_command_line = place.isValid() && manager_->isWrittenInCommandLineFile(place);
    if (!error.always_counts && !on_command_line && std::ranges::none_of(kernel_texts_, in_text)) continue;
    if (std::ranges::none_of(kernels, in_kernel)) found.push_back(diagnostic_of(error));
  }
  // An error before a kernel can make Clang skip all of it.
  for (const clang::SourceRange text : kernel_definitions_) {
    const auto is_here = [&](const clang::FunctionDecl* kernel) { return holds(text, kernel->getLocation()); };
    const auto earlier = [&](const ClangError& error) {
      return error.message.place.isValid() && !is_before(text.getEnd(), error.message.place);
    };
    const auto cause = std::ranges::find_last_if(errors_, earlier);
    if (cause.empty() || holds(text, cause.front().message.place) || std::ranges::any_of(declared, is_here)) continue;
    found.push_back(diagnostic_of(cause.front()));
    found.back().notes.push_back({span_of(text.getBegin()), "it hides this kernel"});
  }
  return found;
}

std::vector<Note> Unit::missing_headers() {
  std::vector<Note> notes;
  for (const auto& [header, is_angled] : missing_headers_) {
    if (is_angled)
      notes.push_back({span_of(header.place), fmt::format("`{}` was not found, and is skipped", header.text)});
  }
  return notes;
}

std::vector<Diagnostic> Unit::warnings() {
  std::vector<Diagnostic> found;
  for (const auto& [header, is_angled] : missing_headers_) {
    if (is_angled) continue;
    found.push_back({.severity = Severity::Warning,
                     .span = span_of(header.place),
                     .message = fmt::format("`{}` was not found, and is skipped", header.text),
                     .help = "if the kernels need it, name its folder with -I"});
  }
  return found;
}

}  // namespace spate::cuda_frontend
