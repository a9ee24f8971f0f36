#include "spate/hub/host/served_ocr.hpp"

namespace spate::hub {

ServedOcr::ServedOcr(std::string name, std::filesystem::path path, Facilities facilities, uint32_t most_requests,
                     std::optional<Scalar> precision)
    : ServedByTasks(std::move(name), std::move(facilities), most_requests),
      path_(std::move(path)),
      options_{.precision = precision} {}

ServedOcr::Description::Description(const std::filesystem::path& path, const DeviceInfo& device,
                                    const graph::ExecutorOptions& options)
    : model(path) {
  const graph::Footprint most = graph::footprint_of(*model.graph, std::array{model.largest_input()}, device, options);
  // The pool rounds sizes up, and each recording has some small tables.
  need = ((most.weights + most.activations) / 7 * 8) + (8 * kMiB);
}

const ServedOcr::Description& ServedOcr::description() {
  const std::scoped_lock lock(description_mutex_);
  if (!description_)
    description_ =
        described([&] { return std::make_unique<Description>(path_, facilities().device.info(), options_); });
  return *description_;
}

void ServedOcr::load_weights(const Destination& destination) {
  executor_.emplace(model().graph, *destination.device, facilities().registry, options_);
  executor_->load_weights(std::array{model().usual_input()});
}

/// It compiles the kernels, which on a software driver costs less than the run would.
void ServedOcr::warm_up() {
  if (facilities().device.info().kind == DeviceKind::Cpu) return;
  graph::Array blank = model().usual_input();
  blank.floats.resize(graph::count_of(blank.shape));
  executor_->run(std::span(&blank, 1));
}

Elasticity ServedOcr::elasticity() const { return {.cached = usage().requests == 0 ? memory().activations : 0}; }

ocr::Infer ServedOcr::inference_for(std::function<bool()> client_left) {
  return [this, client_left = std::move(client_left)](graph::Array input) {
    const auto outputs = std::make_shared<std::vector<graph::Array>>();
    run(
        [this, outputs, input = std::move(input)] {
          *outputs = executor_->run(std::span(&input, 1));
          return true;
        },
        client_left);
    return std::move(*outputs);
  };
}

}  // namespace spate::hub
