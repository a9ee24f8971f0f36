#include "spate/hub/host/served_chat.hpp"

#include <algorithm>

#include "spate/hub/engine/memory_need.hpp"

namespace spate::hub {
namespace {

ModelType type_of_chat(const std::filesystem::path& path) {
  try {
    if (std::filesystem::is_directory(path) && Vision::is_in(Checkpoint(path))) return ModelType::Vision;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its description says what is wrong.
  }
  return ModelType::Chat;
}

}  // namespace

ServedChat::ServedChat(std::string name, std::filesystem::path path, Facilities facilities,
                       const ChatSettings& settings)
    : ServedModel(std::move(name)),
      path_(std::move(path)),
      type_(type_of_chat(path_)),
      facilities_(std::move(facilities)),
      settings_(settings) {}

const ServedChat::Description& ServedChat::description() {
  const std::scoped_lock lock(description_mutex_);
  if (description_) return *description_;
  return description_.emplace(described([&] {
    const Checkpoint checkpoint(path_);
    const ModelShape shape = LanguageModel::measure(checkpoint);
    const DeviceInfo& device = facilities_.device.info();
    const uint32_t usual = std::min(settings_.context, *decoder_options().settled(shape, device).context);
    const uint32_t floor = std::min(settings_.context_floor, usual);
    return Description(ChatText(checkpoint), shape, pages_for(floor), pages_for(usual),
                       memory_need(shape, device, decoder_options(), floor));
  }));
}

Generation ServedChat::generate(Request request, std::shared_ptr<void> places, const std::string& parameter) {
  const ModelShape& shape = description().shape;
  try {
    request.check(shape.vocabulary, shape.longest_context);
  } catch (const Error& error) {
    const bool too_long = request.prompt.size() >= shape.longest_context;
    throw Refusal(Status::Invalid, too_long ? "context_length_exceeded" : "invalid_value", error.what(), parameter);
  }
  const auto feed = std::make_shared<Feed>();
  {
    const std::scoped_lock lock(inbox_mutex_);
    forget_cancelled();
    inbox_.push_back({std::move(request), feed});
  }
  facilities_.wake();
  return {feed, std::move(places)};
}

void ServedChat::load(const std::function<void()>& on_progress) {
  const Description& known = description();
  {
    const Charge charge(weights_);
    model_ = LanguageModel::load(Checkpoint(path_), {&facilities_.device, on_progress});
  }
  if (model_->shape().weight_bytes != known.shape.weight_bytes ||
      model_->shape().vocabulary != known.shape.vocabulary) {
    throw Error(fmt::format("the files of {} now hold another model; start the hub again", name()));
  }
  on_progress();
  const Charge charge(activations_);
  DecoderOptions options = decoder_options();
  options.accounts = cache_;
  engine_ = std::make_unique<Engine>(*model_, facilities_.registry, options,
                                     PictureOptions{.account = tower_, .known = known_pictures_});
  engine_->decoder().resize_cache(std::min(known.floor_pages, engine_->decoder().cache().most_pages()));
  warm_up();
  engine_->share_memory({facilities_.room_to_grow,
                         [this](uint64_t bytes) { facilities_.make_room(bytes, *this, true); },
                         facilities_.note_failed_allocation,
                         [this](uint64_t bytes) { return facilities_.make_room(bytes, *this, false); }});
}

/// It takes the activations' memory while that is promised, and compiles the usual kernels off the host's thread.
void ServedChat::warm_up() {
  // Longer prompts than 64 tokens take other kernels on a GPU.
  const uint32_t length = facilities_.device.info().kind == DeviceKind::Gpu ? 66 : 2;
  engine_->submit({.prompt = std::vector<Token>(std::min(length, engine_->context() - 1))});
  engine_->run();
}

MemorySplit ServedChat::memory() const {
  MemorySplit split{weights_.asked(), cache_.pages.asked(), cache_.states.asked(), activations_.asked(),
                    tower_.asked()};
  for (const MemoryAccount* account : {&weights_, &cache_.pages, &cache_.states, &activations_, &tower_}) {
    split.overhead += excess(account->held(), account->asked());
  }
  return split;
}

/// With the inbox's mutex held. Others may be waiting for the memory of their pictures, and no load comes for them.
void ServedChat::forget_cancelled() const {
  std::erase_if(inbox_, [](const Waiting& waiting) { return waiting.feed->cancelled.load(); });
}

Usage ServedChat::usage() const {
  Usage usage = usage_;
  const std::scoped_lock lock(inbox_mutex_);
  forget_cancelled();
  usage.requests += inbox_.size();
  usage.has_work = usage.requests > 0;
  return usage;
}

void ServedChat::turn_away(const Refusal& why) {
  const std::scoped_lock lock(inbox_mutex_);
  for (const Waiting& waiting : std::exchange(inbox_, {})) waiting.feed->push(why);
}

void ServedChat::begin(Waiting waiting) {
  const std::shared_ptr<Feed> feed = waiting.feed;
  waiting.request.is_cancelled = [feed] { return feed->cancelled.load(); };
  waiting.request.on_token = [this, feed](Drawn drawn) {
    ++usage_.tokens_out;
    feed->push(std::move(drawn));
    return true;
  };
  waiting.request.on_end = [this, feed](const Outcome& outcome) {
    --usage_.requests;
    usage_.tokens_in += outcome.prompt_tokens;
    usage_.tokens_reused += outcome.reused_tokens;
    if (outcome.failure.empty()) return feed->push(outcome);
    if (unloading_) return feed->push(*unloading_);
    feed->push(outcome.ending == Ending::NoMemory ? Refusal(Status::Unavailable, "out_of_memory", outcome.failure)
                                                  : Refusal(Status::Failed, "model_failed", outcome.failure));
  };
  const bool too_long = waiting.request.prompt.size() >= engine_->context();
  try {
    engine_->submit(std::move(waiting.request));
    ++usage_.requests;
  } catch (const Error& error) {
    feed->push(Refusal(Status::Invalid, too_long ? "context_length_exceeded" : "invalid_value", error.what()));
  }
}

bool ServedChat::advance() {
  std::vector<Waiting> arrived;
  {
    const std::scoped_lock lock(inbox_mutex_);
    arrived.swap(inbox_);
  }
  for (Waiting& waiting : arrived) begin(std::move(waiting));
  if (usage_.requests == 0) return false;
  const Charge charge(activations_);
  const uint64_t encoded = engine_->pictures_encoded();
  engine_->advance();
  usage_.pictures_encoded += engine_->pictures_encoded() - encoded;
  return true;
}

Elasticity ServedChat::elasticity() const {
  const Decoder& decoder = engine_->decoder();
  const uint32_t pages = decoder.cache().pages();
  const uint32_t usual = std::min(description_->usual_pages, decoder.cache().most_pages());
  const auto above = [&](uint32_t least) {
    const uint32_t kept = std::max(least, engine_->pages_to_keep());
    return excess(decoder.bytes_for_cache(pages), decoder.bytes_for_cache(kept));
  };
  return {.context = pages * kPageTokens,
          .cached = above(usual),
          .shrinkable = above(description_->floor_pages),
          .missing = excess(decoder.bytes_for_cache(usual), decoder.bytes_for_cache(pages)),
          .tower = engine_->has_idle_tower() ? tower_.held() : 0};
}

void ServedChat::resize(const Action& action) {
  if (action.measure == Measure::DropTower) return engine_->drop_tower();
  const Charge charge(activations_);
  const Decoder& decoder = engine_->decoder();
  const Cache& cache = decoder.cache();
  const uint64_t held = decoder.bytes_for_cache(cache.pages());
  if (action.measure == Measure::GrowContext) {
    return engine_->grow(std::min(description_->usual_pages, decoder.pages_within(held + action.bytes)));
  }
  const uint32_t least = action.measure == Measure::DropCached ? description_->usual_pages : description_->floor_pages;
  engine_->shrink(std::max(least, cache.snug_pages(decoder.pages_within(excess(held, action.bytes)))));
}

void ServedChat::unload(const Refusal& why) {
  unloading_ = why;
  if (engine_) engine_->abandon(why.what());
  unloading_.reset();
  engine_.reset();
  model_.reset();
  known_pictures_->clear();
}

}  // namespace spate::hub
