#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spate/hub/models/chat_model.hpp"

namespace spate::hub {

/// What every command takes.
struct EngineOptions {
  std::optional<Backend> backend;
  std::vector<std::string> packages;
  bool allow_experimental = false;
  bool verbose = false;
  std::optional<std::string> trace;
};

struct ChatOptions {
  std::string model;
  std::string prompt;
  std::optional<std::string> system;
  std::vector<std::string> images;
  std::optional<std::string> detail;
  ReplyOptions reply;
};

/// Streams the reply to standard output.
void chat(const EngineOptions& engine, const ChatOptions& options);

}  // namespace spate::hub
