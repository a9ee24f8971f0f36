#include "spate/compiler/frontends/slang/session.hpp"

#include <array>
#include <filesystem>
#include <ranges>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/frontends/slang/crash_report.hpp"
#include "spate/compiler/frontends/slang/generics.hpp"
#include "spate/compiler/frontends/slang/messages.hpp"
#include "spate/compiler/frontends/slang/settable.hpp"
#include "spate/compiler/frontends/spirv/constants.hpp"

namespace spate::slang_frontend {
namespace {

Owned<slang::ISession> open_session(slang::IGlobalSession& global, Files& files, const Options& options,
                                    const std::set<std::string>& not_macros) {
  using enum slang::CompilerOptionName;
  const std::array<slang::CompilerOptionEntry, 3> settings{{
      // For lines and names; the minimal level loses the names of some values.
      {DebugInformation, {.intValue0 = SLANG_DEBUG_INFO_LEVEL_STANDARD}},
      // Keeps the source's shape, and needs no second library.
      {Optimization, {.intValue0 = SLANG_OPTIMIZATION_LEVEL_NONE}},
      {EnableMachineReadableDiagnostics, {.intValue0 = 1}},
  }};
  std::vector<const char*> folders;
  folders.reserve(options.include_folders.size() + 1);
  for (const std::string& folder : options.include_folders) folders.push_back(folder.c_str());
  folders.push_back(kShippedFolder);
  std::vector<slang::PreprocessorMacroDesc> macros;
  macros.reserve(options.defines.size());
  for (const auto& [name, value] : options.defines) {
    if (!not_macros.contains(name)) macros.push_back({name.c_str(), value.c_str()});
  }

  const slang::TargetDesc target{.format = SLANG_SPIRV, .profile = global.findProfile("spirv_1_5")};
  const slang::SessionDesc description{.targets = &target,
                                       .targetCount = 1,
                                       .searchPaths = folders.data(),
                                       .searchPathCount = std::ssize(folders),
                                       .preprocessorMacros = macros.data(),
                                       .preprocessorMacroCount = std::ssize(macros),
                                       .fileSystem = &files,
                                       .compilerOptionEntries = settings.data(),
                                       .compilerOptionEntryCount = settings.size(),
                                       .skipSPIRVValidation = true};
  Owned<slang::ISession> session;
  const SlangResult result = global.createSession(description, std::out_ptr(session));
  if (SLANG_FAILED(result)) fail("Slang could not open a session: error {:#x}", static_cast<uint32_t>(result));
  return session;
}

spirv_frontend::Binary read_output(std::string_view bytes) {
  try {
    return {bytes, spirv_frontend::Rules::Universal};
  } catch (const Error& error) {
    fail("Slang's output can't be used: {}", error.what());
  }
}

/// Runs a call that hands Slang the user's text.
template <typename Call>
auto watched(const Span& place, const Call& call) {
  const CrashReport report(fmt::format("{}: error: Slang's compiler crashed on this source\n", to_string(place)));
  try {
    return call();
  } catch (const std::exception&) {
    throw;
  } catch (...) {  // Slang's own exceptions have no base that we know.
    fail("Slang's compiler gave up on this source, with an internal error");
  }
}

/// One source file on its way through Slang.
class Compilation {
 public:
  Compilation(const SourceFile& file, const std::shared_ptr<Sources>& sources, const Options& options,
              Diagnostics& diagnostics)
      : file_(file), sources_(sources), options_(options), diagnostics_(diagnostics), files_(*sources, file) {}

  std::vector<ir::ValidModule> run() {
    slang::IModule* module = nullptr;
    const bool loaded = step({.file = &file_}, [&](ISlangBlob** messages) {
      module = load(messages);
      return module != nullptr ? SLANG_OK : SLANG_FAIL;
    });
    if (!files_.failure().empty()) diagnostics_.error({.file = &file_}, files_.failure());
    if (!loaded || !files_.failure().empty()) return {};

    if (!load_constants()) return {};

    const Program program{*session_, *module, file_, files_};
    std::vector<ir::ValidModule> kernels;
    for (SlangInt32 index = 0; index < module->getDefinedEntryPointCount(); ++index) {
      Owned<slang::IEntryPoint> entry;
      if (SLANG_FAILED(module->getDefinedEntryPoint(index, std::out_ptr(entry)))) bug("Slang lost an entry point");
      Reflection reflection = describe(program, *entry);
      try {
        reflection.attributes = attributes_of(*entry);
        for (const Instance& instance : instances_of(program, *entry, reflection, options_)) {
          if (auto kernel = compile_entry(program, *entry, instance, reflection)) kernels.push_back(std::move(*kernel));
        }
      } catch (const Error& error) {
        diagnostics_.error(reflection.span, error.what());
      }
    }
    return kernels;
  }

 private:
  /// Says whether the files that have been read declare more of the names that `-D` sets.
  bool find_settable_names() {
    const size_t earlier = not_macros_.size();
    if (options_.defines.empty()) return false;
    for (const auto& [path, file] : files_.all()) {
      const std::set<std::string> names = settable_names(file->text());
      for (const auto& [name, value] : options_.defines) {
        if (names.contains(name)) not_macros_.insert(name);
      }
    }
    return not_macros_.size() > earlier;
  }

