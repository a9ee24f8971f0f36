#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "spate/hub/english/pronouncer.hpp"
#include "spate/hub/models/kokoro/kokoro.hpp"

namespace spate::hub {

struct Voice {
  /// A name that starts as bf_ or bm_ is British. Throws an Error that names the file and the fault.
  static Voice read(const std::filesystem::path& file);

  std::span<const float, kStyleSize> style_for(size_t phonemes) const;

  Accent accent = Accent::American;
  std::vector<float> styles;  ///< A row for each number of phonemes.
};

/// The NAME.bin in some folders, of which a later one wins.
class Voices {
 public:
  explicit Voices(const std::vector<std::filesystem::path>& folders);

  std::vector<std::string> names() const;
  /// A name, one of OpenAI's, or a blend such as af_heart(2)+bf_emma, whose first voice gives the accent. Empty is the
  /// usual voice. It is never taken for a path. Throws an Error.
  Voice find(std::string_view wanted) const;

 private:
  const std::filesystem::path& file_of(const std::string& name) const;

  std::map<std::string, std::filesystem::path> files_;
};

}  // namespace spate::hub
