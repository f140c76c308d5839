/* Triangular bands. Each reaches from the centre before it to the centre after
 * it. To spread band values is to interpolate them at each bin. */
#pragma once

#include "format.h"

typedef struct {
    int count;
    int centres[FINE];
    float spans[FINE];      /* each band's width in bins */
    float pool_gains[FINE]; /* its tilt over that */

    /* For each bin: the band whose centre is at or under it; that, less the
     * band of the first bin of its vector; and how far it is to the next. */
    uint8_t below[MAX_BINS];
    int32_t past_first[MAX_BINS];
    int fraction_q8[MAX_BINS];
    float fraction[MAX_BINS];
} Bands;

typedef struct {
    Bands fine, step, mix, temporal;
    float level_weights[FINE]; /* each band's share of the auditory scale */
    float untilt_log2[FINE];
} Geometry;

void mlw_geometry_init(Geometry *geometry);
int mlw_fine_centre(int band);

/* Bins are spread a vector at a time, so `values` needs room for LANES more
 * than it has, and `out` for whole vectors. */
void mlw_spread(const Bands *bands, const float *values, int bins, float *out);

INLINE float at_bin(const Bands *bands, const float *values, int bin)
{
    const float *ends = values + bands->below[bin];

    return ends[0] + (ends[1] - ends[0]) * bands->fraction[bin];
}

/* Copy, for LANES bins from `first`, the 32-bit value of the band at or under
 * each. */
INLINE void pick_below(const Bands *bands, const void *values, int first,
                       void *out)
{
    const char *from =
        (const char *)values + (ptrdiff_t)bands->below[first] * 4;

#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__)
    typedef int32_t Words
        __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

    *(Words *)out = __builtin_shuffle(
        *(const Words *)from, *(const Words *)(bands->past_first + first));
#else
    EACH_LANE(lane)
        memcpy((char *)out + 4 * lane,
               from + 4 * bands->past_first[first + lane], 4);
#endif
}
