#include "spate/compiler/targets/cross/emit_cross.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "spate/compiler/base/diagnostics.hpp"
#include "spate/compiler/targets/cross/dialects.hpp"
#include "spate/compiler/targets/cross/translate.hpp"
#include "spate/compiler/targets/describe_file.hpp"
#include "spate/compiler/targets/spirv/emit_spirv.hpp"

namespace spate::targets {
namespace {

EmitOptions options_for(Output language, EmitOptions options) {
  options.spirv_minor_version = 3;
  options.push_constant_bytes = 0;
  AllowedFeatures& features = options.features;
  features.device_addresses = features.integer_dot = false;
  // Metal keeps special values and rounds to nearest even when fast math is off; the others can't be asked to.
  features.float_controls = language == Output::Msl;
  // Their other types need extensions or shader models that few hosts have.
  if (language != Output::Msl) features.f16 = features.storage16 = features.storage8 = features.int64 = false;
  return options;
}

void check_limits(const KernelFile& file) {
  const auto limit = [&](uint64_t count, uint64_t most, std::string_view what) {
    if (count <= most) return;
    throw SourceError({.message = fmt::format("{} allows {} {}, not {}", file.output == Output::Msl ? "Metal" : "HLSL",
                                              most, what, count)});
  };
  const std::vector<Binding>& bindings = file.program.bindings;
  if (file.output == Output::Msl && !bindings.empty()) {
    limit(bindings.back().slot + 1, 31, "buffers, counting that of the uniforms");
  }
  if (file.output == Output::Hlsl) {
    const auto [x, y, z] = file.workgroup_size;
    limit(uint64_t{x} * y * z, 1024, "invocations in a workgroup");
    limit(z, 64, "invocations along a workgroup's z");
    limit(file.program.requirements.workgroup_bytes, 32'768, "bytes of workgroup memory");
  }
}

/// Replaces what was said of the SPIR-V.
void describe_language(KernelFile& file, FloatMode mode) {
  const bool subgroups = file.program.requirements.features.has(Feature::Subgroups);
  file.float_controls = false;
  if (file.output == Output::Msl) {
    file.language_version = "2.3";
    file.api = {.name = "metal"};
    if (mode != FloatMode::Fast) file.api.properties = {"fastMathEnabled=false"};
  } else if (file.output == Output::Hlsl) {
    file.language_version = "6.0";
    file.api = {.name = "direct3d", .version = "12"};
    if (subgroups) file.api.features = {"WaveOps"};
  } else {
    file.language_version = "450";
    file.api = {.name = "opengl", .version = "4.5"};
    if (subgroups) file.api.extensions = {"GL_KHR_shader_subgroup"};
  }
}

}  // namespace

KernelFile emit_cross(const ir::ValidModule& module, Output language, const EmitOptions& wanted) {
  const EmitOptions options = options_for(language, wanted);
  cross::Translation translation{.language = language};
  const auto suit_language = [&](ir::Module& m) {
    if (language == Output::Hlsl) cross::replace_what_hlsl_lacks(m, options);
    if (language != Output::Msl) return;
    cross::compute_signed_as_unsigned(m);
    translation.forbids_fusing = cross::forbids_fusing(*module, m);
  };
  Program program = emit_spirv(copy_for_target(module), options, {"suit_language", suit_language});

  KernelFile file = describe_file(*module, language, std::move(program), options);
  check_limits(file);
  cross::translate(file.program, translation);
  describe_language(file, module->float_mode);
  return file;
}

}  // namespace spate::targets
