#pragma once

#include <filesystem>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace spate::hub {

/// Throws an Error that names the file and the cause. Accepts a byte-order mark, and refuses deep nesting.
nlohmann::json read_json(const std::filesystem::path& path);

/// The same for text in memory, which errors call `subject`.
nlohmann::json parse_json(std::string_view text, std::string_view subject);

/// Strict JSON that a client sent, whose objects keep their order. It refuses deep nesting, and very wide objects.
nlohmann::ordered_json parse_ordered_json(std::string_view text, std::string_view subject);

/// The member, or null when it is absent or `object` isn't an object: model files use the two alike.
const nlohmann::json& member(const nlohmann::json& object, std::string_view key);

/// What went wrong in the JSON library, without its error code.
std::string_view cause_of(const std::exception& json_error);

}  // namespace spate::hub
