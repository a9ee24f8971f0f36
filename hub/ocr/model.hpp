#pragma once

#include <filesystem>

#include "spate/hub/graph/executor.hpp"

namespace spate::hub::ocr {

enum class Role : uint8_t { Detector, Recognizer };
std::string_view name_of(Role role);

/// The detector sees at most this many pixels.
inline constexpr int64_t kMostDetectedPixels = int64_t{2048} * 2048;
/// The recogniser's lines, and the columns of all that it takes at once.
inline constexpr int64_t kLineHeight = 48;
inline constexpr int64_t kMostColumns = 160 * kLineHeight;

/// One of PP-OCR's two networks, on the host.
struct Model {
  /// Whether the path is an ONNX file, or a folder as PaddlePaddle publishes. It doesn't read the network.
  static bool may_be_at(const std::filesystem::path& path);
  /// Whether it is one, too. A file is read once, until it changes, as the server asks this of the store again and
  /// again.
  static bool knows(const std::filesystem::path& path);
  /// Throws an Error that names the file and the fault.
  explicit Model(const std::filesystem::path& path);

  /// Throws an Error that says what it is instead.
  void require(Role wanted) const;
  // Inputs with no numbers.
  graph::Array usual_input() const;
  graph::Array largest_input() const;

  Role role = Role::Detector;
  /// A detector's gives the odds of each pixel. A recogniser's gives, for each step along each line, the likeliest
  /// class and its odds.
  std::shared_ptr<const graph::Graph> graph;
  std::vector<std::string> classes;  ///< The first is the blank between characters.
};

/// Runs a model's graph on its one input.
using Infer = std::function<std::vector<graph::Array>(graph::Array)>;

}  // namespace spate::hub::ocr
