#pragma once

#include <filesystem>

#include "spate/hub/engine/chat_text.hpp"
#include "spate/hub/host/generation.hpp"
#include "spate/hub/host/places.hpp"
#include "spate/hub/host/served_model.hpp"

namespace spate::hub {

struct ChatSettings {
  uint32_t streams = 16;
  uint32_t queue = 64;            ///< How many more requests may wait.
  uint32_t context = 8192;        ///< The tokens of cache that are held ready. Requests can grow it further.
  uint32_t context_floor = 2048;  ///< No yield shrinks it below this.
  uint32_t max_tokens = kDefaultReplyTokens;  ///< Of a reply whose request names no limit.
  std::optional<Scalar> precision;
};

class ServedChat final : public ServedModel {
 public:
  static constexpr ModelType kType = ModelType::Chat;  ///< One that sees is listed as Vision.

  ServedChat(std::string name, std::filesystem::path path, Facilities facilities, const ChatSettings& settings);

  // These serve any thread, and need no device.
  const ChatSettings& settings() const { return settings_; }
  const ChatText& text() { return description().text; }
  std::shared_ptr<void> take_places(uint32_t count) { return places_.take(count, name()); }
  KnownPictures& known_pictures() { return *known_pictures_; }
  Allowance& picture_memory() const { return facilities_.picture_memory; }
  /// The model loads if it must. Throws a Refusal, which blames `parameter`, when the request could never be served.
  Generation generate(Request request, std::shared_ptr<void> places, const std::string& parameter);

  ModelType type() const override { return type_; }
  uint64_t need() override { return description().need; }
  void load(const std::function<void()>& on_progress) override;
  MemorySplit memory() const override;
  Usage usage() const override;
  void turn_away(const Refusal& why) override;
  bool advance() override;
  Elasticity elasticity() const override;
  void resize(const Action& action) override;
  void unload(const Refusal& why) override;

 private:
  struct Description {
    ChatText text;
    ModelShape shape;
    uint32_t floor_pages = 0;
    uint32_t usual_pages = 0;
    uint64_t need = 0;
  };
  struct Waiting {
    Request request;
    std::shared_ptr<Feed> feed;
  };

  const Description& description();
  DecoderOptions decoder_options() const { return {.streams = settings_.streams, .precision = settings_.precision}; }
  void begin(Waiting waiting);
  void warm_up();
  void forget_cancelled() const;

  const std::filesystem::path path_;
  const ModelType type_;
  const Facilities facilities_;
  const ChatSettings settings_;
  std::mutex description_mutex_;
  std::optional<Description> description_;  ///< Never changes once it is there.
  Places places_{settings_.streams + settings_.queue};
  mutable std::mutex inbox_mutex_;
  mutable std::vector<Waiting> inbox_;
  const std::shared_ptr<KnownPictures> known_pictures_ = std::make_shared<KnownPictures>();

  MemoryAccount weights_;
  CacheAccounts cache_;
  MemoryAccount activations_;
  MemoryAccount tower_;
  std::unique_ptr<LanguageModel> model_;
  std::unique_ptr<Engine> engine_;
  std::optional<Refusal> unloading_;
  Usage usage_;  ///< Its requests are those in the engine.
};

}  // namespace spate::hub
