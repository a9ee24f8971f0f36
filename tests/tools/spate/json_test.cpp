#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "program.hpp"

namespace spate::test {
namespace {

using Json = nlohmann::json;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

using List = Program;
using Reflection = Program;

Words values_of(const Json& array, const char* key) {
  Words values;
  for (const Json& item : array) values.push_back(item.at(key));
  return values;
}

TEST_F(List, DescribesSourcesAndPackagesAlike) {
  const std::string text = succeed({"list", "scale.splash", "--json"});
  const Json kernels = Json::parse(text);
  ASSERT_EQ(kernels.size(), 3U);
  const Json expected = Json::parse(R"({"kernel_name": "place", "domain": "general", "variant": "generic",
                                        "dtype": "u32", "status": "experimental", "workgroup_size": [1, 1, 1]})");
  for (const auto& [key, value] : expected.items()) EXPECT_EQ(kernels[2].at(key), value);
  EXPECT_THAT(values_of(kernels[1].at("parameters"), "name"), ElementsAre("x", "y", "spare", "n", "factor"));
  EXPECT_THAT(values_of(kernels[1].at("parameters"), "type"), ElementsAre("f16", "f16", "u32", "u32", "f32"));

  succeed({"compile", "scale.splash", "--no-kernel-files", "--package", "k.spate"});
  EXPECT_EQ(succeed({"list", "--json", "k.spate"}), text);
  EXPECT_EQ(Json::parse(succeed({"list", "k.spate", "scale.splash", "--json"})).size(), 6U);

  write("k.spate", read("k.spate").replace(100, 2, "??"));
  expect_refusal({"list", "k.spate"}, 1, "k.spate is damaged");
}

TEST_F(List, Filters) {
  const auto ids = [&](const Words& filter) {
    return values_of(Json::parse(succeed(Words{"list", "scale.splash", "--json"} + filter)), "id");
  };
  EXPECT_THAT(ids({"--domain", "ml"}), ElementsAre("ml/scale/generic/f32", "ml/scale/generic/f16"));
  EXPECT_THAT(ids({"--dtype", "f16"}), ElementsAre("ml/scale/generic/f16"));
  EXPECT_THAT(ids({"--domain", "ml", "--status", "experimental"}), ElementsAre());
  EXPECT_EQ(succeed({"list", "scale.splash", "--status", "experimental"}),
            "general/place/generic/u32  experimental  1x1x1  y: buffer_rw(u32)\n");
}

TEST_F(List, ShowsTheSoundKernelsAndFails) {
  write("bad.splash", "{ bad: { main: fn() { let a = b } } }");
  const Finished finished = spate({"list", "."});
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.out, HasSubstr("ml/scale/generic/f16"));
  EXPECT_THAT(finished.err, HasSubstr("bad.splash:1:31: error:"));
}

TEST_F(Reflection, AgreesWithTheCodeBesideIt) {
  succeed({"compile", "scale.splash", "--kernel", "ml/scale/generic/f16"});
  const Json kernel = Json::parse(read("ml.scale.generic.f16.json"));
  EXPECT_EQ(kernel.at("version"), 1);
  EXPECT_EQ(kernel.at("grid").at("results").size(), 3U);
  const Json& targets = kernel.at("targets");
  for (const Json& program : targets)
    EXPECT_THAT(read(program.at("file").get<std::string>()), HasSubstr(program.at("entry_point")));

  const Json& wgsl = targets.at("wgsl");
  const std::string code = read(wgsl.at("file").get<std::string>());
  EXPECT_THAT(values_of(wgsl.at("bindings"), "kind"), ElementsAre("buffer", "buffer", "arguments"));
  for (const Json& binding : wgsl.at("bindings")) {
    const std::string space = binding.at("kind") == "arguments" ? "uniform"
                              : binding.at("access") == "read"  ? "storage(, read)?"
                                                                : "storage, read_write";
    EXPECT_THAT(code,
                ContainsRegex(fmt::format(R"(@binding\({}\)\s+var<{}>)", binding.at("binding").get<int>(), space)));
  }
  EXPECT_EQ(wgsl.at("requirements").at("features").at(0), "f16");
  EXPECT_THAT(values_of(wgsl.at("arguments").at("fields"), "kind"),
              ElementsAre("element_offset", "element_offset", "uniform", "uniform"));

  EXPECT_EQ(targets.at("cuda").at("arguments").at("fields"), Json::parse(R"([
      {"kind": "address", "parameter": "x", "offset": 0, "size": 8},
      {"kind": "address", "parameter": "y", "offset": 8, "size": 8},
      {"kind": "uniform", "parameter": "n", "offset": 16, "size": 4},
      {"kind": "uniform", "parameter": "factor", "offset": 20, "size": 4}])"));
}

}  // namespace
}  // namespace spate::test
