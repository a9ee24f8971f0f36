#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "spate/compiler/ir/validate.hpp"

namespace spate::driver {

/// Copies modules so that their spans name files without their folders. Safe to share between threads.
class PathStripper {
 public:
  ir::ValidModule strip(const ir::ValidModule& module);

 private:
  const SourceFile* stripped(const SourceFile* file);

  std::mutex mutex_;
  std::shared_ptr<Sources> sources_ = std::make_shared<Sources>();
  std::map<const SourceFile*, const SourceFile*> files_;
};

}  // namespace spate::driver
