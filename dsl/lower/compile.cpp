#include "spate/dsl/lower/compile.hpp"

#include <map>
#include <ranges>

#include <fmt/format.h>

#include "spate/dsl/lower/kernel.hpp"

namespace spate::dsl {
namespace {

/// Holds the file's object of kernels, which all of them share.
class Survey {
 public:
  explicit Survey(const Program& program) : context_(program, nullptr) {}

  std::vector<KernelSource> find_kernels(Diagnostics& diagnostics) {
    const Unit& unit = context_.program.main();
    const Object* holder = unit.tree->kernels != nullptr ? evaluate_holder(unit) : nullptr;
    for (Diagnostic& found : context_.take_diagnostics()) diagnostics.report(std::move(found));

    std::vector<KernelSource> kernels;
    for (const Definition& definition : unit.definitions) {
      const std::string_view path = definition.source->name;
      if (!path.starts_with("mod.") || unit.find(path) != &definition) continue;
      const std::string_view key = path.substr(path.rfind('.') + 1);
      const Field* listed = holder != nullptr ? holder->find(key) : nullptr;
      if (listed != nullptr && syntax::text_of(listed->value->span) == path) continue;
      kernels.push_back({.key = {key, definition.source->span}, .definition = &definition});
    }
    if (holder == nullptr) return kernels;
    for (const Field& field : holder->fields()) kernels.push_back({.key = field.name, .holder = holder});
    return kernels;
  }

 private:
  const Object* evaluate_holder(const Unit& unit) try {
    const syntax::Expression& written = *unit.tree->kernels;
    const Item item = evaluator_.constant(written, {&unit});
    if (!item.is<const Object*>()) {
      context_.fault(written.span, "expected the object of kernels, found " + context_.describe(item));
    }
    const Object* holder = *item.as<const Object*>();
    for (const Field& field : holder->fields()) {
      if (field.name.text == "main" && field.value->as<syntax::Function>() != nullptr) {
        context_.fault(field.name.span, "this `main` is in no kernel",
                       "the file's object holds the kernels by name: `{ name: { main: fn() { ... } } }`");
      }
      // Its locals would belong to this evaluation, while each kernel has its own.
      if (field.scope.locals != nullptr) {
        context_.fault(field.name.span, "the object of kernels can't take its fields from a function's result",
                       "call the function in a field: `name: make(...)`");
      }
    }
    return holder;
  } catch (const Abandoned&) {
    return nullptr;
  } catch (const Exhausted&) {
    return nullptr;
  }

  Context context_;
  Evaluator evaluator_{context_};
};

void report_all(KernelCompiler& compiler, Diagnostics& diagnostics) {
  for (Diagnostic& found : compiler.take_diagnostics()) diagnostics.report(std::move(found));
}

}  // namespace

std::vector<ir::ValidModule> compile(const SourceFile& file, const std::shared_ptr<Sources>& sources,
                                     const Options& options, Diagnostics& diagnostics) {
  const Program program(file, *sources, {options.include_folders, options.defines}, diagnostics);
  return compile(program, sources, options, diagnostics);
}

std::vector<ir::ValidModule> compile(const Program& program, const std::shared_ptr<Sources>& sources,
                                     const Options& options, Diagnostics& diagnostics) {
  Survey survey(program);
  std::vector<ir::ValidModule> modules;
  std::map<std::string, Span> ids;
  const auto add = [&](KernelCompiler& compiler, std::optional<ir::Module> module) {
    report_all(compiler, diagnostics);
    if (!module) return;
    if (const auto [first, is_new] = ids.emplace(module->attributes.id(), module->span); !is_new) {
      diagnostics.report({.span = module->span,
                          .message = fmt::format("two kernels have the id {}", first->first),
                          .help = "give one of them another `variant`",
                          .notes = {{first->second, "the first is here"}}});
      return;
    }
    module->sources = sources;
    modules.emplace_back(std::move(*module));
  };
  for (const KernelSource& source : survey.find_kernels(diagnostics)) {
    KernelCompiler probe(program, source, options);
    const auto dtypes = probe.find_dtypes();
    if (dtypes.empty()) report_all(probe, diagnostics);
    for (const std::optional<std::string>& dtype : dtypes) {
      KernelCompiler compiler(program, source, options);
      add(compiler, compiler.compile(dtype, dtypes.size() > 1));
      for (const Tuning& tuning : compiler.tunings()) {
        KernelCompiler tuned(program, source, options);
        add(tuned, tuned.compile(dtype, dtypes.size() > 1, &tuning));
      }
    }
  }
  return modules;
}

void explore(const Program& program, const Options& options) {
  Survey survey(program);
  Diagnostics ignored;
  std::vector<KernelSource> sources = survey.find_kernels(ignored);
  for (const Definition& definition : std::views::reverse(program.main().definitions)) {
    sources.push_back({.key = {definition.source->name, definition.source->span}, .definition = &definition});
  }
  for (const KernelSource& source : sources) KernelCompiler(program, source, options).explore();
}

}  // namespace spate::dsl
