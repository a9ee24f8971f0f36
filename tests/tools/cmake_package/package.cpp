#include "package.hpp"

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"

namespace spate::test {

namespace fs = std::filesystem;

const ThisBuild& this_build() {
  static const ThisBuild kBuild{.folder = BUILD_FOLDER,
                                .cmake = CMAKE_PROGRAM,
                                .cpack = CPACK_PROGRAM,
                                .generator = GENERATOR,
                                .make = MAKE_PROGRAM,
                                .compiler = CXX_PROGRAM,
                                .flags = CXX_FLAGS,
                                .type_options = {"-DCMAKE_BUILD_TYPE=" BUILD_TYPE, TYPE_FLAGS},
                                .vulkan_headers = VULKAN_HEADERS,
                                .licences = LICENCES};
  return kBuild;
}

std::string output_of(const Command& command, const std::vector<std::string>& variables) {
  const Finished finished = run_process(command, variables);
  if (finished.status == 0) return finished.out;
  const std::string said = finished.out + finished.err;
  fail("`{}` ended with {}:\n{}", fmt::join(command, " "), finished.status,
       said.substr(said.size() - std::min<size_t>(said.size(), 3000)));
}

const fs::path& installed() {
  static const ScratchFolder kFolder;
  static const fs::path kPrefix = [] {
    const fs::path first = kFolder.path() / "first";
    fs::path moved = kFolder.path() / "möved here";
    output_of({this_build().cmake, "--install", this_build().folder, "--prefix", first});
    fs::rename(first, moved);
    return moved;
  }();
  return kPrefix;
}

Command alone(const Command& command, const std::vector<std::string>& variables) {
  Command words{"env", "-i"};
  words.append_range(variables);
  words.append_range(command);
  return words;
}

std::vector<std::string> user_variables(const fs::path& home, const fs::path& compiler) {
  const ThisBuild& build = this_build();
  return {fmt::format("PATH={}:{}:{}:/usr/bin:/bin", (installed() / "bin").string(), build.cmake.parent_path().string(),
                      build.make.parent_path().string()),
          "HOME=" + home.string(), "CXX=" + compiler.string(), "CXXFLAGS=" + build.flags,
          "CMAKE_GENERATOR=" + build.generator};
}

fs::path copy_example(const fs::path& from, const ScratchFolder& to) {
  fs::path copy = to.path() / "example";
  fs::copy(from / "examples/embedding", copy, fs::copy_options::recursive);
  return copy;
}

}  // namespace spate::test
