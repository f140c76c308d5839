/* Branch-free float functions that compilers vectorise. They are good to about
 * 1e-6, and nothing that picks a table uses them. */
#pragma once

#include "format.h"

#define LOG2_E 1.44269504f
#define DB_PER_OCTAVE 3.0103f /* of power */

enum {
    MANTISSA_BITS = 23,
    EXPONENT_BIAS = 127,
};

INLINE int32_t bits_of(float x)
{
    int32_t bits;

    memcpy(&bits, &x, sizeof bits);
    return bits;
}

INLINE float float_of(int32_t bits)
{
    float x;

    memcpy(&x, &bits, sizeof x);
    return x;
}

/* NaN gives `low`, so a network that overflows cannot poison the audio. */
INLINE float bound(float x, float low, float high)
{
    x = x > low ? x : low;
    return x < high ? x : high;
}

/* The nearest whole power, times a Taylor series in what is left. */
INLINE float quick_exp2(float x)
{
    x = bound(x, -120, 120);

    int32_t whole = (int32_t)(x + (EXPONENT_BIAS + 0.5f));
    float f = x - (float)(whole - EXPONENT_BIAS);
    float series = 0.00133336f + f * 0.00015404f;

    series = 0.00961813f + f * series;
    series = 0.05550411f + f * series;
    series = 0.24022651f + f * series;
    series = 0.69314718f + f * series;
    return float_of(whole << MANTISSA_BITS) * (1 + f * series);
}

/* The exponent, plus a series in the mantissa, which is from 0.707 to 1.414. */
INLINE float quick_log2(float positive)
{
    enum {
        ROOT_OF_A_HALF = 0x3f3504f3
    };

    int32_t bits = bits_of(positive);
    int32_t exponent = (bits - ROOT_OF_A_HALF) >> MANTISSA_BITS;
    float mantissa = float_of(bits - exponent * (1 << MANTISSA_BITS));
    float s = (mantissa - 1) / (mantissa + 1);
    float square = s * s;

    return (float)exponent +
           s * (2.88539008f + square * (0.96179669f + square * 0.58871f));
}

INLINE float sigmoid(float x)
{
    return 1 / (1 + quick_exp2(-LOG2_E * x));
}

INLINE float level_unit(int level)
{
    return quick_exp2(0.5f * (float)(level - LEVEL_ZERO));
}

/* A band's power as a log2 amplitude in units of the level. */
INLINE float relative_log2(float power, float unit)
{
    const float floor = 1.0f / (1 << -2 * FLOOR_LOG2);

    return 0.5f * quick_log2(power * (1 / (unit * unit)) + floor);
}

/* NaN counts as the largest. Floats' sizes are in the order of their bits, and
 * only the maxima of integers vectorise. */
INLINE float peak_of(const float *samples, int count)
{
    int32_t most = 0;

    for (int i = 0; i < count; i++)
        most = larger(most, bits_of(samples[i]) & INT32_MAX);
    return float_of(most);
}

/* What the noise of a row is made from: its place in the stream alone. */
INLINE uint32_t noise_seed(uint64_t frame, int channel)
{
    return (uint32_t)((frame * MAX_CHANNELS + (unsigned)channel) * MAX_BINS);
}

/* Plus or minus one, by a hash of two multiplications. */
INLINE float noise_sign(uint32_t seed, int bin)
{
    uint32_t x = seed + (uint32_t)bin;

    x = (x ^ x >> 16) * 0x7feb352du;
    x = (x ^ x >> 15) * 0x846ca68bu;
    return (float)(1 - 2 * (int32_t)(x >> 31));
}
