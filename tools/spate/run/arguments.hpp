#pragma once

#include <map>
#include <string>
#include <vector>

#include "commands.hpp"
#include "run/npy.hpp"
#include "spate/runtime/core/recorder.hpp"

namespace spate::cli {

/// A kernel's arguments, from their text on the command line. Faults throw an Error that names the parameter.
class Arguments {
 public:
  /// Uploads the buffers, and records the zeroing of those that ask for it.
  Arguments(const KernelInfo& kernel, const Assignments& given, Recorder& recorder);

  std::vector<Argument> for_dispatch() const;

  struct BufferValue {
    Buffer buffer;
    Scalar scalar = Scalar::U32;
    Shape shape;
  };
  /// Whether the command line gave the parameter memory.
  bool has_buffer(const std::string& name) const { return buffers_.contains(name) && buffers_.at(name).buffer; }
  /// Of a parameter that has.
  const BufferValue& buffer(const std::string& name) const;

 private:
  const Parameter& parameter(const std::string& name) const;
  void check_all_given(const std::map<std::string, std::string>& texts) const;
  BufferValue alias(const Parameter& viewer, const std::map<std::string, std::string>& texts) const;

  const KernelInfo& kernel_;
  std::map<std::string, UniformValue> uniforms_;
  std::map<std::string, BufferValue> buffers_;
};

}  // namespace spate::cli
