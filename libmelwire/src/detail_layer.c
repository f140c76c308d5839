/* The detail layer: the MDCT bins, quantised and coded.
 *
 * The entropy model's head gives each row its steps, and a scale for each bin:
 * the magnitude to expect. To that are added the magnitudes nearby that are
 * known already, with weights from the same head: the bin and its neighbours in
 * the last frame, its running mean, the two bins under it, and the same bin of
 * the primary channel. The scale picks the table that codes the magnitude. */
#include "coder.h"

/* The contexts, in the order of the head's weights. */
enum {
    W_LAST = 0,
    W_BESIDE = MIX,
    W_MEMORY = 2 * MIX,
    W_UNDER = 3 * MIX,
    W_PRIMARY = 4 * MIX,
};

enum {
    SCALE_BITS = 12, /* scales and weights are Q12 */
    MIN_SCALE_LOG2 = 8,
    TABLES_AN_OCTAVE = 8,
    MAX_CONTEXT = 1023,
    QUIET_TABLES = 2 * TABLES_AN_OCTAVE, /* under which most bins are 0 */

    /* Limits of the head's logarithms, in Q8. */
    LEAST_LOG_SCALE = -10 * ONE,
    MOST_LOG_SCALE = 8 * ONE,
    LEAST_LOG_WEIGHT = -12 * ONE,
    MOST_LOG_WEIGHT = ONE,
    LEAST_LOG_STEP = -16 * ONE,
    MOST_LOG_STEP = 10 * ONE,
    MOST_LOG_TOOTH = 3 * ONE,
};

static const float ROUNDING = 0.45f; /* under a half, which saves bits */

/* One sounding row, and what predicts it. */
typedef struct {
    const int16_t *head;
    const int16_t *comb; /* NULL unless it is voiced */
    const int32_t *primary;
    const Tone *tones; /* NULL without that tool */
    const BinHistory *history;
    int bins, level;
} Row;

/* A float's exponent and top three bits. Scales that would round are clamped.
 */
INLINE int table_for(int32_t scale)
{
    int eighths = bits_of((float)scale) >> (MANTISSA_BITS - 3);

    return smaller(eighths -
                       (EXPONENT_BIAS + MIN_SCALE_LOG2) * TABLES_AN_OCTAVE,
                   BIN_TABLES - 1);
}

/* The same for one scale, whose way through a float would hold up the coder. */
INLINE int table_for_one(int32_t scale)
{
#ifdef __GNUC__
    int zeros = __builtin_clz((uint32_t)scale);
    int top_four_bits = (int)((uint32_t)scale << zeros >> 28);

    return smaller(top_four_bits +
                       TABLES_AN_OCTAVE * (30 - MIN_SCALE_LOG2 - zeros),
                   BIN_TABLES - 1);
#else
    return table_for(scale);
#endif
}

/* `values` needs room for LANES more, and `out` for whole vectors. */
INLINE void spread_integers(const Bands *bands, const int32_t *values, int bins,
                            int32_t *restrict out)
{
    for (int first = 0; first < bins; first += LANES) {
        int32_t low[LANES], high[LANES];

        pick_below(bands, values, first, low);
        pick_below(bands, values + 1, first, high);
        EACH_LANE(lane)
            out[first + lane] = between(low[lane], high[lane],
                                        bands->fraction_q8[first + lane]);
    }
}

INLINE int32_t times_q8(int32_t scale, int32_t factor_q8)
{
    return (scale >> 2) * factor_q8 >> 6;
}

INLINE void comb_scales(const Bands *mix, const Row *row,
                        int32_t *restrict scales)
{
    const int16_t *depths = row->head + E_COMB;

    for (int band = 0; band + 1 < HARMONIC_BANDS; band++) {
        int end =
            smaller(smaller(row->bins, HARMONIC_BINS), mix->centres[band + 1]);

        for (int bin = mix->centres[band]; bin < end; bin++) {
            int depth =
                between(depths[band], depths[band + 1], mix->fraction_q8[bin]);
            int tooth = clamp(depth * row->comb[bin] >> 8, -MOST_LOG_TOOTH,
                              MOST_LOG_TOOTH);

            scales[bin] = times_q8(scales[bin], exp2_fixed(tooth, 8));
        }
    }
}

