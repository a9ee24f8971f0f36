#pragma once

#include <map>
#include <string>
#include <string_view>

#include "spate/compiler/base/source.hpp"
#include "spate/compiler/frontends/slang/library.hpp"

namespace spate::slang_frontend {

/// Where the shipped modules seem to be. It is searched last, so that a user's module of the same name wins.
inline constexpr const char* kShippedFolder = "<spate>";

/// All that Slang reads: files through Sources, and the shipped modules from the program itself.
/// It must outlive the session, and so counts no references.
class Files final : public ISlangFileSystem {
 public:
  Files(Sources& sources, const SourceFile& main);

  /// The user's file at a path that Slang gives back; none for a shipped or built-in module.
  const SourceFile* find(std::string_view path) const;
  /// The user's file that has this text, which is how debug information tells an import. A long text may be cut short.
  const SourceFile* find_by_text(std::string_view text) const;
  /// The user's files that have been read, by path.
  const std::map<std::string, const SourceFile*>& all() const { return read_; }
  /// Why a file that exists could not be read, if one couldn't.
  const std::string& failure() const { return failure_; }

  SlangResult loadFile(const char* path, ISlangBlob** blob) noexcept override;
  SlangResult queryInterface(const SlangUUID& uuid, void** object) noexcept override;
  void* castAs(const SlangUUID& uuid) noexcept override;
  uint32_t addRef() noexcept override { return 1; }
  uint32_t release() noexcept override { return 1; }

 private:
  Sources& sources_;
  std::map<std::string, const SourceFile*> read_;
  std::string failure_;
};

Owned<ISlangBlob> make_blob(std::string_view bytes);

}  // namespace spate::slang_frontend
