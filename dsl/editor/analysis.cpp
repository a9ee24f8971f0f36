#include "spate/dsl/editor/analysis.hpp"

#include <algorithm>

#include "spate/compiler/base/fail.hpp"
#include "spate/dsl/syntax/limits.hpp"

namespace spate::dsl::editor {
namespace {

const SourceFile& read_source(Sources& sources, const std::filesystem::path& path, const UnsavedTexts& unsaved) {
  const auto found = unsaved.find(identity_of(path));
  if (found != unsaved.end()) return sources.add(path, found->second);
  if (std::filesystem::file_size(path) > limits::kSourceBytes) fail("{} is too large", path.string());
  return sources.load(path);
}

std::filesystem::file_time_type time_written(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::last_write_time(path, ignored);
}

}  // namespace

Analysis::Analysis(const std::filesystem::path& path, const UnsavedTexts& unsaved, const Settings& settings, Kind kind)
    : settings_(settings),
      kind_(kind),
      program_(read_source(*sources_, path, unsaved), *sources_,
               {settings.options.include_folders, settings.options.defines, &unsaved}, found_),
      parsed_soundly_(!found_.has_errors()) {
  for (const std::string& read : sources_->loaded_paths()) written_.emplace_back(read, time_written(read));
}

const Unit* Analysis::unit(const std::filesystem::path& identity) const {
  const auto found = std::ranges::find(program_.units(), identity, &Unit::identity);
  return found != program_.units().end() ? &*found : nullptr;
}

bool Analysis::has_kernels() const { return main().tree->kernels != nullptr || !main().families.empty(); }

bool Analysis::is_outdated() const {
  return std::ranges::any_of(written_, [](const auto& file) { return time_written(file.first) != file.second; });
}

Resolver& Analysis::resolver() { return resolver_ ? *resolver_ : resolver_.emplace(program_); }

Options Analysis::options() {
  Options made = settings_.options;
  made.observer = &facts_;
  if (kind_ == Kind::Draft) made.wanted = [](const Attributes& kernel) { return kernel.tuning_rank == 0; };
  return made;
}

void Analysis::check(const Options& how) {
  try {
    for (const ir::ValidModule& kernel : compile(program_, sources_, how, found_)) {
      if (settings_.check_kernel) settings_.check_kernel(*kernel, found_);
    }
  } catch (const SourceError& error) {
    found_.report(error.diagnostic());
  } catch (const std::exception& error) {
    found_.error({}, error.what());
  }
}

const std::vector<Diagnostic>& Analysis::diagnostics(const std::function<bool()>& interrupts) {
  if (is_checked_) return found_.all();
  Options how = options();
  if (!parsed_soundly_) how.observer = nullptr;
  if (interrupts) {
    how.wanted = [&](const Attributes&) {
      if (interrupts()) throw Interrupted{};
      return true;
    };
  }
  check(how);
  is_checked_ = true;
  return found_.all();
}

const Facts& Analysis::facts() {
  if (has_facts_) return facts_;
  if (!parsed_soundly_) {
    if (kind_ == Kind::Whole) diagnostics();
    program_.overlook_syntax_errors();
  }
  has_facts_ = true;
  Diagnostics ignored;
  const Options how = options();
  if (!is_checked_ || !parsed_soundly_) compile(program_, sources_, how, ignored);
  explore(program_, how);
  return facts_;
}

std::vector<Holder> Analysis::holders_before(const Mention& member) {
  std::vector<Holder> holders = resolver().holders_of(*member.whole);
  if (!holders.empty()) return holders;
  // The syntax doesn't tell what a parameter or a run-time value is.
  const Wholes& wholes = facts().wholes(member.word.span);
  for (const syntax::Object* object : resolver().outline().objects()) {
    const bool is_its_struct = Resolver::is_struct(*object) && wholes.structs.contains(std::string(object->name));
    if (is_its_struct || wholes.objects.contains(object)) holders.push_back({object});
  }
  return holders;
}

Declarations Analysis::declarations_of(const Mention& mention) {
  if (mention.declares != nullptr) return {mention.declares};
  if (mention.whole != nullptr) {
    Declarations found;
    for (const Holder& holder : holders_before(mention)) {
      for (const Declaration* member : resolver().members_of(holder, mention.word.text)) {
        if (!std::ranges::contains(found, member)) found.push_back(member);
      }
    }
    return found;
  }
  for (const Declaration* declared : resolver().declarations_named(mention.word.text, mention.around)) {
    const bool is_function = declared->value != nullptr && declared->value->as<syntax::Function>() != nullptr;
    if (mention.call == nullptr || is_function) return {declared};
    // A call passes over what can't be called.
    const Meanings& meanings = facts().meanings(declared->name.span);
    if (meanings.callable || meanings.types.empty()) return {declared};
  }
  return {};
}

}  // namespace spate::dsl::editor
