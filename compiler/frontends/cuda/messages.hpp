#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "spate/compiler/frontends/cuda/compile.hpp"

// What passes between the compiler and spate-cuda, the program that holds Clang.
namespace spate::cuda_frontend {

struct Request {
  std::string path;
  std::string text;
  Options options;  ///< But for `wanted`.
};

struct KernelReply {
  Attributes attributes;
  std::vector<Diagnostic> diagnostics;
  std::string ir;  ///< Empty when the kernel is faulty.
};

struct Reply {
  std::vector<std::string> headers;     ///< The user's files that were included.
  std::vector<Diagnostic> diagnostics;  ///< Those of no one kernel.
  std::vector<KernelReply> kernels;
};

using FindFile = std::function<const SourceFile*(const std::string& path)>;

std::string encode(const Request& request);
std::string encode(const Reply& reply);
// These throw an Error when the bytes are damaged, or from another version.
Request decode_request(std::string_view bytes);
Reply decode_reply(std::string_view bytes, const FindFile& find_file);

}  // namespace spate::cuda_frontend