INLINE int32_t weight_at(const int32_t *weights, int context, int fraction_q8)
{
    return between(weights[context], weights[context + 1], fraction_q8);
}

/* Sum all of each bin's scale but the term for the bins just under it, whose
 * weight goes to `under`. */
VECTORISED static void predict_scales(const Geometry *geometry, const Row *row,
                                      int32_t *restrict scales,
                                      int32_t *restrict under)
{
    const Bands *mix = &geometry->mix;
    const int32_t *last = row->history->last + 1;
    const int32_t *memory = row->history->memory;
    const int32_t *primary = row->primary;
    int bins = row->bins;
    int32_t fine[FINE + LANES], weights[CONTEXTS * MIX];

    for (int band = 0; band < FINE; band++)
        fine[band] = exp2_fixed(
            clamp(row->head[E_SCALE + band], LEAST_LOG_SCALE, MOST_LOG_SCALE),
            SCALE_BITS);
    for (int i = 0; i < CONTEXTS * MIX; i++)
        weights[i] = exp2_fixed(
            clamp(row->head[E_WEIGHTS + i], LEAST_LOG_WEIGHT, MOST_LOG_WEIGHT),
            SCALE_BITS);

    spread_integers(&geometry->fine, fine, bins, scales);
    if (row->comb)
        comb_scales(mix, row, scales);
    for (int bin = 0, end = row->tones ? smaller(bins, TONE_BINS) : 0;
         bin < end; bin++)
        scales[bin] = times_q8(scales[bin], row->tones[bin].share);

    for (int band = 0; mix->centres[band] < bins; band++) {
        const int32_t *w = weights + band;
        int end = smaller(bins, mix->centres[band + 1]);

        for (int bin = mix->centres[band]; bin < end; bin++) {
            int f = mix->fraction_q8[bin];
            int32_t sum = 1 << MIN_SCALE_LOG2;

            sum += weight_at(w, W_LAST, f) * last[bin];
            sum += weight_at(w, W_BESIDE, f) * (last[bin - 1] + last[bin + 1]);
            sum += weight_at(w, W_MEMORY, f) * memory[bin] >> 5;
            sum += weight_at(w, W_PRIMARY, f) * primary[bin];
            scales[bin] += sum;
            under[bin] = weight_at(w, W_UNDER, f);
        }
    }
}

/* The memory is a running mean, in Q6. */
VECTORISED static void remember(BinHistory *restrict history,
                                const int32_t *restrict values, int bins)
{
    for (int bin = 0; bin < bins; bin++) {
        history->memory[bin] =
            (3 * history->memory[bin] + (history->last[bin + 1] << 6)) >> 2;
        history->last[bin + 1] = smaller(abs(values[bin]), MAX_CONTEXT);
    }
}

/* The tone tool needs each bin's step as an integer, so with it the steps are
 * spread as logarithms. */
INLINE void spread_log_steps(const Geometry *geometry, const int16_t *head,
                             int offset_q8, int bins, int32_t *restrict out)
{
    int32_t bands[STEP + LANES] = {0};

    for (int band = 0; band < STEP; band++)
        bands[band] =
            clamp(head[E_STEP + band], LEAST_LOG_STEP, MOST_LOG_STEP) +
            offset_q8;
    spread_integers(&geometry->step, bands, bins, out);
}

VECTORISED void mlw_spread_steps(const mlw_model *model, const int16_t *head,
                                 int bins, float *restrict steps)
{
    if (model->sizes.tones) {
        int32_t logs[MAX_BINS];

        spread_log_steps(&model->geometry, head, 0, bins, logs);
        for (int bin = 0; bin < bins; bin++)
            steps[bin] = quick_exp2((float)logs[bin] / ONE);
    } else {
        float bands[STEP + LANES];

        for (int band = 0; band < STEP; band++)
            bands[band] =
                quick_exp2((float)clamp(head[E_STEP + band], LEAST_LOG_STEP,
                                        MOST_LOG_STEP) /
                           ONE);
        mlw_spread(&model->geometry.step, bands, bins, steps);
    }
}

