#pragma once

#include <memory>
#include <mutex>
#include <string_view>

#include <slang.h>

#include "spate/compiler/base/shared_library.hpp"

namespace spate::slang_frontend {

struct Release {
  void operator()(ISlangUnknown* object) const { object->release(); }
};
/// One reference to an object of Slang's. Fill it with std::out_ptr.
template <typename T>
using Owned = std::unique_ptr<T, Release>;

/// Empty for none.
std::string_view bytes_of(const Owned<ISlangBlob>& blob);

/// Slang, loaded on first use, with the process's one global session.
struct Library {
  /// Throws an Error when it can't be loaded.
  static Library& get();

  SharedLibrary code;
  slang::IGlobalSession* session = nullptr;  ///< Never released, like the library.
  std::mutex mutex;                          ///< All that comes from one global session is for one thread at a time.
};

/// One of slang.h's free functions. Its reflection classes call these directly, so they are no use without linking.
#define SPATE_SLANG(function_name) \
  (::spate::slang_frontend::Library::get().code.function<decltype(&(function_name))>(#function_name))

}  // namespace spate::slang_frontend
