#include "spate/hub/formats/gguf.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <charconv>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/formats/stand_in.hpp"

// A file is "GGUF", its version, the counts of tensors and of keys, the keys with their values, each tensor's name,
// shape, type and offset, and from the next multiple of its alignment on the tensors' bytes.
namespace spate::hub {
namespace {

enum class GgufValue : uint8_t { U8, I8, U16, I16, U32, I32, F32, Bool, String, List, U64, I64, F64 };
constexpr std::array<uint8_t, 13> kGgufValueBytes{1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

struct GgufType {
  uint32_t code;
  std::string_view name;
  uint32_t block_bytes = 0;  ///< 0 for a type that isn't supported.
  uint32_t block_size = 1;
  Scalar scalar = Scalar::U8;
};
constexpr GgufType kGgufTypes[] = {{0, "f32", 4, 1, Scalar::F32},
                                   {1, "f16", 2, 1, Scalar::F16},
                                   {30, "bf16", 2, 1, Scalar::BF16},
                                   {2, "q4_0", 18, 32},
                                   {3, "q4_1", 20, 32},
                                   {6, "q5_0", 22, 32},
                                   {7, "q5_1", 24, 32},
                                   {8, "q8_0", 34, 32},
                                   {12, "q4_k", 144, 256},
                                   {13, "q5_k", 176, 256},
                                   {14, "q6_k", 210, 256},
                                   {9, "Q8_1"},
                                   {10, "Q2_K"},
                                   {11, "Q3_K"},
                                   {15, "Q8_K"},
                                   {16, "IQ2_XXS"},
                                   {17, "IQ2_XS"},
                                   {18, "IQ3_XXS"},
                                   {19, "IQ1_S"},
                                   {20, "IQ4_NL"},
                                   {21, "IQ3_S"},
                                   {22, "IQ2_S"},
                                   {23, "IQ4_XS"},
                                   {24, "I8"},
                                   {25, "I16"},
                                   {26, "I32"},
                                   {27, "I64"},
                                   {28, "F64"},
                                   {29, "IQ1_M"},
                                   {34, "TQ1_0"},
                                   {35, "TQ2_0"},
                                   {39, "MXFP4"},
                                   {40, "NVFP4"}};

bool is_value(uint32_t type, GgufValue wanted) { return type == std::to_underlying(wanted); }

uint64_t stored_bytes(const GgufType& type, const Tensor& tensor, const std::string& file) {
  const uint64_t row = tensor.shape.empty() ? 1 : tensor.shape.back();
  if (row % type.block_size != 0) {
    fail("{} is inconsistent: tensor {:?} has rows of {}, which aren't whole blocks of {} numbers of {}", file,
         tensor.name, row, type.block_size, type.name);
  }
  uint64_t bytes = type.block_bytes;
  for (const uint64_t extent : tensor.shape) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) {
      fail("{}: tensor {:?} has the impossible shape {}", file, tensor.name, tensor.shape);
    }
  }
  return bytes / type.block_size;
}

/// Takes five digits, and what must stand before them, off the end of `text`.
std::optional<uint32_t> take_digits(std::string_view& text, std::string_view before) {
  constexpr size_t kDigits = 5;
  if (text.size() < kDigits || !text.substr(0, text.size() - kDigits).ends_with(before)) return std::nullopt;
  uint32_t number = 0;
  if (std::from_chars(text.end() - kDigits, text.end(), number).ptr != text.end()) return std::nullopt;
  text.remove_suffix(kDigits + before.size());
  return number;
}

}  // namespace

class Gguf::Reader {
 public:
  Reader(std::string_view bytes, std::string file) : bytes_(bytes), file_(std::move(file)) {}

  /// What is being read, for the message when the file ends in it.
  std::string subject = "its header";

  size_t position() const { return at_; }
  std::string_view whole() const { return bytes_; }

  std::string_view take(uint64_t count, uint64_t each = 1) {
    if (count > (bytes_.size() - at_) / each) {
      fail("{} is truncated or damaged: {} runs past its end at {} bytes", file_, subject, bytes_.size());
    }
    return bytes_.substr(std::exchange(at_, at_ + (count * each)), count * each);
  }
  template <typename T>
  T number() {
    std::array<char, sizeof(T)> bytes{};
    take(sizeof(T)).copy(bytes.data(), bytes.size());
    return std::bit_cast<T>(bytes);
  }
  std::string_view string() { return take(number<uint64_t>()); }

