#pragma once

#include <string>

namespace spate::slang_frontend {

/// Some sources crash Slang's compiler, and the process can't go on after that. While one of these lives, a crash on
/// its thread writes the text to standard error and exits with 1. Only one may live at a time.
class CrashReport {
 public:
  explicit CrashReport(std::string text);
  ~CrashReport();
  CrashReport(const CrashReport&) = delete;
  CrashReport& operator=(const CrashReport&) = delete;
};

}  // namespace spate::slang_frontend
