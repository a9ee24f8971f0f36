#pragma once

#include "spate/hub/ocr/model.hpp"
#include "spate/hub/picture/picture.hpp"

namespace spate::hub::ocr {

struct Recognizer {
  std::span<const std::string> classes;  ///< As in Model.
  Infer infer;
};

struct Reading {
  std::string text;
  float score = 0;  ///< The mean of its characters' odds.
};

/// Each picture is one line, and may be upside down.
std::vector<Reading> read_lines(std::span<const Picture> lines, const Recognizer& recognizer);

}  // namespace spate::hub::ocr