  /// Starts again if an import turns out to declare what was taken for a macro.
  slang::IModule* load(ISlangBlob** messages) {
    // A name that no import can have, so that a file called storage.slang may still import `storage`.
    const std::string name = std::filesystem::path(file_.path()).stem().string() + "$source";
    find_settable_names();
    while (true) {
      session_ = open_session(*Library::get().session, files_, options_, not_macros_);
      Owned<ISlangBlob> said;
      slang::IModule* module = session_->loadModuleFromSource(name.c_str(), file_.path().c_str(),
                                                              make_blob(file_.text()).get(), std::out_ptr(said));
      if (find_settable_names()) continue;
      *messages = said.release();
      return module;
    }
  }

  /// Makes the module that gives `-D`'s values to link-time constants, if it sets any.
  bool load_constants() {
    std::map<std::string, std::string> definitions;
    for (const auto& [path, file] : files_.all()) {
      const std::map<std::string, std::string> types = link_time_constants(file->text());
      for (const auto& [name, value] : options_.defines) {
        if (!types.contains(name)) continue;
        definitions[name] = fmt::format("export static const {} {} = {};\n", types.at(name), name, value);
      }
    }
    if (definitions.empty()) return true;
    const auto text = std::ranges::to<std::string>(definitions | std::views::values | std::views::join);
    return step({.file = &file_}, [&](ISlangBlob** messages) {
      constants_ = session_->loadModuleFromSource("$constants", "$constants", make_blob(text).get(), messages);
      return constants_ != nullptr ? SLANG_OK : SLANG_FAIL;
    });
  }

  /// Runs one call of Slang's and reports what it says. A failure always leaves an error.
  bool step(Span place, const std::function<SlangResult(ISlangBlob**)>& call) {
    Owned<ISlangBlob> messages;
    const SlangResult result = watched(place, [&] { return call(std::out_ptr(messages)); });
    const size_t earlier = diagnostics_.errors_reported();
    const auto find_file = [&](std::string_view path) { return files_.find(path); };
    for (Diagnostic& one : parse_messages(bytes_of(messages), find_file, place)) diagnostics_.report(std::move(one));
    if (SLANG_FAILED(result) && diagnostics_.errors_reported() == earlier) {
      diagnostics_.error(place, fmt::format("Slang failed with error {:#x}: {}", static_cast<uint32_t>(result),
                                            bytes_of(messages).substr(0, 500)));
    }
    return diagnostics_.errors_reported() == earlier;
  }

  std::optional<ir::ValidModule> compile_entry(const Program& program, slang::IEntryPoint& entry,
                                               const Instance& instance, Reflection reflection) {
    const Owned<slang::IComponentType> concrete =
        watched(reflection.span, [&] { return instantiate(entry, instance); });
    std::vector<slang::IComponentType*> parts{&program.module, concrete ? concrete.get() : &entry};
    if (constants_ != nullptr) parts.push_back(constants_);
    Owned<slang::IComponentType> composite;
    Owned<slang::IComponentType> linked;
    slang::ProgramLayout* layout = nullptr;
    Owned<ISlangBlob> code;
    const auto compose = [&](ISlangBlob** messages) {
      return session_->createCompositeComponentType(parts.data(), std::ssize(parts), std::out_ptr(composite), messages);
    };
    const auto link = [&](ISlangBlob** messages) { return composite->link(std::out_ptr(linked), messages); };
    const auto lay_out = [&](ISlangBlob** messages) {
      layout = linked->getLayout(0, messages);
      return layout != nullptr ? SLANG_OK : SLANG_FAIL;
    };
    const auto generate = [&](ISlangBlob** messages) {
      return linked->getEntryPointCode(0, 0, std::out_ptr(code), messages);
    };

    const Span span = reflection.span;
    if (!step(span, compose) || !step(span, link) || !step(span, lay_out)) return std::nullopt;
    reflect(program, *layout, reflection);
    if (!reflection.is_compute) {
      diagnostics_.warning(span, fmt::format("{:?} is not a compute entry point, so it is left out", reflection.name));
      return std::nullopt;
    }
    if (!step(span, generate)) return std::nullopt;

    spirv_frontend::Binary binary = read_output(bytes_of(code));
    spirv_frontend::specialize(binary, options_.defines);
    const auto find_file = [&](spirv_frontend::Id path) {
      const SourceFile* file = files_.find(binary[path].text(0));
      return file != nullptr ? file : files_.find_by_text(binary.source_texts[path]);
    };
    spirv_frontend::Origin origin{.sources = sources_,
                                  .span = span,
                                  .find_file = find_file,
                                  .declarations = std::move(reflection.parameters),
                                  .attributes = std::move(reflection.attributes),
                                  .overrides = options_.attributes};
    if (!instance.dtype.empty()) {
      std::erase_if(origin.overrides, [](const auto& setting) { return setting.first == "dtype"; });
      origin.overrides.emplace_back("dtype", instance.dtype);
    }
    return spirv_frontend::read_kernel(binary, binary.entry_points.at(0), reflection.name, origin, diagnostics_);
  }

  const SourceFile& file_;
  std::shared_ptr<Sources> sources_;
  const Options& options_;
  Diagnostics& diagnostics_;
  Files files_;
  std::set<std::string> not_macros_;
  Owned<slang::ISession> session_;
  slang::IModule* constants_ = nullptr;
};

}  // namespace

std::vector<ir::ValidModule> compile_in_session(const SourceFile& file, const std::shared_ptr<Sources>& sources,
                                                const Options& options, Diagnostics& diagnostics) {
  const std::scoped_lock lock(Library::get().mutex);
  return Compilation(file, sources, options, diagnostics).run();
}

}  // namespace spate::slang_frontend
