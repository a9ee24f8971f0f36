#include "spate/hub/engine/decoder.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <ranges>

#include "spate/compiler/base/fail.hpp"
#include "spate/kernels/common/operand.hpp"

namespace spate::hub {
namespace {

constexpr uint32_t kLeastChunk = 16;
constexpr uint32_t kMostBatchTokens = 64;

uint32_t round_up(uint32_t count, uint32_t multiple) { return (count + multiple - 1) / multiple * multiple; }

/// A prompt's passes come in few sizes, so that few are recorded. A CPU pays for each token that fills one up.
uint32_t pass_size(const DeviceInfo& device, uint32_t tokens) {
  if (device.kind == DeviceKind::Cpu) return round_up(tokens, 4);
  return round_up(tokens, tokens <= kMostBatchTokens ? kLeastChunk : kMostBatchTokens);
}

Scalar precision_for(const ModelShape& shape, const DeviceInfo& device, std::optional<Scalar> wanted) {
  const bool has_f16 = device.features.has(Feature::F16) && device.features.has(Feature::Storage16);
  if (!wanted) return has_f16 && device.kind == DeviceKind::Gpu && !shape.all_f32 ? Scalar::F16 : Scalar::F32;
  if (wanted != Scalar::F16 && wanted != Scalar::F32) fail("the precision is f16 or f32, not {}", name_of(*wanted));
  if (wanted == Scalar::F16 && !has_f16) fail("{} has no f16, so the precision must be f32", device.name);
  return *wanted;
}

uint32_t checked_streams(uint32_t streams) {
  if (streams == 0 || streams > kMostStreams) fail("there can be 1 to {} streams, not {}", kMostStreams, streams);
  return streams;
}

bool batches_quickly(const DeviceInfo& device) {
  return device.matrices.units != MatrixUnits::None && device.matrices.subgroup_size == 32;
}

/// How many workgroups share a head's keys: enough to fill the device, if there are keys to pay for merging them.
uint32_t shares_for(const DeviceInfo& device, uint32_t heads, uint32_t keys) {
  constexpr uint32_t kMostShares = 32;
  if (pages_for(keys) <= 2) return 1;
  const uint32_t to_fill = std::bit_floor(std::max(4 * kernels::workgroups_to_fill(device) / heads, 1U));
  return std::min({std::bit_ceil(pages_for(keys)), to_fill, kMostShares});
}

}  // namespace

Decoder::Inputs::Inputs(Device& device, uint32_t tokens, uint32_t sequences, uint32_t pages_stride, bool has_lags) {
  const uint64_t first_lag = tokens + (2 * sequences);
  const uint64_t lags = has_lags ? tokens * Lag().size() : 0;
  const uint64_t pages = uint64_t{sequences} * pages_stride;
  words = device.allocate<uint32_t>(first_lag + lags + pages);
  batch = {.ids = words.slice(0, tokens),
           .positions = words.slice(tokens, sequences),
           .slots = words.slice(tokens + sequences, sequences),
           .pages = words.slice(first_lag + lags, pages),
           .pages_stride = pages_stride};
  if (has_lags) batch.lags = words.slice(first_lag, lags);
}

DecoderOptions DecoderOptions::settled(const ModelShape& shape, const DeviceInfo& device) const {
  const Scalar scalar = precision_for(shape, device, precision);
  const uint64_t for_all = uint64_t{checked_streams(streams)} * pages_for(shape.longest_context) * kPageTokens;
  return {.streams = streams,
          .precision = scalar,
          .chunk = round_up(std::max(chunk.value_or(device.kind == DeviceKind::Gpu ? 512 : 128), 1U), kLeastChunk),
          .on_matrix_units = scalar == Scalar::F16 && on_matrix_units.value_or(batches_quickly(device)),
          .context = std::clamp<uint64_t>(context.value_or(UINT32_MAX), 1, std::min<uint64_t>(for_all, INT32_MAX)),
          .accounts = accounts};
}

Decoder::Decoder(const LanguageModel& model, const Registry& registry, const DecoderOptions& options)
    : Decoder(options.settled(model.shape(), model.device().info()), model, registry) {}

Decoder::Decoder(const DecoderOptions& settled, const LanguageModel& model, const Registry& registry)
    : model_(model),
      registry_(registry),
      device_(model.device()),
      most_streams_(settled.streams),
      precision_(*settled.precision),
      chunk_(*settled.chunk),
      on_matrix_units_(*settled.on_matrix_units),
      cache_(device_, model.shape().cache, precision_, most_streams_, pages_for(*settled.context), settled.accounts),
      workspace_(device_),
      logits_(device_.allocate<float>(uint64_t{std::bit_ceil(most_streams_)} * model.shape().vocabulary)),
      sampler_(device_, std::bit_ceil(most_streams_), model.shape().vocabulary),
      step_inputs_(device_, std::bit_ceil(most_streams_), std::bit_ceil(most_streams_),
                   pages_of_one(cache_.most_pages()), model.shape().has_lags) {}

/// The most that one sequence can have of them.
uint32_t Decoder::pages_of_one(uint32_t pages) const {
  return std::clamp(pages, 1U, pages_for(model_.shape().longest_context));
}

uint64_t Decoder::bytes_for_cache(uint32_t pages) const {
  // A prompt's pass lines up one layer's keys and values.
  return cache_.bytes_at(pages) + (model_.shape().cache.page_bytes(precision_) * 2 * pages_of_one(pages));
}

uint32_t Decoder::pages_within(uint64_t bytes) const {
  const auto all = std::views::iota(1U, cache_.most_pages() + 1);
  const auto fits = [&](uint32_t pages) { return bytes_for_cache(pages) <= bytes; };
  return static_cast<uint32_t>(std::ranges::partition_point(all, fits) - all.begin());
}

/// A chunk that the driver dropped must be noticed before anything rests on it.
void Decoder::finish_prefill() {
  if (last_chunk_ != nullptr) last_chunk_->recording.wait();
}

void Decoder::resize_cache(uint32_t pages) {
  if (!queued_.empty()) bug("the cache is resized under a queued step");
  finish_prefill();
  streams_ = room_ = 0;
  if (!cache_.resizes_in_place()) {
    step_replays_.clear();
    last_step_ = last_taken_ = nullptr;
  }
  const uint32_t before = cache_.pages();
  const bool lines_change = pages_of_one(pages) != pages_of_one(before);
  if (lines_change || !cache_.resizes_in_place()) {
    prompt_replays_.clear();
    last_chunk_ = nullptr;
    prompt_inputs_ = {};
  }
  if (lines_change) LinedUp::drop_from(workspace_);
  device_.trim();
  try {
    cache_.resize(pages);
    line_up();
  } catch (const OutOfMemory&) {
    LinedUp::drop_from(workspace_);
    if (pages < before && cache_.resizes_in_place()) return;
    cache_.resize(std::min(pages, before));
    line_up();
    throw;
  }
}

/// Now, while there is known to be room, and not when a prompt comes.
void Decoder::line_up() {
  const CacheShape& shape = model_.shape().cache;
  if (shape.attention_layers > 0)
    LinedUp::in(workspace_, shape.attention, precision_, pages_of_one(cache_.pages()), chunk_);
}

void Decoder::move_pages(std::span<const PageMove> moves) {
  if (!queued_.empty()) bug("pages move under a queued step");
  streams_ = room_ = 0;
  cache_.move(moves);
}

void Decoder::check(const Place& place, uint32_t end, std::span<const Token> tokens) const {
  const uint32_t vocabulary = model_.shape().vocabulary;
  for (const Token token : tokens) {
    const bool of_picture = token >= kFirstPictureToken && model_.shape().sees;
    if (token >= vocabulary && !of_picture) fail("token {} is outside the model's vocabulary of {}", token, vocabulary);
  }
  const auto is_outside = [&](uint32_t page) { return page >= cache_.pages(); };
  if (place.slot >= most_streams_ || std::ranges::any_of(place.pages, is_outside) ||
      pages_for(end) > place.pages.size() || place.pages.size() > step_inputs_.batch.pages_stride) {
    bug("{} tokens have no place in slot {} with {} pages of {}", end, place.slot, place.pages.size(), cache_.pages());
  }
}

void Decoder::write(const Inputs& inputs, std::span<const Token> tokens, std::span<const Stream> streams,
                    std::span<const Lag> lags) {
  const Batch& batch = inputs.batch;
  const uint64_t first_page = (batch.pages.offset() - inputs.words.offset()) / sizeof(Token);
  std::vector<uint32_t> words(first_page + (std::bit_ceil(streams.size()) * batch.pages_stride));
  const auto in = [&](const Buffer& part) {
    const uint64_t index = (part.offset() - inputs.words.offset()) / sizeof(Token);
    return words.data() + index;
  };
  std::ranges::copy(tokens, in(batch.ids));
  if (batch.lags) std::ranges::copy(lags | std::views::join, in(batch.lags));
  for (size_t i = 0; i < streams.size(); ++i) {
    in(batch.positions)[i] = streams[i].position;
    in(batch.slots)[i] = streams[i].place.slot;
    std::ranges::transform(streams[i].place.pages, in(batch.pages) + (i * batch.pages_stride),
                           [&](uint32_t page) { return cache_.entry_for(page); });
  }
  device_.write(inputs.words, std::as_bytes(std::span(words)));
}

Products Decoder::products_for(uint32_t tokens, bool consecutive) const {
  if (on_matrix_units_ && tokens > 2 && tokens <= kMostBatchTokens) return Products::Batch;
  // A CPU's matmul is slower than its products of vectors. Those give attention only f32.
  const bool by_vectors = device_.info().kind == DeviceKind::Cpu && precision_ == Scalar::F32;
  return consecutive && !by_vectors ? Products::Matrices : Products::Vectors;
}

Decoder::Replay Decoder::record(const Inputs& inputs, uint32_t tokens, uint32_t shares) {
  Recorder recorder(device_);
  Replay replay{.active = recorder.dynamic<uint32_t>(), .step = recorder.dynamic<uint32_t>()};
  Batch batch = inputs.batch;
  batch.tokens = tokens;
  batch.active = replay.active;
  batch.step = replay.step;
  Pass pass(recorder, registry_, workspace_, cache_, batch,
            {.products = products_for(tokens, batch.consecutive),
             .scalar = precision_,
             .shares = shares,
             .most_tokens = batch.consecutive ? chunk_ : std::bit_ceil(most_streams_),
             .most_expanded = model_.shape().most_expanded});
  model_.absorb(pass);
  if (!batch.consecutive) {
    const BufferOf<float> logits = logits_.slice(0, uint64_t{tokens} * model_.shape().vocabulary);
    model_.predict(pass, logits);
    replay.results = sampler_.record({.recorder = recorder, .registry = registry_, .dtype = "f32"}, logits, replay.step,
                                     batch.ids.slice(0, tokens));
  }
  replay.recording = recorder.finish();
  return replay;
}

Decoder::Replay& Decoder::prompt_replay(uint32_t tokens) {
  if (!prompt_inputs_.words) {
    const ModelShape& shape = model_.shape();
    Inputs inputs(device_, chunk_, 1, pages_of_one(cache_.pages()), shape.has_lags);
    inputs.batch.consecutive = true;
    if (shape.sees) inputs.batch.features = workspace_.get("features", uint64_t{chunk_} * shape.width, precision_);
    prompt_inputs_ = inputs;
  }
  const uint32_t size = std::min(pass_size(device_.info(), tokens), chunk_);
  if (!prompt_replays_.contains(size)) prompt_replays_.emplace(size, record(prompt_inputs_, size, 1));
  return prompt_replays_.at(size);
}

Decoder::Replay& Decoder::step_replay(uint32_t tokens, uint32_t keys, uint32_t step) {
  const uint32_t heads = tokens * model_.shape().cache.attention.heads;
  const std::array key{tokens, shares_for(device_.info(), heads, keys), sampler_.extras(), step % 2};
  if (!step_replays_.contains(key)) step_replays_.emplace(key, record(step_inputs_, tokens, key[1]));
  return step_replays_.at(key);
}

void Decoder::rehearse() {
  for (uint32_t tokens = 1; tokens <= chunk_; ++tokens) prompt_replay(tokens);
  for (uint32_t keys = kPageTokens; keys / 2 < model_.shape().longest_context; keys *= 2) step_replay(1, keys, 0);
}

void Decoder::prefill(const Place& place, uint32_t position, std::span<const Token> tokens,
                      const PictureInputs& pictures) {
  check(place, position + static_cast<uint32_t>(tokens.size()), tokens);
  const std::array<Stream, 1> alone{{{.place = place}}};
  const size_t row_bytes = size_t{model_.shape().width} * bytes_of(precision_);
  std::span<const std::byte> features = pictures.features;
  std::span<const Lag> lags = pictures.lags;
  while (!tokens.empty()) {
    const auto count = static_cast<uint32_t>(std::min<size_t>(tokens.size(), chunk_));
    Replay& replay = prompt_replay(count);
    std::vector<Token> ids(std::from_range, tokens.first(count));
    uint32_t rows = 0;
    for (Token& id : ids) id = id < kFirstPictureToken ? id : kFirstPictureToken + rows++;
    if (rows * row_bytes > features.size()) fail("a token stands for a picture, and has no embedding");
    const size_t lag_count = std::min<size_t>(lags.size(), count);
    finish_prefill();
    write(prompt_inputs_, ids, alone, lags.first(lag_count));
    if (rows > 0) device_.write(prompt_inputs_.batch.features, features.first(rows * row_bytes));
    features = features.subspan(rows * row_bytes);
    lags = lags.subspan(lag_count);
    replay.recording.set(replay.active, count);
    replay.recording.set(replay.step, position);
    replay.recording.submit();
    last_chunk_ = &replay;
    position += count;
    tokens = tokens.subspan(count);
  }
}

void Decoder::begin(std::span<const Stream> streams) {
  if (!queued_.empty() || streams.empty() || streams.size() > most_streams_) {
    bug("{} streams begin, with {} steps queued", streams.size(), queued_.size());
  }
  std::vector<Token> tokens(streams.size());
  std::vector<Draw> draws(streams.size());
  std::vector<Lag> lags(streams.size());
  furthest_position_ = steps_ = 0;
  room_ = UINT32_MAX;
  for (size_t i = 0; i < streams.size(); ++i) {
    const Stream& stream = streams[i];
    check(stream.place, stream.position + 1, std::span(&stream.token, 1));
    tokens[i] = stream.token;
    lags[i].fill(stream.lag);
    // A draw then depends on its position, and not on when its batch began.
    draws[i] = stream.draw;
    draws[i].sampling.step += stream.position;
    furthest_position_ = std::max(furthest_position_, stream.position);
    room_ = std::min(room_, (static_cast<uint32_t>(stream.place.pages.size()) * kPageTokens) - stream.position);
  }
  finish_prefill();
  sampler_.begin(draws);
  write(step_inputs_, tokens, streams, lags);
  streams_ = static_cast<uint32_t>(streams.size());
}

void Decoder::queue_step() {
  if (queued_.size() == 2 || steps_ >= room_) bug("step {} of {} is queued behind {}", steps_, room_, queued_.size());
  Replay& replay = step_replay(std::bit_ceil(streams_), furthest_position_ + steps_, steps_);
  replay.recording.set(replay.active, streams_);
  replay.recording.set(replay.step, steps_);
  replay.recording.submit();
  ++steps_;
  queued_.push_back(last_step_ = &replay);
}

std::vector<Token> Decoder::take_step() {
  if (queued_.empty()) bug("no step is queued");
  Replay& replay = *(last_taken_ = queued_.front());
  queued_.pop_front();
  std::vector<Token> drawn(streams_);
  std::memcpy(drawn.data(), replay.recording.result(replay.results.drawn).data(), drawn.size() * sizeof(Token));
  return drawn;
}

std::vector<float> Decoder::logits() const {
  return device_.download(logits_.slice(0, uint64_t{streams_} * model_.shape().vocabulary));
}

Recording& Decoder::step_recording() {
  if (last_step_ == nullptr) bug("no step has run");
  return last_step_->recording;
}

Recording& Decoder::prompt_recording() {
  if (last_chunk_ == nullptr) bug("no prompt has been taken in");
  return last_chunk_->recording;
}

}  // namespace spate::hub
