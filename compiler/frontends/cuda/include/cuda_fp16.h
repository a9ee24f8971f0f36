#pragma once

#include <spate/narrow.h>

typedef __narrow<_Float16> __half, half;
typedef __narrow2<_Float16> __half2, half2;
__SPATE_CONVERSIONS_OF(half, __half, __half2)
