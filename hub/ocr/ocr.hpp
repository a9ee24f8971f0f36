#pragma once

#include "spate/hub/ocr/geometry.hpp"
#include "spate/hub/ocr/reading.hpp"

// Finds the lines of text in a picture, and reads them. See docs/ocr.md.
namespace spate::hub::ocr {

struct TextLine {
  Quad box;         ///< In the picture's pixels.
  float score = 0;  ///< The recogniser's, or without one the detector's.
  std::string text;
};

/// What `find_text` holds on the host besides the picture. For each pixel that the detector sees: the page, its
/// enlarged copy, the floats that go in and out, and a mark.
inline constexpr uint64_t kMostWorkingBytes = kMostDetectedPixels * (3 + 3 + (4 * sizeof(float)) + 1);

/// In reading order. With a recogniser, it leaves out the lines that read as nothing, or with little confidence.
std::vector<TextLine> find_text(const Picture& picture, const Infer& detect,
                                const std::optional<Recognizer>& recognizer);

/// An array, with an object on each line.
std::string json_of(std::span<const TextLine> lines);

}  // namespace spate::hub::ocr
