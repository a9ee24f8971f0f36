#include "spate/hub/ocr/model.hpp"

#include <mutex>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/formats/paddle.hpp"
#include "spate/hub/ocr/characters.hpp"

namespace spate::hub::ocr {
namespace {

/// The device picks each step's class, as the odds of all of them would be megabytes to read back.
std::vector<OnnxNode> picking_nodes(const std::string& odds) {
  return {{.operation = "ArgMax", .inputs = {odds}, .outputs = {"(classes)"}, .integers = {{"axis", {2}}}},
          {.operation = "ReduceMax", .inputs = {odds}, .outputs = {"(odds)"}, .integers = {{"axes", {2}}}}};
}

}  // namespace

std::string_view name_of(Role role) { return role == Role::Detector ? "text detector" : "text recogniser"; }

bool Model::may_be_at(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored) ? std::filesystem::exists(path / kPaddleNetwork, ignored)
                                                      : is_onnx_name(path);
}

bool Model::knows(const std::filesystem::path& path) {
  if (!may_be_at(path)) return false;
  static std::mutex mutex;
  static std::map<std::pair<std::filesystem::path, std::filesystem::file_time_type>, bool> verdicts;
  std::error_code ignored;
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = verdicts.try_emplace({path, std::filesystem::last_write_time(path, ignored)}, true);
  try {
    if (is_new) Model{path};
  } catch (const Error&) {
    entry->second = false;
  }
  return entry->second;
}

Model::Model(const std::filesystem::path& path) {
  if (!may_be_at(path))
    fail("{} is no PP-OCR model: that is a FILE.onnx, or a folder with {}", path.string(), kPaddleNetwork);
  const std::filesystem::path network = std::filesystem::is_directory(path) ? path / kPaddleNetwork : path;
  const OnnxFile file(network);
  const graph::Shape output =
      file.outputs().size() == 1 ? file.outputs()[0].shape.value_or(graph::Shape()) : graph::Shape();
  role = output.size() == 3 ? Role::Recognizer : Role::Detector;
  graph = std::make_shared<graph::Graph>(
      file, role == Role::Recognizer ? picking_nodes(file.outputs()[0].name) : std::vector<OnnxNode>());
  if (graph->inputs.size() != 1 || graph->inputs[0].steers || (output.size() != 3 && output.size() != 4)) {
    fail(
        "{} is neither a text detector nor a recogniser: those take one picture, and give one tensor of 4 or of 3 axes",
        file.origin());
  }
  if (role == Role::Detector) return;

  classes = {""};
  classes.append_range(characters_of(file, network));
  if (output[2] != std::ssize(classes)) classes.emplace_back(" ");
  if (output[2] >= 0 && output[2] != std::ssize(classes))
    fail("{} has {} classes, but its list has {} characters", file.origin(), output[2], classes.size() - 2);
}

void Model::require(Role wanted) const {
  if (role != wanted) fail("{} is a {}, not a {}", graph->origin, name_of(role), name_of(wanted));
}

graph::Array Model::usual_input() const {
  return {role == Role::Detector ? graph::Shape{1, 3, 736, 736} : graph::Shape{1, 3, kLineHeight, 320}};
}

graph::Array Model::largest_input() const {
  return {role == Role::Detector ? graph::Shape{1, 3, 2048, kMostDetectedPixels / 2048}
                                 : graph::Shape{1, 3, kLineHeight, kMostColumns}};
}

}  // namespace spate::hub::ocr
