#include "spate/compiler/base/shared_library.hpp"

#include <dlfcn.h>

#include "spate/compiler/base/fail.hpp"

namespace spate {

SharedLibrary::SharedLibrary(const std::string& description, const std::vector<std::string>& candidates) {
  std::string causes;
  for (const std::string& candidate : candidates) {
    handle_ = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) {
      path_ = candidate;
      return;
    }
    causes += fmt::format("{}{}", causes.empty() ? "" : "; ", dlerror());
  }
  fail("cannot load {}: {}", description, causes);
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) fail("{} lacks the function {}; it may be too old", path_, name);
  return address;
}

}  // namespace spate
