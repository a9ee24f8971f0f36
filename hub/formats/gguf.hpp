#pragma once

#include <filesystem>
#include <optional>

#include <nlohmann/json_fwd.hpp>

#include "spate/hub/formats/tensors.hpp"

namespace spate::hub {

/// A GGUF file of version 2 or 3, with the other files of its split: tensors, and metadata about them.
class Gguf : public Tensors {
 public:
  /// Throws an Error that names the file and the fault.
  static Gguf open(const std::filesystem::path& path);

  /// The values whose keys start with `prefix`, under the rest of their keys. Long lists are left out.
  nlohmann::json metadata(std::string_view prefix) const;
  /// Empty when there is no such key. Throws an Error when it holds anything else.
  std::vector<std::string_view> strings(std::string_view key) const;
  std::vector<double> numbers(std::string_view key) const;

 private:
  class Reader;
  /// One value, or a list of them.
  struct Field {
    uint32_t type = 0;
    std::optional<uint64_t> count;
    std::string_view bytes;
  };
  using Fields = std::map<std::string_view, Field>;

  Fields add_file(const std::filesystem::path& path);
  void add_tensors(Reader& reader, uint64_t count, uint64_t alignment, const std::string& file);

  Fields fields_;
};

bool is_gguf_name(const std::filesystem::path& path);
/// The names of all the files of a split, from that of any one: NAME-00001-of-00003.gguf and so on. Else just `name`.
std::vector<std::string> split_names(const std::string& name);

}  // namespace spate::hub
