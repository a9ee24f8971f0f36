#pragma once

#include <cuda_fp16.h>

typedef __narrow<__bf16> __nv_bfloat16, nv_bfloat16;
typedef __narrow2<__bf16> __nv_bfloat162, nv_bfloat162;
__SPATE_CONVERSIONS_OF(bfloat16, __nv_bfloat16, __nv_bfloat162)
