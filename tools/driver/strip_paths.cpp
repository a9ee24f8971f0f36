#include "spate/tools/driver/strip_paths.hpp"

#include <filesystem>

namespace spate::driver {

ir::ValidModule PathStripper::strip(const ir::ValidModule& module) {
  ir::Module copy = *module;
  {
    const std::scoped_lock lock(mutex_);
    const auto move_span = [&](auto& holder) { holder.span.file = stripped(holder.span.file); };
    move_span(copy);
    for (ir::Global& global : copy.globals) move_span(global);
    for (ir::Function& function : copy.functions) move_span(function);
    for (ir::Value& value : copy.values) move_span(value);
  }
  copy.sources = sources_;
  return ir::ValidModule(std::move(copy));
}

const SourceFile* PathStripper::stripped(const SourceFile* file) {
  if (file == nullptr) return nullptr;
  const SourceFile*& known = files_[file];
  if (known == nullptr) known = &sources_->add(std::filesystem::path(file->path()).filename().string(), file->text());
  return known;
}

}  // namespace spate::driver
