/* In any one MDCT bin, a steady tone is itself a sinusoid from frame to frame,
 * so the last two frames predict the next. Each bin fits its two weights by
 * least squares to what was decoded, together with its neighbours, which hold
 * the same tone. Only the residual is coded, and only as far as prediction has
 * lately worked. It takes no side information, and it is all integers, so both
 * ends predict alike. */
#include "tones.h"
#include "fixed_point.h"
#include "floats.h"

enum {
    MOST = 4095,
    FLOOR = TONE_ONE * TONE_ONE,
    RIDGE = 2 * FLOOR,
    RIDGE_SHIFT = 7,
    SOLVE_SHIFT = 10,

    MOST_STEP_CHANGE_Q8 = 4 * ONE,
    MOST_GAIN_Q8 = 16 * ONE,
    LEAST_TRUST_Q8 = 32,
    MOST_SAVING_Q8 = 4 * ONE,

    /* Each frame, a sum loses itself shifted by so much. */
    FIT_DECAY_SHIFT = 3,
    GAIN_DECAY_SHIFT = 2,
};

/* Q8, to within 0.09: the position of the top bit, then the eight bits under
 * it. The bit after those is cleared, so that the conversion cannot round up
 * into them. */
INLINE int rough_log2(int32_t positive)
{
    float exact = (float)(positive & ~(positive >> 9));

    return (bits_of(exact) >> (MANTISSA_BITS - 8)) - EXPONENT_BIAS * ONE;
}

INLINE int32_t pooled(const int32_t *sums, int bin)
{
    return sums[bin] + sums[bin + 1] + sums[bin + 2];
}

/* The normal equations, by Cramer's rule. */
INLINE int32_t solve(const ToneHistory *h, int bin)
{
    int64_t s[NOW_NOW];

    for (int i = 0; i < NOW_NOW; i++)
        s[i] = pooled(h->sums[i], bin);
    s[LAST_LAST] += (s[LAST_LAST] >> RIDGE_SHIFT) + RIDGE;
    s[OLDER_OLDER] += (s[OLDER_OLDER] >> RIDGE_SHIFT) + RIDGE;

    int64_t determinant =
        s[LAST_LAST] * s[OLDER_OLDER] - s[LAST_OLDER] * s[LAST_OLDER];
    int64_t by_last =
        s[OLDER_OLDER] * s[LAST_NOW] - s[LAST_OLDER] * s[OLDER_NOW];
    int64_t by_older =
        s[LAST_LAST] * s[OLDER_NOW] - s[LAST_OLDER] * s[LAST_NOW];

    if (determinant < 1 << SOLVE_SHIFT)
        return 0;

    int64_t sum = (by_last >> SOLVE_SHIFT) * h->last[bin] +
                  (by_older >> SOLVE_SHIFT) * h->older[bin];
    int64_t guess = sum / (determinant >> SOLVE_SHIFT);

    return guess < -MOST ? -MOST : guess > MOST ? MOST : (int32_t)guess;
}

INLINE int32_t rescaled(int32_t value, int32_t ratio_q10)
{
    return clamp((value * ratio_q10 + (1 << 9)) >> 10, -MOST, MOST);
}

VECTORISED void mlw_predict_tones(ToneHistory *restrict h,
                                  const int32_t *log_steps, int bins,
                                  Tone *restrict tones)
{
    int32_t gains_q8[TONE_BINS], active[TONE_BINS];
    int count = 0;

    for (int bin = 0; bin < bins; bin++) {
        int change_q8 = clamp(h->log_steps[bin] - log_steps[bin],
                              -MOST_STEP_CHANGE_Q8, MOST_STEP_CHANGE_Q8);
        int32_t ratio_q10 = exp2_fixed(change_q8, 10);

        h->last[bin] = rescaled(h->last[bin], ratio_q10);
        h->older[bin] = rescaled(h->older[bin], ratio_q10);
        h->log_steps[bin] = log_steps[bin];
        h->guesses[bin] = 0;
    }

    for (int bin = 0; bin < bins; bin++) {
        int32_t energy = pooled(h->sums[NOW_NOW], bin);
        int32_t missed = pooled(h->sums[MISS_MISS], bin);
        int gain_q8 = rough_log2(energy + FLOOR) - rough_log2(missed + FLOOR);

        active[bin] =
            ((h->last[bin] | h->older[bin]) != 0) & (energy >= 2 * FLOOR);
        gains_q8[bin] = clamp(gain_q8, 0, MOST_GAIN_Q8) * active[bin];
    }

    /* List them without a branch, which would seldom be foreseen. */
    for (int bin = 0; bin < bins; bin++) {
        int is_active = active[bin];

        active[count] = bin;
        count += is_active;
    }
    for (int i = 0; i < count; i++)
        h->guesses[active[i]] = solve(h, active[i]);

    for (int bin = 0; bin < bins; bin++) {
        int trust_q8 =
            smaller(gains_q8[bin] + LEAST_TRUST_Q8, ONE) * (gains_q8[bin] > 0);
        int saving_q8 = smaller(gains_q8[bin] * 3 >> 3, MOST_SAVING_Q8);

        tones[bin].value =
            (int16_t)((h->guesses[bin] * trust_q8 + ONE / 2) >> 8);
        tones[bin].share = (int16_t)exp2_fixed(-saving_q8, 8);
    }
}

VECTORISED void mlw_follow_tones(ToneHistory *restrict h, const Tone *tones,
                                 const int32_t *values, int bins)
{
    for (int bin = 0; bin < bins; bin++) {
        int32_t now =
            clamp(tones[bin].value + TONE_ONE * values[bin], -MOST, MOST);
        int32_t last = h->last[bin];
        int32_t older = h->older[bin];
        int32_t miss = now - h->guesses[bin];
        int32_t terms[TONE_SUMS] = {last * last, last * older, older * older,
                                    last * now,  older * now,  now * now,
                                    miss * miss};

        for (int i = 0; i < TONE_SUMS; i++) {
            int32_t *sum = &h->sums[i][bin + 1];
            int shift = i < NOW_NOW ? FIT_DECAY_SHIFT : GAIN_DECAY_SHIFT;

            *sum += terms[i] - (*sum >> shift);
        }
        h->older[bin] = last;
        h->last[bin] = now;
    }
}
