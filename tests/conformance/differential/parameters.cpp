#include "parameters.hpp"

#include <cstring>
#include <utility>

#include <fmt/format.h>

namespace spate::test::differential {

View Parameters::buffer(const std::string& name, Shape element, uint32_t length, bool writable) {
  const size_t scalar_bytes = bytes_of(element.scalar);
  const size_t step = random_.one_in(4) ? scalar_bytes : element.stride();
  const View view{name, case_.storages.size(), step * random_.pick({0, 1, 3, 67}), size_t{length} * element.stride()};

  // What follows the view shows a write past its end.
  Storage storage{name, element.scalar, std::vector<std::byte>(view.offset + view.bytes + 32)};
  for (size_t at = 0; at < storage.bytes.size(); at += scalar_bytes) {
    const uint64_t bits = random_bits(random_, element.scalar);
    std::memcpy(&storage.bytes[at], &bits, scalar_bytes);
  }
  case_.storages.push_back(std::move(storage));
  alias(view, element, writable);
  return view;
}

void Parameters::alias(const View& view, Shape element, bool writable) {
  case_.views.push_back(view);
  declarations_ += fmt::format("        {}: shader.buffer{}({})\n", view.name, writable ? "_rw" : "", element.name());
}

void Parameters::uniform(const std::string& name, Shape shape) {
  UniformValue value{.scalar = shape.scalar, .components = shape.count};
  for (uint32_t i = 0; i < shape.count; ++i) value.bits.at(i) = random_bits(random_, shape.scalar);
  case_.uniforms.push_back({name, value, random_.one_in(8)});
  declarations_ += fmt::format("        {}: shader.uniform({})\n", name, shape.name());
}

}  // namespace spate::test::differential
