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

/// The picture of one line. It is made only when needed, since boxes that overlap can add up to many pages.
struct Strip {
  double aspect = 1;  ///< Its width over its height.
  std::function<Picture()> picture;
};

/// A line may be upside down.
std::vector<Reading> read_lines(std::span<const Strip> lines, const Recognizer& recognizer);

}  // namespace spate::hub::ocr
