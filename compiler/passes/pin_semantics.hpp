#pragma once

#include "spate/compiler/ir/module.hpp"

namespace spate::passes {

struct PinOptions {
  /// The device's fma rounds once, as NVIDIA's does, so exact mode needn't emulate it. Neither API promises that.
  bool fma_is_fused = false;
  /// False if emulate_int64 follows, so that no driver sees a 64-bit operation.
  bool int64_is_native = true;
};

/// Guards or replaces each operation whose instruction on the target differs from ir::evaluate, as far as the kernel's
/// float mode promises. Afterwards a printer writes every operation as the target's plain instruction:
///
///   operation            SPIR-V                WGSL            CUDA
///   min, max on floats   NMin, NMax            min, max        fminf, fmaxf
///   round                RoundEven             round           rintf
///   remainder            SRem, UMod, FRem      %               %, fmodf
///   float to integer     ConvertFToS, FToU     i32(), u32()    cvt.rzi
///   to f16               FConvert              f16()           cvt.rn
///   half2                UnpackHalf2x16, ...   unpack2x16float cvt
///
/// What remains the printer's: signed integers wrap, `!=` holds for NaN, infinities and NaNs are kept outside fast
/// mode, and nothing is fused in exact mode or where a value is marked exact. It comes after expand_builtins and
/// lower_bf16, and may add a uniform of Role::Zero. Throws a SourceError for what exact mode forbids.
void pin_semantics(ir::Module& module, Target target, const PinOptions& options = {});

}  // namespace spate::passes
