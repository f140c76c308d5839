/* Rate control's outer loop: coding a packet until its size is right.
 *
 * A try sets the gain, has the network propose latents, and writes the payload.
 * Nothing of the stream changes until the last try is committed. If a limit on
 * the size still is not met, ever more is given up: quality, then the detail,
 * then the shape of the spectrum, and only in the end the sound itself. */
#include "encoder.h"

enum {
    NEW_PROPOSALS_GAIN = 12, /* a try this far off asks the network again */
    SHRINKING_TRIES = 6,
    FILLING_TRIES = 6,
};

static const float SHRINKING =
    0.6f; /* towards the latents of a plain spectrum */
static const double FILLED_SHARE = 0.98;

typedef struct {
    mlw_encoder *encoder;
    EncoderWork *work;
    int rows, max_bytes;
    int gain;        /* of the last try */
    int proposed_at; /* the gain for which the network last ran */
} Tries;

static void propose_latents(Tries *tries)
{
    mlw_encoder *encoder = tries->encoder;
    EncoderWork *work = tries->work;

    mlw_settle_tools(&work->coder, work->records, true);
    mlw_write_encoder_inputs(&work->coder, work->records,
                             work->analysis.features, work->network.inputs);

    /* The tries then run their course on zeros, and are thrown away. */
    if (encoder->failure ||
        !mlw_run_network(&encoder->engine, &encoder->model->encoder,
                         &work->network)) {
        encoder->failure = MLW_ERROR_ENGINE;
        memset(work->network.run.outputs, 0,
               tries->rows * LATENTS * sizeof(float));
    }
    tries->proposed_at = tries->gain;
}

/* Return the payload's size. */
static int try_gain(Tries *tries, int gain, bool detail)
{
    EncoderWork *work = tries->work;
    Range range =
        range_writer(work->payload, max_payload_bytes(&tries->encoder->stream));

    tries->gain = clamp(gain, MIN_GAIN, MAX_GAIN);
    for (int row = 0; row < tries->rows; row++)
        work->records[row * RECORD + R_GAIN] = (int16_t)tries->gain;
    if (tries->proposed_at == NO_GAIN ||
        abs(gain - tries->proposed_at) > NEW_PROPOSALS_GAIN)
        propose_latents(tries);

    mlw_write_payload(&work->coder, &tries->encoder->coder_state, work->records,
                      work->network.run.outputs,
                      detail ? work->analysis.bins : NULL, &range);

    /* The base layer always fits the buffer. */
    return range.failed && detail ? try_gain(tries, gain, false)
                                  : (int)range.at;
}

/* Return the level that three quarters of a channel's sounding rows are under.
 */
static int usual_level(const Tries *tries, int channel)
{
    int counts[MAX_LEVEL + 1] = {0};
    int sounding = 0;
    int level = 0;

    for (int row = channel; row < tries->rows;
         row += tries->encoder->stream.channels) {
        int own = tries->work->records[row * RECORD + R_LEVEL];

        counts[own]++;
        sounding += own > 0;
    }

    for (int passed = 0; sounding && passed <= sounding * 3 / 4;)
        passed += counts[++level];
    return level;
}

/* Give each channel's sounding rows its usual level, and no pitch or impacts.
 */
static void flatten(Tries *tries)
{
    const Sizes *s = &tries->encoder->model->sizes;
    int channels = tries->encoder->stream.channels;

    for (int channel = 0; channel < channels; channel++) {
        int level = usual_level(tries, channel);

        for (int row = channel; row < tries->rows; row += channels) {
            int16_t *record = tries->work->records + row * RECORD;

            record[R_LEVEL] = (int16_t)(record[R_LEVEL] ? level : 0);
            if (s->pitch)
                put_track(record, (Track){0, 0, 0});
            if (s->impacts)
                memset(record + R_IMPACTS, 0,
                       (R_CEILING - R_IMPACTS) * sizeof *record);
        }
    }
}

static int shrink_latents(Tries *tries)
{
    float *proposals = tries->work->network.run.outputs;
    int size = INT32_MAX;

    propose_latents(tries);
    for (int round = 0; round < SHRINKING_TRIES && size > tries->max_bytes;
         round++) {
        for (int i = 0; i < tries->rows * LATENTS; i++)
            proposals[i] *= SHRINKING;
        size = try_gain(tries, tries->gain, false);
    }
    return size;
}

