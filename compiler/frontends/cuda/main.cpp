// spate-cuda: reads a request from standard input, and writes the reply to standard output.

#include <cstdio>
#include <exception>

#include <pthread.h>

#include "spate/compiler/base/file.hpp"
#include "spate/compiler/frontends/cuda/clang/kernels.hpp"

namespace {

/// Clang and the translator both follow a source's nesting on the stack.
constexpr size_t kStackBytes = size_t{512} << 20;

void* serve(void* succeeded) {
  using namespace spate::cuda_frontend;
  try {
    std::shared_ptr<spate::Sources> sources;
    const std::string reply = encode(compile_kernels(decode_request(spate::read_file("/proc/self/fd/0")), sources));
    *static_cast<bool*>(succeeded) =
        std::fwrite(reply.data(), reply.size(), 1, stdout) == 1 && std::fflush(stdout) == 0;
  } catch (const std::exception& error) {
    (void)std::fputs(error.what(), stderr);
  }
  return nullptr;
}

}  // namespace

int main() {
  bool succeeded = false;
  pthread_attr_t attributes;
  pthread_t thread{};
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  if (pthread_create(&thread, &attributes, serve, &succeeded) == 0) {
    pthread_join(thread, nullptr);
  } else {
    serve(&succeeded);
  }
  return succeeded ? 0 : 1;
}
