/* The impact tool. Fast impacts are far shorter than a subframe, so noise fill
 * would smear them into a hiss. A row can state a band of its block, the band's
 * power, and the instants and crests of its strongest hits. The decoder
 * measures the same in its own audio, and corrects what is off. */
#pragma once

#include "events.h"
#include "floats.h"

/* The samples on either side of a block that the filters read. */
#define IMPACT_REACH(hop) ((hop) / 20)

enum {
    IMPACT_EDGES = 6,
    IMPACT_BANDS = IMPACT_EDGES * (IMPACT_EDGES - 1) / 2,
};

/* A band's mean power is 2^((power - POWER_ZERO) / POWER_STEPS), in units of
 * the level. A hit's crest, the root of its part in the band's kurtosis, is
 * 2^((crest - CREST_ZERO) / CREST_STEPS). */
#define POWER_STEPS 1.5f
#define POWER_ZERO 16.0f
#define CREST_STEPS 3.0f
#define CREST_ZERO -1.0f

typedef struct {
    float voice, low_level, evidence;
    float kurtoses[IMPACT_BANDS], weights[IMPACT_BANDS];
    int band;
} ImpactSearch;

typedef struct {
    float squares, fourths;
} Moments;

/* In both, `around` is a block with IMPACT_REACH on either side, and `work` has
 * room for IMPACT_EDGES + 1 blocks. */
void mlw_find_impacts(ImpactSearch *search, int hop, const float *around,
                      const float *features, float *work, int16_t *record);
void mlw_restore_impacts(const int16_t *record, int hop, const float *around,
                         float *work, float *block);

/* Give the part of a block that lies under an edge. */
void mlw_pass_under(const float *around, int hop, int edge, float *out);

INLINE int edge_bin(int edge)
{
    static const int bins[IMPACT_EDGES] = {48, 104, 184, 288, 460, 800};

    return bins[edge];
}

/* A band lies between two edges. Bands are numbered from 1, by the upper edge
 * and then by the lower. */
INLINE void edges_of(int band, int *lower, int *upper)
{
    *lower = band - 1;
    for (*upper = 1; *lower >= *upper; ++*upper)
        *lower -= *upper;
}

INLINE bool passes_all(int hop, int edge)
{
    return 5 * edge_bin(edge) >= 4 * hop;
}

INLINE int cell_start(int hop, int cell)
{
    return smaller(cell, CELLS) * hop / CELLS;
}

INLINE Moments moments_of(const float *samples, int count)
{
    float squares[LANES] = {0};
    float fourths[LANES] = {0};
    Moments sums = {0, 0};

    for (; count >= LANES; count -= LANES, samples += LANES)
        EACH_LANE(lane) {
            float square = samples[lane] * samples[lane];

            squares[lane] += square;
            fourths[lane] += square * square;
        }

    for (int lane = 0; lane < LANES; lane++) {
        float square = lane < count ? samples[lane] * samples[lane] : 0;

        sums.squares += squares[lane] + square;
        sums.fourths += fourths[lane] + square * square;
    }
    return sums;
}

INLINE Moments moments_of_hit(const float *band, int hop, int cell, int width)
{
    int start = cell_start(hop, cell);

    return moments_of(band + start,
                      cell_start(hop, cell + (1 << width)) - start);
}

INLINE float crest_log2(float fourths, int hop, float power_log2)
{
    return quick_log2(fourths / (float)hop + 1e-18f) / 2 - power_log2;
}
