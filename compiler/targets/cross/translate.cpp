#include "spate/compiler/targets/cross/translate.hpp"

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/targets/cross/emit_cross.hpp"

#if SPATE_HAS_SPIRV_CROSS

#include <algorithm>
#include <cctype>
#include <set>

#include <spirv_glsl.hpp>
#include <spirv_hlsl.hpp>
#include <spirv_msl.hpp>

#include "spate/compiler/targets/spirv/tools.hpp"

namespace spate::targets::cross {
namespace {

/// The uniform buffer's name. HLSL makes each of its members a global, whose name starts with this.
constexpr std::string_view kArguments = "arguments_";

/// SPIRV-Cross knows only some of each language's keywords, types and macros. None of them ends in an underscore.
std::string safe_name(std::string_view name, std::set<std::string>& taken) {
  std::string stem;
  for (const char letter : fmt::format("{}_", name)) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0) {
      stem += letter;
    } else if (!stem.empty() && stem.back() != '_') {
      stem += '_';
    }
  }
  const auto starts = [&](std::string_view prefix) { return stem.starts_with(prefix); };
  if (stem.empty() || std::isdigit(static_cast<unsigned char>(stem[0])) != 0 || starts("gl_") || starts("GL_") ||
      starts("spv") || starts(kArguments)) {
    stem.insert(0, "v_");
  }
  std::string chosen = stem;
  for (size_t number = taken.size(); !taken.insert(chosen).second; ++number)
    chosen = fmt::format("{}{}_", stem, number);
  return chosen;
}

void make_names_safe(spirv_cross::Compiler& compiler) {
  std::set<std::string> taken;
  for (uint32_t id = 1; id < compiler.get_current_id_bound(); ++id) {
    if (compiler.get_name(id).empty()) continue;
    compiler.set_name(id, safe_name(compiler.get_name(id), taken));
    std::set<std::string> members;
    for (uint32_t member = 0; !compiler.get_member_name(id, member).empty(); ++member) {
      compiler.set_member_name(id, member, safe_name(compiler.get_member_name(id, member), members));
    }
  }
  for (const spirv_cross::Resource& block : compiler.get_shader_resources().uniform_buffers) {
    compiler.set_name(block.id, std::string(kArguments));
  }
}

void unset_everywhere(spirv_cross::Compiler& compiler, spv::Decoration decoration) {
  for (uint32_t id = 1; id < compiler.get_current_id_bound(); ++id) {
    if (compiler.has_decoration(id, decoration)) compiler.unset_decoration(id, decoration);
  }
}

/// Its Vulkan dialect has the subgroup extensions. With no descriptor set in it, the result is OpenGL's too.
void configure(spirv_cross::CompilerGLSL& compiler, const Translation& /*how*/) {
  spirv_cross::CompilerGLSL::Options options;
  options.version = 450;
  options.vulkan_semantics = true;
  compiler.set_common_options(options);
  unset_everywhere(compiler, spv::DecorationDescriptorSet);
}

void configure(spirv_cross::CompilerHLSL& compiler, const Translation& /*how*/) {
  spirv_cross::CompilerHLSL::Options options;
  options.shader_model = 60;
  compiler.set_hlsl_options(options);
}

void configure(spirv_cross::CompilerMSL& compiler, const Translation& how) {
  spirv_cross::CompilerMSL::Options options;
  options.set_msl_version(2, 3);
  options.enable_decoration_binding = true;
  compiler.set_msl_options(options);
  // It would make each marked operation a call that is never optimised. Without fast math, Metal reorders nothing.
  unset_everywhere(compiler, spv::DecorationNoContraction);
  if (how.forbids_fusing) compiler.add_header_line("#pragma clang fp contract(off)");
}

/// SPIRV-Cross writes a load where its value is used, unless a store stands between them in the text. So it moves one
/// into a loop that stores further down, and later turns see the new value.
template <typename Compiler>
class KeepingLoads : public Compiler {
 public:
  explicit KeepingLoads(std::vector<uint32_t> words) : Compiler(std::move(words)) {
    this->ir.template for_each_typed_id<spirv_cross::SPIRFunction>(
        [&](uint32_t /*id*/, const spirv_cross::SPIRFunction& function) {
          const auto starts_loop = [&](uint32_t id) { return block(id).merge == spirv_cross::SPIRBlock::MergeLoop; };
          if (std::ranges::none_of(function.blocks, starts_loop)) return;
          for (const uint32_t id : function.blocks) keep_loads(block(id));
        });
  }

 private:
  const spirv_cross::SPIRBlock& block(uint32_t id) const { return this->template get<spirv_cross::SPIRBlock>(id); }

  void keep_loads(const spirv_cross::SPIRBlock& code) {
    for (const spirv_cross::Instruction& instruction : code.ops) {
      if (instruction.op == spv::OpLoad) this->forced_temporaries.insert(this->stream(instruction)[1]);
    }
  }
};

template <typename Compiler>
void translate_with(Program& program, const Translation& how) {
  KeepingLoads<Compiler> compiler(spirv::words_of(program.code));
  make_names_safe(compiler);
  configure(compiler, how);
  program.code = compiler.compile();
  program.entry_point = compiler.get_cleansed_entry_point_name(program.entry_point, spv::ExecutionModelGLCompute);
}

}  // namespace

void translate(Program& program, const Translation& how) {
  try {
    if (how.language == Output::Msl) return translate_with<spirv_cross::CompilerMSL>(program, how);
    if (how.language == Output::Hlsl) return translate_with<spirv_cross::CompilerHLSL>(program, how);
    translate_with<spirv_cross::CompilerGLSL>(program, how);
  } catch (const spirv_cross::CompilerError& error) {
    fail("SPIRV-Cross can't write this kernel as {}: {}", name_of(how.language), error.what());
  }
}

}  // namespace spate::targets::cross

#else

void spate::targets::cross::translate(Program& /*program*/, const Translation& how) {
  fail("the target {} needs SPIRV-Cross, and this build is without it", name_of(how.language));
}

#endif

bool spate::targets::has_spirv_cross() { return SPATE_HAS_SPIRV_CROSS != 0; }
