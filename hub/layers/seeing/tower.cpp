#include "spate/hub/layers/seeing/tower.hpp"

#include <algorithm>
#include <cmath>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/layers/submitter.hpp"
#include "spate/kernels/attention/attention.hpp"

namespace spate::hub::seeing {
namespace {

using kernels::PatchGrid;

/// SmolVLM's 17 tiles fit, and more would make no product quicker.
constexpr uint32_t kMostRowsAtOnce = 18 << 10;
/// From here on, products and attention take their largest tiles on any GPU.
constexpr uint32_t kRowsThatFill = 6 << 10;
constexpr size_t kMostReplays = 32;
/// That of kernels::add_layer_norm.
constexpr float kNormEpsilon = 1e-5F;

uint32_t widest_row(const TowerShape& shape) {
  return std::max({3 * shape.width, shape.feed_forward, shape.patch_numbers()});
}

}  // namespace

TowerPlan TowerPlan::for_device(const TowerShape& shape, const DeviceInfo& device, Scalar precision, DeviceKind kind) {
  const uint64_t row_bytes = uint64_t{widest_row(shape)} * bytes_of(precision);
  TowerPlan plan{.precision = precision,
                 .most_rows = static_cast<uint32_t>(std::min<uint64_t>(device.view_bytes, INT32_MAX) / row_bytes)};
  if (kind == DeviceKind::Cpu) return plan;
  plan.ready_rows = std::min(kRowsThatFill, plan.most_rows);
  if (shape.most_tiles == 0) return plan;
  const uint32_t patches = shape.places_side * shape.places_side;
  plan.tiles_at_once = std::clamp(std::min(kMostRowsAtOnce, plan.most_rows) / patches, 1U, shape.most_tiles);
  plan.ready_rows = plan.tiles_at_once * patches;
  return plan;
}

PatchGrid TowerPlan::grid_for(const TowerShape& shape, const Tiling& tiling, uint32_t first_tile) const {
  return {.tiles = std::min(tiles_at_once, tiling.tiles() - first_tile),
          .across = tiling.tile.width / shape.patch_side,
          .down = tiling.tile.height / shape.patch_side};
}

Tower::Memory::Memory(hearing::Arena& arena, const TowerShape& shape, uint32_t most_rows)
    : rows(most_rows),
      stream(arena, rows, shape.width),
      wide(arena.numbers(uint64_t{rows} * widest_row(shape))),
      attended(arena.numbers(uint64_t{rows} * shape.width)),
      features(arena.numbers(uint64_t{rows} / shape.merged_patches() * shape.output_width)) {}

uint64_t Tower::weight_bytes(const TowerShape& shape, const Tensors& tensors, Scalar precision) {
  WeightSpace space({});
  TowerWeights::load(shape, tensors, space, precision, false);
  return space.bytes();
}

uint64_t Tower::working_bytes(const TowerShape& shape, const TowerPlan& plan, uint32_t rows) {
  hearing::Arena arena(nullptr, plan.precision);
  const Memory measured(arena, shape, std::max(rows, plan.ready_rows));
  return arena.bytes();
}

Tower::Tower(const TowerShape& shape, const Tensors& tensors, Device& device, const Registry& registry,
             const TowerPlan& plan)
    : shape_(shape), plan_(plan), device_(device), registry_(registry) {
  WeightSpace measured({});
  TowerWeights::load(shape, tensors, measured, plan.precision, false);
  WeightSpace space({.device = &device}, measured.sizes());
  weights_ = TowerWeights::load(shape, tensors, space, plan.precision, plan.tiles_at_once > 1);
  if (plan.ready_rows > 0) rehearse();
}

void Tower::hold(uint32_t rows) {
  if (rows <= this->rows()) return;
  replays_.clear();
  memory_.reset();
  device_.trim();
  hearing::Arena arena(&device_, plan_.precision);
  memory_.emplace(arena, shape_, rows);
}

/// The registry chooses kernels by the count of rows, and recording compiles them.
void Tower::rehearse() {
  hold(plan_.ready_rows);
  if (shape_.most_tiles > 0) {
    for (uint32_t tiles = 1; tiles <= plan_.tiles_at_once; ++tiles)
      replay_for({tiles, shape_.places_side, shape_.places_side});
    return;
  }
  const uint32_t side = shape_.merged_side;
  for (uint32_t tokens = plan_.ready_rows / shape_.merged_patches(); tokens > 0; tokens = tokens * 3 / 4)
    record({1, side, side * tokens});
}

void Tower::attend(const Launch& launch, const PatchGrid& grid) const {
  const Memory& memory = *memory_;
  const uint32_t size = shape_.head_size();
  if (weights_.frequencies) {
    if (plan_.tiles_at_once > 1) bug("heads that turn are in the order of a single tile");
    kernels::turn_patches(launch, {memory.wide, weights_.frequencies, shape_.heads, size, grid});
  }
  if (plan_.tiles_at_once == 1)
    return hearing::attend(launch, memory.wide, memory.attended, grid.rows(), shape_.width, shape_.heads);

  // Every tile's heads are heads of one sequence, and so see only their own tile.
  const uint32_t all_widths = grid.tiles * shape_.width;
  const auto part = [&](uint64_t i) {
    return kernels::Operand(hearing::numbers_from(memory.wide, i * size, plan_.precision), 3 * all_widths, 3 * size);
  };
  Launch whole = launch;
  whole.variant = "whole";
  kernels::attention(whole, {.q = part(0),
                             .k = part(1),
                             .v = part(2),
                             .y = {memory.attended, all_widths, size},
                             .heads = grid.tiles * shape_.heads,
                             .queries = grid.patches(),
                             .keys = grid.patches(),
                             .width = size});
}

void Tower::connect(const Launch& launch, const PatchGrid& grid) const {
  const Memory& memory = *memory_;
  const uint32_t tokens = grid.rows() / shape_.merged_patches();
  kernels::merge_patches(launch, {memory.stream.normed, memory.wide, shape_.merged_side, shape_.width, grid});
  const bool has_hidden = weights_.connector.size() > 1;
  if (has_hidden)
    hearing::project(launch, memory.wide, tokens, weights_.connector[0], memory.attended, kernels::Activation::Gelu);
  hearing::project(launch, has_hidden ? memory.attended : memory.wide, tokens, weights_.connector.back(),
                   memory.features);
}

Recording Tower::record(const PatchGrid& grid) const {
  Recorder recorder(device_);
  const Launch launch{.recorder = recorder, .registry = registry_, .dtype = std::string(name_of(plan_.precision))};
  const Memory& memory = *memory_;
  const hearing::Stream stream(launch, memory.stream, grid.rows(), shape_.width);
  // Only norms read the stream. Scaled by this, it makes their fixed epsilon act as the model's own.
  const float scale = std::sqrt(kNormEpsilon / shape_.epsilon);
  const auto before_layer = [&](size_t i) -> hearing::Joining {
    return {.norm = i < shape_.layers ? weights_.layers[i].attention_norm : weights_.last_norm, .scale = scale};
  };

  kernels::place_patches({.recorder = recorder, .registry = registry_, .dtype = "f32"},
                         {weights_.places, shape_.places_side, shape_.width, scale, grid, stream.x()});
  stream.join(memory.wide, weights_.patches, before_layer(0));
  for (size_t i = 0; const TowerWeights::Layer& layer : weights_.layers) {
    stream.branch(layer.attention_in, memory.wide);
    attend(launch, grid);
    stream.join(memory.attended, layer.attention_out, {.norm = layer.feed_forward.norm, .scale = scale});
    stream.feed_forward(layer.feed_forward, memory.wide, shape_.activation, before_layer(++i));
  }
  connect(launch, grid);
  return recorder.finish();
}

Recording& Tower::replay_for(const PatchGrid& grid) {
  if (const auto found = replays_.find(grid); found != replays_.end()) return found->second;
  if (replays_.size() >= std::max<size_t>(kMostReplays, plan_.tiles_at_once)) replays_.clear();
  return replays_.emplace(grid, record(grid)).first->second;
}

uint32_t Tower::encode(const kernels::Pixels& sheet, const Tiling& tiling, uint32_t first_tile,
                       std::vector<std::byte>& features) {
  const PatchGrid grid = plan_.grid_for(shape_, tiling, first_tile);
  hold(grid.rows());
  // Apart from the replay, which would otherwise keep one picture's sheet.
  Submitter work(device_, registry_);
  kernels::cut_patches(work.launch(plan_.precision), {.sheet = sheet,
                                                      .tile_width = tiling.tile.width,
                                                      .tile_height = tiling.tile.height,
                                                      .first_tile = first_tile,
                                                      .grid = grid,
                                                      .side = shape_.patch_side,
                                                      .mean = shape_.mean,
                                                      .deviation = shape_.deviation,
                                                      .y = memory_->wide});
  work.submit();
  work.submit(replay_for(grid));
  std::vector<std::byte> made(size_t{grid.rows()} / shape_.merged_patches() * shape_.output_width *
                              bytes_of(plan_.precision));
  work.wait();
  device_.read(memory_->features, made);
  features.append_range(made);
  return grid.tiles;
}

}  // namespace spate::hub::seeing
