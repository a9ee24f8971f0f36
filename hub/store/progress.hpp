#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>

namespace spate::hub {

/// Shows one file's download: a bar on a terminal, otherwise a line at the start and at each quarter of a large file.
class Progress {
 public:
  /// Shows nothing when `out` is null.
  Progress(std::FILE* out, std::string name, std::optional<uint64_t> total);
  ~Progress() { end_line(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void start(uint64_t done);
  void update(uint64_t done);
  void note(std::string_view message);

 private:
  using Clock = std::chrono::steady_clock;

  void draw_bar(uint64_t done);
  void end_line();
  void write(std::string_view text);

  std::FILE* out_;
  std::string name_;
  std::optional<uint64_t> total_;
  bool on_terminal_;
  bool line_open_ = false;
  uint64_t done_at_start_ = 0;
  uint64_t quarters_shown_ = 0;
  Clock::time_point started_;
  Clock::time_point drawn_;
};

}  // namespace spate::hub
