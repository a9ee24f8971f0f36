#pragma once

#include "spate/hub/host/served_chat.hpp"
#include "spate/hub/http/fields.hpp"

namespace spate::hub::openai {

/// Reads the `image_url` parts of a request, which must hold data URLs: nothing is ever fetched or opened. It decodes
/// those that the model doesn't know, once there is memory for them. Throws an Error that names the part at fault, also
/// when the model takes no pictures.
PromptPictures read_pictures(std::vector<http::Fields> parts, ServedChat& model,
                             const std::function<bool()>& client_left);

}  // namespace spate::hub::openai
