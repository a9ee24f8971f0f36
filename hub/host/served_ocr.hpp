#pragma once

#include <expected>

#include "spate/hub/host/served_by_tasks.hpp"
#include "spate/hub/ocr/model.hpp"

namespace spate::hub {

/// A text detector, or a recogniser. Its public functions serve any thread, and throw a Refusal.
class ServedOcr final : public ServedByTasks {
 public:
  static constexpr ModelType kType = ModelType::Vision;

  ServedOcr(std::string name, std::filesystem::path path, Facilities facilities, uint32_t most_requests,
            std::optional<Scalar> precision);

  const ocr::Model& model() { return description().model; }
  /// Waits for the host's memory that finding the text of such a picture takes, and holds it while the result lives.
  /// Throws an Error when there could never be enough.
  std::shared_ptr<void> take_memory(uint64_t picture_bytes, const std::function<bool()>& client_left);
  /// Each call of it is one task. It throws an Error for an input that can't be run.
  ocr::Infer inference_for(std::function<bool()> client_left);

  ModelType type() const override { return kType; }
  uint64_t need() override { return description().need; }
  Elasticity elasticity() const override;
  void resize(const Action& /*action*/) override { executor_->release(); }

 private:
  struct Description {
    Description(const std::filesystem::path& path, const DeviceInfo& device, const graph::ExecutorOptions& options);

    ocr::Model model;
    uint64_t need = 0;
  };

  using Outcome = std::expected<std::vector<graph::Array>, Error>;

  const Description& description();
  Outcome attempt(const graph::Array& input);
  void load_weights(const Destination& destination) override;
  void warm_up() override;
  void free_all() override { executor_.reset(); }

  const std::filesystem::path path_;
  const graph::ExecutorOptions options_;
  std::mutex description_mutex_;
  std::unique_ptr<const Description> description_;
  std::optional<graph::Executor> executor_;
};

}  // namespace spate::hub