  Field field() {
    Field field{.type = number<uint32_t>()};
    if (is_value(field.type, GgufValue::List)) field = {.type = number<uint32_t>(), .count = number<uint64_t>()};
    if (is_value(field.type, GgufValue::List)) fail("{}: {} is a list of lists, which isn't supported", file_, subject);
    if (field.type >= kGgufValueBytes.size())
      fail("{} is damaged: {} has the unknown type {}", file_, subject, field.type);
    const size_t start = at_;
    if (is_value(field.type, GgufValue::String)) {
      for (uint64_t i = 0; i < field.count.value_or(1); ++i) string();
    } else {
      take(field.count.value_or(1), kGgufValueBytes.at(field.type));
    }
    field.bytes = bytes_.substr(start, at_ - start);
    return field;
  }

  nlohmann::json value(uint32_t type) {
    switch (static_cast<GgufValue>(type)) {
      case GgufValue::U8: return number<uint8_t>();
      case GgufValue::I8: return number<int8_t>();
      case GgufValue::U16: return number<uint16_t>();
      case GgufValue::I16: return number<int16_t>();
      case GgufValue::U32: return number<uint32_t>();
      case GgufValue::I32: return number<int32_t>();
      case GgufValue::U64: return number<uint64_t>();
      case GgufValue::I64: return number<int64_t>();
      case GgufValue::F32: return finite(number<float>());
      case GgufValue::F64: return finite(number<double>());
      case GgufValue::Bool: return number<uint8_t>() != 0;
      default: return string();
    }
  }

 private:
  /// JSON has no others, so they become text, which no setting takes for a number.
  static nlohmann::json finite(double number) {
    return std::isfinite(number) ? nlohmann::json(number) : nlohmann::json(fmt::format("{}", number));
  }

  std::string_view bytes_;
  std::string file_;
  size_t at_ = 0;
};

bool is_gguf_name(const std::filesystem::path& path) {
  const auto lower = [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); };
  return std::ranges::equal(path.extension().string(), std::string_view(".gguf"), {}, lower);
}

std::vector<std::string> split_names(const std::string& name) {
  std::string_view stem = std::string_view(name).substr(0, name.rfind('.'));
  const std::string extension = name.substr(stem.size());
  const std::optional<uint32_t> count = take_digits(stem, "-of-");
  if (count.value_or(0) == 0 || !take_digits(stem, "-")) return {name};
  std::vector<std::string> names(*count);
  for (uint32_t i = 0; i < *count; ++i) names[i] = fmt::format("{}-{:05}-of-{:05}{}", stem, i + 1, *count, extension);
  return names;
}

Gguf Gguf::open(const std::filesystem::path& path) {
  Gguf result;
  result.origin_ = path.string();
  const std::vector<std::string> names = split_names(path.filename().string());
  for (const std::string& name : names) {
    Fields fields = result.add_file(path.parent_path() / name);
    if (&name == names.data()) result.fields_ = std::move(fields);
  }
  const nlohmann::json count = result.metadata("split.").value("count", nlohmann::json(0));
  if (count != 0 && count != names.size()) {
    fail("{} is one of {:.20} files, whose names must end as in -00001-of-00003.gguf", result.origin_, count.dump());
  }
  return result;
}

Gguf::Fields Gguf::add_file(const std::filesystem::path& path) {
  const std::string file = path.string();
  const std::string_view content = files_.emplace_back(path).text();
  refuse_stand_in(content, file);
  Reader reader(content, file);
  if (reader.take(4) != "GGUF") fail("{} is not a GGUF file: it starts with {:?}", file, content.substr(0, 4));
  const auto version = reader.number<uint32_t>();
  if (version > UINT16_MAX && std::byteswap(version) <= UINT16_MAX)
    fail("{} is big-endian, which isn't supported", file);
  if (version != 2 && version != 3) fail("{} is of GGUF version {}; versions 2 and 3 are supported", file, version);

  const auto tensors = reader.number<uint64_t>();
  Fields fields;
  for (auto left = reader.number<uint64_t>(); left > 0; --left) {
    const std::string_view key = reader.string();
    reader.subject = fmt::format("the value of {:?}", key.substr(0, 200));
    if (!fields.emplace(key, reader.field()).second)
      fail("{} is inconsistent: {} is given twice", file, reader.subject);
    reader.subject = "its metadata";
  }

  nlohmann::json alignment = 32U;
  if (const auto own = fields.find("general.alignment"); own != fields.end()) {
    alignment = Reader(own->second.bytes, file).value(own->second.type);
  }
  if (!alignment.is_number_unsigned() || alignment > UINT32_MAX || !std::has_single_bit(alignment.get<uint64_t>())) {
    fail("{} is damaged: its general.alignment is not a power of two", file);
  }
  add_tensors(reader, tensors, alignment.get<uint64_t>(), file);
  return fields;
}

