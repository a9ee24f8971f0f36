#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "spate/dsl/editor/facts.hpp"
#include "spate/dsl/editor/resolver.hpp"
#include "spate/dsl/editor/workspace.hpp"

namespace spate::dsl::editor {

/// One file with its imports, as they were at one moment. It is parsed at once, and checked when that is first needed.
class Analysis {
 public:
  /// A draft is text that was mended to hold a cursor. It has no diagnostics, and facts of default tunings only.
  enum class Kind : uint8_t { Whole, Draft };

  /// Throws an Error when the file can't be read.
  Analysis(const std::filesystem::path& path, const UnsavedTexts& unsaved, const Settings& settings, Kind kind);

  const Unit& main() const { return program_.main(); }
  /// None unless it is the file or one of its imports.
  const Unit* unit(const std::filesystem::path& identity) const;
  bool has_kernels() const;
  /// Whether a file that it read has been written since.
  bool is_outdated() const;

  Resolver& resolver();
  const Facts& facts();
  /// Throws Interrupted when asked to, between two kernels.
  const std::vector<Diagnostic>& diagnostics(const std::function<bool()>& interrupts = {});

  /// Where a name is declared. A field has its own object's declaration first, then those of derived objects.
  Declarations declarations_of(const Mention& mention);
  /// What may stand before the dot of a member.
  std::vector<Holder> holders_before(const Mention& member);

 private:
  Options options();
  void check(const Options& how);

  const Settings& settings_;
  Kind kind_;
  std::shared_ptr<Sources> sources_ = std::make_shared<Sources>();
  Diagnostics found_;
  Program program_;
  bool parsed_soundly_;
  std::vector<std::pair<std::filesystem::path, std::filesystem::file_time_type>> written_;
  std::optional<Resolver> resolver_;
  Facts facts_;
  bool is_checked_ = false;
  bool has_facts_ = false;
};

/// A name, as one analysis has it.
struct Sighting {
  Analysis* analysis = nullptr;
  const Mention* mention = nullptr;
};

}  // namespace spate::dsl::editor
