#include "run/arguments.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/ranges.h>

#include "run/numbers.hpp"
#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/compiler/base/text.hpp"
#include "spate/compiler/ir/evaluate.hpp"
#include "spate/compiler/package/implied.hpp"
#include "spate/runtime/measure/tensor.hpp"

namespace spate::cli {
namespace {

constexpr std::string_view kZeros = "zeros:";
constexpr std::string_view kRandom = "random:";

UniformValue parse_uniform(const Parameter& uniform, const std::string& text) {
  const std::vector<uint64_t> given =
      text.starts_with('[') ? parse_list(uniform.scalar, text) : std::vector{parse_scalar(uniform.scalar, text)};
  if (given.size() != uniform.components) {
    fail("it takes {}, and {} has {}",
         uniform.components == 1 ? "one number" : fmt::format("a list of {} numbers", uniform.components), text,
         given.size());
  }
  UniformValue value{.scalar = uniform.scalar, .components = uniform.components};
  std::ranges::copy(given, value.bits.begin());
  return value;
}

HostArray read_npy(const Parameter& buffer, const std::string& path) {
  const std::string file = read_file(path);
  try {
    HostArray array = decode_npy(file, buffer.scalar);
    if (buffer.components == 3 && array.shape.size() > 1 && array.shape.back() == 3) {
      fail("its rows have 3 numbers, and a {} takes the room of 4; pad them", buffer.type);
    }
    return array;
  } catch (const Error& error) {
    fail("{}: {}", path, error.what());
  }
}

HostArray parse_array(const Parameter& buffer, const std::string& text) {
  if (text.starts_with('[') && !text.ends_with(".npy")) {
    const std::vector<uint64_t> elements = parse_list(buffer.scalar, text);
    HostArray array{.shape = {elements.size()}};
    for (const uint64_t bits : elements) append_element(array.bytes, bits, bytes_of(buffer.scalar));
    return array;
  }
  std::error_code ignored;
  if (!text.ends_with(".npy") && !std::filesystem::exists(text, ignored)) {
    fail("it takes FILE.npy, [1,2,3], zeros:N, random:N, none or @other, not {:?}", text);
  }
  return read_npy(buffer, text);
}

uint64_t parse_count(const Parameter& buffer, std::string_view digits, const Device& device) {
  const uint64_t count = parse_scalar(Scalar::U64, digits);
  const uint64_t most = device.info().view_bytes / bytes_of(buffer.scalar);
  if (count > most) fail("{} is too large: on this device it can hold {} scalars", count, most);
  return count;
}

/// From "N" or "N:LOW:HIGH". The content depends only on that and on the parameter's name.
Tensor random_tensor(const Parameter& buffer, std::string_view text, Device& device) {
  std::vector<std::string_view> parts;
  for (const auto part : std::views::split(text, ':')) parts.emplace_back(part);
  if (parts.size() != 1 && parts.size() != 3) fail("random numbers are random:N or random:N:LOW:HIGH");
  const Scalar scalar = buffer.scalar;
  double low = -1;
  double high = 1;
  if (parts.size() == 3) {
    low = ir::to_number(scalar, parse_scalar(scalar, parts[1]));
    high = ir::to_number(scalar, parse_scalar(scalar, parts[2]));
    if (!std::isfinite(high - low) || low >= high) fail("LOW must be under HIGH, and both finite, in {}", text);
  } else if (!is_float(scalar)) {
    low = 0;
    high = std::exp2(8 * std::min(bytes_of(scalar), 4U));
  }
  uint64_t seed = 0;
  for (const unsigned char letter : buffer.name) seed = (seed * 257) + letter;
  const Tensor tensor = Tensor::random(device, scalar, parse_count(buffer, parts[0], device), seed, low, high);
  tensor.fill();
  return tensor;
}

Arguments::BufferValue make_buffer(const Parameter& parameter, const std::string& text, Recorder& recorder) {
  Device& device = recorder.device();
  Arguments::BufferValue value{.scalar = parameter.scalar};
  if (text.starts_with(kZeros)) {
    const uint64_t count = parse_count(parameter, text.substr(kZeros.size()), device);
    value.buffer = device.allocate(count * bytes_of(parameter.scalar));
    value.shape = {count};
    recorder.zero(value.buffer);
  } else if (text.starts_with(kRandom)) {
    value.buffer = random_tensor(parameter, text.substr(kRandom.size()), device).as<std::byte>();
    value.shape = {value.buffer.bytes() / bytes_of(parameter.scalar)};
  } else if (text != "none") {
    HostArray array = parse_array(parameter, text);
    value.buffer = device.allocate(array.bytes.size());
    value.shape = std::move(array.shape);
    device.write(value.buffer, std::as_bytes(std::span(array.bytes)));
  }
  return value;
}

/// Runs a step, and puts the parameter before the message of its Error.
template <typename Step>
void concerning(const Parameter& parameter, const Step& step) {
  try {
    step();
  } catch (const Error& error) {
    fail("{} `{}` of {}: {}", parameter.kind == ParameterKind::Buffer ? "buffer" : "uniform", parameter.name,
         parameter.type, error.what());
  }
}

}  // namespace

Arguments::Arguments(const KernelInfo& kernel, const Assignments& given, Recorder& recorder) : kernel_(kernel) {
  std::map<std::string, std::string> texts;
  for (const auto& [name, text] : given) {
    if (!texts.emplace(parameter(name).name, text).second) throw UsageError(fmt::format("`{}` is given twice", name));
  }
  check_all_given(texts);
  std::vector<const Parameter*> aliases;
  for (const auto& [name, text] : given) {
    const Parameter& own = parameter(name);
    concerning(own, [&] {
      if (own.kind == ParameterKind::Uniform) {
        uniforms_[name] = parse_uniform(own, text);
      } else if (text.starts_with('@')) {
        aliases.push_back(&own);
      } else {
        buffers_[name] = make_buffer(own, text, recorder);
      }
    });
  }
  for (const Parameter* own : aliases) concerning(*own, [&] { buffers_[own->name] = alias(*own, texts); });
}

std::vector<Argument> Arguments::for_dispatch() const {
  std::vector<Argument> arguments;
  arguments.reserve(uniforms_.size() + buffers_.size());
  for (const auto& [name, value] : uniforms_) arguments.push_back({name, value});
  for (const auto& [name, value] : buffers_) arguments.push_back({name, value.buffer});
  return arguments;
}

const Arguments::BufferValue& Arguments::buffer(const std::string& name) const {
  if (parameter(name).kind != ParameterKind::Buffer) fail("`{}` is a uniform, not a buffer", name);
  if (!has_buffer(name)) fail("`{}` was given no buffer", name);
  return buffers_.at(name);
}

const Parameter& Arguments::parameter(const std::string& name) const {
  std::vector<std::string> names;
  for (const Parameter& candidate : kernel_.parameters) {
    if (candidate.name == name) return candidate;
    names.push_back(candidate.name);
  }
  const std::optional<std::string> meant = closest_word(name, names);
  fail("{} has no parameter `{}`; {}", kernel_.id(), name,
       meant           ? fmt::format("did you mean `{}`?", *meant)
       : names.empty() ? "it has none"
                       : fmt::format("it has {}", fmt::join(names, ", ")));
}

void Arguments::check_all_given(const std::map<std::string, std::string>& texts) const {
  std::vector<std::string> missing;
  for (const Parameter& needed : kernel_.parameters) {
    const std::optional<Implied> implied = implied_by_buffer(kernel_, needed);
    if (implied && texts.contains(implied->buffer->name)) continue;
    if (needed.used() && !texts.contains(needed.name)) missing.push_back(fmt::format("`{}`", needed.name));
  }
  if (!missing.empty()) fail("{} needs a value for {}", kernel_.id(), fmt::join(missing, ", "));
}

Arguments::BufferValue Arguments::alias(const Parameter& viewer,
                                        const std::map<std::string, std::string>& texts) const {
  std::string owner = viewer.name;
  for (size_t steps = 0; texts.at(owner).starts_with('@'); ++steps) {
    if (steps == texts.size()) fail("{} leads round in a circle, to no buffer", texts.at(viewer.name));
    owner = texts.at(owner).substr(1);
    if (parameter(owner).kind != ParameterKind::Buffer) fail("`{}` is a uniform, not a buffer", owner);
    if (!texts.contains(owner)) fail("`{}` was given no value", owner);
  }
  BufferValue value = buffers_.at(owner);
  const uint64_t size = bytes_of(viewer.scalar);
  if (value.buffer && size != bytes_of(value.scalar)) {
    value.shape = {value.buffer.bytes() / size};
    value.buffer = value.buffer.view(0, value.shape[0] * size);
  }
  value.scalar = viewer.scalar;
  return value;
}

}  // namespace spate::cli
