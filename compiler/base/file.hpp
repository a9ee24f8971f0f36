#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace spate {

/// Throws an Error that names the file and the cause.
std::string read_file(const std::filesystem::path& path);

/// Replaces the file in one step, so that a reader sees the old content or the new, whole.
void write_file(const std::filesystem::path& path, std::string_view content);

/// An environment variable, unless it is unset or empty.
std::optional<std::string> environment(const char* name);

/// $SPATE_CACHE_DIR, or `spate` in the user's cache folder. It may not exist yet.
std::filesystem::path cache_folder();

std::filesystem::path executable_folder();

}  // namespace spate
