/* The decoder's half of the impact tool. It filters out the stated band, and
 * finds a gain for each hit that gives it its crest, and one for the rest that
 * keeps the band's power. These depend on each other, so it takes a few rounds.
 */
#include "impacts.h"

enum {
    ROUNDS = 3
};

static const float LEAST_HIT_GAIN = 0.5f;
static const float MOST_HIT_GAIN = 8;
static const float LEAST_REST_GAIN = 0.125f;
static const float MOST_AMPLITUDE = 1e6f; /* in units of the level */

/* A windowed sinc, of two periods each way or as much as is in reach. */
VECTORISED void mlw_pass_under(const float *restrict around, int hop, int edge,
                               float *restrict out)
{
    int reach = passes_all(hop, edge)
                    ? 0
                    : smaller(IMPACT_REACH(hop), 4 * hop / edge_bin(edge));
    float taps[IMPACT_REACH(MAX_HOP) + 1];
    float total = 1;

    for (int far = 1; far <= reach; far++) {
        float angle = (float)(PI * far * edge_bin(edge) / hop);
        float window = cosf((float)(PI / 2 * far / (reach + 1)));

        taps[far] = sinf(angle) / angle * window * window;
        total += 2 * taps[far];
    }

    memcpy(out, around, hop * sizeof *out);
    for (int far = 1; far <= reach; far++)
        for (int i = 0; i < hop; i++)
            out[i] += taps[far] * (around[i - far] + around[i + far]);
    for (int i = 0; i < hop; i++)
        out[i] *= 1 / total;
}

/* Return what to aim at: `found` if it is within half a step of `stated`, which
 * it may well be, and `stated` from a step off. */
static float aim_log2(float found, float stated, float steps)
{
    float miss = fabsf(stated - found);

    return found +
           copysignf(bound(2 * miss - 1 / steps, 0, miss), stated - found);
}

/* Gains run straight from one cell's centre to the next. */
INLINE void apply_gains(const float *restrict band, int hop, const float *gains,
                        float *restrict out)
{
    float cells_a_sample = (float)CELLS / (float)hop;

    for (int knot = 0, i = 0; knot <= CELLS; knot++) {
        float low = gains[knot - (knot > 0)];
        float rise = gains[knot - (knot == CELLS)] - low;
        int end =
            smaller(((2 * knot + 1) * hop + CELLS - 1) / (2 * CELLS), hop);

        for (; i < end; i++) {
            float fraction =
                ((float)i + 0.5f) * cells_a_sample + 0.5f - (float)knot;

            out[i] = band[i] * (low + rise * fraction);
        }
    }
}

INLINE void fill_gains(const Impacts *stated, const float *hit_gains,
                       float rest_gain, float *gains)
{
    for (int cell = 0; cell < CELLS; cell++)
        gains[cell] = rest_gain;

    for (int hit = 0; hit < stated->count; hit++) {
        int end = smaller(stated->cells[hit] + (1 << stated->width), CELLS);

        for (int cell = stated->cells[hit]; cell < end; cell++)
            gains[cell] = hit_gains[hit];
    }
}

INLINE void shape_band(const Impacts *stated, int hop, const float *band,
                       float *shaped)
{
    float own_log2 =
        quick_log2(moments_of(band, hop).squares / (float)hop + 1e-9f);
    float power_log2 =
        aim_log2(own_log2, ((float)stated->power - POWER_ZERO) / POWER_STEPS,
                 POWER_STEPS);
    float hit_gains[MAX_HITS] = {1, 1, 1, 1};
    float rest_gain = 1;
    float aims[MAX_HITS] = {0};
    float gains[CELLS];

    for (int round = 0; round < ROUNDS; round++) {
        float in_hits = 0;
        float in_rest = moments_of(shaped, hop).squares;

        for (int hit = 0; hit < stated->count; hit++) {
            Moments found =
                moments_of_hit(shaped, hop, stated->cells[hit], stated->width);
            float crest = crest_log2(found.fourths, hop, power_log2);

            if (!round)
                aims[hit] = aim_log2(crest,
                                     ((float)stated->crests[hit] - CREST_ZERO) /
                                         CREST_STEPS,
                                     CREST_STEPS);

            float gain =
                bound(hit_gains[hit] * quick_exp2((aims[hit] - crest) / 2),
                      LEAST_HIT_GAIN, MOST_HIT_GAIN);
            float change = gain / hit_gains[hit];

            in_rest -= found.squares;
            in_hits += found.squares * change * change;
            hit_gains[hit] = gain;
        }

        float room =
            bound((float)hop * quick_exp2(power_log2) - in_hits, 0, 1e30f);

        rest_gain =
            bound(rest_gain * sqrtf(room / bound(in_rest, 1e-9f, 1e30f)),
                  LEAST_REST_GAIN, 1);
        fill_gains(stated, hit_gains, rest_gain, gains);
        apply_gains(band, hop, gains, shaped);
    }
}

VECTORISED void mlw_restore_impacts(const int16_t *record, int hop,
                                    const float *around, float *restrict work,
                                    float *restrict block)
{
    Impacts stated = unpack_impacts(record);
    float unit = level_unit(record[R_LEVEL]);
    float *band = work;
    float *shaped = work + hop;
    int lower, upper;

    edges_of(stated.band, &lower, &upper);
    mlw_pass_under(around, hop, upper, band);
    mlw_pass_under(around, hop, lower, shaped);
    for (int i = 0; i < hop; i++)
        shaped[i] = band[i] = bound((band[i] - shaped[i]) * (1 / unit),
                                    -MOST_AMPLITUDE, MOST_AMPLITUDE);

    shape_band(&stated, hop, band, shaped);
    for (int i = 0; i < hop; i++)
        block[i] += (shaped[i] - band[i]) * unit;
}
