/* The limiter's gain is 1 at both ends of a block, so it needs no memory.
 * Clipping takes what that lets through. */
#include "limiter.h"
#include "floats.h"

/* Coding moves peaks a little. With the ceiling's step, this is under 6 dB. */
static const float HEADROOM = 1.35f;
static const float RAMPS_A_BLOCK = 16;

VECTORISED int mlw_find_ceiling(const float *samples, int count)
{
    float peak_log2 = quick_log2(peak_of(samples, count) + 1e-30f);

    return (int)ceilf(bound(2 * peak_log2 + CEILING_ZERO, 0, MAX_CEILING));
}

VECTORISED void mlw_limit_peaks(int ceiling, int hop, int channels,
                                float *blocks)
{
    float limit = HEADROOM * quick_exp2(0.5f * (float)(ceiling - CEILING_ZERO));
    float peak = peak_of(blocks, hop * channels);

    if (!(peak > limit))
        return;

    for (int channel = 0; channel < channels; channel++, blocks += hop)
        for (int i = 0; i < hop; i++) {
            float from_edge = (float)smaller(i, hop - 1 - i);
            float depth = bound(RAMPS_A_BLOCK * from_edge / (float)hop, 0, 1);
            float gain = 1 - depth * (1 - limit / peak);

            blocks[i] = bound(blocks[i] * gain, -limit, limit);
        }
}
