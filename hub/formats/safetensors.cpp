#include "spate/hub/formats/safetensors.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <set>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/formats/json.hpp"
#include "spate/hub/formats/stand_in.hpp"

namespace spate::hub {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

// A file is the header's length in eight bytes, the JSON header, and the tensors' bytes with no gaps.
constexpr size_t kLengthBytes = 8;
constexpr uint64_t kMostHeaderBytes = 100'000'000;

std::optional<Scalar> scalar_of(std::string_view dtype) {
  static constexpr std::pair<std::string_view, Scalar> kScalars[] = {
      {"F32", Scalar::F32}, {"F16", Scalar::F16}, {"BF16", Scalar::BF16}, {"I32", Scalar::I32}, {"U32", Scalar::U32},
      {"I64", Scalar::I64}, {"U64", Scalar::U64}, {"U8", Scalar::U8},     {"U16", Scalar::U16}};
  for (const auto& [name, scalar] : kScalars) {
    if (name == dtype) return scalar;
  }
  return std::nullopt;
}

std::string_view header_of(std::string_view content, const std::string& file) {
  refuse_stand_in(content, file);
  if (content.starts_with("GGUF")) fail("{} is a GGUF file, not safetensors", file);
  if (content.starts_with("PK\3\4")) fail("{} is a zip archive, such as a PyTorch checkpoint, not safetensors", file);
  if (content.size() < kLengthBytes) fail("{} is truncated: it has only {} bytes", file, content.size());
  uint64_t length = 0;
  std::memcpy(&length, content.data(), kLengthBytes);
  if (length > kMostHeaderBytes) fail("{} is not a safetensors file: its header would take {} bytes", file, length);
  if (length > content.size() - kLengthBytes) {
    fail("{} is truncated: its header takes {} bytes, and the file has {}", file, length, content.size());
  }
  return content.substr(kLengthBytes, length);
}

std::vector<uint64_t> numbers_of(const json& description, std::string_view key, const std::string& subject) {
  const json& list = member(description, key);
  if (!list.is_array() || !std::ranges::all_of(list, &json::is_number_unsigned)) {
    fail("{} has {} {:.80}, which is not a list of whole numbers", subject, key, list.dump());
  }
  return list.get<std::vector<uint64_t>>();
}

void check_size(const Tensor& tensor, uint64_t stored, const std::string& subject) {
  uint64_t needed = bytes_of(tensor.scalar);
  for (const uint64_t extent : tensor.shape) {
    if (__builtin_mul_overflow(needed, extent, &needed)) fail("{} has the impossible shape {}", subject, tensor.shape);
  }
  if (needed != stored) {
    fail("{} holds {} bytes, but {} of shape {} takes {}", subject, stored, name_of(tensor.scalar), tensor.shape,
         needed);
  }
}

struct Extent {
  uint64_t begin;
  uint64_t end;
  std::string_view name;

  auto operator<=>(const Extent&) const = default;
};

void check_tiling(std::vector<Extent> extents, uint64_t data_bytes, const std::string& file) {
  std::ranges::sort(extents);
  uint64_t end = 0;
  for (const Extent& extent : extents) {
    if (extent.begin != end) {
      fail("{} is inconsistent: tensor '{}' begins at byte {}, and the one before it ends at {}", file, extent.name,
           extent.begin, end);
    }
    end = extent.end;
  }
  if (end != data_bytes) {
    fail("{} is {}: its tensors take {} bytes, and it has {}", file, end > data_bytes ? "truncated" : "inconsistent",
         end, data_bytes);
  }
}

std::map<std::string, std::string> read_weight_map(const fs::path& index) {
  const json root = read_json(index);
  const json& map = member(root, "weight_map");
  if (!map.is_object() || map.empty()) fail("{} has no weight_map from tensors to files", index.string());
  std::map<std::string, std::string> result;
  for (const auto& [tensor, shard] : map.items()) {
    const std::string name = shard.is_string() ? shard.get<std::string>() : "";
    if (!name.ends_with(".safetensors") || name.find_first_of(std::string_view("/\\\0", 3)) != std::string::npos) {
      fail("{} puts tensor '{}' in {:.200}, which is not a .safetensors file beside it", index.string(), tensor,
           shard.dump());
    }
    result.emplace(tensor, name);
  }
  return result;
}

std::vector<std::string> distinct_files(const std::map<std::string, std::string>& weight_map) {
  std::set<std::string> names;
  for (const auto& [tensor, shard] : weight_map) names.insert(shard);
  return {names.begin(), names.end()};
}

}  // namespace

std::vector<std::string> shard_names(const fs::path& index) { return distinct_files(read_weight_map(index)); }

Safetensors Safetensors::open_folder(const fs::path& folder) {
  Safetensors result;
  result.origin_ = folder.string();
  std::error_code ignored;
  const fs::path index = folder / kWeightsIndexFile;
  if (fs::exists(fs::symlink_status(folder / kWeightsFile, ignored))) {
    result.add_file(folder / kWeightsFile);
  } else if (fs::exists(index, ignored)) {
    const auto weight_map = read_weight_map(index);
    for (const std::string& shard : distinct_files(weight_map)) result.add_file(folder / shard);
    for (const auto& [tensor, shard] : weight_map) {
      if (!result.entries_.contains(tensor)) {
        fail("{} puts tensor '{}' in {}, which doesn't hold it", index.string(), tensor, shard);
      }
    }
  } else {
    const bool pickled = fs::exists(folder / "pytorch_model.bin", ignored);
    fail("{} has neither {} nor {}{}", folder.string(), kWeightsFile, kWeightsIndexFile,
         pickled ? "; convert its pytorch_model.bin to safetensors" : "");
  }
  return result;
}

void Safetensors::add_file(const fs::path& path) {
  const std::string file = path.string();
  const MappedFile& mapped = files_.emplace_back(path);
  const std::string_view header_text = header_of(mapped.text(), file);
  const json header = parse_json(header_text, "the header of " + file);
  if (!header.is_object()) fail("the header of {} is not a JSON object", file);
  const auto data = mapped.bytes().subspan(kLengthBytes + header_text.size());

  std::vector<Extent> extents;
  for (const auto& [name, description] : header.items()) {
    if (name == "__metadata__") continue;
    const std::string subject = fmt::format("{}: tensor '{}'", file, name);
    const auto offsets = numbers_of(description, "data_offsets", subject);
    if (offsets.size() != 2 || offsets[0] > offsets[1]) fail("{} has the invalid data_offsets {}", subject, offsets);
    const json& dtype = member(description, "dtype");
    if (!dtype.is_string() || dtype.get<std::string>().empty()) fail("{} has no dtype", subject);

    Entry entry{.tensor = {.name = name, .shape = numbers_of(description, "shape", subject)}};
    if (const auto scalar = scalar_of(dtype.get<std::string>())) {
      entry.tensor.scalar = *scalar;
      check_size(entry.tensor, offsets[1] - offsets[0], subject);
    } else {
      entry.unsupported_dtype = dtype.get<std::string>();
    }
    const auto [place, added] = entries_.emplace(name, std::move(entry));
    if (!added) fail("{} is in another shard too", subject);
    extents.push_back({offsets[0], offsets[1], place->first});
  }
  check_tiling(extents, data.size(), file);
  for (const Extent& extent : extents) {
    entries_.find(extent.name)->second.tensor.bytes = data.subspan(extent.begin, extent.end - extent.begin);
  }
}

}  // namespace spate::hub
