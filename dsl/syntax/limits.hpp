#pragma once

#include <cstddef>
#include <cstdint>

// What keeps any source from exhausting time, memory or the stack. docs/splash.md lists the same figures.
namespace spate::dsl::limits {

inline constexpr size_t kSourceBytes = size_t{8} << 20;
inline constexpr size_t kTokenBytes = 1024;  ///< Of a name, a path of names, a number or a string.
inline constexpr size_t kParameters = 255;
inline constexpr uint32_t kSyntaxNesting = 256;  ///< Of brackets, blocks, prefix operators and `else if`.
inline constexpr uint32_t kImportNesting = 64;
inline constexpr uint32_t kErrors = 100;  ///< In one file's text, or in one kernel; then the rest is skipped.

// For each kernel.
inline constexpr uint32_t kBranchNesting = 160;  ///< Of run-time branches and loops, in one function.
inline constexpr uint32_t kCallNesting = 64;
inline constexpr uint32_t kEvaluationNesting = 512;  ///< Of expressions, through calls, fields and definitions.
inline constexpr uint32_t kInstances = 4096;
inline constexpr uint32_t kUnrolledTurns = 4096;  ///< Of one loop.
inline constexpr uint64_t kSteps = 1'000'000;     ///< Expressions and statements, after unrolling and specialising.
inline constexpr uint32_t kDtypes = 32;
inline constexpr uint32_t kTunings = 64;

inline constexpr uint32_t kTypeNesting = 16;
inline constexpr uint64_t kTypeBytes = uint64_t{256} << 10;
inline constexpr uint64_t kWorkgroupArrayBytes = uint64_t{16} << 20;

}  // namespace spate::dsl::limits
