#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "spate/compiler/package/kernel.hpp"
#include "spate/compiler/package/outputs.hpp"

namespace spate {

/// What a host must ask of its API before it can load a file, in that API's own words.
struct ApiNeeds {
  std::string name;
  std::string version;
  std::vector<std::string> extensions;
  std::vector<std::string> features;
  std::vector<std::string> properties;
};

/// One kernel's code for another host, and how to launch it.
struct KernelFile {
  Output output = Output::Spirv;
  Program program;          ///< For SPIRV-Cross's languages, laid out as the SPIR-V was that the code came from.
  Groups workgroup_size{};  ///< The kernel's; but one-dimensional in a shader that uses subgroups.
  bool integer_dot = false;
  bool float_controls = false;
  std::string language_version;
  ApiNeeds api;
  /// By buffer parameter, the bytes that the start of its view must be a multiple of.
  std::map<uint32_t, uint32_t> view_alignments;
};

/// All that `spate compile` writes of one kernel.
struct KernelFiles {
  KernelInfo info;
  std::vector<std::vector<uint32_t>> aliases;  ///< Sets of buffer parameters that may overlap.
  std::vector<KernelFile> files;
};

}  // namespace spate
