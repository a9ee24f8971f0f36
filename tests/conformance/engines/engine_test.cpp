#include "engine_test.hpp"

#include <ranges>

#include "spate/compiler/base/fail.hpp"
#include "spate/compiler/base/file.hpp"

namespace spate::test {
namespace {

namespace fs = std::filesystem;

/// For two faults of glslang's: its WavePrefixSum counts the lane's own value, which HLSL's leaves out, and it declares
/// the lanes' index and count again at each use.
constexpr const char* kHlslMends = R"(
#define WavePrefixSum(x) (WavePrefixSum(x) - (x))
uint lane_index() { return WaveGetLaneIndex(); }
uint lane_count() { return WaveGetLaneCount(); }
#define WaveGetLaneIndex lane_index
#define WaveGetLaneCount lane_count
)";

bool has_feature(const Json& target, const char* feature) {
  return std::ranges::contains(target.at("requirements").at("features"), feature);
}

Finished run_compile(const fs::path& source, const fs::path& folder, const Flags& flags) {
  Flags command{program_path("spate"), "compile", source, "-o", folder};
  command.append_range(flags);
  return run_process(command);
}

/// Where the code can find a view that doesn't start its buffer, it starts as badly aligned as the JSON allows.
HostLaunch launch_of(const Case& example, const Json& target) {
  HostLaunch launch{.groups = kCaseGroups};
  for (const auto& [parameter, bytes] : std::views::zip(example.kernel.info().parameters, example.arguments)) {
    if (parameter.kind == ParameterKind::Uniform) {
      launch.uniforms[parameter.name] = bytes;
      continue;
    }
    const bool movable = std::ranges::any_of(target.at("arguments").at("fields"), [&](const Json& field) {
      return field.value("parameter", "") == parameter.name;
    });
    const size_t offset = movable ? 3 * target.at("view_alignments").at(parameter.name).get<size_t>() : 0;
    launch.views[parameter.name] = {launch.buffers.size(), offset};
    launch.buffers.emplace_back(offset).append_range(bytes);
  }
  return launch;
}

}  // namespace

std::string Written::code(const std::string& name) const { return read_file(file(name)); }

std::string Written::as_spirv(const std::string& name) const {
  if (name == "spirv") return code(name);
  const fs::path spirv = fs::path(file(name)).concat(".spv");
  Flags command{SPATE_GLSLANG, "--target-env", "vulkan1.3", "-o", spirv, file(name)};
  if (name == "hlsl") {
    command.back() = folder / "mended.hlsl";
    write_file(command.back(), kHlslMends + code(name));
    command.append_range(Flags{"-D", "-S", "comp", "-e", target(name).at("entry_point")});
  }
  const Finished compiled = run_process(command);
  if (compiled.status != 0) fail("{}{}", compiled.out, compiled.err);
  return read_file(spirv);
}

std::optional<std::vector<Bytes>> Written::launch(const std::string& name, const HostLaunch& launch) const {
  Json on_vulkan = target(name);
  if (name != "spirv")
    on_vulkan["api"] = {{"version", "1.3"},
                        {"extensions", Json::array()},
                        {"features", {"subgroupSizeControl", "computeFullSubgroups"}}};
  return launch_on_vulkan(reflection, on_vulkan, as_spirv(name), launch);
}

fs::path EngineTest::source(std::string_view name) { return source_path("tests/conformance/engines") / name; }

std::map<std::string, Written> EngineTest::compile(const fs::path& source, const Flags& flags) {
  const fs::path folder = scratch_.path() / std::to_string(++compiles_);
  const Finished compiled = run_compile(source, folder, flags);
  if (compiled.status != 0) fail("{}", compiled.err);
  std::map<std::string, Written> kernels;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() != ".json") continue;
    const Json reflection = Json::parse(read_file(entry.path()));
    const std::string name = reflection.at("kernel_name");
    kernels[kernels.contains(name) ? reflection.at("id").get<std::string>() : name] = {reflection, folder};
  }
  return kernels;
}

std::string EngineTest::refusal(std::string_view text, const Flags& flags) {
  const fs::path folder = scratch_.path() / "refused";
  const Finished compiled = run_compile(write(text), folder, flags);
  EXPECT_EQ(compiled.status, 1);
  EXPECT_FALSE(fs::exists(folder));
  return compiled.err;
}

void EngineWithDevice::SetUp() {
  if (!fs::exists(SPATE_GLSLANG) || !fs::exists(SPATE_SPIRV_VAL)) GTEST_SKIP() << "glslang or spirv-val isn't here";
  if (const std::string obstacle = VulkanDevice::obstacle(); !obstacle.empty()) GTEST_SKIP() << obstacle;
}

std::map<std::string, Written> EngineWithDevice::expect_cases_right(
    const fs::path& file, const std::string& target, Flags flags,
    const std::function<bool(const std::string&)>& wanted) {
  // Never destroyed, as cases_of's aren't.
  static auto& known = *new std::map<fs::path, std::vector<Case>>;
  if (!known.contains(file)) known[file] = cases_in(read_file(file));
  auto cases = std::views::filter(known[file], [&](const Case& example) { return wanted(example.name()); });
  flags.push_back("--target=" + target);
  for (const Case& example : cases) flags.push_back("--kernel=" + example.name());

  std::map<std::string, Written> kernels = compile(file, flags);
  for (const Case& example : cases) {
    SCOPED_TRACE(example.name());
    const Written& kernel = kernels.at(example.name());
    const Json& entry = kernel.target(target);
    // Emulated subgroups are of 32, unless the kernel declares a size.
    const uint32_t declared = example.kernel.info().attributes.subgroup_size;
    const uint32_t size = has_feature(entry, "subgroups") ? VulkanDevice::subgroup_size()
                          : declared != 0                 ? declared
                                                          : 32;
    if (const uint32_t needed = entry.at("requirements").at("subgroup_size"); needed != 0 && needed != size) {
      EXPECT_NO_THROW(kernel.as_spirv(target));
      continue;
    }

    const HostLaunch launch = launch_of(example, entry);
    std::vector<Bytes> buffers;
    EXPECT_NO_THROW(buffers = kernel.launch(target, launch).value());
    if (buffers.empty()) continue;
    ArgumentBytes actual = example.arguments;
    for (auto&& [parameter, bytes] : std::views::zip(example.kernel.info().parameters, actual)) {
      if (parameter.kind == ParameterKind::Uniform) continue;
      const HostView& view = launch.views.at(parameter.name);
      bytes.assign_range(std::span(buffers[view.buffer]).subspan(view.offset));
    }
    example.expect_right(actual, size);
  }
  return kernels;
}

}  // namespace spate::test
