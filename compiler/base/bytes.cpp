#include "spate/compiler/base/bytes.hpp"

#include <algorithm>
#include <cctype>

#include "spate/compiler/base/fail.hpp"

namespace spate {

void ByteWriter::number(uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes_ += static_cast<char>(value | 0x80);
  bytes_ += static_cast<char>(value);
}

void ByteWriter::text(std::string_view value) {
  number(value.size());
  bytes_ += value;
}

void ByteWriter::attributes(const Attributes& value) {
  for (const std::string* part : {&value.domain, &value.kernel_name, &value.variant, &value.dtype}) text(*part);
  choice(value.status);
  number(value.device_kind.has_value() ? 1 : 0);
  if (value.device_kind) choice(*value.device_kind);
  number(value.target.has_value() ? 1 : 0);
  if (value.target) choice(*value.target);
  number(value.subgroup_size);
  number(static_cast<uint32_t>(value.preference));
  number(value.labels.size());
  for (const auto& [name, label] : value.labels) {
    text(name);
    text(label);
  }
  number(value.matrix_units ? 1 : 0);
  number(value.tuned.size());
  for (const TunedConstant& constant : value.tuned) {
    text(constant.name);
    number(static_cast<uint64_t>(constant.value));
  }
  number(value.tuning_rank);
}

uint64_t ByteReader::number(uint64_t most) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    if (rest_.empty()) damaged("it ends too early");
    const auto byte = static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte >= 0x80) continue;
    if (value > most) damaged(fmt::format("it holds {} where at most {} can stand", value, most));
    return value;
  }
  damaged("a number doesn't end");
}

std::string_view ByteReader::text() {
  const uint64_t size = number();
  if (size > rest_.size()) damaged("it ends too early");
  const std::string_view value = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return value;
}

Attributes ByteReader::attributes() {
  Attributes value;
  for (const char* name : {"domain", "kernel_name", "variant", "dtype"}) {
    const std::string_view part = text();
    try {
      value.set(name, part);
    } catch (const Error& error) {
      damaged(error.what());
    }
  }
  value.status = choice(Status::Deprecated);
  if (flag()) value.device_kind = choice(DeviceKind::Cpu);
  if (flag()) value.target = choice(Target::Cuda);
  value.subgroup_size = word();
  value.preference = static_cast<int32_t>(word());
  for (size_t left = count(); left > 0; --left) {
    const std::string name(text());
    value.labels[name] = text();
  }
  value.matrix_units = flag();
  for (size_t left = count(); left > 0; --left) {
    const std::string_view name = text();
    const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    if (name.empty() || !std::ranges::all_of(name, is_plain)) damaged(fmt::format("{:?} can't name a tunable", name));
    value.tuned.push_back({std::string(name), static_cast<int64_t>(number())});
  }
  value.tuning_rank = word();
  return value;
}

void ByteReader::expect_end() const {
  if (!rest_.empty()) damaged(fmt::format("{} bytes follow its end", rest_.size()));
}

void ByteReader::damaged(std::string_view cause) const { fail("{} is damaged: {}", subject_, cause); }

}  // namespace spate