/* A bin is zero unless it passes a threshold, of a half to a whole step. */
VECTORISED static void quantise(const mlw_model *model, const Row *row,
                                const float *restrict exact,
                                int32_t *restrict values)
{
    float scaled[MAX_BINS], thresholds[MAX_BINS], bands[MIX + LANES];
    float per_unit = 1 / level_unit(row->level);
    int bins = row->bins;

    for (int band = 0; band < MIX; band++)
        bands[band] =
            0.5f +
            0.5f * sigmoid(row->head[E_DEAD_ZONE + band] / (float)ONE - 1);
    mlw_spread(&model->geometry.mix, bands, bins, thresholds);
    mlw_spread_steps(model, row->head, bins, scaled);

    for (int bin = 0; bin < bins; bin++)
        scaled[bin] = exact[bin] * per_unit / scaled[bin];
    for (int bin = 0, end = row->tones ? smaller(bins, TONE_BINS) : 0;
         bin < end; bin++)
        scaled[bin] -= row->tones[bin].value / (float)TONE_ONE;

    for (int bin = 0; bin < bins; bin++) {
        float size = bound(fabsf(scaled[bin]), 0, MAX_MAGNITUDE);
        int passes = size > thresholds[bin];
        int magnitude = (int)(size + ROUNDING) & -passes;

        magnitude += passes & (magnitude == 0);
        values[bin] = scaled[bin] < 0 ? -magnitude : magnitude;
    }
}

VECTORISED static void predict_row_tones(const Geometry *geometry,
                                         const Row *row, ToneHistory *history,
                                         Tone *tones)
{
    int32_t log_steps[TONE_BINS];
    int bins = smaller(row->bins, TONE_BINS);

    spread_log_steps(geometry, row->head, ONE / 2 * row->level, bins,
                     log_steps);
    mlw_predict_tones(history, log_steps, bins, tones);
}

INLINE void find_tables(const int32_t *scales, int bins, int32_t *restrict out)
{
    for (int bin = 0; bin < bins; bin++)
        out[bin] = table_for(scales[bin]);
}

/* Most bins are zeros after zeros. Pass over them while no byte is due, and
 * return the first bin that is left. */
INLINE int pass_zeros(const mlw_model *model, Range *range, int direction,
                      const int32_t *tables, const int32_t *values, int bin,
                      int bins)
{
    uint64_t least = direction == READ && range->low >= LEAST_WIDTH
                         ? range->low + 1
                         : LEAST_WIDTH;
    uint64_t width = range->width;

    for (; bin < bins; bin++) {
        uint64_t narrower = width * model->zero_chances[tables[bin]] >> 16;

        if (narrower < least || (direction == WRITE && values[bin]))
            break;
        width = narrower;
    }
    range->width = (uint32_t)width;
    return bin;
}

/* Give a bin's magnitude, as a context for the next ones. */
INLINE int code_bin(const mlw_model *model, Range *range, int direction,
                    int table, int32_t *value)
{
    int magnitude = (int)code_by_table(
        range, direction, model->bin_tables[table], (uint32_t)abs(*value));

    if (direction == WRITE) {
        /* A certain flag changes nothing, and costs less than a branch. */
        code_flag(range, WRITE, TOTAL_FREQUENCY >> (magnitude != 0),
                  *value < 0);
    } else if (magnitude > MAX_MAGNITUDE) {
        range->failed = true;
        return 0;
    } else if (magnitude) {
        *value = magnitude * (1 - 2 * code_flag(range, READ, EVEN_ODDS, false));
    }
    return smaller(magnitude, MAX_CONTEXT);
}

INLINE void read_bins(const mlw_model *model, Range *range,
                      const int32_t *under_weights, int bins, int32_t *scales,
                      int32_t *values)
{
    int32_t tables[MAX_BINS];

    find_tables(scales, bins, tables);
    memset(values, 0, bins * sizeof *values);

    for (int bin = 0, under = 0, two_under = 0; bin < bins; bin++) {
        if (!(under | two_under)) {
            bin = pass_zeros(model, range, READ, tables, values, bin, bins);
            if (bin == bins)
                break;
        }

        scales[bin] += under_weights[bin] * (2 * under + two_under);
        two_under = under;
        under = code_bin(model, range, READ, table_for_one(scales[bin]),
                         values + bin);
    }
}

