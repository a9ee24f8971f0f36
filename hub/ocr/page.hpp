#pragma once

#include "spate/hub/ocr/model.hpp"
#include "spate/hub/ocr/reading.hpp"
#include "spate/hub/ocr/regions.hpp"
#include "spate/hub/picture/picture.hpp"

namespace spate::hub::ocr {

/// A picture at the size at which its lines are found and cut out.
class Page {
 public:
  explicit Page(const Picture& picture);

  /// In reading order. Their corners are whole pixels of the page.
  std::vector<Region> find_lines(const Infer& detect) const;
  /// A line that runs down the page is turned to run across. The page must outlive the result.
  Strip line_in(const Quad& box) const;
  /// From the page's pixels to the picture's.
  Quad in_picture(Quad box) const;

 private:
  Point original_size_;
  uint32_t margin_ = 0;  ///< Black rows above and below a flat picture, which would else be enlarged too much.
  Picture picture_;
};

}  // namespace spate::hub::ocr
