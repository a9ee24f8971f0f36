#include <nlohmann/json.hpp>

#include "oracle.hpp"
#include "spate/hub/formats/json.hpp"
#include "spate/hub/formats/safetensors.hpp"

namespace spate::hub {
namespace {

using test::error_of;
using testing::AllOf;
using testing::HasSubstr;
using SafetensorsOracle = test::OracleTest;

std::string tensor_file(const std::string& header, size_t data_bytes) {
  const uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + std::string(data_bytes, 'x');
}

std::string one_tensor(const std::string& shape, const std::string& offsets, size_t data_bytes) {
  return tensor_file(R"({"w":{"dtype":"F32","shape":)" + shape + R"(,"data_offsets":)" + offsets + "}}", data_bytes);
}

TEST(Json, TakesWhatEditorsAndPythonWrite) {
  const test::ScratchFolder folder;
  const auto value =
      read_json(folder.write("a.json", "\uFEFF{\"a\": [-1, -Infinity, NaN],\r\n \"b\": \"\\\"NaN[\"}\r\n"));
  EXPECT_EQ(value.dump(), R"({"a":[-1,"-Infinity","NaN"],"b":"\"NaN["})");
  EXPECT_TRUE(member(value, "c").is_null());
  EXPECT_TRUE(member(value["b"], "c").is_null());
}

TEST(Json, NamesTheFileAndTheFault) {
  const test::ScratchFolder folder;
  const std::pair<std::string, std::string> cases[] = {
      {"", "is empty"},
      {"{\n\"a\": 1,\n}", "line 3"},
      {"{\"a\": \"b\\", "not valid JSON"},
      {"[1e999]", "overflow"},
      {std::string(100'000, '['), "nests more than"},
      {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
      {"<!DOCTYPE html>", "web page"},
      {std::string("\xFF\xFE{\0}\0", 6), "UTF-16"},
  };
  for (const auto& [content, cause] : cases) {
    EXPECT_THAT(error_of([&] { read_json(folder.write("bad.json", content)); }),
                AllOf(HasSubstr("bad.json"), HasSubstr(cause)));
  }
  EXPECT_THAT(error_of([&] { read_json(folder.path() / "none.json"); }), HasSubstr("none.json"));
}

TEST_F(SafetensorsOracle, ReadsWhatTheLibraryWrites) {
  const test::ScratchFolder folder;
  const auto expected =
      parse_json(test::run_oracle("tests/hub/formats/safetensors_oracle.py", {folder.path()}), "oracle");
  for (const char* layout : {"whole", "sharded"}) {
    const Safetensors weights = Safetensors::open_folder(folder.path() / layout);
    EXPECT_EQ(weights.names().size(), expected.size() + 1);
    for (const auto& [name, facts] : expected.items()) {
      const Tensor& tensor = weights.at(name);
      EXPECT_EQ(name_of(tensor.scalar), name);
      EXPECT_EQ(tensor.shape, facts["shape"].get<std::vector<uint64_t>>()) << name;
      EXPECT_THAT(facts["bytes"].get<std::vector<std::byte>>(), testing::ElementsAreArray(tensor.bytes)) << name;
    }
    EXPECT_EQ(weights.find("absent"), nullptr);
    EXPECT_THAT(error_of([&] { weights.at("absent"); }), HasSubstr("no tensor 'absent'"));
    EXPECT_THAT(error_of([&] { weights.find("double"); }), HasSubstr("unsupported dtype F64"));
  }
}

TEST(Safetensors, NamesWhatIsWrongWithAFile) {
  const test::ScratchFolder folder;
  const std::pair<std::string, std::string> cases[] = {
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"},
      {"GGUF and more", "is a GGUF file"},
      {"plain text, and long", "not a safetensors file"},
      {tensor_file("[]", 0), "not a JSON object"},
      {tensor_file(R"({"w":7})", 0), "data_offsets"},
      {tensor_file(R"({"w":{"shape":[],"data_offsets":[0,0]}})", 0), "no dtype"},
      {one_tensor("[2]", "[0,8]", 7), "truncated: its tensors take 8 bytes, and it has 7"},
      {one_tensor("[2]", "[0,8]", 9), "inconsistent"},
      {one_tensor("[2]", "[4,12]", 12), "begins at byte 4"},
      {one_tensor("[3]", "[0,8]", 8), "holds 8 bytes, but f32 of shape [3] takes 12"},
      {one_tensor("[-2]", "[0,8]", 8), "shape [-2]"},
      {one_tensor("[2]", "[8,0]", 8), "invalid data_offsets"},
      {one_tensor("[4294967296,4294967296]", "[0,0]", 0), "impossible shape"},
  };
  for (const auto& [content, cause] : cases) {
    folder.write("model.safetensors", content);
    EXPECT_THAT(error_of([&] { Safetensors::open_folder(folder.path()); }),
                AllOf(HasSubstr("model.safetensors"), HasSubstr(cause)));
  }
}

TEST(Safetensors, RefusesEveryTruncation) {
  const test::ScratchFolder folder;
  const std::string whole = one_tensor("[2]", "[0,8]", 8);
  for (size_t size = 1; size < whole.size(); ++size) {
    folder.write("model.safetensors", whole.substr(0, size));
    EXPECT_THAT(error_of([&] { Safetensors::open_folder(folder.path()); }), HasSubstr("truncated")) << size;
  }
}

TEST(Safetensors, NamesWhatIsWrongWithAnIndex) {
  const test::ScratchFolder folder;
  const auto open = [&] { Safetensors::open_folder(folder.path()); };
  EXPECT_THAT(error_of(open), HasSubstr("has neither"));
  folder.write("a.safetensors", one_tensor("[2]", "[0,8]", 8));
  folder.write("b.safetensors", one_tensor("[2]", "[0,8]", 8));
  const std::pair<std::string, std::string> cases[] = {
      {"[]", "no weight_map"},
      {R"({"w":"../a.safetensors"})", "not a .safetensors file beside it"},
      {R"({"w":"c.safetensors"})", "c.safetensors: No such file"},
      {R"({"v":"a.safetensors"})", "'v' in a.safetensors, which doesn't hold it"},
      {R"({"w":"a.safetensors","v":"b.safetensors"})", "in another shard too"},
  };
  for (const auto& [map, cause] : cases) {
    folder.write(kWeightsIndexFile, R"({"weight_map":)" + map + "}");
    EXPECT_THAT(error_of(open), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace spate::hub
