#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <spirv/unified1/spirv.hpp11>

namespace spate::targets::spirv {

using Id = uint32_t;
using Words = std::vector<uint32_t>;

inline constexpr uint32_t kVersion10 = 0x00010000;
inline constexpr uint32_t kVersion13 = 0x00010300;
inline constexpr uint32_t kVersion14 = 0x00010400;
inline constexpr uint32_t kVersion15 = 0x00010500;
inline constexpr uint32_t kVersion16 = 0x00010600;

/// An id, a number or one of SPIR-V's enumerators.
struct Word {
  uint32_t value;

  Word(uint32_t number) : value(number) {}
  template <typename Enum>
    requires std::is_enum_v<Enum>
  Word(Enum choice) : value(static_cast<uint32_t>(choice)) {}
};
using Operands = std::initializer_list<Word>;

/// A run of instructions. The operands of one are `first` and then `rest`.
class Section {
 public:
  void add(spv::Op op, Operands first = {}, std::span<const uint32_t> rest = {});
  void add(const Section& other) { words_.append_range(other.words_); }
  const Words& words() const { return words_; }

 private:
  Words words_;
};

/// A literal string's words.
Words encode_text(std::string_view text);

/// Collects a module's sections in any order, and writes them in the one that SPIR-V asks for.
class Writer {
 public:
  /// A version that is given stays, and what it lacks comes by extensions.
  explicit Writer(std::optional<uint32_t> minor_version)
      : version_(minor_version ? kVersion10 | (*minor_version << 8) : kVersion15), version_is_fixed_(minor_version) {}

  Section entry_point;  ///< With its execution modes.
  Section declarations;
  Section functions;

  Id new_id() { return next_id_++; }
  Id next_id() const { return next_id_; }
  void require(spv::Capability capability) { capabilities_.insert(capability); }
  bool has(spv::Capability capability) const { return capabilities_.contains(capability); }
  void require_version(uint32_t version) { version_ = version_is_fixed_ ? version_ : std::max(version_, version); }
  uint32_t version() const { return version_; }
  /// The GLSL.std.450 instructions.
  Id extended_set();

  /// Equal types and equal constants are declared once.
  Id type(spv::Op op, Operands first = {}, std::span<const uint32_t> rest = {});
  Id constant(spv::Op op, Id type, std::span<const uint32_t> operands = {});
  /// A type of its own, which can be decorated.
  Id distinct_type(spv::Op op, std::span<const uint32_t> operands);

  void name(Id target, std::string_view text);
  void name_member(Id structure, uint32_t member, std::string_view text);
  void decorate(Id target, Operands decoration);
  void decorate_member(Id structure, uint32_t member, Operands decoration);

  std::string bytes() const;

 private:
  uint32_t version_;
  bool version_is_fixed_;
  Id next_id_ = 1;
  Id extended_set_ = 0;
  std::set<spv::Capability> capabilities_{spv::Capability::Shader};
  std::map<Words, Id> declared_;
  Section names_;
  Section decorations_;
};

}  // namespace spate::targets::spirv
