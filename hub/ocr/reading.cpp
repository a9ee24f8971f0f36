#include "spate/hub/ocr/reading.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

#include "spate/compiler/base/fail.hpp"
#include "spate/hub/ocr/pixels.hpp"

namespace spate::hub::ocr {
namespace {

/// So many lines of like length are padded to one width. The padding sways a doubtful character, so it is as PP-OCR's.
constexpr size_t kLinesTogether = 6;
constexpr int64_t kLeastColumns = 320;
/// A line that scores less is tried the other way up, and is taken so if it then scores this much.
constexpr float kSureScore = 0.9F;

double columns_of(const Strip& line) { return kLineHeight * line.aspect; }

/// A class counts where it starts, unless it is the blank.
Reading decoded(std::span<const int64_t> picks, std::span<const float> odds, std::span<const std::string> classes) {
  Reading reading;
  float count = 0;
  for (size_t step = 0; step < picks.size(); ++step) {
    if (picks[step] == 0 || (step > 0 && picks[step] == picks[step - 1])) continue;
    if (picks[step] >= std::ssize(classes))
      fail("the recogniser gives class {}, and its list of characters has {}", picks[step], classes.size());
    reading.text += classes[picks[step]];
    reading.score += odds[step];
    ++count;
  }
  reading.score /= std::max(count, 1.0F);
  return reading;
}

/// Reads those of the lines in one run.
void read_batch(std::span<const Strip> lines, std::span<const size_t> batch, int64_t columns,
                const Recognizer& recognizer, std::span<Reading> readings) {
  const auto each = static_cast<size_t>(3 * kLineHeight * columns);
  graph::Array input{{std::ssize(batch), 3, kLineHeight, columns}, std::vector<float>(batch.size() * each)};
  for (size_t i = 0; i < batch.size(); ++i) {
    const Strip& line = lines[batch[i]];
    const auto width = static_cast<uint32_t>(std::min(std::ceil(columns_of(line)), static_cast<double>(columns)));
    write_planes(resized(line.picture(), width, kLineHeight), columns, std::span(input.floats).subspan(i * each, each));
  }
  const std::vector<graph::Array> outputs = recognizer.infer(std::move(input));
  const graph::Shape& shape = outputs[0].shape;
  if (shape.size() != 3 || shape[0] != std::ssize(batch))
    fail("the recogniser gives classes of the shape {} for {} lines", shape, batch.size());
  const size_t steps = shape[1];
  for (size_t i = 0; i < batch.size(); ++i) {
    readings[batch[i]] = decoded(std::span(outputs[0].integers).subspan(i * steps, steps),
                                 std::span(outputs[1].floats).subspan(i * steps, steps), recognizer.classes);
  }
}

std::vector<Reading> read_as_they_lie(std::span<const Strip> lines, const Recognizer& recognizer) {
  auto order = std::views::iota(size_t{0}, lines.size()) | std::ranges::to<std::vector>();
  std::ranges::stable_sort(order, {}, [&](size_t index) { return columns_of(lines[index]); });
  std::vector<Reading> readings(lines.size());
  // From the longest, for which the executor takes the most memory.
  for (const std::span<const size_t> group : order | std::views::chunk(kLinesTogether) | std::views::reverse) {
    const int64_t columns =
        std::clamp(static_cast<int64_t>(columns_of(lines[group.back()])), kLeastColumns, kMostColumns);
    for (const std::span<const size_t> batch : group | std::views::chunk(kMostColumns / columns))
      read_batch(lines, batch, columns, recognizer, readings);
  }
  return readings;
}

}  // namespace

std::vector<Reading> read_lines(std::span<const Strip> lines, const Recognizer& recognizer) {
  std::vector<Reading> readings = read_as_they_lie(lines, recognizer);
  std::vector<size_t> doubtful;
  std::vector<Strip> upturned;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (readings[i].score >= kSureScore) continue;
    doubtful.push_back(i);
    upturned.emplace_back(lines[i].aspect, [&line = lines[i]] { return turned(turned(line.picture())); });
  }
  const std::vector<Reading> others = read_as_they_lie(upturned, recognizer);
  for (size_t i = 0; i < others.size(); ++i) {
    if (others[i].score >= kSureScore) readings[doubtful[i]] = others[i];
  }
  return readings;
}

}  // namespace spate::hub::ocr
