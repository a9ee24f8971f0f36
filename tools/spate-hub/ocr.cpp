#include "spate/hub/ocr/ocr.hpp"

#include "commands.hpp"
#include "spate/hub/store/store.hpp"

namespace spate::hub {

void find_text(const CommonOptions& common, const OcrOptions& options) {
  const Picture picture = options.image == "-" ? decode_picture(read_input(), "the input", Ground::Contrasting)
                                               : read_picture(options.image, Ground::Contrasting);
  const ocr::Model detector(resolve_model(common.model));
  detector.require(ocr::Role::Detector);
  std::optional<ocr::Model> reader;
  if (options.recognizer) reader.emplace(resolve_model(*options.recognizer)).require(ocr::Role::Recognizer);

  const Setup setup(common);
  const auto inference_of = [&](const ocr::Model& model) -> ocr::Infer {
    const auto executor = std::make_shared<graph::Executor>(model.graph, setup.device(), setup.registry(),
                                                            graph::ExecutorOptions{common.precision});
    return [executor](const graph::Array& input) { return executor->run(std::span(&input, 1)); };
  };
  std::optional<ocr::Recognizer> recognizer;
  if (reader) recognizer.emplace(reader->classes, inference_of(*reader));
  write_result(ocr::json_of(ocr::find_text(picture, inference_of(detector), recognizer)) + "\n");
  setup.report(common.verbose);
}

}  // namespace spate::hub
