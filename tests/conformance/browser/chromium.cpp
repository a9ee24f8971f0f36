#include "chromium.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <sstream>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/tests/support/process.hpp"

namespace spate::test {
namespace {

namespace fs = std::filesystem;

std::string to_json(const BrowserJob& job) {
  std::vector<std::string> arguments;
  arguments.reserve(job.arguments.size());
  for (const auto& [name, bytes] : job.arguments) {
    const auto numbers = std::views::transform(bytes, std::to_integer<unsigned>);
    arguments.push_back(fmt::format(R"("{}": "{:02x}")", name, fmt::join(numbers, "")));
  }
  return fmt::format(R"({{"reflection": "{}", "groups": {}, "arguments": {{{}}}}})", job.reflection,
                     job.groups ? fmt::format("{}", *job.groups) : "null", fmt::join(arguments, ", "));
}

BrowserResult parse_result(std::istream& words) {
  BrowserResult result;
  words >> result.status;
  if (result.status != "ok") std::getline(words, result.reason);
  for (std::string word; words >> word;) {
    const size_t equals = word.find('=');
    std::vector<std::byte>& bytes = result.written[word.substr(0, equals)];
    for (size_t at = equals + 1; at < word.size(); at += 2) {
      bytes.push_back(static_cast<std::byte>(std::stoi(word.substr(at, 2), nullptr, 16)));
    }
  }
  return result;
}

std::set<std::string> reflections_in(const fs::path& folder) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".json") names.insert(entry.path().filename());
  }
  return names;
}

}  // namespace

std::optional<fs::path> BrowserSession::find_chromium() {
  const std::string folders = environment("PATH").value_or("");
  for (const auto folder : std::views::split(folders, ':')) {
    for (const char* name : {"chromium", "chromium-browser"}) {
      fs::path path = fs::path(std::string_view(folder)) / name;
      std::error_code unreadable;
      if (fs::is_regular_file(path, unreadable)) return path;
    }
  }
  return std::nullopt;
}

std::vector<std::string> BrowserSession::command_to_open(const std::string& address, const fs::path& profile) {
  // The page is our own and the browser resolves no host. Its sandbox doesn't start under root, as in a container.
  std::vector<std::string> command{"timeout", "600", *find_chromium(), "--user-data-dir=" + profile.string()};
  command.insert(command.end(), {"--headless", "--no-sandbox", "--no-first-run", "--no-proxy-server",
                                 "--disable-background-networking", "--disable-component-update",
                                 "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu-watchdog",
                                 "--allow-file-access-from-files", "--enable-unsafe-webgpu",
                                 "--use-webgpu-adapter=swiftshader", "--enable-logging=stderr", address});
  return command;
}

std::vector<std::string> BrowserSession::compile(const std::vector<fs::path>& sources,
                                                 const std::vector<std::string>& flags) {
  const std::set<std::string> before = reflections_in(folder_.path());
  std::vector<std::string> command{program_path("spate"), "compile", "--browser", "--target", "wgsl", "-o",
                                   folder_.path()};
  command.insert(command.end(), sources.begin(), sources.end());
  command.append_range(flags);
  const Finished compiled = run_process(command);
  if (compiled.status != 0) fail("{}", compiled.err);
  std::vector<std::string> added;
  std::ranges::set_difference(reflections_in(folder_.path()), before, std::back_inserter(added));
  return added;
}

void BrowserSession::replace_wgsl(const std::string& reflection, std::string_view code) const {
  folder_.write(fs::path(reflection).replace_extension(".wgsl").string(), code);
}

std::vector<BrowserResult> BrowserSession::perform(const std::vector<BrowserJob>& jobs) {
  folder_.write("jobs.json", fmt::format("[{}]", fmt::join(std::views::transform(jobs, to_json), ",\n")));
  const fs::path page = folder_.write("page.html", read_file(source_path("tests/conformance/browser/page.html")));
  const Finished browser = run_process(command_to_open("file://" + page.string(), folder_.path() / "profile"));

  constexpr std::string_view kOpening = "\"spate: ";
  const std::string& log = browser.err;
  std::vector<BrowserResult> results(jobs.size());
  for (size_t at = log.find(kOpening); at != std::string::npos; at = log.find(kOpening, at)) {
    at += kOpening.size();
    std::istringstream words(log.substr(at, log.find(" :spate\"", at) - at));
    std::string subject;
    words >> subject;
    if (subject == "subgroup_size") {
      words >> subgroup_size_;
    } else {
      results.at(std::stoul(subject)) = parse_result(words);
    }
  }
  if (subgroup_size_ == 0) fail("Chromium gave no WebGPU device, and ended with status {}:\n{}", browser.status, log);
  return results;
}

}  // namespace spate::test
