#include "spate/runtime/tuning/store.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <ranges>
#include <tuple>

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <unistd.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/compiler/package/hash.hpp"

namespace spate {
namespace {

namespace fs = std::filesystem;

// docs/formats.md describes the file.
constexpr std::string_view kMagic = "spate-tuning ";
constexpr uint32_t kVersion = 1;
constexpr size_t kFields = 9;

void warn(const StoreOptions& options, const std::string& message) {
  if (options.warn) return options.warn(message);
  fmt::print(stderr, "warning: {}\n", message);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(text, separator)) parts.emplace_back(part.begin(), part.end());
  return parts;
}

template <typename Number, typename... Base>
bool parse(std::string_view text, Number& number, Base... base) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return error == std::errc{} && end == text.end();
}

/// Drivers name themselves and their devices as they please.
std::string escaped(std::string_view field) {
  std::string text;
  for (const unsigned char letter : field) {
    text += letter < ' ' || letter == '%' ? fmt::format("%{:02X}", letter) : std::string(1, static_cast<char>(letter));
  }
  return text;
}

std::string unescaped(std::string_view text) {
  std::string field;
  for (size_t at = 0; at < text.size(); ++at) {
    unsigned char code = 0;
    const bool is_code = text[at] == '%' && parse(text.substr(at + 1, 2), code, 16);
    field += is_code ? static_cast<char>(code) : text[at];
    if (is_code) at += 2;
  }
  return field;
}

std::string sealed(std::string_view fields) { return fmt::format("{}\t{:016x}", fields, content_hash(fields)); }

std::string line_of(const Winner& winner) {
  const std::string operations = fmt::format("{}", fmt::join(winner.operations, " "));
  std::string line;
  for (const std::string& field :
       {winner.device, winner.driver, winner.subject, winner.shape, winner.usual, winner.option, operations}) {
    line += escaped(field) + '\t';
  }
  return sealed(fmt::format("{}{:016x}\t{}", line, winner.hash, winner.seconds));
}

std::optional<Winner> winner_in(std::string_view line) {
  const std::string_view content = line.substr(0, line.rfind('\t'));
  std::vector<std::string> fields = split(content, '\t');
  if (fields.size() != kFields || sealed(content) != line) return std::nullopt;
  for (std::string& field : fields) field = unescaped(field);
  Winner winner{fields[0], fields[1], fields[2], fields[3], fields[4], fields[5], split(fields[6], ' ')};
  if (!parse(fields[7], winner.hash, 16) || !parse(fields[8], winner.seconds)) return std::nullopt;
  return winner;
}

struct Content {
  std::string text;
  std::vector<Winner> winners;
  std::string damage;  ///< Empty when there is none.
};

/// Throws an Error when none of it can be read.
Content read(const fs::path& file) {
  std::error_code ignored;
  if (fs::status(file, ignored).type() == fs::file_type::not_found) return {};
  if (!ignored && !fs::is_regular_file(file, ignored))
    fail("{} is not a tuning file: it is no plain file", file.string());
  Content content{.text = read_file(file)};
  const std::vector<std::string> lines = split(content.text, '\n');
  if (lines.empty()) return content;
  uint32_t version = 0;
  if (!lines[0].starts_with(kMagic) || !parse(std::string_view(lines[0]).substr(kMagic.size()), version)) {
    fail("{} is not a tuning file: it doesn't start with \"{}{}\"", file.string(), kMagic, kVersion);
  }
  if (version != kVersion) {
    fail("{} is a tuning file of version {}, and this Spate reads version {}", file.string(), version, kVersion);
  }
  std::vector<size_t> damaged;
  for (size_t at = 1; at < lines.size(); ++at) {
    if (std::optional<Winner> winner = winner_in(lines[at])) {
      content.winners.push_back(std::move(*winner));
    } else if (!lines[at].empty()) {
      damaged.push_back(at + 1);
    }
  }
  if (damaged.empty()) return content;
  content.damage = fmt::format("{} is damaged at line {}{}", file.string(), damaged[0],
                               damaged.size() > 1 ? fmt::format(" and {} more", damaged.size() - 1) : "");
  return content;
}

/// On a file of its own, since the tuning file is replaced. The system frees it if the process dies.
class Lock {
 public:
  explicit Lock(const fs::path& path) : descriptor_(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
    while (descriptor_ < 0 || ::flock(descriptor_, LOCK_EX) != 0) {
      if (descriptor_ >= 0 && errno == EINTR) continue;
      const std::string cause = std::generic_category().message(errno);
      if (descriptor_ >= 0) ::close(descriptor_);
      fail("cannot lock {}: {}", path.string(), cause);
    }
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { ::close(descriptor_); }

 private:
  int descriptor_;
};

}  // namespace

fs::path tuning_file() {
  const std::optional<std::string> given = environment("SPATE_TUNING_FILE");
  return given ? fs::path(*given) : cache_folder() / "tuning.tsv";
}

std::vector<Winner> stored_winners(const StoreOptions& options) {
  try {
    Content content = read(options.file);
    if (!content.damage.empty()) warn(options, content.damage + "; the rest is used, and `spate tune` mends it");
    return std::move(content.winners);
  } catch (const Error& error) {
    warn(options, fmt::format("{}; kernels run untuned", error.what()));
    return {};
  }
}

void store_winners(std::span<const Winner> winners, const StoreOptions& options) try {
  read(options.file);  // So that no lock is left beside another program's file.
  // A link stays one. A failure here shows at the lock, with its cause.
  std::error_code failed;
  fs::path file = fs::weakly_canonical(options.file, failed);
  if (failed) file = options.file;
  fs::create_directories(file.parent_path(), failed);
  const Lock lock(file.string() + ".lock");

  Content content = read(file);
  if (!content.damage.empty()) {
    const std::string copy = fmt::format("{}.damaged-{:08x}", file.string(), content_hash(content.text) >> 32);
    write_file(copy, content.text);
    warn(options, fmt::format("{}; its sound lines are kept, and the whole is in {}", content.damage, copy));
  }
  const auto key_of = [](const Winner& one) {
    return std::tie(one.device, one.driver, one.subject, one.shape, one.usual, one.hash);
  };
  for (const Winner& winner : winners) {
    std::erase_if(content.winners, [&](const Winner& old) { return key_of(old) == key_of(winner); });
    content.winners.push_back(winner);
  }
  std::string text = fmt::format("{}{}\n", kMagic, kVersion);
  for (const Winner& winner : content.winners) text += line_of(winner) + '\n';
  write_file(file, text);
} catch (const Error& error) {
  fail("{}; it is left as it was, and SPATE_TUNING_FILE can name another file", error.what());
}

}  // namespace spate