/* A writer knows every context beforehand. */
INLINE void write_bins(const mlw_model *model, Range *range,
                       const int32_t *under_weights, int bins,
                       int32_t *restrict scales, int32_t *values)
{
    int32_t tables[MAX_BINS], sizes[2 + MAX_BINS];

    sizes[0] = sizes[1] = 0;
    for (int bin = 0; bin < bins; bin++)
        sizes[2 + bin] = smaller(abs(values[bin]), MAX_CONTEXT);
    for (int bin = 0; bin < bins; bin++)
        scales[bin] += under_weights[bin] * (2 * sizes[bin + 1] + sizes[bin]);
    find_tables(scales, bins, tables);

    for (int bin = 0; bin < bins; bin++) {
        if (tables[bin] < QUIET_TABLES) {
            bin = pass_zeros(model, range, WRITE, tables, values, bin, bins);
            if (bin == bins)
                break;
        }
        code_bin(model, range, WRITE, tables[bin], values + bin);
    }
}

INLINE void code_row(Coder *coder, Range *range, int direction,
                     const int16_t *record, int at, const float *exact)
{
    static const int32_t nothing[MAX_BINS];
    const mlw_model *model = coder->model;
    int channel = at % coder->channels;
    int bins = coder->bins;
    int32_t *values = coder->values + at * bins;
    int32_t *scales = coder->scales + at * bins;
    int32_t under_weights[MAX_BINS];
    BinHistory *history = coder->bin_histories + channel;
    Tone *tones = model->sizes.tones ? coder->tones + at * TONE_BINS : NULL;
    Row row = {
        .head = coder->heads + at * PADDED(model->sizes.entropy_outputs),
        .comb = model->pitch && record[R_PITCH]
                    ? model->pitch->combs[record[R_PITCH]]
                    : NULL,
        .primary = is_coupled(record, channel) ? history[-1].last + 1 : nothing,
        .tones = tones,
        .history = history,
        .bins = bins,
        .level = record[R_LEVEL],
    };

    if (tones)
        predict_row_tones(&model->geometry, &row, &history->tones, tones);
    predict_scales(&model->geometry, &row, scales, under_weights);

    Range local = *range; /* a copy stays in registers */

    if (direction == WRITE) {
        quantise(model, &row, exact + at * bins, values);
        write_bins(model, &local, under_weights, bins, scales, values);
    } else {
        read_bins(model, &local, under_weights, bins, scales, values);
    }
    *range = local;

    if (tones)
        mlw_follow_tones(&history->tones, tones, values,
                         smaller(bins, TONE_BINS));
}

INLINE void code_detail(Coder *coder, Range *range, int direction,
                        const int16_t *records, const float *exact)
{
    const Sizes *s = &coder->model->sizes;
    Part parts[] = {
        {coder->hidden[ENTROPY_BLOCKS], s->width, s->width},
        {coder->inputs, s->own_inputs, s->entropy_inputs},
    };

    dense(&coder->model->layers[HEAD], parts, rows_of(coder), coder->heads);

    for (int row = 0; row < rows_of(coder); row++) {
        const int16_t *record = records + row * RECORD;
        int32_t *values = coder->values + row * coder->bins;
        BinHistory *history = coder->bin_histories + row % coder->channels;

        if (record[R_LEVEL] > 0) {
            code_row(coder, range, direction, record, row, exact);
        } else {
            memset(&history->tones, 0, sizeof history->tones);
            memset(values, 0, coder->bins * sizeof *values);
        }
        remember(history, values, coder->bins);
    }
}

VECTORISED void mlw_encode_detail(Coder *coder, Range *range,
                                  const int16_t *records, const float *bins)
{
    code_detail(coder, range, WRITE, records, bins);
}

VECTORISED void mlw_decode_detail(Coder *coder, Range *range,
                                  const int16_t *records)
{
    code_detail(coder, range, READ, records, NULL);
}
