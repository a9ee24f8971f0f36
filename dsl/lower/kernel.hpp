#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spate/dsl/lower/compile.hpp"
#include "spate/dsl/lower/evaluator.hpp"

namespace spate::dsl {

/// Where a kernel is written: a field of the file's last object, or else a definition under `mod`.
struct KernelSource {
  syntax::Word key;
  const Object* holder = nullptr;
  const Definition* definition = nullptr;
};

/// Takes one kernel, for one dtype and one tuning, from its source to a module.
class KernelCompiler {
 public:
  KernelCompiler(const Program& program, const KernelSource& source, const Options& options);

  /// The dtype, if declared, of each kernel that the source stands for. Empty when it is faulty or no kernel.
  std::vector<std::optional<std::string>> find_dtypes();
  /// None when the kernel is faulty or not wanted; or when it has tunables, and is given none of its tunings.
  std::optional<ir::Module> compile(const std::optional<std::string>& dtype, bool has_siblings,
                                    const Tuning* tuning = nullptr);
  /// Those that `compile` found when it was given none.
  const std::vector<Tuning>& tunings() const { return tunings_; }
  /// None for a kernel that isn't wanted.
  std::vector<Diagnostic> take_diagnostics();
  /// In place of the above: walks the source's functions that the observer hasn't seen, whether or not it is a kernel.
  void explore();

 private:
  /// Runs a step whose error shouldn't keep later steps from finding theirs.
  void attempt(const std::function<void()>& step);
  Item source_value();
  bool find_object();
  std::optional<Operand> own_field(std::string_view name);
  std::vector<std::optional<std::string>> dtypes_of(const Operand& field);
  void set_attribute(std::string_view name, std::string_view value, const Span& span);
  void declare(const Field& field);
  void warn_of_misspelt_settings();
  void settle_attributes();
  void read_workgroup_size();
  void read_float_mode();
  void read_tile_stages();
  void lower_code();
  bool is_wanted() const;
  void explore_fields(const Object& object);

  KernelSource source_;
  const Options& options_;
  Context context_;
  Evaluator evaluator_{context_};
  std::vector<Tuning> tunings_;
  std::optional<bool> rejected_;  ///< None until its attributes are known.
};

}  // namespace spate::dsl
