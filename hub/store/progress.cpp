#include "spate/hub/store/progress.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace spate::hub {
namespace {

constexpr uint64_t kLargeFileBytes = 16'000'000;
constexpr size_t kBarWidth = 20;
constexpr std::chrono::milliseconds kRedrawInterval{100};

std::string amount(uint64_t bytes) {
  const auto value = static_cast<double>(bytes);
  if (value >= 1e9) return fmt::format("{:.2f} GB", value / 1e9);
  if (value >= 1e6) return fmt::format("{:.1f} MB", value / 1e6);
  return value >= 1e3 ? fmt::format("{:.1f} kB", value / 1e3) : fmt::format("{} B", bytes);
}

size_t columns_of(std::FILE* terminal) {
  winsize size{};
  return ::ioctl(::fileno(terminal), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Progress::Progress(std::FILE* out, std::string name, std::optional<uint64_t> total)
    : out_(out), name_(std::move(name)), total_(total), on_terminal_(out != nullptr && ::isatty(::fileno(out)) != 0) {}

void Progress::start(uint64_t done) {
  done_at_start_ = done;
  started_ = Clock::now();
  if (on_terminal_) return draw_bar(done);
  quarters_shown_ = total_ > 0U ? done * 4 / *total_ : 0;
  write(fmt::format("Downloading {}{}{}\n", name_, total_ ? fmt::format(" ({})", amount(*total_)) : "",
                    done > 0 ? fmt::format(", resuming after {}", amount(done)) : ""));
}

void Progress::update(uint64_t done) {
  if (on_terminal_) {
    if (done == total_ || Clock::now() - drawn_ >= kRedrawInterval) draw_bar(done);
  } else if (total_ >= kLargeFileBytes && done * 4 / *total_ > quarters_shown_) {
    quarters_shown_ = done * 4 / *total_;
    write(fmt::format("{}: {}%\n", name_, quarters_shown_ * 25));
  }
}

void Progress::note(std::string_view message) {
  end_line();
  write(fmt::format("{}: {}\n", name_, message));
}

void Progress::draw_bar(uint64_t done) {
  drawn_ = Clock::now();
  std::string line = fmt::format("{:<24} ", name_);
  if (total_ > 0U) {
    const uint64_t percent = std::min(done, *total_) * 100 / *total_;
    line += fmt::format("[{:<{}}] {:3}% of ", std::string(percent * kBarWidth / 100, '#'), kBarWidth, percent);
  }
  line += amount(total_.value_or(done));
  const double seconds = std::chrono::duration<double>(drawn_ - started_).count();
  if (seconds >= 0.5 && done > done_at_start_) {
    line += fmt::format(", {}/s", amount(static_cast<uint64_t>(static_cast<double>(done - done_at_start_) / seconds)));
  }
  // A line that wraps can't be drawn over.
  write(fmt::format("\r{:.{}}\x1B[K", line, columns_of(out_) - 1));
  line_open_ = true;
}

void Progress::end_line() {
  if (std::exchange(line_open_, false)) write("\n");
}

void Progress::write(std::string_view text) {
  if (out_ == nullptr) return;
  std::fwrite(text.data(), 1, text.size(), out_);
  std::fflush(out_);
}

}  // namespace spate::hub
