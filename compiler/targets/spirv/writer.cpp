#include "spate/compiler/targets/spirv/writer.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "spate/compiler/base/fail.hpp"

namespace spate::targets::spirv {
namespace {

constexpr size_t kLongestName = 200;

/// None for what the version has.
std::string_view extension_for(spv::Capability capability, uint32_t version) {
  using enum spv::Capability;
  switch (capability) {
    case SignedZeroInfNanPreserve: return version < kVersion14 ? "SPV_KHR_float_controls" : "";
    case StorageBuffer8BitAccess: return version < kVersion15 ? "SPV_KHR_8bit_storage" : "";
    case PhysicalStorageBufferAddresses: return version < kVersion15 ? "SPV_KHR_physical_storage_buffer" : "";
    case DotProduct: return version < kVersion16 ? "SPV_KHR_integer_dot_product" : "";
    case BFloat16TypeKHR: return "SPV_KHR_bfloat16";
    case CooperativeMatrixKHR: return "SPV_KHR_cooperative_matrix";
    case TensorAddressingNV: return "SPV_NV_tensor_addressing";
    case CooperativeMatrixConversionsNV:
    case CooperativeMatrixPerElementOperationsNV:
    case CooperativeMatrixReductionsNV:
    case CooperativeMatrixTensorAddressingNV: return "SPV_NV_cooperative_matrix2";
    default: return {};
  }
}

Words words_of(Operands operands) {
  Words words;
  for (const Word operand : operands) words.push_back(operand.value);
  return words;
}

/// A source's name may be any bytes, and SPIR-V's must be UTF-8 with no NUL.
Words encode_name(std::string_view text) {
  std::string name(text.substr(0, kLongestName));
  std::ranges::replace_if(name, [](char c) { return c < ' ' || c > '~'; }, '_');
  return encode_text(name);
}

}  // namespace

void Section::add(spv::Op op, Operands first, std::span<const uint32_t> rest) {
  const size_t length = 1 + first.size() + rest.size();
  if (length > UINT16_MAX) bug("a SPIR-V instruction has {} words", length);
  words_.push_back((static_cast<uint32_t>(length) << spv::WordCountShift) | std::to_underlying(op));
  for (const Word operand : first) words_.push_back(operand.value);
  words_.append_range(rest);
}

Words encode_text(std::string_view text) {
  Words words((text.size() / 4) + 1);
  std::ranges::copy(text, reinterpret_cast<char*>(words.data()));
  return words;
}

Id Writer::extended_set() {
  if (extended_set_ == 0) extended_set_ = new_id();
  return extended_set_;
}

Id Writer::type(spv::Op op, Operands first, std::span<const uint32_t> rest) {
  Words key = words_of(first);
  key.append_range(rest);
  key.push_back(std::to_underlying(op));
  Id& id = declared_[key];
  if (id == 0) id = distinct_type(op, std::span(key).first(key.size() - 1));
  return id;
}

Id Writer::constant(spv::Op op, Id type, std::span<const uint32_t> operands) {
  Words key(operands.begin(), operands.end());
  key.push_back(type);
  key.push_back(std::to_underlying(op));
  Id& id = declared_[key];
  if (id == 0) {
    id = new_id();
    declarations.add(op, {type, id}, operands);
  }
  return id;
}

Id Writer::distinct_type(spv::Op op, std::span<const uint32_t> operands) {
  const Id id = new_id();
  declarations.add(op, {id}, operands);
  return id;
}

void Writer::name(Id target, std::string_view text) {
  if (!text.empty()) names_.add(spv::Op::OpName, {target}, encode_name(text));
}

void Writer::name_member(Id structure, uint32_t member, std::string_view text) {
  names_.add(spv::Op::OpMemberName, {structure, member}, encode_name(text));
}

void Writer::decorate(Id target, Operands decoration) {
  decorations_.add(spv::Op::OpDecorate, {target}, words_of(decoration));
}

void Writer::decorate_member(Id structure, uint32_t member, Operands decoration) {
  decorations_.add(spv::Op::OpMemberDecorate, {structure, member}, words_of(decoration));
}

std::string Writer::bytes() const {
  Section start;
  std::set<std::string_view> extensions;
  for (const spv::Capability capability : capabilities_) {
    start.add(spv::Op::OpCapability, {capability});
    if (const std::string_view extension = extension_for(capability, version_); !extension.empty())
      extensions.insert(extension);
  }
  for (const std::string_view extension : extensions) start.add(spv::Op::OpExtension, {}, encode_text(extension));
  if (extended_set_ != 0) start.add(spv::Op::OpExtInstImport, {extended_set_}, encode_text("GLSL.std.450"));
  const spv::AddressingModel addressing = has(spv::Capability::PhysicalStorageBufferAddresses)
                                              ? spv::AddressingModel::PhysicalStorageBuffer64
                                              : spv::AddressingModel::Logical;
  start.add(spv::Op::OpMemoryModel, {addressing, has(spv::Capability::VulkanMemoryModel) ? spv::MemoryModel::Vulkan
                                                                                         : spv::MemoryModel::GLSL450});

  Words words{spv::MagicNumber, version_, 0, next_id_, 0};
  for (const Section* section :
       {&std::as_const(start), &entry_point, &names_, &decorations_, &declarations, &functions}) {
    words.append_range(section->words());
  }
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
}

}  // namespace spate::targets::spirv
