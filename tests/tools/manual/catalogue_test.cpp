// Writes docs/catalogue.md from the registry. It leaves out what only tunes a kernel.
#include <algorithm>
#include <map>

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "spate/compiler/base/file.hpp"
#include "spate/kernels/package.hpp"
#include "spate/runtime/registry/registry.hpp"
#include "spate/tests/support/paths.hpp"

namespace spate {
namespace {

constexpr std::string_view kRewrite = "SPATE_UPDATE_SNAPSHOTS=1 tools/dev test catalogue";
constexpr std::string_view kIntroduction = R"(# The kernel catalogue

Every operation of the kernel library, as the registry has it. The pages in [library/](library) say what they compute,
and give the functions that launch them. `spate list kernels` shows each kernel and tuning, and with `--json` what it
needs of a device.

`T` is the dtype. A variant with nothing after its name runs wherever it fits. This page is generated, by
`{}`.
)";

using Kernels = std::vector<KernelInfo>;
using Texts = std::vector<std::string>;

void add_once(Texts& texts, const std::string& text) {
  if (!std::ranges::contains(texts, text)) texts.push_back(text);
}

template <typename Key>
std::map<std::string, Kernels> grouped(const Kernels& kernels, Key key) {
  std::map<std::string, Kernels> groups;
  for (const KernelInfo& kernel : kernels) groups[std::invoke(key, kernel.attributes)].push_back(kernel);
  return groups;
}

Texts dtypes_of(const Kernels& kernels) {
  Texts dtypes;
  for (const auto& [dtype, same] : grouped(kernels, &Attributes::dtype)) dtypes.push_back(dtype);
  return dtypes;
}

/// The scalar that the kernels agree on; empty when they don't.
std::string element_of(const Kernels& kernels, const std::string& name) {
  Texts scalars;
  bool is_dtype = true;
  for (const KernelInfo& kernel : kernels) {
    const Parameter& parameter = *std::ranges::find(kernel.parameters, name, &Parameter::name);
    add_once(scalars, parameter.components == 0 ? "" : std::string(name_of(parameter.scalar)));
    is_dtype &= name_of(parameter.scalar) == kernel.attributes.dtype;
  }
  return scalars.size() == 1 ? scalars[0] : is_dtype ? "T" : "";
}

std::string parameter_rows(const Kernels& kernels) {
  Texts read;
  Texts written;
  Texts uniforms;
  for (const Parameter& parameter : kernels.front().parameters) {
    if (parameter.kind == ParameterKind::Uniform) {
      uniforms.push_back(fmt::format("`{}`", parameter.name));
      continue;
    }
    const std::string element = element_of(kernels, parameter.name);
    (parameter.writable ? written : read)
        .push_back(fmt::format("`{}{}{}`", parameter.name, element.empty() ? "" : ": ", element));
  }
  std::string rows;
  for (const auto& [label, names] : {std::pair{"Read-only", read}, {"Writable", written}, {"Uniforms", uniforms}}) {
    if (!names.empty()) rows += fmt::format("| {} | {} |\n", label, fmt::join(names, ", "));
  }
  return rows;
}

std::string variant_text(const std::string& name, const Kernels& kernels, const Texts& all_dtypes) {
  const Attributes& own = kernels.front().attributes;
  Texts notes = dtypes_of(kernels);
  if (notes == all_dtypes) notes.clear();
  if (own.status != Status::Stable) notes.emplace_back(name_of(own.status));
  if (own.device_kind) notes.emplace_back(name_of(*own.device_kind));
  if (own.target) notes.emplace_back(name_of(*own.target));
  if (own.matrix_units) notes.emplace_back("matrix units");
  if (own.subgroup_size != 0) notes.push_back(fmt::format("subgroups of {}", own.subgroup_size));
  if (kernels.front().float_mode == FloatMode::Exact) notes.emplace_back("exact");
  return notes.empty() ? fmt::format("`{}`", name) : fmt::format("`{}` ({})", name, fmt::join(notes, ", "));
}

std::string catalogue_of(const Registry& registry) {
  Kernels all;
  for (const Kernel& kernel : registry.kernels()) all.push_back(kernel.info());
  std::ranges::sort(all, {}, &KernelInfo::id);

  std::string page = fmt::format(kIntroduction, kRewrite);
  for (const auto& [operation, kernels] :
       grouped(all, [](const Attributes& own) { return own.domain + "/" + own.kernel_name; })) {
    const Texts dtypes = dtypes_of(kernels);
    Texts variants;
    for (const auto& [name, same] : grouped(kernels, &Attributes::variant))
      variants.push_back(variant_text(name, same, dtypes));
    page += fmt::format("\n## `{}`\n\n| Dtypes | {} |\n|---|---|\n{}| Variants | {} |\n", operation,
                        fmt::join(dtypes, ", "), parameter_rows(kernels), fmt::join(variants, ", "));
  }
  return page;
}

TEST(Catalogue, IsCurrent) {
  Registry registry;
  registry.add(kernels::package());
  const std::string page = catalogue_of(registry);
  const auto path = test::source_path("docs/catalogue.md");
  if (environment("SPATE_UPDATE_SNAPSHOTS")) write_file(path, page);
  EXPECT_EQ(read_file(path), page) << "`" << kRewrite << "` rewrites it";
}

}  // namespace
}  // namespace spate
