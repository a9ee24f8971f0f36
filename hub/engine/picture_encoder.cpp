#include "spate/hub/engine/picture_encoder.hpp"

#include "spate/compiler/base/fail.hpp"

namespace spate::hub {

seeing::TowerPlan PictureEncoder::plan_for(const Vision& vision) const {
  const DeviceInfo& info = device_.info();
  return seeing::TowerPlan::for_device(vision.tower, info, precision_, options_.plan_for.value_or(info.kind));
}

void PictureEncoder::check(const PromptPicture& picture) const {
  if (!picture.pixels) return;
  const seeing::TowerPlan plan = plan_for(*picture.vision);
  const uint32_t patches = plan.grid_for(picture.vision->tower, picture.tiling, 0).patches();
  if (patches <= plan.most_rows) return;
  fail("a picture of {} x {} pixels makes {} patches, and {} can take {} at once; send it smaller, or at low detail",
       picture.pixels->width, picture.pixels->height, patches, device_.info().name, plan.most_rows);
}

uint64_t PictureEncoder::need(const PromptPicture& picture) const {
  using seeing::Tower;
  // For the buffers of recordings, and the rest of an allocator's block.
  constexpr uint64_t kMargin = 8 << 20;
  const Vision& vision = *picture.vision;
  const KnownPicture& known = *picture.known;
  const seeing::TowerPlan plan = plan_for(vision);
  const uint32_t rows = plan.grid_for(vision.tower, picture.tiling, known.tiles_done).rows();
  uint64_t working = has_sheet_of(known) ? 0 : seeing::sheet_bytes(*picture.pixels, picture.tiling);
  if (!tower_ || rows > tower_->rows()) working += Tower::working_bytes(vision.tower, plan, rows);
  if (tower_ && rows > tower_->rows()) working -= Tower::working_bytes(vision.tower, plan, tower_->rows());
  const uint64_t weights =
      tower_ ? 0 : Tower::weight_bytes(vision.tower, Checkpoint(vision.folder).tensors(), precision_) + kMargin;
  // As in memory_need, for the pool's rounding.
  return weights + (weights / 128) + working + (working / 8);
}

void PictureEncoder::step(const PromptPicture& picture) {
  const Charge charge(options_.account);
  const Vision& vision = *picture.vision;
  KnownPicture& known = *picture.known;
  if (!tower_) {
    tower_ = std::make_unique<seeing::Tower>(vision.tower, Checkpoint(vision.folder).tensors(), device_, registry_,
                                             plan_for(vision));
  }
  if (!has_sheet_of(known)) {
    drop_sheet();
    sheet_ = seeing::make_sheet(device_, registry_, *picture.pixels, picture.tiling);
    sheet_token_ = known.token;
  }
  known.tiles_done += tower_->encode(sheet_, picture.tiling, known.tiles_done, known.features);
  if (!known.is_encoded()) return;
  drop_sheet();
  ++encoded_;
}

void PictureEncoder::drop_tower() {
  drop_sheet();
  tower_.reset();
  device_.trim();
}

}  // namespace spate::hub
