/* What analysis and synthesis share: the MDCT, and the four subframes of 5 ms
 * in which a block's temporal envelope is measured and restored.
 *
 * Blocks are laid out as (frame, channel, hop), after the stereo rotation. */
#pragma once

#include "impacts.h"
#include "model.h"

/* One stream's constants, and the one thing that both directions remember. */
typedef struct {
    const mlw_model *model;
    int hop, quarter, bins, subframe_bins, channels;
    Mdct mdct;
    Complex *subframe_roots;
    float *subframe_window;
    float *tails; /* (channel, IMPACT_REACH): the end of the last block */
} Transform;

typedef struct {
    FftBuffers fft;
    Vector *samples, *changes; /* two blocks of each */
    Vector *bands;             /* FINE + ENVELOPE */
    float *around;             /* a block, and IMPACT_REACH on either side */
    float *spare_blocks;       /* IMPACT_EDGES + 1 */
} TransformWork;

void mlw_transform_lay_out(Transform *t, const mlw_model *model, int hop,
                           int channels, Arena *arena);
void mlw_transform_init(Transform *t);
void mlw_transform_work_lay_out(TransformWork *work, int hop, Arena *arena);

/* Sum `power` under each band's triangle. */
INLINE void pool(const Bands *bands, Vector *power, int bins, float gain,
                 Vector *out)
{
    Vector carried = {0};

    for (int band = 0; band < bands->count; band++) {
        int end = band + 1 < bands->count
                      ? smaller(bins, bands->centres[band + 1])
                      : 0;
        float band_gain = bands->pool_gains[band] * gain;
        int first = bands->centres[band];

        /* With the lanes outermost, the sums stay in registers. */
        if (first < end)
            EACH_LANE(lane) {
                float all = 0, upper = 0;
                int bin = first;

                do {
                    all += power[bin][lane];
                    upper += power[bin][lane] * bands->fraction[bin];
                } while (++bin < end);

                out[band][lane] = (carried[lane] + (all - upper)) * band_gain;
                carried[lane] = upper;
            }
        else
            EACH_LANE(lane) {
                out[band][lane] = carried[lane] * band_gain;
                carried[lane] = 0;
            }
    }
}

/* Transform `subframe` and the next as the real and imaginary parts of one
 * signal, and give the band powers of both. `work->samples` is a block and the
 * first quarter of the next. */
INLINE void measure_subframes(const Transform *t, TransformWork *work,
                              int subframe, Vector *bands)
{
    int size = 2 * t->quarter;
    Vector *first = work->samples + subframe * t->hop / SUBFRAMES;
    Vector *second = work->samples + (subframe + 1) * t->hop / SUBFRAMES;

    for (int i = 0; i < size; i++) {
        float window = t->subframe_window[i];

        EACH_LANE(lane) {
            Complex both = {first[i][lane], second[i][lane]};

            put(work->fft.values + i, lane, scaled(both, window));
        }
    }
    mlw_fft(size, t->subframe_roots, &work->fft);

    Vector *first_power = (Vector *)work->fft.spare;
    Vector *second_power = first_power + t->subframe_bins;
    float gain = 0.25f / (float)(t->hop * t->quarter);

    for (int bin = 0; bin < t->subframe_bins; bin++) {
        const Lanes *here = work->fft.values + bin;
        const Lanes *mirror = work->fft.values + (bin ? size - bin : 0);

        EACH_LANE(lane) {
            Complex a = get(here, lane);
            Complex b = conjugate(get(mirror, lane));

            first_power[bin][lane] = power_of(add(a, b));
            second_power[bin][lane] = power_of(sub(a, b));
        }
    }

    for (int i = 0; i < 2; i++)
        pool(&t->model->geometry.temporal, first_power + i * t->subframe_bins,
             t->subframe_bins, gain, bands + i * TEMPORAL);
}

/* Return a copy of `block` that lies between the end of the channel's last
 * block and the start of `next`. */
INLINE const float *surround(const Transform *t, TransformWork *work,
                             int channel, const float *block, const float *next)
{
    int reach = IMPACT_REACH(t->hop);
    float *copy = work->around + reach;

    memcpy(copy - reach, t->tails + channel * reach, reach * sizeof *copy);
    memcpy(copy, block, t->hop * sizeof *copy);
    memcpy(copy + t->hop, next, reach * sizeof *copy);
    return copy;
}

INLINE void keep_tail(Transform *t, int channel, const float *block)
{
    int reach = IMPACT_REACH(t->hop);

    memcpy(t->tails + channel * reach, block + t->hop - reach,
           reach * sizeof *block);
}
