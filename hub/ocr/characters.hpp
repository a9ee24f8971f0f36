#pragma once

#include "spate/hub/onnx/onnx_file.hpp"

namespace spate::hub::ocr {

/// What a recogniser's classes stand for: the lines of its metadata `character`, or else the list `character_dict` in
/// the inference.yml beside it. Throws an Error when there is neither.
std::vector<std::string> characters_of(const OnnxFile& file, const std::filesystem::path& path);

}  // namespace spate::hub::ocr
