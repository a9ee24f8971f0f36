#pragma once

#include <array>
#include <functional>
#include <string>
#include <string_view>

#include "spate/hub/base/allowance.hpp"
#include "spate/hub/base/refusal.hpp"
#include "spate/hub/memory/policy.hpp"
#include "spate/runtime/registry/registry.hpp"

namespace spate::hub {

enum class ModelType : uint8_t { Chat, Vision, SpeechToText, TextToSpeech, Music, Image };
inline constexpr std::array<std::string_view, 6> kModelTypeNames{"chat",           "vision", "speech-to-text",
                                                                 "text-to-speech", "music",  "image"};

using NamedBytes = std::pair<std::string_view, uint64_t>;

/// A model's device memory, in bytes, as the allocator counts it.
struct MemorySplit {
  uint64_t weights = 0;
  uint64_t kv_cache = 0;
  uint64_t recurrent_state = 0;
  uint64_t activations = 0;
  uint64_t vision_tower = 0;  ///< Its weights and its working memory.
  uint64_t overhead = 0;      ///< What rounding adds to the others.

  std::array<NamedBytes, 6> parts() const {
    return {{{"weights", weights},
             {"kv_cache", kv_cache},
             {"recurrent_state", recurrent_state},
             {"activations", activations},
             {"vision_tower", vision_tower},
             {"overhead", overhead}}};
  }
  uint64_t total() const { return weights + kv_cache + recurrent_state + activations + vision_tower + overhead; }
};

struct Usage {
  uint32_t requests = 0;  ///< Running or waiting.
  bool has_work = false;  ///< One of them needs the device now.
  uint64_t tokens_in = 0;
  uint64_t tokens_reused = 0;
  uint64_t tokens_out = 0;
  uint64_t pictures_encoded = 0;
};

/// What a loaded model could give up or take, as in Tenant.
struct Elasticity {
  uint32_t context = 0;  ///< In tokens.
  uint64_t cached = 0;
  uint64_t shrinkable = 0;
  uint64_t missing = 0;
  uint64_t tower = 0;
};

class ServedModel;

/// What the host lends to its models.
struct Facilities {
  Device& device;
  const Registry& registry;
  Allowance& picture_memory;   ///< The bytes of decoded pictures, over all models.
  std::function<void()> wake;  ///< From any thread: a request has come.
  // These are for the host's thread.
  std::function<uint64_t()> room_to_grow;
  /// Takes what it must from the other models, last from the asker's own context, and gives whether there is room.
  /// For the `growth` of that context it takes only from the others, and nothing after a yield.
  std::function<bool(uint64_t bytes, const ServedModel& asking, bool growth)> make_room;
  std::function<void()> note_failed_allocation;
};

/// A model of any type, loaded or not. Its type adds the functions by which routes send it requests.
class ServedModel {
 public:
  explicit ServedModel(std::string name) : name_(std::move(name)) {}
  ServedModel(const ServedModel&) = delete;
  ServedModel& operator=(const ServedModel&) = delete;
  virtual ~ServedModel() = default;

  const std::string& name() const { return name_; }
  virtual ModelType type() const = 0;
  /// From any thread: checks its files, and gives the memory that loading takes. Only the first call is slow.
  virtual uint64_t need() = 0;

  /// On a thread of its own. Meanwhile the host calls only the next three.
  virtual void load(const std::function<void()>& on_progress) = 0;
  virtual MemorySplit memory() const = 0;
  virtual Usage usage() const = 0;
  /// Ends the requests that haven't begun.
  virtual void turn_away(const Refusal& why) = 0;

  /// Does a little of its work, and gives whether there was any.
  virtual bool advance() = 0;
  virtual Elasticity elasticity() const { return {}; }
  /// Drops prefixes or its tower, or shrinks or grows its context.
  virtual void resize(const Action& /*action*/) {}
  /// Ends the requests that have begun, and frees all. It also clears up after a load that failed.
  virtual void unload(const Refusal& why) = 0;

 protected:
  /// Gives what `describe` gives, or a Refusal that says why the model can't be served.
  template <typename Describe>
  auto described(const Describe& describe) const {
    try {
      return describe();
    } catch (const Error& error) {
      throw Refusal(Status::Failed, "model_failed", fmt::format("{} can't be served: {}", name(), error.what()));
    }
  }

 private:
  std::string name_;
};

}  // namespace spate::hub
