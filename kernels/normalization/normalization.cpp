#include "spate/kernels/normalization/normalization.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "spate/compiler/base/fail.hpp"
#include "spate/kernels/common/operand.hpp"
#include "spate/runtime/registry/ways.hpp"

namespace spate::kernels {
namespace {

/// Numbered as in teams.splash.
enum class Stage : uint8_t { Whole, Summarize, Apply };

/// About what a workgroup takes in one turn.
constexpr uint32_t kPartColumns = 2048;
/// A smaller team pays between these: below, it can't read whole lines of the cache; above, it is a workgroup anyway.
constexpr uint32_t kFewestForTurns = 256;
constexpr uint32_t kMostForTurns = 8192;

/// One turn, or as few as a workgroup can manage.
uint32_t reach_for(uint32_t columns) { return std::bit_ceil(std::min(columns, 1U << 16)); }

struct Pass {
  Stage stage = Stage::Whole;
  uint32_t part_columns = 0;
  uint32_t reach = 0;
  Buffer summaries;
};

/// Launches of a kernel that derives from `by_teams`.
class TeamPasses {
 public:
  /// `own` holds the arguments that the derived kernel adds.
  TeamPasses(const OperandChecker& check, std::string_view kernel_name, const Buffer& x, const Buffer& y, Extent extent,
             std::vector<Argument> own)
      : operation_(check.operation()),
        kernel_name_(kernel_name),
        rows_(extent.rows),
        columns_(extent.columns),
        arguments_(std::move(own)) {
    arguments_.insert(arguments_.end(), {{"x", check.input("x", x, extent).buffer},
                                         {"y", check.output("y", y, extent).buffer},
                                         {"rows", rows_},
                                         {"columns", columns_}});
  }

  void record(const Launch& launch) const {
    const uint32_t fill = workgroups_to_fill(launch.recorder.device().info());
    // A second launch pays only when the rows leave much of the device idle for several turns.
    const bool few_and_long = rows_ < 2 * fill && columns_ > 8 * kPartColumns;
    const uint32_t reach = reach_for(columns_);
    // In one turn, a row of just over a power of two leaves nearly half of its team idle.
    const bool fits_three_quarters = rows_ >= 8 * fill && columns_ <= reach / 4 * 3;
    const auto whole = [&](uint32_t each_turn) {
      return [=, this](const Launch& how) { pass(how, {.part_columns = columns_, .reach = each_turn}); };
    };
    launch_one_of(launch, operation_, {{"rows", rows_}, {"columns", columns_}},
                  {{.name = "whole", .record = whole(reach)},
                   {.name = "in_turns",
                    .applies = columns_ > kFewestForTurns && columns_ <= kMostForTurns,
                    .favoured = fits_three_quarters,
                    .record = whole(reach / 4)},
                   {.name = "split",
                    .applies = columns_ > kPartColumns,
                    .favoured = few_and_long,
                    .record = [&](const Launch& how) { split(how, fill); }}});
  }

 private:
  void split(const Launch& launch, uint32_t fill) const {
    constexpr uint64_t kWorkgroupsEach = 8;
    const uint64_t wanted = std::max<uint64_t>(ceil_div(kWorkgroupsEach * fill, rows_), 2);
    const auto part_columns = static_cast<uint32_t>(ceil_div(columns_, wanted * kPartColumns) * kPartColumns);
    const Buffer summaries = launch.recorder.device().allocate<float>(4 * ceil_div(columns_, part_columns) * rows_);
    for (const Stage stage : {Stage::Summarize, Stage::Apply})
      pass(launch,
           {.stage = stage, .part_columns = part_columns, .reach = reach_for(part_columns), .summaries = summaries});
  }

  void pass(const Launch& how, const Pass& work) const {
    std::vector<Argument> all = arguments_;
    all.insert(all.end(), {{"summaries", work.summaries},
                           {"parts", static_cast<uint32_t>(ceil_div(columns_, work.part_columns))},
                           {"part_columns", work.part_columns},
                           {"reach", work.reach},
                           {"stage", static_cast<uint32_t>(work.stage)}});
    launch(how, "ml", kernel_name_, all);
  }

  std::string_view operation_;
  std::string_view kernel_name_;
  uint32_t rows_;
  uint32_t columns_;
  std::vector<Argument> arguments_;
};

Extent checked_extent(const OperandChecker& check, uint32_t rows, uint32_t columns) {
  check.sizes({{"rows", rows}, {"columns", columns}});
  return {.rows = rows, .columns = columns};
}

struct NormKind {
  std::string_view kernel_name;
  bool centered = true;
  uint32_t gains = 0;
  uint32_t alphas = 0;
};

void norm(const Launch& launch, const OperandChecker& check, const NormArguments& arguments, const NormKind& kind,
          std::vector<Argument> own = {}) {
  const Extent extent = checked_extent(check, arguments.rows, arguments.columns);
  if (!(arguments.epsilon >= 0)) fail("{}: epsilon is {}; it must be 0 or more", check.operation(), arguments.epsilon);
  own.insert(own.end(), {{"gain", check.optional("gain", arguments.gain, kind.gains)},
                         {"bias", check.optional("bias", arguments.bias, kind.gains)},
                         {"alpha", check.optional("snake_alpha", arguments.snake_alpha, kind.alphas)},
                         {"has_gain", arguments.gain ? 1U : 0U},
                         {"has_bias", arguments.bias ? 1U : 0U},
                         {"has_alpha", arguments.snake_alpha ? 1U : 0U},
                         {"gain_offset", arguments.gain ? arguments.gain_offset : 1.0F},
                         {"epsilon", arguments.epsilon},
                         {"centered", kind.centered ? 1U : 0U},
                         {"activation", uniform_of(arguments.activation)},
                         {"slope", arguments.slope}});
  TeamPasses(check, kind.kernel_name, arguments.x, arguments.y, extent, std::move(own)).record(launch);
}

}  // namespace

void softmax(const Launch& launch, const SoftmaxArguments& arguments) {
  const OperandChecker check("softmax", launch);
  const Extent extent = checked_extent(check, arguments.rows, arguments.columns);
  if (!std::isnormal(arguments.scale) || arguments.scale < 0)
    fail("softmax: scale is {}; it must be finite and above 0", arguments.scale);
  TeamPasses(check, "softmax", arguments.x, arguments.y, extent, {{"scale", arguments.scale}}).record(launch);
}

void layer_norm(const Launch& launch, const NormArguments& arguments) {
  norm(launch, {"layer_norm", launch}, arguments,
       {.kernel_name = "layer_norm", .gains = arguments.columns, .alphas = arguments.columns});
}

void rms_norm(const Launch& launch, const NormArguments& arguments) {
  norm(launch, {"rms_norm", launch}, arguments,
       {.kernel_name = "layer_norm", .centered = false, .gains = arguments.columns, .alphas = arguments.columns});
}

void instance_norm(const Launch& launch, const NormArguments& arguments, uint32_t channels) {
  if (channels == 0 || arguments.rows % channels != 0)
    fail("instance_norm: {} rows aren't whole instances of {} channels", arguments.rows, channels);
  norm(launch, {"instance_norm", launch}, arguments,
       {.kernel_name = "instance_norm", .gains = arguments.rows, .alphas = channels}, {{"channels", channels}});
}

}  // namespace spate::kernels
