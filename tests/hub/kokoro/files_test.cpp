#include <cstring>

#include "../formats/oracle.hpp"
#include "reference.hpp"
#include "spate/hub/onnx/onnx_file.hpp"

namespace spate::hub {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class OtherOnnxFiles : public test::OracleTest {
 protected:
  static const test::ScratchFolder& folder() {
    static const test::ScratchFolder made;
    if (std::filesystem::is_empty(made.path())) test::run_oracle("tests/hub/kokoro/other_files.py", {made.path()});
    return made;
  }

  static void expect_refusal(const std::string& name, const std::string& cause) {
    EXPECT_THAT(test::error_of([&] { Kokoro::need(folder().path() / name, {}); }),
                AllOf(HasSubstr(name), HasSubstr(cause)));
  }
};

TEST_F(OtherOnnxFiles, GiveTheirNodesAndTensors) {
  const OnnxFile file(folder().path() / "halves.onnx");
  ASSERT_EQ(file.nodes().size(), 1U);
  const OnnxNode& node = file.nodes().front();
  EXPECT_EQ(node.operation, "Gather");
  EXPECT_THAT(node.inputs, ElementsAre("words", "ids"));
  EXPECT_THAT(node.outputs, ElementsAre("rows"));
  EXPECT_THAT(node.integers.at("axis"), ElementsAre(1));
  const Tensor& words = file.at("words");
  EXPECT_THAT(words.shape, ElementsAre(178, 128));
  Half last;
  std::memcpy(&last.bits, words.bytes.last(2).data(), 2);
  EXPECT_EQ(last.value(), 1);
}

TEST_F(OtherOnnxFiles, AreToldFromKokoro) {
  expect_refusal("other.onnx", "it has no node /encoder/bert/embeddings/word_embeddings/Gather");
  expect_refusal("halves.onnx", "words holds f16");
  expect_refusal("quantised.onnx", "unsupported dtype INT8");
  expect_refusal("smaller.onnx", "words has the shape [100, 128], not [178, 128]");
  expect_refusal("outside.onnx", "is kept in another file");
}

TEST_F(OtherOnnxFiles, AreRefusedWhenDamaged) {
  expect_refusal("twice.onnx", "two tensors named 'words'");
  expect_refusal("hollow.onnx", "is [178, 128] of f32, but has 4 bytes");
  expect_refusal("vast.onnx", "but has 0 bytes");
  folder().write("cut.onnx", read_file(folder().path() / "other.onnx").substr(0, 5000));
  expect_refusal("cut.onnx", "cut short");
  folder().write("empty.onnx", "");
  expect_refusal("empty.onnx", "is empty");
  folder().write("graphless.onnx", "\x08\x09");
  expect_refusal("graphless.onnx", "hold no graph");
  expect_refusal("absent.onnx", "No such file");
}

}  // namespace
}  // namespace spate::hub
