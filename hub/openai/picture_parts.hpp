#pragma once

#include "spate/hub/engine/chat_text.hpp"
#include "spate/hub/http/fields.hpp"

namespace spate::hub::openai {

/// Decodes the `image_url` parts of a request, which must hold data URLs: nothing is ever fetched or opened.
/// Throws a Refusal that names the part at fault, also when the model takes no pictures.
PromptPictures read_pictures(std::vector<http::Fields> parts, const ChatText& text, const std::string& model);

}  // namespace spate::hub::openai
