/* The integer networks, and what the float ones are fed.
 *
 * A row is described by its conditioning: its quality, how its level moved, its
 * place in a pair, its bandwidth and its pitch. From that, the precision layer
 * gives each latent's step, and the latents times their steps are the row's
 * inputs. The entropy model, two causal blocks, turns inputs into a hidden
 * state, from which the prior predicts the next frame's latents, the head
 * predicts this frame's bins, and the float decoder starts. */
#include "coder.h"

/* The columns of the conditioning, in Q8. */
enum {
    C_QUALITY = 0, /* as a weight on each of its knots */
    C_RISE = MAX_QUALITY / QUALITY_KNOT + 1,
    C_RISE_SIZE,
    C_FRESH,
    C_COUPLED,
    C_UNDER, /* the level's distance under the primary's */
    C_FAR_UNDER,
    C_BANDWIDTH,
    C_VOICED = PLAIN_CONDITIONS,
    C_PITCH,
    C_GLIDE,
    C_GLIDE_SIZE,
};

enum {
    MOST_RISE = 12,
    MOST_UNDER = 16,
    MIDDLE_PITCH = 128,
    MOST_PRECISION_Q8 = 6 * ONE,
};

void mlw_describe_row(const Coder *coder, const int16_t *records, int row,
                      int16_t *out)
{
    const Sizes *s = &coder->model->sizes;
    const int16_t *record = records + row * RECORD;
    int level = record[R_LEVEL];

    memset(out, 0, s->conditions * sizeof *out);
    if (level <= 0)
        return;

    bool coupled = is_coupled(record, row % coder->channels);
    int before = level_before(coder, records, row);
    int leading = coupled ? record[R_LEVEL - RECORD] : level;
    int quality =
        clamp(QUALITY_PER_LEVEL * leading + record[R_GAIN], 0, MAX_QUALITY);
    int bandwidth = (record[R_BINS] - 1) / BANDWIDTH_CLASS_BINS;

    for (int knot = 0; knot < C_RISE; knot++) {
        int distance_q8 = abs(ONE / QUALITY_KNOT * quality - ONE * knot);

        out[C_QUALITY + knot] = (int16_t)larger(ONE - distance_q8, 0);
    }

    if (before)
        out[C_RISE] =
            (int16_t)(ONE / 4 * clamp(level - before, -MOST_RISE, MOST_RISE));
    out[C_RISE_SIZE] = (int16_t)abs(out[C_RISE]);
    out[C_FRESH] = before ? 0 : ONE;
    out[C_COUPLED] = coupled ? ONE : 0;
    out[C_UNDER] =
        (int16_t)(ONE / 8 * clamp(leading - level, -MOST_UNDER, MOST_UNDER));
    out[C_FAR_UNDER] = (int16_t)larger(out[C_UNDER] - ONE / 2, 0);
    if (bandwidth >= 0 && C_BANDWIDTH + bandwidth < C_VOICED)
        out[C_BANDWIDTH + bandwidth] = ONE;

    if (s->pitch && record[R_PITCH]) {
        out[C_VOICED] = ONE;
        out[C_PITCH] = (int16_t)(ONE / 64 * (record[R_PITCH] - MIDDLE_PITCH));
        out[C_GLIDE] = (int16_t)(ONE / 8 * record[R_GLIDE]);
        out[C_GLIDE_SIZE] = (int16_t)abs(out[C_GLIDE]);
    }
}

static Part columns(const int16_t *rows, int row, int stride, int first,
                    int width)
{
    return (Part){rows + row * stride + first, width, stride};
}

void mlw_run_precision(Coder *coder, const int16_t *records, int row, int rows)
{
    const Sizes *s = &coder->model->sizes;
    Part conditioning =
        columns(coder->inputs, row, s->entropy_inputs, LATENTS, s->conditions);
    int16_t *precisions = coder->precisions + row * LATENTS;

    for (int at = row; at < row + rows; at++)
        mlw_describe_row(coder, records, at,
                         coder->inputs + at * s->entropy_inputs + LATENTS);

    dense(&coder->model->layers[PRECISION], &conditioning, rows, precisions);
    for (int i = 0; i < rows * LATENTS; i++)
        precisions[i] = (int16_t)clamp(precisions[i], -MOST_PRECISION_Q8,
                                       MOST_PRECISION_Q8);
}

void mlw_take_primary(Coder *coder, const int16_t *records, int row)
{
    const Sizes *s = &coder->model->sizes;
    int16_t *inputs = coder->inputs + row * s->entropy_inputs;

    if (is_coupled(records + row * RECORD, row % coder->channels))
        memcpy(inputs + s->own_inputs, inputs - s->entropy_inputs,
               LATENTS * sizeof *inputs);
    else
        memset(inputs + s->own_inputs, 0, LATENTS * sizeof *inputs);
}

VECTORISED void mlw_take_latents(Coder *coder, const int16_t *records, int row)
{
    const Sizes *s = &coder->model->sizes;
    const int16_t *latents = records + row * RECORD + R_LATENTS;
    const int16_t *precisions = coder->precisions + row * LATENTS;
    int16_t *restrict inputs = coder->inputs + row * s->entropy_inputs;

    for (int i = 0; i < LATENTS; i++)
        inputs[i] = saturate_16(
            times_rounded(latents[i], exp2_fixed(-precisions[i], 16), 8));
    for (int i = s->coded_latents; i < LATENTS; i++)
        inputs[i] = 0;
}

