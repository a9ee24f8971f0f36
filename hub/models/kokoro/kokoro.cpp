#include "spate/hub/models/kokoro/kokoro.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/models/kokoro/stages.hpp"
#include "spate/hub/onnx/onnx_file.hpp"

namespace spate::hub {
namespace kokoro {
namespace {

constexpr uint32_t kFewestTokens = 3;

Scalar checked_activations(const KokoroOptions& options, const DeviceInfo& device) {
  // At this many, a signal of the vocoder still fits the 128 MiB that every device can bind.
  constexpr uint32_t kMostFrames = 2000;
  if (options.most_frames < 8 || options.most_frames > kMostFrames)
    fail("Kokoro voices from 8 to {} frames at once, not {}", kMostFrames, options.most_frames);
  const bool halves_pay = device.kind == DeviceKind::Gpu && device.matrices.units != MatrixUnits::None &&
                          device.features.has(Feature::F16) && device.features.has(Feature::Storage16);
  const Scalar activations = options.activations.value_or(halves_pay ? Scalar::F16 : Scalar::F32);
  if (activations != Scalar::F32 && activations != Scalar::F16)
    fail("Kokoro's activations are f32 or f16, not {}", name_of(activations));
  return activations;
}

void check_request(std::span<const uint32_t> phonemes, std::span<const float> style, float speed) {
  if (phonemes.empty() || phonemes.size() > kMostPhonemes)
    fail("Kokoro speaks from 1 to {} phonemes at once, not {}", kMostPhonemes, phonemes.size());
  if (const uint32_t id = std::ranges::max(phonemes); id >= kPhonemeIds)
    fail("Kokoro has no phoneme {}: its ids are under {}", id, kPhonemeIds);
  if (!std::ranges::all_of(style, [](float number) { return std::isfinite(number); }))
    fail("the voice holds a NaN or an infinity");
  if (!std::isfinite(speed) || speed < kSlowestSpeech)
    fail("the speed is {}; it must be finite, and {} or more", speed, kSlowestSpeech);
}

template <typename T>
void append_bytes(std::vector<T>& values, std::span<const std::byte> bytes) {
  const size_t before = values.size();
  values.resize(before + (bytes.size() / sizeof(T)));
  std::memcpy(&values[before], bytes.data(), bytes.size());
}

/// Lengths that meet every choice of kernels: those choices go by tiles' sizes, and by multiples of 16 bytes.
std::vector<uint32_t> telling_lengths(uint32_t most) {
  std::vector<uint32_t> lengths{kFewestTokens, 4, 5};
  for (uint32_t length = 8; length < most; length += std::max(length / 32 * 8, 8U))
    lengths.append_range(std::array{length, length + 1});
  lengths.append_range(std::array{most - 1, most});
  return lengths;
}

/// What the tokens' stages leave for those of the frames.
struct Encoded {
  BufferOf<float> prosody;
  BufferOf<uint32_t> durations;
  BufferOf<float> text;
};

}  // namespace
}  // namespace kokoro

struct Kokoro::State {
  Device& device;
  const Registry& registry;
  uint32_t most_frames;
  kokoro::Weights weights;
  std::unique_ptr<kokoro::TokenMemory> token_memory;
  std::unique_ptr<kokoro::FrameMemory> frame_memory;

  kokoro::TokenMemory& tokens() {
    if (!token_memory) token_memory = std::make_unique<kokoro::TokenMemory>(device, weights);
    return *token_memory;
  }

  /// No work may be using the frames' memory.
  void make_room(uint32_t frames) {
    constexpr uint32_t kFewestFrames = 64;
    if (frame_memory && frame_memory->capacity >= frames) return;
    if (std::exchange(frame_memory, nullptr)) device.trim();
    const uint32_t capacity = std::min(std::bit_ceil(std::max(frames, kFewestFrames)), most_frames);
    frame_memory = std::make_unique<kokoro::FrameMemory>(device, weights, capacity);
  }

