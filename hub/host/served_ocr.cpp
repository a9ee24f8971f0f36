#include "spate/hub/host/served_ocr.hpp"

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/ocr/ocr.hpp"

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

std::shared_ptr<void> ServedOcr::take_memory(uint64_t picture_bytes, const std::function<bool()>& client_left) {
  Allowance& allowance = facilities().picture_memory;
  if (picture_bytes > allowance.most()) {
    fail("the picture takes {} once decoded, and the hub's --picture-memory is {}; send a smaller one",
         in_mib(picture_bytes), in_mib(allowance.most()));
  }
  return allowance.take(std::min(picture_bytes + ocr::kMostWorkingBytes, allowance.most()), client_left);
}

/// A size that the graph or the device refuses is no reason to unload the model under the other requests.
ServedOcr::Outcome ServedOcr::attempt(const graph::Array& input) {
  try {
    return executor_->run(std::span(&input, 1));
  } catch (const OutOfMemory&) {
    throw;
  } catch (const DeviceLost&) {
    throw;
  } catch (const Error& error) {
    return std::unexpected(error);
  }
}

ocr::Infer ServedOcr::inference_for(std::function<bool()> client_left) {
  return [this, client_left = std::move(client_left)](graph::Array input) {
    const auto outcome = std::make_shared<Outcome>();
    run(
        [this, outcome, input = std::move(input)] {
          *outcome = attempt(input);
          return true;
        },
        client_left);
    if (!*outcome) throw Error(outcome->error());
    return std::move(**outcome);
  };
}

}  // namespace spate::hub
