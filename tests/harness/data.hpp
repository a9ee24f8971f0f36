#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace spate::test {

/// A seed gives the same numbers with every compiler.
std::vector<uint32_t> random_words(size_t count, uint32_t seed);
std::vector<float> random_floats(size_t count, uint32_t seed, float low = -1, float high = 1);

/// |actual - expected| / |expected|. Infinite when the sizes differ or either holds a NaN, so no bound lets that pass.
double relative_l2(std::span<const float> actual, std::span<const float> expected);

}  // namespace spate::test
