#include <fmt/ranges.h>

#include "engine_test.hpp"
#include "spate/compiler/base/file.hpp"
#include "spate/compiler/targets/cross/emit_cross.hpp"

#if __has_include(<valijson/validator.hpp>)
// Otherwise nlohmann_json asks whether these are containers while their iterators are still incomplete.
namespace valijson::adapters {
class NlohmannJsonArray;
class NlohmannJsonObject;
}  // namespace valijson::adapters
template <>
struct nlohmann::adl_serializer<valijson::adapters::NlohmannJsonArray> {};
template <>
struct nlohmann::adl_serializer<valijson::adapters::NlohmannJsonObject> {};

#define VALIJSON_USE_EXCEPTIONS 1
#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

namespace spate::test {
namespace {

/// The schema lets new keys through, as a reader must. Here it doesn't, so that it can't fall behind.
void forbid_other_keys(Json& schema) {
  if (!schema.is_structured()) return;
  for (Json& part : schema) forbid_other_keys(part);
  if (schema.contains("type") && schema["type"] == "object") schema.emplace("additionalProperties", false);
}

constexpr std::string_view kProductInALoop = R"({ k: {
  workgroup_size: 128, x: shader.buffer(f16), y: shader.buffer_rw(f32), n: shader.uniform(u32)
  main: fn() {
    var sum = tile_fill(shader.tile(f32, 64, 64), 0.0)
    for step in 0..self.n {
      let a = tile_load(shader.tile(f16, 64, 64), tile_view(self.x, 128, 4096, 4096), 0, step * 64)
      let b = tile_load(shader.tile(f16, 64, 64), tile_view(self.x, 128, 4096, 4096), 64, step * 64)
      sum = tile_mul_add(a, tile_transpose(b), sum)
    }
    tile_store(sum, tile_view(self.y, 64, 64, 64), 0, 0)
  } } })";

class Schema : public EngineTest {
 protected:
  Schema() {
    Json text = Json::parse(read_file(source_path("docs/reflection.schema.json")));
    forbid_other_keys(text);
    valijson::SchemaParser().populateSchema(valijson::adapters::NlohmannJsonAdapter(text), schema_);
  }

  std::string objections_to(const Json& reflection) const {
    valijson::ValidationResults results;
    valijson::Validator().validate(schema_, valijson::adapters::NlohmannJsonAdapter(reflection), &results);
    std::string text;
    for (const auto& error : results) text += fmt::format("{}: {}\n", fmt::join(error.context, ""), error.description);
    return text;
  }

 private:
  valijson::Schema schema_;
};

TEST_F(Schema, DescribesAllThatIsWritten) {
  const std::string all =
      targets::has_spirv_cross() ? "--target=spirv,wgsl,cuda,msl,hlsl,glsl" : "--target=spirv,wgsl,cuda";
  const std::vector<std::pair<std::filesystem::path, Flags>> runs{
      {source("features.splash"), {all}},
      {source("interface.splash"), {all, "--alias=x,y", "--browser", "--spirv-version=1.4"}},
      {write(kProductInALoop), {"--target=cuda", "--matrix-units=wgmma"}}};
  bool has_tensor_maps = false;
  for (const auto& [file, flags] : runs) {
    for (const auto& [name, kernel] : compile(file, flags)) {
      EXPECT_EQ(objections_to(kernel.reflection), "") << name;
      has_tensor_maps |= kernel.reflection.dump().contains("tensor_map");
    }
  }
  EXPECT_TRUE(has_tensor_maps);
}

TEST_F(Schema, ObjectsToWhatAHostCouldNotUse) {
  const Json sound = compile(source("interface.splash"), {}).at("twice").reflection;
  for (const char* change : {R"({"op": "remove", "path": "/targets/wgsl/arguments/fields/0/unit"})",
                             R"({"op": "remove", "path": "/targets/spirv/arguments/fields/0/parameter"})",
                             R"({"op": "remove", "path": "/parameters/0/stride"})",
                             R"({"op": "replace", "path": "/grid/steps/0/op", "value": "power"})",
                             R"({"op": "replace", "path": "/targets/wgsl/bindings/0/binding", "value": -1})",
                             R"({"op": "add", "path": "/targets/cuda/api/colour", "value": "red"})",
                             R"({"op": "replace", "path": "/version", "value": 2})"}) {
    EXPECT_NE(objections_to(sound.patch(Json::array({Json::parse(change)}))), "") << change;
  }
}

}  // namespace
}  // namespace spate::test

#else
TEST(Schema, DescribesAllThatIsWritten) { GTEST_SKIP() << "the build didn't find valijson"; }
#endif
