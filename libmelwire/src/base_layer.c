/* The base layer: levels, the gain, stereo angles, pitches and latents.
 *
 * Most of them are coded as a distance from what was predicted, with a table
 * that the prediction's certainty picks. An encoder knows every row, and has
 * run the networks over all of them at once. A decoder goes row by row, since
 * each row's prediction needs the frame before. */
#include "coder.h"

enum {
    LEVEL_BITS = 7,
    GAIN_BITS = 10,
    ANGLE_BITS = 8,
    CEILING_BITS = 6,
    PITCH_BITS = 9,
    PHASE_BITS = 7,
    PHASE_STEP = PHASE_TURN >> PHASE_BITS,
};

enum {
    GOES_ON_SOUNDING_ODDS = TRUE_IN(255, 256),
    STARTS_SOUNDING_ODDS = TRUE_IN(1, 64),
    NEW_GAIN_ODDS = TRUE_IN(1, 4),
    NEW_CEILING_ODDS = TRUE_IN(1, 16),
    NEW_ANGLE_ODDS = TRUE_IN(1, 64),
    STAYS_VOICED_ODDS = TRUE_IN(57, 64),
    TURNS_VOICED_ODDS = TRUE_IN(7, 64),
    PITCH_LEAP_ODDS = TRUE_IN(3, 32),
};

/* Logarithms of scales, in Q8. */
enum {
    LEAST_SCALE = -4 * ONE,
    MOST_SCALE = 5 * ONE,
    SCALE_STEP = ONE / 4,
    GAIN_CHANGE_SCALE = ONE,
    STEADY_PITCH_SCALE = 96,
    MOST_PITCH_SCALE = 2 * ONE,
};

static Track track_before(const Coder *coder, const int16_t *records, int row)
{
    if (row < coder->channels)
        return coder->side.tracks[row];
    return track_of(records + (row - coder->channels) * RECORD);
}

static bool may_have_pitch(const Coder *coder, const int16_t *record, int row)
{
    return record[R_LEVEL] > 0 && !is_coupled(record, row % coder->channels);
}

/* A packet has one ceiling, of at least `ceiling`. */
static void settle_ceiling(int ceiling, int rows, int16_t *records)
{
    for (int row = 0; row < rows; row++)
        ceiling = larger(ceiling, records[row * RECORD + R_CEILING]);

    for (int16_t *record = records; rows--; record += RECORD)
        record[R_CEILING] = (int16_t)(record[R_LEVEL] > 0 ? ceiling : 0);
}

static void settle_pitch(const Coder *coder, int16_t *records, int row)
{
    int16_t *record = records + row * RECORD;
    int pitch = may_have_pitch(coder, record, row) ? record[R_PITCH] : 0;
    Track track = mlw_next_track(track_before(coder, records, row), pitch);

    if (track.pitch && !level_before(coder, records, row))
        track.phase =
            (record[R_PHASE] + PHASE_STEP / 2) & (PHASE_TURN - PHASE_STEP);
    put_track(record, track);
}

/* Make the tools' columns of an encoder's records what a decoder will derive.
 * Where it is `choosing`, and not copying a parsed packet, the ceiling also
 * only rises until the next sync point, and impacts that would not pay go. */
void mlw_settle_tools(const Coder *coder, int16_t *records, bool choosing)
{
    const Sizes *s = &coder->model->sizes;

    if (s->limiter)
        settle_ceiling(choosing ? coder->side.ceiling : 0, rows_of(coder),
                       records);

    for (int row = 0; row < rows_of(coder); row++) {
        if (s->pitch)
            settle_pitch(coder, records, row);
        if (s->impacts || s->peak)
            mlw_settle_events(s, records + row * RECORD, choosing);
    }
}

void mlw_note_last_frame(Coder *coder, const int16_t *records)
{
    for (int channel = 0; channel < coder->channels; channel++) {
        int next_row = rows_of(coder) + channel;

        coder->next_side.levels[channel] =
            level_before(coder, records, next_row);
        coder->next_side.tracks[channel] =
            track_before(coder, records, next_row);
    }
}

INLINE int centre_of(int mean_q8)
{
    return (mean_q8 + ONE / 2) >> 8;
}

INLINE int table_around(int mean_q8, int scale)
{
    int fraction_q8 = mean_q8 - centre_of(mean_q8) * ONE;
    int quarters = (clamp(scale, LEAST_SCALE, MOST_SCALE) - LEAST_SCALE +
                    SCALE_STEP / 2) >>
                   6;
    int eighths = (abs(fraction_q8) + ONE / 16) >> 5;

    return quarters * LATENT_FRACTIONS + eighths;
}