void Gguf::add_tensors(Reader& reader, uint64_t count, uint64_t alignment, const std::string& file) {
  constexpr uint32_t kMostDimensions = 4;
  struct Placed {
    uint64_t offset;
    uint64_t bytes;
    Tensor* tensor;
  };
  std::vector<Placed> placed;
  reader.subject = "its list of tensors";
  for (; count > 0; --count) {
    const std::string name(reader.string());
    const auto [place, added] = entries_.try_emplace(name, Entry{.tensor = {.name = name}});
    if (!added) fail("{} is inconsistent: tensor {:?} is given twice", file, name.substr(0, 200));
    Tensor& tensor = place->second.tensor;
    const auto dimensions = reader.number<uint32_t>();
    if (dimensions > kMostDimensions) {
      fail("{} is damaged: tensor {:?} has {} dimensions", file, name.substr(0, 200), dimensions);
    }
    for (uint32_t i = 0; i < dimensions; ++i) tensor.shape.insert(tensor.shape.begin(), reader.number<uint64_t>());

    const auto code = reader.number<uint32_t>();
    const GgufType* type = std::ranges::find(kGgufTypes, code, &GgufType::code);
    const bool known = type != std::end(kGgufTypes);
    const bool supported = known && type->block_bytes != 0;
    if (supported) {
      tensor.scalar = type->scalar;
      if (type->block_size > 1) tensor.quantization = type->name;
    } else {
      place->second.unsupported_dtype = known ? std::string(type->name) : fmt::format("number {}", code);
    }
    placed.push_back({reader.number<uint64_t>(), supported ? stored_bytes(*type, tensor, file) : 0, &tensor});
  }

  const std::span<const std::byte> whole = std::as_bytes(std::span(reader.whole()));
  const auto data = whole.subspan(std::min((reader.position() + alignment - 1) / alignment * alignment, whole.size()));
  std::ranges::stable_sort(placed, {}, &Placed::offset);
  uint64_t end = 0;
  for (const auto& [offset, bytes, tensor] : placed) {
    if (offset % alignment != 0 || offset < end) {
      fail("{} is inconsistent: tensor {:?} begins at byte {}, {}", file, tensor->name, offset,
           offset < end ? "inside the one before it" : "which isn't aligned");
    }
    if (offset > data.size() || bytes > data.size() - offset) {
      fail("{} is truncated: tensor {:?} takes {} bytes from byte {} on, and it has {} bytes of tensors", file,
           tensor->name, bytes, offset, data.size());
    }
    tensor->bytes = data.subspan(offset, bytes);
    end = offset + bytes;
  }
}

nlohmann::json Gguf::metadata(std::string_view prefix) const {
  constexpr uint64_t kLongestList = 1024;
  nlohmann::json object = nlohmann::json::object();
  for (const auto& [key, field] : fields_) {
    if (!key.starts_with(prefix) || field.count > kLongestList) continue;
    Reader reader(field.bytes, origin_);
    nlohmann::json& value = object[std::string(key.substr(prefix.size()))];
    value = field.count ? nlohmann::json::array() : reader.value(field.type);
    for (uint64_t i = 0; i < field.count.value_or(0); ++i) value.push_back(reader.value(field.type));
  }
  return object;
}

std::vector<std::string_view> Gguf::strings(std::string_view key) const {
  const auto found = fields_.find(key);
  if (found == fields_.end()) return {};
  const Field& field = found->second;
  if (!field.count || !is_value(field.type, GgufValue::String)) fail("{}: {} is not a list of strings", origin_, key);
  Reader reader(field.bytes, origin_);
  std::vector<std::string_view> result(*field.count);
  for (std::string_view& text : result) text = reader.string();
  return result;
}

std::vector<double> Gguf::numbers(std::string_view key) const {
  const auto found = fields_.find(key);
  if (found == fields_.end()) return {};
  const Field& field = found->second;
  Reader reader(field.bytes, origin_);
  std::vector<double> result(field.count.value_or(1));
  for (double& number : result) {
    const nlohmann::json value = reader.value(field.type);
    if (!field.count || !value.is_number()) fail("{}: {} is not a list of numbers", origin_, key);
    number = value.get<double>();
  }
  return result;
}

}  // namespace spate::hub
