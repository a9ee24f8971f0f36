#pragma once

#include <string_view>

namespace spate::hub {

/// Throws an Error when `content` is what a failed download or a wrong editor leaves in a model file's place: nothing,
/// a Git LFS pointer, a web page, or UTF-16 text.
void refuse_stand_in(std::string_view content, std::string_view subject);

}  // namespace spate::hub
