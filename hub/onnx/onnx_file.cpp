#include "spate/hub/onnx/onnx_file.hpp"

#include <algorithm>
#include <climits>
#include <optional>
#include <utility>

#include <fmt/ranges.h>
#include <onnx/onnx_pb.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/formats/stand_in.hpp"

namespace spate::hub {
namespace {

using Proto = onnx::TensorProto;

std::optional<Scalar> scalar_of(int32_t type) {
  switch (type) {
    case Proto::FLOAT: return Scalar::F32;
    case Proto::FLOAT16: return Scalar::F16;
    case Proto::BFLOAT16: return Scalar::BF16;
    case Proto::UINT8: return Scalar::U8;
    case Proto::UINT16: return Scalar::U16;
    case Proto::INT32: return Scalar::I32;
    case Proto::UINT32: return Scalar::U32;
    case Proto::INT64: return Scalar::I64;
    case Proto::UINT64: return Scalar::U64;
    default: return std::nullopt;
  }
}

/// Numbers may also be stored in lists, where narrow ones take a wider integer each. This makes raw data of them.
void pack_lists(Proto& tensor, Scalar scalar) {
  std::string& raw = *tensor.mutable_raw_data();
  const auto append = [&](const auto& list) {
    for (const auto& number : list) {
      const std::span bytes = std::as_bytes(std::span(&number, 1));
      for (const std::byte byte : bytes.first(std::min<size_t>(bytes.size(), bytes_of(scalar))))
        raw.push_back(static_cast<char>(byte));
    }
  };
  append(tensor.float_data());
  append(tensor.int32_data());
  append(tensor.int64_data());
  append(tensor.uint64_data());
}

Tensor tensor_of(Proto& stored, Scalar scalar, const std::string& origin) {
  if (stored.data_location() == Proto::EXTERNAL)
    fail("tensor '{}' of {} is kept in another file, which isn't supported", stored.name(), origin);
  if (stored.raw_data().empty()) pack_lists(stored, scalar);
  Tensor tensor{.name = stored.name(),
                .scalar = scalar,
                .shape = {stored.dims().begin(), stored.dims().end()},
                .bytes = std::as_bytes(std::span(stored.raw_data()))};
  uint64_t bytes = bytes_of(scalar);
  bool overflows = false;
  for (const uint64_t extent : tensor.shape) overflows |= __builtin_mul_overflow(bytes, extent, &bytes);
  if (overflows || bytes != tensor.bytes.size()) {
    fail("{} is damaged: tensor '{}' is {} of {}, but has {} bytes", origin, tensor.name, stored.dims(),
         name_of(scalar), tensor.bytes.size());
  }
  return tensor;
}

bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

void add_attribute(OnnxNode& node, onnx::AttributeProto& stored, const std::string& origin) {
  using Attribute = onnx::AttributeProto;
  const std::string& name = stored.name();
  switch (stored.type()) {
    case Attribute::INT: node.integers[name] = {stored.i()}; break;
    case Attribute::INTS: node.integers[name].assign(stored.ints().begin(), stored.ints().end()); break;
    case Attribute::FLOAT: node.floats[name] = {stored.f()}; break;
    case Attribute::FLOATS: node.floats[name].assign(stored.floats().begin(), stored.floats().end()); break;
    case Attribute::STRING: node.texts[name] = stored.s(); break;
    case Attribute::TENSOR:
      if (const std::optional<Scalar> scalar = scalar_of(stored.t().data_type())) {
        node.tensors[name] = tensor_of(*stored.mutable_t(), *scalar, origin);
      } else {
        node.unsupported[name] = onnx_type_name(stored.t().data_type());
      }
      break;
    default: node.unsupported[name] = Attribute::AttributeType_Name(stored.type());
  }
}

OnnxNode node_of(onnx::NodeProto& stored, const std::string& origin) {
  OnnxNode node{.name = stored.name(),
                .operation = is_standard(stored.domain()) ? stored.op_type() : stored.domain() + "." + stored.op_type(),
                .inputs = {stored.input().begin(), stored.input().end()},
                .outputs = {stored.output().begin(), stored.output().end()}};
  for (onnx::AttributeProto& attribute : *stored.mutable_attribute()) add_attribute(node, attribute, origin);
  return node;
}

OnnxPort port_of(const onnx::ValueInfoProto& stored) {
  const auto& tensor = stored.type().tensor_type();
  OnnxPort port{.name = stored.name(), .type = onnx_type_name(tensor.elem_type())};
  if (!stored.type().has_tensor_type()) port.type = "other than a tensor";
  if (!tensor.has_shape()) return port;
  port.shape.emplace();
  for (const auto& size : tensor.shape().dim())
    port.shape->push_back(size.has_dim_value() ? std::max<int64_t>(size.dim_value(), -1) : -1);
  return port;
}

}  // namespace

std::string onnx_type_name(int64_t type) {
  const bool known = std::in_range<int>(type) && Proto::DataType_IsValid(static_cast<int>(type));
  return known ? Proto::DataType_Name(static_cast<int>(type)) : std::to_string(type);
}

OnnxFile::OnnxFile(const std::filesystem::path& path) {
  origin_ = path.string();
  const MappedFile file(path);
  const std::string_view text = file.text();
  refuse_stand_in(text, origin_);
  if (text.size() > INT_MAX) fail("{} has {} bytes, and an ONNX file has under 2 GiB", origin_, text.size());
  const auto model = std::make_shared<onnx::ModelProto>();
  if (!model->ParseFromArray(text.data(), static_cast<int>(text.size())))
    fail("{} is cut short, damaged, or no ONNX file: its {} bytes don't parse as one", origin_, text.size());
  if (!model->has_graph()) fail("{} is no ONNX model: its {} bytes hold no graph", origin_, text.size());
  storage_ = model;

  for (Proto& stored : *model->mutable_graph()->mutable_initializer()) {
    Entry entry;
    if (const std::optional<Scalar> scalar = scalar_of(stored.data_type())) {
      entry.tensor = tensor_of(stored, *scalar, origin_);
    } else {
      entry.unsupported_dtype = onnx_type_name(stored.data_type());
    }
    if (!entries_.emplace(stored.name(), std::move(entry)).second)
      fail("{} is damaged: it has two tensors named '{}'", origin_, stored.name());
  }
  for (onnx::NodeProto& stored : *model->mutable_graph()->mutable_node()) nodes_.push_back(node_of(stored, origin_));
  for (const auto& stored : model->graph().input()) inputs_.push_back(port_of(stored));
  for (const auto& stored : model->graph().output()) outputs_.push_back(port_of(stored));
  for (const auto& entry : model->metadata_props()) metadata_[entry.key()] = entry.value();
  for (const auto& set : model->opset_import()) {
    if (is_standard(set.domain())) opset_ = set.version();
  }
}

const OnnxNode* OnnxFile::find_node(std::string_view name) const {
  const auto found = std::ranges::find(nodes_, name, &OnnxNode::name);
  return found == nodes_.end() ? nullptr : &*found;
}

}  // namespace spate::hub