/* Code an integer as its distance from a mean, the nearer side first. */
INLINE int code_around(const Coder *coder, Range *range, int direction,
                       int mean_q8, int table, int value)
{
    int centre = centre_of(mean_q8);
    int side = mean_q8 < centre * ONE ? -1 : 1;
    int distance = direction == WRITE ? side * (value - centre) : 0;
    uint32_t rank = (uint32_t)(2 * abs(distance) - (distance > 0));

    rank = code_by_table(range, direction, coder->model->latent_tables[table],
                         rank);
    if (direction == WRITE)
        return value;
    return centre + side * (int)((rank + 1) / 2) * (2 * (int)(rank & 1) - 1);
}

INLINE int16_t within(Range *range, int value, int low, int high)
{
    if (value < low || value > high)
        range->failed = true;
    return (int16_t)clamp(value, low, high);
}

INLINE void code_gain(Coder *coder, Range *range, int direction, int wanted)
{
    int *gain = &coder->next_side.gain;

    if (*gain == UNKNOWN) {
        *gain = MIN_GAIN +
                code_field(range, direction, GAIN_BITS, wanted - MIN_GAIN);
    } else if (code_flag(range, direction, NEW_GAIN_ODDS, wanted != *gain)) {
        int table = table_around(0, GAIN_CHANGE_SCALE);
        int found =
            code_around(coder, range, direction, *gain * ONE, table, wanted);

        *gain = within(range, found, MIN_GAIN, MAX_GAIN);
    }
}

INLINE void code_ceiling(Coder *coder, Range *range, int direction, int wanted)
{
    int *ceiling = &coder->next_side.ceiling;

    if (*ceiling == UNKNOWN ||
        code_flag(range, direction, NEW_CEILING_ODDS, wanted != *ceiling))
        *ceiling = code_field(range, direction, CEILING_BITS, wanted);
}

INLINE int16_t code_angle(Coder *coder, Range *range, int direction, int pair,
                          int wanted)
{
    int *angle = &coder->next_side.angles[pair];

    if (*angle != UNKNOWN &&
        !code_flag(range, direction, NEW_ANGLE_ODDS, wanted != *angle))
        return (int16_t)*angle;

    int found = code_field(range, direction, ANGLE_BITS, wanted);

    *angle = found % TURN;
    return (int16_t)found;
}

INLINE int code_level(Coder *coder, Range *range, int direction,
                      const int16_t *records, int row)
{
    static const int16_t nothing[MAX_WIDTH];
    const int16_t *record = records + row * RECORD;
    int before = level_before(coder, records, row);

    if (!before)
        return code_field(range, direction, LEVEL_BITS, record[R_LEVEL]);

    int width = coder->model->sizes.width;
    const int16_t *hidden = coder->hidden[ENTROPY_BLOCKS] + row * width;
    bool coupled = is_coupled(record, row % coder->channels);
    Part parts[] = {
        {hidden - coder->channels * width, width, 0},
        {coupled ? hidden - width : nothing, width, 0},
    };
    int16_t prior[DENSE_BLOCK]; /* the rise, and its scale */

    dense(&coder->model->layers[LEVEL_PRIOR], parts, 1, prior);
    return code_around(coder, range, direction, before * ONE + prior[0],
                       table_around(prior[0], prior[1]), record[R_LEVEL]);
}

/* A pitch near the last is coded as a step from it. The phase runs on by
 * itself, and is stated only where the frame before is unknown. */
INLINE void code_pitch(Coder *coder, Range *range, int direction,
                       int16_t *records, int row)
{
    int16_t *record = records + row * RECORD;
    Track last = track_before(coder, records, row);
    bool fresh = !level_before(coder, records, row);
    int voiced_odds = last.pitch ? STAYS_VOICED_ODDS : TURNS_VOICED_ODDS;
    int pitch = record[R_PITCH];
    bool leaps = abs(pitch - last.pitch) > MAX_GLIDE;

    if (!code_flag(range, direction, fresh ? EVEN_ODDS : voiced_odds,
                   pitch > 0))
        return;

    if (last.pitch && !code_flag(range, direction, PITCH_LEAP_ODDS, leaps)) {
        int mean_q8 = last.pitch * ONE + ONE / 4 * last.glide;
        int scale = smaller(STEADY_PITCH_SCALE + SCALE_STEP * abs(last.glide),
                            MOST_PITCH_SCALE);

        pitch = code_around(coder, range, direction, mean_q8,
                            table_around(mean_q8, scale), pitch);
    } else {
        pitch = code_field(range, direction, PITCH_BITS, pitch);
    }

    Track track = mlw_next_track(last, within(range, pitch, 1, MAX_PITCH));

    if (fresh)
        track.phase = PHASE_STEP * code_field(range, direction, PHASE_BITS,
                                              record[R_PHASE] / PHASE_STEP);
    put_track(record, track);
}

