#pragma once

#include "setup.hpp"
#include "spate/hub/host/catalog.hpp"
#include "spate/hub/http/server.hpp"

namespace CLI {
class App;
}

namespace spate::hub {

struct ServeOptions {
  std::optional<std::string> config;
  std::vector<std::string> models;  ///< MODEL, or NAME=MODEL.
  std::vector<std::string> pinned;
  std::string host = "127.0.0.1";
  uint16_t port = 8080;
  std::optional<std::string> key_file;
  bool require_key = false;
  bool announce = true;
  std::optional<std::string> name;
  Seconds grace{10};
  http::ServerOptions server;
  CatalogOptions catalog;
  MemorySettings memory;
};

/// `spate` in the user's folder for settings.
std::filesystem::path config_folder();
void add_serve_options(CLI::App& command, ServeOptions& options);
/// Sets those that the command line hasn't. Throws an Error that names the file.
void read_config(CLI::App& command, const ServeOptions& options);

/// Until SIGTERM or SIGINT. After losing the device it starts the program again, with `arguments`.
void serve(const CommonOptions& common, ServeOptions options, char** arguments);

}  // namespace spate::hub
