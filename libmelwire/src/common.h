/* What every file needs of the compiler, and the smallest helpers. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "melwire.h"

/* Compile a loop for AVX-512 and AVX2 as well, where the loader can choose. */
#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) &&          \
    !defined(__clang__) && __GNUC__ >= 12
#define VECTORISED                                                             \
    __attribute__((                                                            \
        target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

#ifdef _MSC_VER
#define INLINE static __forceinline
#define restrict __restrict
#else
#define INLINE static inline __attribute__((always_inline))
#endif

#if defined(__x86_64__) && defined(__GNUC__)
#define HAS_AVX2
#endif

enum {
    LANES = 8,       /* of a vector */
    CACHE_LINE = 64, /* a vector that straddles two is slow to load */
};

#if defined(__clang__) || !defined(__GNUC__)
#define EACH_LANE(lane) for (int lane = 0; lane < LANES; lane++)
#else
#define EACH_LANE(lane)                                                        \
    _Pragma("GCC ivdep")                                                       \
        _Pragma("GCC unroll 1") for (int lane = 0; lane < LANES; lane++)
#endif

#define PI 3.14159265358979323846
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof(*(array))))
#define ROUNDED_UP(count, block) (((count) + (block)-1) / (block) * (block))

INLINE int clamp(int x, int low, int high)
{
    return x < low ? low : x > high ? high : x;
}

INLINE int smaller(int a, int b)
{
    return a < b ? a : b;
}

INLINE int larger(int a, int b)
{
    return a > b ? a : b;
}

INLINE uint32_t little_endian_32(const uint8_t *bytes)
{
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}
