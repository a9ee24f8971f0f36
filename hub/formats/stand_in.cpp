#include "spate/hub/formats/stand_in.hpp"

#include "spate/compiler/base/fail.hpp"

namespace spate::hub {

void refuse_stand_in(std::string_view content, std::string_view subject) {
  if (content.empty()) fail("{} is empty", subject);
  if (content.starts_with("version https://git-lfs")) {
    fail("{} is a Git LFS pointer, not the file itself: run `git lfs pull` in its folder", subject);
  }
  for (const std::string_view start : {"<!DOCTYPE html", "<!doctype html", "<html"}) {
    if (content.starts_with(start)) fail("{} is a web page, not the file itself: download it again", subject);
  }
  // A binary length can begin like the mark, but is followed by more zeros than text is.
  const bool marked = content.starts_with("\xFF\xFE") || content.starts_with("\xFE\xFF");
  if (marked && content.size() >= 6 && (content[4] != 0 || content[5] != 0)) {
    fail("{} is UTF-16 text: save it as UTF-8", subject);
  }
}

}  // namespace spate::hub
