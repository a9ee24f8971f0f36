#pragma once

#include <filesystem>
#include <string_view>

namespace spate::hub {

// The files of a model as PaddlePaddle publishes it for ONNX.
inline constexpr std::string_view kPaddleNetwork = "inference.onnx";
inline constexpr std::string_view kPaddleSettings = "inference.yml";

inline bool is_onnx_name(const std::filesystem::path& path) { return path.extension() == ".onnx"; }

}  // namespace spate::hub
