#pragma once

#include <string>
#include <vector>

namespace spate {

/// A library loaded at run time. It stays loaded: drivers and compilers don't survive being unloaded.
class SharedLibrary {
 public:
  /// Loads the first of the names or paths that opens; otherwise throws an Error that says why each didn't.
  SharedLibrary(const std::string& description, const std::vector<std::string>& candidates);

  /// Throws an Error when the library lacks the function.
  template <typename Function>
  Function function(const char* name) const {
    return reinterpret_cast<Function>(symbol(name));
  }

  /// The candidate that opened.
  const std::string& path() const { return path_; }

 private:
  void* symbol(const char* name) const;

  std::string path_;
  void* handle_ = nullptr;
};

}  // namespace spate
