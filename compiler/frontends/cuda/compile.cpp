#include "spate/compiler/frontends/cuda/compile.hpp"

#include <cerrno>
#include <cstring>
#include <map>

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/compiler/frontends/cuda/messages.hpp"
#include "spate/compiler/ir/serialize.hpp"

namespace spate::cuda_frontend {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFromPrograms = "../libexec/spate/spate-cuda";
constexpr std::string_view kInTheBuild = SPATE_CUDA_PROGRAM;  // Empty in a build without Clang.

std::optional<fs::path> find_program() {
  for (const fs::path& place : {executable_folder() / kFromPrograms, fs::path(kInTheBuild)}) {
    if (access(place.c_str(), X_OK) == 0) return place;
  }
  return std::nullopt;
}

[[noreturn]] void fail_to_run(int cause) { fail("cannot run spate-cuda: {}", std::generic_category().message(cause)); }

/// One of a child's standard streams. Unlike a pipe it never blocks, and raises no signal when the child dies.
class Stream {
 public:
  explicit Stream(std::string_view content = {}) : descriptor_(memfd_create("spate-cuda", MFD_CLOEXEC)) {
    if (descriptor_ < 0) fail_to_run(errno);
    if (pwrite(descriptor_, content.data(), content.size(), 0) != std::ssize(content)) {
      close(descriptor_);
      fail_to_run(ENOMEM);
    }
  }
  ~Stream() { close(descriptor_); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  int descriptor() const { return descriptor_; }
  std::string content() const { return read_file(fmt::format("/proc/self/fd/{}", descriptor_)); }

 private:
  int descriptor_;
};

std::string ask(const fs::path& program, const Request& request) {
  const std::array<Stream, 3> streams{Stream(encode(request)), Stream(), Stream()};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i) posix_spawn_file_actions_adddup2(&actions, streams.at(i).descriptor(), i);
  std::string name = program.string();
  const std::array<char*, 2> arguments{name.data(), nullptr};
  pid_t child = 0;
  const int cause = posix_spawn(&child, name.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (cause != 0) fail_to_run(cause);

  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) fail_to_run(errno);
  }
  if (WIFSIGNALED(status)) fail("{}: Clang stopped on this source: {}", request.path, strsignal(WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0) fail("{}: spate-cuda failed: {}", request.path, streams[2].content());
  return streams[1].content();
}

/// Serialised IR keeps only the lines that it points to, in files of its own.
ir::ValidModule with_sources(ir::Module module, const std::shared_ptr<Sources>& sources, const FindFile& find_file) {
  std::map<const SourceFile*, const SourceFile*> files{{nullptr, nullptr}};
  const auto move_span = [&](auto& holder) {
    const auto [known, is_new] = files.try_emplace(holder.span.file);
    if (is_new) known->second = find_file(holder.span.file->path());
    holder.span.file = known->second;
  };
  move_span(module);
  for (ir::Global& global : module.globals) move_span(global);
  for (ir::Function& function : module.functions) move_span(function);
  for (ir::Value& value : module.values) move_span(value);
  module.sources = sources;
  return ir::ValidModule(std::move(module));
}

}  // namespace

bool is_available() { return find_program().has_value(); }

std::vector<ir::ValidModule> compile(const SourceFile& file, const std::shared_ptr<Sources>& sources,
                                     const Options& options, Diagnostics& diagnostics) {
  const auto program = find_program();
  if (!program && kInTheBuild.empty()) {
    fail("{}: this Spate was built without Clang 22, so it can't read CUDA sources", file.path());
  }
  if (!program) {
    fail("{}: CUDA sources need {}, which is missing", file.path(),
         (executable_folder() / kFromPrograms).lexically_normal().string());
  }
  const FindFile find_file = [&](const std::string& path) {
    return path == file.path() ? &file : &sources->load(path);
  };
  Reply reply = decode_reply(ask(*program, {.path = file.path(), .text = file.text(), .options = options}), find_file);
  for (const std::string& header : reply.headers) find_file(header);
  for (Diagnostic& diagnostic : reply.diagnostics) diagnostics.report(std::move(diagnostic));

  std::vector<ir::ValidModule> modules;
  for (KernelReply& kernel : reply.kernels) {
    if (options.wanted && !options.wanted(kernel.attributes)) continue;
    for (Diagnostic& diagnostic : kernel.diagnostics) diagnostics.report(std::move(diagnostic));
    if (!kernel.ir.empty()) modules.push_back(with_sources(*ir::deserialize(kernel.ir), sources, find_file));
  }
  return modules;
}

}  // namespace spate::cuda_frontend
