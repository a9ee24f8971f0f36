#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/dsl/syntax/tree.hpp"

namespace spate::dsl {

struct Unit;

/// A top-level name. Each kernel works its value out afresh, as that may depend on the kernel's dtype.
struct Definition {
  const Unit* unit = nullptr;
  size_t position = 0;  ///< Among the unit's definitions.
  const syntax::Definition* source = nullptr;
  bool from_command_line = false;  ///< Then a lone word that names nothing is a string.
};

/// One file, with its imports resolved.
struct Unit {
  const SourceFile* source = nullptr;
  std::unique_ptr<syntax::File> tree;
  std::filesystem::path identity;     ///< Empty for what isn't a file.
  std::vector<const Unit*> imported;  ///< For each of the tree's imports; none where it failed.
  std::vector<Definition> definitions;
  std::map<std::string_view, std::vector<const Definition*>> by_name;
  std::set<std::string, std::less<>> families;  ///< "mod.a" and "mod.a.b", if "mod.a.b.C" is defined.
  std::vector<const Unit*> opened;              ///< Imported with no name.
  std::map<std::string_view, const Unit*> aliases;
  bool incomplete = false;  ///< An error that is already reported may have hidden a name.

  /// The last definition of the name before `position`, or else the first from there on.
  const Definition* find(std::string_view name, size_t position = SIZE_MAX) const;
  /// What `use mod.family.*` or `use mod.family.Name` brings into scope.
  const Definition* find_used(std::string_view name, size_t position) const;
};

/// The same for every path to one file.
std::filesystem::path identity_of(const std::filesystem::path& path);

/// An editor's texts, which are read in place of the files that have those identities.
using UnsavedTexts = std::map<std::filesystem::path, std::string>;

/// A source, all that it imports, the prelude and the command line's definitions. Kernels share it, and don't change
/// it.
class Program {
 public:
  struct Inputs {
    const std::vector<std::string>& include_folders;
    const std::vector<std::pair<std::string, std::string>>& defines;
    const UnsavedTexts* unsaved = nullptr;
  };
  Program(const SourceFile& file, Sources& sources, const Inputs& inputs, Diagnostics& diagnostics);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  const Unit& main() const { return *main_; }
  const Unit& prelude() const { return *prelude_; }
  const std::map<std::string, const Definition*, std::less<>>& defines() const { return defines_; }
  const std::deque<Unit>& units() const { return units_; }

  /// Lets what is left of functions and objects with syntax errors be evaluated. Its faults then mean nothing.
  void overlook_syntax_errors();

 private:
  Unit& add_unit(const SourceFile& file, std::unique_ptr<syntax::File> tree);
  const Unit& add_file(const SourceFile& file, const std::filesystem::path& identity);
  const Unit* resolve(const Unit& importer, const syntax::Import& line);
  const std::string* unsaved_text(const std::filesystem::path& path) const;
  void add_define(const std::string& name, const std::string& value);

  Sources& sources_;
  std::vector<std::string> include_folders_;
  const UnsavedTexts* unsaved_;
  Diagnostics& diagnostics_;
  std::deque<Unit> units_;
  std::map<std::filesystem::path, const Unit*> by_path_;
  /// The imports being followed, outermost first, each with the unit that it stands in.
  std::vector<std::pair<const Unit*, Span>> importing_;
  std::map<std::string, const Definition*, std::less<>> defines_;
  const Unit* main_ = nullptr;
  const Unit* prelude_ = nullptr;
};

}  // namespace spate::dsl
