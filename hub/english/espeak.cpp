#include "spate/hub/english/espeak.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spate/compiler/base/file.hpp"
#include "spate/hub/english/spelling.hpp"

namespace spate::hub::english {
namespace {

constexpr size_t kRecentAnswers = 4096;
constexpr size_t kLongestAnswer = 4096;
constexpr std::chrono::seconds kPatience{5};

class Pipe {
 public:
  Pipe() {
    if (pipe2(ends_.data(), O_CLOEXEC) != 0) ends_ = {-1, -1};
  }
  ~Pipe() {
    close_writer();
    if (reader() >= 0) close(reader());
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;

  int reader() const { return ends_[0]; }
  int writer() const { return ends_[1]; }
  void close_writer() {
    if (writer() >= 0) close(std::exchange(ends_[1], -1));
  }

 private:
  std::array<int, 2> ends_{};
};

/// All that comes until the writer closes, unless that is too much or too late.
std::optional<std::string> read_answer(int descriptor) {
  using std::chrono::steady_clock;
  const auto deadline = steady_clock::now() + kPatience;
  std::string answer;
  while (answer.size() < kLongestAnswer) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - steady_clock::now()).count();
    pollfd wanted{.fd = descriptor, .events = POLLIN};
    const int ready = left > 0 ? poll(&wanted, 1, static_cast<int>(left)) : 0;
    if (ready < 0 && errno == EINTR) continue;
    if (ready <= 0) break;
    std::array<char, 512> bytes{};
    const ssize_t count = read(descriptor, bytes.data(), bytes.size());
    if (count == 0) return answer;
    if (count < 0) break;
    answer.append(bytes.data(), count);
  }
  return std::nullopt;
}

/// The word goes by standard input, where it can't be taken for an option. It is far smaller than a pipe's buffer.
std::optional<std::string> run_espeak(const std::filesystem::path& program, Accent accent, const std::string& word) {
  Pipe input;
  Pipe output;
  const std::string line = word + '\n';
  if (output.reader() < 0 || write(input.writer(), line.data(), line.size()) != std::ssize(line)) return std::nullopt;
  input.close_writer();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.reader(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.writer(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  const char* const voice = accent == Accent::British ? "en-gb" : "en-us";
  const std::array<const char*, 9> arguments{program.c_str(), "-q", "-b", "1", "--ipa", "--tie=^", "-v", voice};
  pid_t child = 0;
  const int cause =
      posix_spawn(&child, program.c_str(), &actions, nullptr, const_cast<char* const*>(arguments.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (cause != 0) return std::nullopt;
  output.close_writer();

  std::optional<std::string> answer = read_answer(output.reader());
  if (!answer) kill(child, SIGKILL);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status == 0 ? answer : std::nullopt;
}

/// Where several match, the first counts.
constexpr std::string_view kAmericanSounds = "ɜːɹ=ɜɹ|ɜː^ɹ=ɜɹ|ɜː=ɜɹ|ɪə=iə|ɚɹ=əɹ|ː=";
constexpr std::string_view kBritishSounds = "e^ə=ɛː|i^ə=ɪə|iə=ɪə|ə^ʊ=Q|æ=a";
constexpr std::string_view kCommonSounds =
    "a^ɪ=I|a^ʊ=W|e^ɪ=A|o^ʊ=O|ɔ^ɪ=Y|d^ʒ=ʤ|t^ʃ=ʧ|ə^l=ᵊl|ʔˌn̩=ʔn|ʔn̩=ʔn|n̩=ᵊn|l̩=ᵊl|m̩=ᵊm|ʲo=jɔ|ʲə=jə|ʲ=|"
    "ɚ=əɹ|ɐ=ə|e=A|o=ɔ|r=ɹ|x=k|ç=k|ɬ=l|g=ɡ|\u0303=n|\n= ";

}  // namespace

Phonemes from_espeak(std::string_view ipa, Accent accent) {
  std::vector<std::string_view> rules = split(accent == Accent::British ? kBritishSounds : kAmericanSounds, "|");
  rules.append_range(split(kCommonSounds, "|"));
  const auto source = [](std::string_view rule) { return rule.substr(0, rule.find('=')); };
  std::string mapped;
  while (!ipa.empty()) {
    const auto rule = std::ranges::find_if(rules, [&](std::string_view one) { return ipa.starts_with(source(one)); });
    if (ipa.front() == '(' && ipa.contains(')')) {
      // A change of language, such as "(fr)".
      ipa.remove_prefix(ipa.find(')') + 1);
    } else if (rule != rules.end()) {
      mapped += rule->substr(source(*rule).size() + 1);
      ipa.remove_prefix(source(*rule).size());
    } else {
      mapped += ipa.front();
      ipa.remove_prefix(1);
    }
  }
  Phonemes phonemes;
  for (const std::string_view word : split(mapped)) phonemes += (phonemes.empty() ? U"" : U" ") + to_codes(word);
  std::erase_if(phonemes, [](char32_t phoneme) { return !is_in_vocabulary(phoneme); });
  return phonemes;
}

Espeak::Espeak(Accent accent) : accent_(accent) {
  const std::string folders = environment("PATH").value_or("/usr/local/bin:/usr/bin");
  for (const std::string_view folder : split(folders, ":")) {
    const std::filesystem::path path = std::filesystem::path(folder) / "espeak-ng";
    if (!program_ && path.is_absolute() && access(path.c_str(), X_OK) == 0) program_ = path;
  }
}

std::optional<Phonemes> Espeak::say(const std::string& word) const {
  if (!program_) return std::nullopt;
  std::unique_lock lock(mutex_);
  if (const auto known = recent_.find(word); known != recent_.end()) return known->second;
  std::optional<Phonemes> phonemes;
  if (const auto known = older_.find(word); known != older_.end()) {
    phonemes = known->second;
  } else {
    lock.unlock();
    if (const auto ipa = run_espeak(*program_, accent_, word)) phonemes = from_espeak(*ipa, accent_);
    if (phonemes && std::ranges::none_of(*phonemes, is_vowel)) phonemes.reset();
    lock.lock();
  }
  if (recent_.size() >= kRecentAnswers) older_ = std::exchange(recent_, {});
  recent_.emplace(word, phonemes);
  return phonemes;
}

}  // namespace spate::hub::english