VECTORISED static void predict_latents(const Coder *coder, int row,
                                       int32_t *restrict means_q8,
                                       int32_t *restrict tables)
{
    const int16_t *prior = coder->priors + row * 2 * LATENTS;
    const int16_t *precisions = coder->precisions + row * LATENTS;

    for (int i = 0; i < LATENTS; i++) {
        means_q8[i] =
            times_rounded(prior[i], exp2_fixed(precisions[i], 16), 16);
        tables[i] =
            table_around(means_q8[i], prior[LATENTS + i] + precisions[i]);
    }
}

INLINE void code_latents(Coder *coder, Range *shared, int direction,
                         int16_t *latents, int row)
{
    Range range = *shared; /* a local copy stays in registers */
    int32_t means_q8[LATENTS], tables[LATENTS];

    predict_latents(coder, row, means_q8, tables);
    for (int i = 0; i < coder->model->sizes.coded_latents; i++) {
        int found = code_around(coder, &range, direction, means_q8[i],
                                tables[i], latents[i]);

        latents[i] = within(&range, found, -MAX_LATENT, MAX_LATENT);
    }
    *shared = range;
}

/* Code whether a row sounds, and return that. The packet's first sounding row
 * has its gain and its ceiling, and a pair's first has its angle. */
INLINE bool code_row_start(Coder *coder, Range *range, int direction,
                           int16_t *records, int row, bool *gain_stated)
{
    int16_t *record = records + row * RECORD;
    int channel = row % coder->channels;
    int odds = level_before(coder, records, row) ? GOES_ON_SOUNDING_ODDS
                                                 : STARTS_SOUNDING_ODDS;
    bool has_ceiling = coder->model->sizes.limiter;
    bool paired = (channel | 1) < coder->channels;
    bool primary_sounds = channel % 2 && record[R_LEVEL - RECORD] > 0;
    bool sounds = code_flag(range, direction, odds, record[R_LEVEL] > 0);

    if (sounds && !*gain_stated) {
        *gain_stated = true;
        code_gain(coder, range, direction, record[R_GAIN]);
        if (has_ceiling)
            code_ceiling(coder, range, direction, record[R_CEILING]);
    }
    if (sounds && has_ceiling)
        record[R_CEILING] = (int16_t)coder->next_side.ceiling;

    if (direction == READ) {
        record[R_GAIN] = (int16_t)(sounds ? coder->next_side.gain : 0);
        record[R_ANGLE] = primary_sounds ? record[R_ANGLE - RECORD] : 0;
        record[R_BINS] = (int16_t)coder->bins;
    }

    if (sounds && paired && !primary_sounds) {
        record[R_ANGLE] =
            code_angle(coder, range, direction, channel / 2, record[R_ANGLE]);
        if (channel % 2)
            record[R_ANGLE - RECORD] = record[R_ANGLE];
    }
    return sounds;
}

/* Code what a sounding row states before its latents. */
INLINE void code_description(Coder *coder, Range *range, int direction,
                             int16_t *records, int row)
{
    int16_t *record = records + row * RECORD;
    int level = code_level(coder, range, direction, records, row);

    record[R_LEVEL] = within(range, level, 1, MAX_LEVEL);
    if (coder->model->sizes.pitch && may_have_pitch(coder, record, row))
        code_pitch(coder, range, direction, records, row);
    mlw_code_events(coder, range, direction, records, row);
}

/* After `mlw_run_records` on the same records. */
void mlw_encode_base(Coder *coder, Range *range, int16_t *records)
{
    bool gain_stated = false;

    mlw_run_prior(coder, 0, rows_of(coder));
    for (int row = 0; row < rows_of(coder); row++) {
        if (code_row_start(coder, range, WRITE, records, row, &gain_stated)) {
            code_description(coder, range, WRITE, records, row);
            code_latents(coder, range, WRITE,
                         records + row * RECORD + R_LATENTS, row);
        }
    }
}

void mlw_decode_base(Coder *coder, Range *range, int16_t *records)
{
    int rows = rows_of(coder);
    bool gain_stated = false;

    /* Rows cost less together, so the entropy model waits until it is needed.
     */
    int waiting = 0;

    memset(records, 0, (size_t)rows * RECORD * sizeof *records);
    for (int row = 0; row < rows; row++, waiting++) {
        int16_t *record = records + row * RECORD;
        bool sounds =
            code_row_start(coder, range, READ, records, row, &gain_stated);
        int rows_back =
            is_coupled(record, row % coder->channels) ? 1 : coder->channels;

        if (sounds && waiting >= rows_back) {
            mlw_run_entropy_model(coder, row - waiting, waiting);
            waiting = 0;
        }
        if (sounds)
            code_description(coder, range, READ, records, row);

        mlw_run_precision(coder, records, row, 1);
        mlw_take_primary(coder, records, row);
        if (sounds) {
            mlw_run_prior(coder, row, 1);
            code_latents(coder, range, READ, record + R_LATENTS, row);
        }
        mlw_take_latents(coder, records, row);
    }

    mlw_run_entropy_model(coder, rows - waiting, waiting);
    mlw_note_last_frame(coder, records);
}