INLINE void rectify(int16_t *values, int count)
{
    for (int i = 0; i < count; i++)
        values[i] = values[i] > 0 ? values[i] : 0;
}

VECTORISED void mlw_run_entropy_model(Coder *coder, int row, int rows)
{
    const Layer *layers = coder->model->layers;
    int width = coder->model->sizes.width;
    int input_count = coder->model->sizes.entropy_inputs;
    Part inputs = columns(coder->inputs, row, input_count, 0, input_count);
    Part mixed = {coder->scratch[0], width, width};

    dense(&layers[ENTRY], &inputs, rows, coder->hidden[0] + row * width);

    for (int block = 0; block < ENTROPY_BLOCKS; block++) {
        const int16_t *in = coder->hidden[block];
        int16_t *restrict out = coder->hidden[block + 1] + row * width;
        int earlier = row - (block + 1) * coder->channels;
        Part taps[] = {columns(in, row, width, 0, width),
                       columns(in, earlier, width, 0, width)};

        dense(&layers[MIX_0 + 2 * block], taps, rows, coder->scratch[0]);
        rectify(coder->scratch[0], rows * width);
        dense(&layers[OUT_0 + 2 * block], &mixed, rows, coder->scratch[1]);

        for (int i = 0; i < rows * width; i++)
            out[i] = saturate_16(in[row * width + i] + coder->scratch[1][i]);
    }
}

void mlw_run_prior(Coder *coder, int row, int rows)
{
    const Sizes *s = &coder->model->sizes;
    const Layer *layers = coder->model->layers;
    int before = row - coder->channels;

    /* The hidden layer takes the last four, and the head the first three. */
    Part parts[] = {
        {coder->scratch[0], s->prior_width, s->prior_width},
        columns(coder->inputs, before, s->entropy_inputs, 0, LATENTS),
        columns(coder->inputs, row, s->entropy_inputs, s->own_inputs, LATENTS),
        columns(coder->inputs, row, s->entropy_inputs, LATENTS, s->conditions),
        columns(coder->hidden[ENTROPY_BLOCKS], before, s->width, 0, s->width),
    };

    dense(&layers[PRIOR_HIDDEN], parts + 1, rows, coder->scratch[0]);
    rectify(coder->scratch[0], rows * s->prior_width);
    dense(&layers[PRIOR_HEAD], parts, rows, coder->priors + row * 2 * LATENTS);
}

/* Run the entropy model over whole records, all rows at once. The encoder's
 * `proposals`, if there are any, are first rounded into them. */
VECTORISED void mlw_run_records(Coder *coder, int16_t *records,
                                const float *proposals)
{
    int coded_latents = proposals ? coder->model->sizes.coded_latents : 0;
    int rows = rows_of(coder);

    mlw_run_precision(coder, records, 0, rows);

    for (int row = 0; row < rows; row++) {
        int16_t *restrict latents = records + row * RECORD + R_LATENTS;
        const int16_t *precisions = coder->precisions + row * LATENTS;
        float limit = records[row * RECORD + R_LEVEL] > 0 ? MAX_LATENT : 0;

        for (int i = 0; i < coded_latents; i++) {
            float precision = quick_exp2(precisions[i] / (float)ONE);
            float exact =
                bound(proposals[row * LATENTS + i] * precision, -limit, limit);

            latents[i] = (int16_t)(int)(exact + (exact < 0 ? -0.5f : 0.5f));
        }
        mlw_take_latents(coder, records, row);
        mlw_take_primary(coder, records, row);
    }

    mlw_run_entropy_model(coder, 0, rows);
    mlw_note_last_frame(coder, records);
}

/* A row's features, its conditioning, and its primary's envelope. */
VECTORISED void mlw_write_encoder_inputs(const Coder *coder,
                                         const int16_t *records,
                                         const float *features, float *out)
{
    const Sizes *s = &coder->model->sizes;

    for (int row = 0; row < rows_of(coder); row++) {
        const int16_t *record = records + row * RECORD;
        float gain = record[R_LEVEL] > 0 ? 0.5f : 0;
        float *primary = out + s->features + s->conditions;
        int16_t conditioning[MAX_CONDITIONS];

        for (int i = 0; i < s->features; i++)
            out[i] = gain * features[i];

        mlw_describe_row(coder, records, row, conditioning);
        for (int i = 0; i < s->conditions; i++)
            out[s->features + i] = conditioning[i] / (float)ONE;

        if (is_coupled(record, row % coder->channels))
            memcpy(primary, out - s->encoder_inputs + FINE,
                   ENVELOPE * sizeof *out);
        else
            memset(primary, 0, ENVELOPE * sizeof *out);

        features += s->features;
        out += s->encoder_inputs;
    }
}

/* A row's latents, its conditioning, and the entropy model's hidden state. */
VECTORISED void mlw_write_decoder_inputs(const Coder *coder, float *out)
{
    const Sizes *s = &coder->model->sizes;

    for (int row = 0; row < rows_of(coder); row++, out += s->decoder_inputs) {
        const int16_t *inputs = coder->inputs + row * s->entropy_inputs;
        const int16_t *hidden = coder->hidden[ENTROPY_BLOCKS] + row * s->width;

        for (int i = 0; i < s->own_inputs; i++)
            out[i] = inputs[i] / (float)ONE;
        for (int i = 0; i < s->width; i++)
            out[s->own_inputs + i] = hidden[i] / (float)ONE;
    }
}
