#include "spate/compiler/frontends/cuda/clang/kernels.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/workgroup.hpp"
#include "spate/compiler/frontends/cuda/clang/launches.hpp"
#include "spate/compiler/frontends/cuda/clang/translator.hpp"
#include "spate/compiler/frontends/cuda/lower/finish.hpp"
#include "spate/compiler/ir/serialize.hpp"

namespace spate::cuda_frontend {
namespace {

/// As a `dtype` spells a number, or a type that wraps one.
std::optional<std::string> dtype_of(clang::QualType type, const clang::ASTContext& context) {
  if (type->isBooleanType()) return "bool";
  if (type->isFloat16Type()) return "f16";
  if (type->isBFloat16Type()) return "bf16";
  if (type->isBuiltinType() && type->isArithmeticType()) {
    const char kind = type->isFloatingType() ? 'f' : type->isSignedIntegerType() ? 'i' : 'u';
    return fmt::format("{}{}", kind, context.getTypeSize(type));
  }
  const auto* instance = llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type->getAsCXXRecordDecl());
  if (instance == nullptr || instance->getName() != "__narrow") return std::nullopt;
  return dtype_of(instance->getTemplateArgs()[0].getAsType(), context);
}

/// Keeps what an id may hold.
std::string as_id_part(std::string_view text) {
  std::string part;
  for (const unsigned char letter : text) {
    if (std::isalnum(letter) != 0) {
      part += static_cast<char>(letter);
    } else if (letter == '-') {
      part += 'm';
    } else if (!part.empty() && !part.ends_with('_')) {
      part += '_';
    }
  }
  if (part.ends_with('_')) part.pop_back();
  return part;
}

class KernelCompiler {
 public:
  KernelCompiler(Unit& unit, const clang::FunctionDecl& kernel, const Inventory& inventory, const Options& options)
      : unit_(unit), kernel_(kernel), options_(options), span_(unit.span_of(kernel.getLocation())) {
    std::ranges::copy_if(inventory.launches, std::back_inserter(launches_),
                         [&](const Launch& launch) { return launch.is_of(kernel); });
    // A launch of the template is one whose instance Clang couldn't tell.
    const auto is_exact = [&](const Launch& launch) { return launch.kernel == kernel.getCanonicalDecl(); };
    if (std::ranges::any_of(launches_, is_exact)) std::erase_if(launches_, std::not_fn(is_exact));
  }

  KernelReply compile() {
    KernelReply reply{.attributes = {.dtype = default_dtype(nullptr)}};
    try {
      std::optional<ir::Module> module = translate();
      reply.attributes = attributes(module ? &*module : nullptr);
      if (module && !diagnostics_.has_errors()) {
        module->attributes = reply.attributes;
        module->workgroup_size = workgroup_size();
        const ir::ValidModule finished = finish(std::move(*module), warp_barriers_);
        reply.attributes = finished->attributes;
        reply.ir = ir::serialize(finished);
      }
    } catch (const SourceError& error) {
      diagnostics_.report(error.diagnostic());
    } catch (const std::exception& error) {
      diagnostics_.error(span_, error.what());
    }
    if (reply.attributes.kernel_name.empty()) reply.attributes.kernel_name = "faulty";
    reply.diagnostics = diagnostics_.all();
    return reply;
  }

 private:
  /// Throws a SourceError when there is none.
  std::array<uint32_t, 3> workgroup_size() {
    constexpr std::string_view kHelp = "give it with `--workgroup-size X[,Y[,Z]]`";
    const std::string name = kernel_.getNameAsString();
    std::array<int64_t, 3> size{};
    Span from = span_;
    if (options_.workgroup_size) {
      std::ranges::copy(*options_.workgroup_size, size.begin());
    } else {
      const auto first = std::ranges::find_if(launches_, [](const Launch& launch) { return launch.block.has_value(); });
      Diagnostic fault{.span = span_, .help = std::string(kHelp)};
      for (const Launch& launch : launches_) {
        const std::string block = launch.block ? fmt::format("{}", fmt::join(*launch.block, " x ")) : "not a constant";
        fault.notes.push_back({unit_.span_of(launch.place), "here it is " + block});
        if (launch.block && launch.block != first->block) fault.message = "`" + name + "` has several block sizes";
      }
      if (first == launches_.end()) fault.message = "no launch gives `" + name + "` a constant block size";
      if (!fault.message.empty()) throw SourceError(std::move(fault));
      size = *first->block;
      from = unit_.span_of(first->place);
    }
    if (std::ranges::min(size) < 1 || !is_legal_workgroup(size)) {
      throw SourceError({.span = from,
                         .message = fmt::format("a block of {} must have from 1 to {} threads", fmt::join(size, " x "),
                                                kMostInvocations)});
    }
    return {static_cast<uint32_t>(size[0]), static_cast<uint32_t>(size[1]), static_cast<uint32_t>(size[2])};
  }

  /// The largest serves every launch, if all are known.
  std::optional<int64_t> shared_bytes() const {
    for (const auto& [name, text] : options_.defines | std::views::reverse) {
      if (name != "SPATE_SHARED_BYTES") continue;
      int32_t given = 0;
      if (llvm::StringRef(text).getAsInteger(10, given) || given < 1) {
        fail("SPATE_SHARED_BYTES must be a whole number above 0, not {:?}", text);
      }
      return given;
    }
    int64_t most = 0;
    for (const Launch& launch : launches_) {
      if (!launch.shared_bytes) return std::nullopt;
      most = std::max(most, *launch.shared_bytes);
    }
    return most;
  }