static int squeeze(Tries *tries, int lowest_gain)
{
    int size = INT32_MAX;

    for (int step = 2; size > tries->max_bytes && tries->gain > lowest_gain;
         step *= 2)
        size = try_gain(tries, larger(tries->gain - step, lowest_gain),
                        tries->encoder->detail);

    if (size > tries->max_bytes)
        size = try_gain(tries, tries->gain, false);
    if (size > tries->max_bytes)
        size = shrink_latents(tries);
    if (size > tries->max_bytes) {
        flatten(tries);
        size = shrink_latents(tries);
    }
    if (size <= tries->max_bytes)
        return size;

    tries->encoder->losses.muted_packets++;
    for (int row = 0; row < tries->rows; row++)
        tries->work->records[row * RECORD + R_LEVEL] = 0;
    return try_gain(tries, tries->gain, false);
}

/* Find the highest gain that fits, starting at the last packet's quality. Once
 * tries lie on both sides, interpolate, since the curve may be far too flat. */
static int fill(Tries *tries, const Rate *rate)
{
    int loudness = QUALITY_PER_LEVEL * rate->loudest;
    Try fits = {-loudness - 1, 0};
    Try overflows = {MAX_GAIN + 1, 0};
    int size = try_gain(tries, tries->encoder->full_quality - loudness, true);

    for (int round = 1; round <= FILLING_TRIES; round++) {
        *(size <= tries->max_bytes ? &fits : &overflows) =
            (Try){tries->gain, size};

        bool is_full =
            size <= tries->max_bytes && size >= FILLED_SHARE * tries->max_bytes;

        if (is_full || fits.gain + 1 >= overflows.gain ||
            round == FILLING_TRIES)
            break;

        int gain =
            fits.bytes && overflows.bytes
                ? fits.gain + (int)((overflows.gain - fits.gain) *
                                    log((double)tries->max_bytes / fits.bytes) /
                                    log((double)overflows.bytes / fits.bytes))
                : mlw_rate_scale(rate, tries->gain, size, tries->max_bytes);

        size = try_gain(tries, clamp(gain, fits.gain + 1, overflows.gain - 1),
                        true);
    }

    if (size > tries->max_bytes && fits.gain >= -loudness)
        size = try_gain(tries, fits.gain, true);
    tries->encoder->full_quality =
        clamp(tries->gain + loudness, 0, MAX_QUALITY);
    return size;
}

static int follow_rate(Tries *tries, Rate *rate, int planned_gain)
{
    mlw_encoder *encoder = tries->encoder;
    int least_gain = encoder->least_quality - QUALITY_PER_LEVEL * rate->loudest;
    int size = try_gain(tries, planned_gain, encoder->detail);

    for (int gain;
         encoder->detail && (gain = mlw_rate_revise(rate, size)) != NO_GAIN;)
        size = try_gain(tries, gain, true);

    if (encoder->least_quality && tries->gain < least_gain)
        size = try_gain(tries, least_gain, encoder->detail);
    return size;
}

int mlw_code_payload(mlw_encoder *encoder, EncoderWork *work, Rate *rate,
                     Order order)
{
    mlw_network_run *run = &work->network.run;
    int channels = encoder->stream.channels;
    Tries tries = {encoder,
                   work,
                   order.allowance.frames * channels,
                   order.allowance.max_bytes,
                   0,
                   NO_GAIN};

    if (order.sync) {
        mlw_coder_state_reset(&encoder->coder_state, encoder->model, channels);
        memset(encoder->past, 0, run->past_values * sizeof(float));
    }
    run->network = MLW_NETWORK_ENCODER;
    run->frames = order.allowance.frames;
    run->past = encoder->past;

    memcpy(work->records, work->analysis.records,
           tries.rows * RECORD * sizeof(int16_t));
    mlw_coder_begin(&work->coder, &encoder->coder_state,
                    order.allowance.frames);

    int gain = mlw_rate_plan(rate, work->records, order.allowance);
    int size = order.fills && rate->loudest ? fill(&tries, rate)
                                            : follow_rate(&tries, rate, gain);

    if (size > tries.max_bytes)
        size = squeeze(&tries, -QUALITY_PER_LEVEL * rate->loudest);
    if (encoder->failure)
        return encoder->failure;

    mlw_coder_commit(&work->coder, &encoder->coder_state);
    memcpy(encoder->past, run->next_past, run->past_values * sizeof(float));
    if (encoder->detail)
        mlw_rate_spend(rate, size);
    return size;
}
