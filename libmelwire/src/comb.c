/* Noise fill alone makes voices hoarse. The lowest bins show the pitch, so the
 * fill above them is gathered at its harmonics, at no cost in bits. The pitch
 * is a soft choice among lags, so a difference in a last bit changes little. */
#include "comb.h"
#include "floats.h"

enum {
    COMB_BINS = 192,
    LAGS = 144,
    REACH = 5,
    FADE_FROM = 30,
    FADE_BINS = 20,
    BINS_A_PASS = 8,
};

static const double FIRST_LAG_MS = 2.2;
static const double LAGS_A_MS = 12;
static const double FIT_LOSS_A_S = 20; /* of lag, so that short ones win */
static const double MEAN_TOOTH = 2.5;
static const float LEAST_FIT = 0.2f;
static const float SHARPNESS = 60; /* of the choice */
static const float LEAST_WEIGHT = 1e-5f;
static const float DEPTH_A_FIT = 5;
static const float MOST_DEPTH = 0.9f;

struct CombTables {
    float probes[PITCH_BINS][LAGS];
    float teeth[LAGS][COMB_BINS];
};

CombTables *mlw_comb_tables_new(Arena *arena)
{
    CombTables *tables = TAKE(arena, CombTables, 1);

    for (int lag = 0; tables && lag < LAGS; lag++)
        for (int bin = 0; bin < COMB_BINS; bin++) {
            double lag_s = (FIRST_LAG_MS + lag / LAGS_A_MS) / 1000;
            double wave = cos(2 * PI * BIN_HZ * (bin + 0.5) * lag_s);
            double tooth = (1 + wave) * (1 + wave) * (1 + wave);
            double fade =
                clamp(bin - FADE_FROM, 0, FADE_BINS) / (double)FADE_BINS;

            if (bin < PITCH_BINS)
                tables->probes[bin][lag] =
                    (float)(wave * (1 - FIT_LOSS_A_S * lag_s) * 2 / PITCH_BINS);
            tables->teeth[lag][bin] = (float)((tooth / MEAN_TOOTH - 1) * fade);
        }
    return tables;
}

/* Each bin's root against the mean of those within REACH. */
INLINE void find_pattern(const float *magnitudes, float *restrict pattern)
{
    float roots[PITCH_BINS + 2 * REACH] = {0};

    for (int bin = 0; bin < PITCH_BINS; bin++)
        roots[REACH + bin] = sqrtf(magnitudes[bin]);

    for (int bin = 0; bin < PITCH_BINS; bin++) {
        int count =
            smaller(bin, REACH) + 1 + smaller(PITCH_BINS - 1 - bin, REACH);
        float sum = 0;

        for (int near = 0; near <= 2 * REACH; near++)
            sum += roots[bin + near];
        pattern[bin] = roots[REACH + bin] / (sum / (float)count + 1e-9f) - 1;
    }
}

VECTORISED void mlw_comb(const CombTables *tables, const float *magnitudes,
                         int bins, float *restrict noise)
{
    float pattern[PITCH_BINS], weights[LAGS];
    float fits[LAGS] = {0};
    float shape[COMB_BINS] = {0};
    int best_q20 = 0; /* a maximum of floats does not vectorise */

    find_pattern(magnitudes, pattern);
    for (int first = 0; first < PITCH_BINS; first += BINS_A_PASS)
        for (int lag = 0; lag < LAGS; lag++)
            for (int bin = 0; bin < BINS_A_PASS; bin++)
                fits[lag] +=
                    pattern[first + bin] * tables->probes[first + bin][lag];

    for (int lag = 0; lag < LAGS; lag++)
        best_q20 = larger(best_q20, (int)(bound(fits[lag], 0, 99) * 0x1p20f));

    float best = (float)best_q20 / 0x1p20f;
    float total = 0;
    float fit = 0;

    if (best <= LEAST_FIT)
        return;

    for (int lag = 0; lag < LAGS; lag++)
        weights[lag] = quick_exp2(SHARPNESS * LOG2_E * (fits[lag] - best));

    for (int lag = 0; lag < LAGS; lag++) {
        if (weights[lag] < LEAST_WEIGHT)
            continue;

        total += weights[lag];
        fit += weights[lag] * fits[lag];
        for (int bin = 0; bin < COMB_BINS; bin++)
            shape[bin] += weights[lag] * tables->teeth[lag][bin];
    }

    float depth =
        bound(DEPTH_A_FIT * (fit / total - LEAST_FIT), 0, MOST_DEPTH) / total;

    for (int bin = 0, end = smaller(bins, COMB_BINS); bin < end; bin++)
        noise[bin] *= sqrtf(1 + depth * shape[bin]);
}
