#include "run/differences.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "spate/compiler/ir/evaluate.hpp"

namespace spate::cli {
namespace {

Number exact_number(Scalar scalar, uint64_t bits) {
  if (is_float(scalar)) return ir::to_number(scalar, bits);
  return is_signed(scalar) ? static_cast<Number>(ir::to_integer(scalar, bits)) : static_cast<Number>(bits);
}

/// For each group, of its floats that are finite and not zero. Unlike a mean, one huge value doesn't move it.
std::vector<double> median_sizes(const Slots& slots, std::string_view content) {
  std::vector<std::vector<float>> sizes(slots.groups());
  for (uint64_t slot = 0, count = slots.count(content); slot < count; ++slot) {
    const Slots::Part& part = slots.part(slot);
    const double number = is_float(part.scalar) ? ir::to_number(part.scalar, slots.bits(content, slot)) : 0;
    if (std::isnormal(number)) sizes[part.group].push_back(static_cast<float>(std::abs(number)));
  }
  std::vector<double> medians;
  for (std::vector<float>& group : sizes) {
    if (group.empty()) group.push_back(0);
    const auto middle = group.begin() + ((std::ssize(group) - 1) / 2);
    std::ranges::nth_element(group, middle);
    medians.push_back(*middle);
  }
  return medians;
}

}  // namespace

Slots::Slots(const ir::Module& module, uint32_t parameter) {
  const auto is_it = [&](const ir::Global& global) {
    return global.space == ir::Space::Buffer && global.role == ir::Role::Declared && global.parameters[0] == parameter;
  };
  const ir::TypeId element = module[std::ranges::find_if(module.globals, is_it)->type].element;
  stride_ = module.types.stride_of(element);
  add_parts(module.types, element, {});
}

void Slots::add_parts(const ir::Types& types, ir::TypeId id, Part at) {
  const ir::Type& type = types[id];
  if (type.kind == ir::TypeKind::Struct) {
    for (uint32_t index = 0; index < type.members.size(); ++index) {
      const ir::Member& member = type.members[index];
      add_parts(types, member.type,
                {.offset = at.offset + types.offset_of(id, index),
                 .path = fmt::format("{}.{}", at.path, member.name),
                 .group = index == 0 ? at.group : groups()});
    }
    return;
  }
  for (uint32_t index = 0; index < type.count; ++index) {
    Part part = at;
    if (type.kind == ir::TypeKind::Array) {
      part.offset += index * types.stride_of(type.element);
      part.path += fmt::format("[{}]", index);
      add_parts(types, type.element, std::move(part));
      continue;
    }
    part.offset += uint64_t{index} * bytes_of(type.scalar);
    part.scalar = type.scalar;
    if (type.count > 1) part.path += fmt::format(".{}", "xyzw"[index]);
    parts_.push_back(std::move(part));
  }
}

uint64_t Slots::count(std::string_view content) const {
  const auto in_last_piece = [&](const Part& part) {
    return part.offset + bytes_of(part.scalar) <= content.size() % stride_;
  };
  return (content.size() / stride_ * parts_.size()) + std::ranges::count_if(parts_, in_last_piece);
}

uint64_t Slots::bits(std::string_view content, uint64_t slot) const {
  const Part& own = part(slot);
  return element_at(content.substr((slot / parts_.size() * stride_) + own.offset), 0, bytes_of(own.scalar));
}

std::string Slots::text(std::string_view content, uint64_t slot) const {
  return ir::to_text(part(slot).scalar, bits(content, slot));
}

std::string Slots::label(uint64_t slot) const { return fmt::format("[{}]{}", slot / parts_.size(), part(slot).path); }

void Tally::add(uint64_t slot, Number gap) {
  constexpr size_t kMostKept = 8;
  if (first.size() < kMostKept) first.push_back(slot);
  if (count++ > 0 && gap <= largest) return;
  largest = gap;
  largest_at = slot;
}

std::string Tally::largest_text() const {
  const bool is_whole = std::trunc(largest) == largest && largest < 0x1p64L;
  return is_whole ? std::to_string(static_cast<uint64_t>(largest))
                  : fmt::format("{:.3g}", static_cast<double>(largest));
}

Verdict Differences::verdict() const {
  if (different.count > 0) return Verdict::Different;
  return close.count > 0 ? Verdict::Close : Verdict::Same;
}

Differences find_differences(const Slots& slots, std::string_view expected, std::string_view actual,
                             const std::function<double(Scalar)>& tolerance) {
  Differences found;
  if (expected == actual) return found;
  const std::vector<double> medians = median_sizes(slots, expected);
  for (uint64_t slot = 0, count = slots.count(expected); slot < count; ++slot) {
    if (slots.bits(expected, slot) == slots.bits(actual, slot)) continue;
    const Slots::Part& part = slots.part(slot);
    const Number wanted = exact_number(part.scalar, slots.bits(expected, slot));
    const Number own = exact_number(part.scalar, slots.bits(actual, slot));
    if (std::isnan(wanted) && std::isnan(own)) continue;
    if (!std::isfinite(wanted) || !std::isfinite(own)) {
      found.different.add(slot, std::numeric_limits<Number>::infinity());
      continue;
    }
    const Number gap = std::abs(own - wanted);
    const double allowed = is_float(part.scalar) ? tolerance(part.scalar) : 0;
    const bool are_tiny = std::max(std::abs(own), std::abs(wanted)) < (part.scalar == Scalar::F16 ? 0x1p-14 : 0x1p-126);
    const bool is_close = allowed > 0 && (are_tiny || gap <= allowed * (std::abs(wanted) + medians[part.group]));
    (is_close ? found.close : found.different).add(slot, gap);
  }
  return found;
}

}  // namespace spate::cli
