/* A coder's memory, and a payload as a whole: a flag that says whether it is
 * stripped, the base layer of every row, and then their detail. */
#include "coder.h"

enum {
    STRIPPED_ODDS = TRUE_IN(1, 64),
    PAST_ARRAYS = ENTROPY_BLOCKS + 2,
};

static size_t past_values(const mlw_model *model, int channels)
{
    const Sizes *s = &model->sizes;
    size_t each = s->entropy_inputs + (ENTROPY_BLOCKS + 1) * s->width;

    return each * channels * PAST_FRAMES;
}

void mlw_coder_state_lay_out(CoderState *state, const mlw_model *model,
                             int channels, Arena *arena)
{
    state->bin_histories = TAKE(arena, BinHistory, channels);
    state->past = TAKE(arena, int16_t, past_values(model, channels));
}

void mlw_coder_state_reset(CoderState *state, const mlw_model *model,
                           int channels)
{
    memset(state->bin_histories, 0, channels * sizeof(BinHistory));
    memset(state->past, 0, past_values(model, channels) * sizeof(int16_t));

    state->side = (SideHistory){.gain = UNKNOWN, .ceiling = UNKNOWN};
    for (int pair = 0; pair < MAX_PAIRS; pair++)
        state->side.angles[pair] = UNKNOWN;
}

static int16_t *take_with_past(int width, int channels, int frames,
                               Arena *arena)
{
    size_t frame_bytes = (size_t)width * channels * sizeof(int16_t);

    return arena_take(arena, PAST_FRAMES * frame_bytes, frames * frame_bytes);
}

void mlw_coder_lay_out(Coder *coder, const mlw_model *model, int channels,
                       int bins, int frames, Arena *arena)
{
    const Sizes *s = &model->sizes;
    int rows = frames * channels;

    coder->model = model;
    coder->channels = channels;
    coder->bins = bins;

    coder->inputs = take_with_past(s->entropy_inputs, channels, frames, arena);
    for (int i = 0; i <= ENTROPY_BLOCKS; i++)
        coder->hidden[i] = take_with_past(s->width, channels, frames, arena);

    /* The prior's layer is no wider than the entropy model's. */
    for (int i = 0; i < COUNT_OF(coder->scratch); i++)
        coder->scratch[i] = TAKE(arena, int16_t, rows * s->width);

    coder->precisions = TAKE(arena, int16_t, rows * LATENTS);
    coder->priors = TAKE(arena, int16_t, rows * 2 * LATENTS);
    coder->heads = TAKE(arena, int16_t, rows * PADDED(s->entropy_outputs));
    coder->values = TAKE(arena, int32_t, rows * bins);
    coder->scales = TAKE(arena, int32_t, rows * bins + LANES);
    coder->tones = TAKE(arena, Tone, rows * TONE_BINS);
    coder->trial_histories = TAKE(arena, BinHistory, channels);
}

/* Give the frames before `frame` in one of the arrays that have a past, and
 * return how many values those are. */
static size_t find_past(const Coder *coder, int array, int frame,
                        int16_t **past)
{
    const Sizes *s = &coder->model->sizes;
    ptrdiff_t each = coder->channels * (array ? s->width : s->entropy_inputs);

    *past = (array ? coder->hidden[array - 1] : coder->inputs) +
            (frame - PAST_FRAMES) * each;
    return PAST_FRAMES * each;
}

void mlw_coder_begin(Coder *coder, const CoderState *state, int frames)
{
    const int16_t *kept = state->past;

    for (int array = 0; array < PAST_ARRAYS; array++) {
        int16_t *past;
        size_t count = find_past(coder, array, 0, &past);

        memcpy(past, kept, count * sizeof *past);
        kept += count;
    }

    coder->frames = frames;
    coder->side = coder->next_side = state->side;
    coder->bin_histories = state->bin_histories;
}

void mlw_coder_commit(const Coder *coder, CoderState *state)
{
    int16_t *kept = state->past;

    for (int array = 0; array < PAST_ARRAYS; array++) {
        int16_t *past;
        size_t count = find_past(coder, array, coder->frames, &past);

        memcpy(kept, past, count * sizeof *past);
        kept += count;
    }

    state->side = coder->next_side;
    if (coder->bin_histories != state->bin_histories)
        memcpy(state->bin_histories, coder->bin_histories,
               coder->channels * sizeof(BinHistory));
}

void mlw_write_payload(Coder *coder, const CoderState *state, int16_t *records,
                       const float *proposals, const float *bins, Range *range)
{
    bool sounds = false;

    coder->next_side = coder->side;
    coder->bin_histories = memcpy(coder->trial_histories, state->bin_histories,
                                  coder->channels * sizeof(BinHistory));

    mlw_settle_tools(coder, records, proposals != NULL);
    mlw_run_records(coder, records, proposals);

    /* Silence is never stripped, so that it is always an empty payload. */
    for (int row = 0; row < rows_of(coder); row++)
        sounds |= records[row * RECORD + R_LEVEL] > 0;

    code_flag(range, WRITE, STRIPPED_ODDS, sounds && !bins);
    mlw_encode_base(coder, range, records);
    if (bins || !sounds)
        mlw_encode_detail(coder, range, records, bins);
    range_close(range);
}

/* How far from the payload's end the reading stopped. A writer's last byte is
 * just behind the reader's place, less any trailing zeros, so a valid payload
 * misses by k bytes about once in 256^k. */
static size_t find_misfit(const Range *range, bool detail_left)
{
    size_t size = range->size;
    size_t read = range->at - READ_AHEAD_BYTES;

    while (size && !range->bytes[size - 1])
        size--;

    if (size > read)
        return detail_left ? 0 : size - read;
    return range->low ? read - size : 0;
}

ParsedPayload mlw_read_payload(Coder *coder, mlw_bytes payload,
                               bool want_detail, int16_t *records)
{
    Range range = range_reader(payload);
    bool has_detail = !code_flag(&range, READ, STRIPPED_ODDS, false);
    double base_bytes = (double)payload.size;

    mlw_decode_base(coder, &range, records);
    if (has_detail)
        base_bytes = fmin(base_bytes, range_bytes_read(&range));
    if (has_detail && want_detail && !range.failed)
        mlw_decode_detail(coder, &range, records);

    return (ParsedPayload){
        .failed = range.failed,
        .has_detail = has_detail && want_detail,
        .base_bytes = base_bytes,
        .misfit_bytes = find_misfit(&range, has_detail && !want_detail),
    };
}

INLINE bool is_within(int value, int low, int high)
{
    return value >= low && value <= high;
}

bool mlw_are_valid_records(const Sizes *sizes, const int16_t *record, int rows)
{
    bool valid = true;

    for (; rows--; record += RECORD) {
        valid &= is_within(record[R_LEVEL], 0, MAX_LEVEL);
        valid &= is_within(record[R_ANGLE], 0, JUMP + TURN - 1);
        valid &= is_within(record[R_GAIN], MIN_GAIN, MAX_GAIN);

        if (sizes->pitch) {
            valid &= is_within(record[R_PITCH], 0, MAX_PITCH);
            valid &= is_within(record[R_GLIDE], -MAX_GLIDE, MAX_GLIDE);
        }
        if (sizes->limiter)
            valid &= is_within(record[R_CEILING], 0, MAX_CEILING);
    }
    return valid;
}
