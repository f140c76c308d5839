/* The integer arithmetic of parsing, which is exact on every processor. */
#pragma once

#include "common.h"

enum {
    ONE = 256
}; /* in Q8 */

extern const int32_t mlw_exp2_table[ONE];

/* The result must be from 1 to 2^30. */
INLINE int32_t exp2_fixed(int exponent_q8, int fraction_bits)
{
    int32_t mantissa_q30 = mlw_exp2_table[exponent_q8 & (ONE - 1)] << 14;

    return mantissa_q30 >> (30 - fraction_bits - (exponent_q8 >> 8));
}

INLINE int32_t between(int32_t low, int32_t high, int fraction_q8)
{
    return low + ((high - low) * fraction_q8 >> 8);
}

INLINE int16_t saturate_16(int32_t x)
{
    return (int16_t)clamp(x, INT16_MIN, INT16_MAX);
}