  std::optional<ir::Module> translate() {
    // A fault in the code matters more than a missing size, which is reported after it.
    std::array<uint32_t, 3> size{};
    try {
      size = workgroup_size();
    } catch (const SourceError&) {
      size = {32, 1, 1};
    }
    const Translator::Job job{.kernel = &kernel_, .shared_bytes = shared_bytes()};
    for (Survey survey;; survey.start_again()) {
      ir::Module module{.workgroup_size = size, .span = span_, .sources = unit_.sources()};
      diagnostics_ = {};
      try {
        Translator translator(unit_, job, module, survey, diagnostics_);
        translator.translate();
        warp_barriers_ = translator.warp_barriers();
        if (!survey.has_learnt()) return module;
      } catch (const SourceError& error) {
        if (survey.has_learnt()) continue;
        diagnostics_.report(error.diagnostic());
        return std::nullopt;
      } catch (const std::exception& error) {
        diagnostics_.error(span_, error.what());
        return std::nullopt;
      }
    }
  }

  void add_labels(llvm::ArrayRef<clang::TemplateArgument> arguments, std::vector<std::string>& labels) const {
    for (const clang::TemplateArgument& argument : arguments) {
      if (argument.getKind() == clang::TemplateArgument::Pack) {
        add_labels(argument.pack_elements(), labels);
        continue;
      }
      std::string text;
      llvm::raw_string_ostream stream(text);
      argument.print(unit_.context().getPrintingPolicy(), stream, false);
      const bool is_type = argument.getKind() == clang::TemplateArgument::Type;
      labels.push_back(is_type ? dtype_of(argument.getAsType(), unit_.context()).value_or(text) : text);
    }
  }

  std::string default_dtype(const ir::Module* module) const {
    for (const clang::ParmVarDecl* parameter : kernel_.parameters()) {
      if (parameter->getType()->isRecordType()) break;
      if (!parameter->getType()->isPointerType()) continue;
      if (auto named = dtype_of(parameter->getType()->getPointeeType(), unit_.context())) return *named;
      break;
    }
    if (module == nullptr) return "f32";
    const auto buffer = std::ranges::find(module->globals, ir::Space::Buffer, &ir::Global::space);
    return std::string(
        name_of(buffer != module->globals.end() ? module->types.first_scalar(buffer->type) : Scalar::F32));
  }

  /// The instances of a template differ in their dtype, and by its other arguments in their variant.
  Attributes attributes(const ir::Module* module) {
    Attributes made{.variant = "", .dtype = default_dtype(module)};
    std::vector<std::string> labels;
    if (const auto* arguments = kernel_.getTemplateSpecializationArgs()) add_labels(arguments->asArray(), labels);
    if (!labels.empty() && labels[0] == made.dtype) labels.erase(labels.begin());

    const auto is_overridden = [&](const std::string& name) {
      return std::ranges::contains(options_.attributes, name, &std::pair<std::string, std::string>::first);
    };
    const auto set = [&](const Span& span, const std::string& name, std::string_view value) {
      try {
        if (!is_overridden(name)) made.set(name, value);
      } catch (const Error& error) {
        diagnostics_.error(span, error.what());
      }
    };
    if (!annotation(kernel_, "kernel_name=")) set(span_, "kernel_name", kernel_.getNameAsString());
    for (const auto* attribute : kernel_.specific_attrs<clang::AnnotateAttr>()) {
      const auto [name, value] = attribute->getAnnotation().split('=');
      // An annotation with no `=` is some other tool's.
      if (name != attribute->getAnnotation())
        set(unit_.span_of(attribute->getLocation()), name.trim().str(), value.trim());
    }
    for (const auto& [name, value] : options_.attributes) made.set(name, value);
    const std::string suffix = as_id_part(fmt::format("{}", fmt::join(labels, "_")));
    const std::string joined = made.variant + (made.variant.empty() || suffix.empty() ? "" : "_") + suffix;
    made.set("variant", joined.empty() ? Attributes().variant : joined);
    return made;
  }

  Unit& unit_;
  const clang::FunctionDecl& kernel_;
  const Options& options_;
  Span span_;
  std::vector<Launch> launches_;
  Diagnostics diagnostics_;
  std::vector<ir::ValueId> warp_barriers_;
};

}  // namespace

Reply compile_kernels(const Request& request, std::shared_ptr<Sources>& sources) {
  Reply reply;
  Unit::parse(request, [&](Unit& unit) {
    sources = unit.sources();
    const Inventory inventory = take_inventory(unit.context());
    reply.headers = unit.headers();
    reply.diagnostics = unit.errors_of_file(inventory.kernels, inventory.declared);
    if (!reply.diagnostics.empty()) reply.diagnostics.back().notes.append_range(unit.missing_headers());
    reply.diagnostics.append_range(unit.warnings());
    for (const clang::FunctionDecl* declared : inventory.declared) {
      const clang::FunctionTemplateDecl* pattern = declared->getDescribedFunctionTemplate();
      if (pattern == nullptr || !declared->doesThisDeclarationHaveABody()) continue;
      const Launch any{.kernel = pattern->getCanonicalDecl()};
      if (std::ranges::any_of(inventory.kernels, [&](const auto* kernel) { return any.is_of(*kernel); })) continue;
      const std::string name = declared->getNameAsString();
      reply.diagnostics.push_back(
          {.severity = Severity::Warning,
           .span = unit.span_of(declared->getLocation()),
           .message = fmt::format("the template `{}` has no instance, so it gives no kernel", name),
           .help = fmt::format("add `template __global__ void {}<...>(...);`", name)});
    }
    for (const clang::FunctionDecl* kernel : inventory.kernels) {
      reply.kernels.push_back(KernelCompiler(unit, *kernel, inventory, request.options).compile());
    }
  });
  return reply;
}

}  // namespace spate::cuda_frontend