  BufferOf<float> voice(Submitter& work, const kokoro::Encoded& encoded, kokoro::Piece piece) {
    kokoro::FrameStages stages(work, weights, tokens(), *frame_memory, encoded.durations, piece);
    const kokoro::Curves curves = stages.curves(encoded.prosody);
    const Buffer harmonics = stages.harmonics(stages.source(curves[0]));
    return stages.vocode(stages.decode(encoded.text, curves), harmonics);
  }
};

uint64_t Kokoro::need(const std::filesystem::path& file, const DeviceInfo& device, const KokoroOptions& options) {
  const Scalar activations = kokoro::checked_activations(options, device);
  WeightSpace measured({});
  const kokoro::Weights weights = kokoro::load_weights(OnnxFile(file), measured, activations);
  const uint64_t asked = measured.bytes() + kokoro::TokenMemory::bytes(weights) +
                         kokoro::FrameMemory::bytes(weights, options.most_frames) +
                         kokoro::scratch_bytes(device, options.most_frames);
  return asked + (asked / 8);  // The pool rounds sizes up by as much.
}

Kokoro::Kokoro(const std::filesystem::path& file, const Destination& destination, const Registry& registry,
               const KokoroOptions& options) {
  if (destination.device == nullptr) bug("Kokoro is given no device");
  const Scalar activations = kokoro::checked_activations(options, destination.device->info());
  const OnnxFile model(file);
  WeightSpace measured({});
  kokoro::load_weights(model, measured, activations);
  WeightSpace space(destination, measured.sizes());
  state_ = std::make_unique<State>(*destination.device, registry, options.most_frames,
                                   kokoro::load_weights(model, space, activations));
}

Kokoro::~Kokoro() = default;

Speech Kokoro::speak(std::span<const uint32_t> phonemes, std::span<const float, kStyleSize> style, float speed) {
  kokoro::check_request(phonemes, style, speed);
  std::vector<uint32_t> tokens(phonemes.size() + 2);
  std::ranges::copy(phonemes, tokens.begin() + 1);

  State& state = *state_;
  Submitter work(state.device, state.registry);
  kokoro::TokenStages stages(work, state.weights, state.tokens(), tokens, style);
  kokoro::Encoded encoded{.prosody = stages.prosody(stages.context())};
  encoded.durations = stages.durations(encoded.prosody, speed);
  const Readback durations = work.recorder().read(encoded.durations);
  Recording& predicting = work.submit();
  // This keeps the device busy while the host waits for the durations.
  encoded.text = stages.text();

  Speech speech;
  kokoro::append_bytes(speech.durations, predicting.result(durations));
  const std::vector<kokoro::Piece> pieces = kokoro::cut_into_pieces(tokens, speech.durations, state.most_frames);
  state.make_room(std::ranges::max(pieces, {}, &kokoro::Piece::frames).frames);
  for (const kokoro::Piece piece : pieces) {
    const Readback samples = work.recorder().read(state.voice(work, encoded, piece));
    kokoro::append_bytes(speech.samples, work.submit().result(samples));
    work.wait();
  }
  if (!std::ranges::all_of(speech.samples, [](float sample) { return std::isfinite(sample); }))
    fail("the speech overflowed {}: the voice is unlike those that Kokoro was trained on",
         name_of(state.weights.activations));
  return speech;
}

void Kokoro::warm_up() {
  State& state = *state_;
  state.make_room(state.most_frames);
  Submitter work(state.device, state.registry, Submitter::Mode::Rehearse);
  const auto finish = [&] {
    work.submit();
    work.wait();
  };
  const std::array<float, kStyleSize> style{};
  kokoro::Encoded encoded;
  for (const uint32_t tokens : kokoro::telling_lengths(kokoro::kMostTokens)) {
    kokoro::TokenStages stages(work, state.weights, state.tokens(), std::vector<uint32_t>(tokens), style);
    encoded.prosody = stages.prosody(stages.context());
    encoded.durations = stages.durations(encoded.prosody, 1);
    encoded.text = stages.text();
    finish();
  }
  for (const uint32_t frames : kokoro::telling_lengths(state.most_frames)) {
    state.voice(work, encoded, {.frames = frames});
    finish();
  }
  encoded = {};
  release_workspace();
}

void Kokoro::release_workspace() {
  state_->token_memory.reset();
  state_->frame_memory.reset();
  state_->device.trim();
}

}  // namespace spate::hub
