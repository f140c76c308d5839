/* An idle room is sound that is steady, noise-like and not loud.
 *
 * The encoder keeps the room's mean spectrum, and tests each frame against it,
 * by the likelihood that both are noise of one power in each band. A frame that
 * fails is coded: cheaply if it fails by little, and otherwise in full, as is a
 * hangover after it. Since the test is of the very frame that is about to be
 * sent, whatever stands out from the room is coded from its first frame on.
 *
 * While there is sound, the same test finds stretches of it that are steady.
 * One that lasts, and is no tone, becomes the new room. */
#include "dtx.h"
#include "comfort_noise.h"

enum {
    MOST_FRAMES = 10000,  /* that are counted */
    HANGOVER_A_FRAME = 2, /* of sound, so that a click has little */

    /* A tone stands out from the bins within this reach on both sides. */
    TONE_REACH = 4,
};

static const double MEAN_S = 0.5;
static const double RECENT_S = 0.04;
static const float MURMUR_WEIGHT =
    0.1f; /* in the room's mean; it may be speech */
static const double HANGOVER_S = 0.16;

/* How long a stretch must last. The longest time keeps a held "sh" or a low
 * note from being taken for the room. */
static const double OPENING_S = 0.08; /* one that opens the stream */
static const double STEADY_S = 0.2;
static const double DOUBTFUL_S = 0.8; /* a hum, or louder than the room */

/* The factors by which a band's power may change for free. */
typedef struct {
    float rise, fall;
} Tolerance;

typedef struct {
    float rises, falls;
} Surprises;

static const Tolerance SAME = {1.3f, 2};
static const Tolerance STEADY = {1.6f, 3};
static const Tolerance CLOSE = {4, 8};
static const float MOST_SURPRISE = 19;
static const float MASKED_SHARE = 1e-4f; /* of the power; less is not heard */

/* Of full scale: -25, -33 and -38 dB. */
static const float LOUD_POWER = 3.2e-3f;
static const float QUIET_POWER = 5e-4f;
static const float MOST_HUM_POWER = 1.6e-4f;
static const float SILENT_POWER = 0x1p-64f;

static const double HIGHEST_HUM_HZ = 130;
static const double TILT_CORNER_HZ = 1000; /* under it, tones count for less */
static const float TONE_OVER_NOISE = 10;
static const float HUM_OVER_NOISE = 100; /* rumble has a steep slope too */

/* Of the tilted power, what tones may hold: always; and if they are under -62
 * dB, as a buzz is. */
static const float MOST_TONE_SHARE = 0.1f;
static const float MOST_BUZZ_SHARE = 0.3f;
static const float MOST_BUZZ_POWER = 6e-7f;

static const float MOST_PERIODIC_SHARE = 0.5f;

/* Mains hum at -45 dB has as much in its difference, or 440 Hz at -63 dB. */
static const float FAINT_PERIODIC_POWER = 6e-8f;

typedef struct {
    const float *powers;
    const int16_t *records;
    Correlation correlation;
} Frame;

static double frame_s(const mlw_stream *stream)
{
    return (double)stream->frame_samples / stream->sample_rate_hz;
}

static int frames_for(const mlw_stream *stream, double seconds)
{
    return (int)lround(seconds / frame_s(stream));
}

static int count_values(const mlw_stream *stream)
{
    return stream->channels * bins_of(stream);
}

static float mean_frames(const MeanSpectrum *mean, const mlw_stream *stream)
{
    return (float)smaller(mean->frames, frames_for(stream, MEAN_S));
}

void mlw_dtx_lay_out(Dtx *dtx, const mlw_stream *stream, Arena *arena)
{
    *dtx = (Dtx){0};
    dtx->powers = TAKE(arena, float, count_values(stream));
    dtx->recent_powers = TAKE(arena, float, count_values(stream));
    dtx->room.powers = TAKE(arena, float, count_values(stream));
    dtx->stretch.powers = TAKE(arena, float, count_values(stream));
}

/* The logarithm of a likelihood ratio, for one bin of a band. */
static float surprise(float ratio, float frames)
{
    float pooled = (frames + ratio) / (frames + 1);

    return ((frames + 1) * logf(pooled) - logf(ratio)) / 2;
}

static float total_power(const MeanSpectrum *mean, const mlw_stream *stream)
{
    float power = 0;

    for (int i = 0; i < count_values(stream); i++)
        power += mean->powers[i];
    return power / (float)stream->channels;
}

/* Compare `mean` with `powers`, which are a mean of `frames`, and return the
 * worst of any channel. */
static Surprises compare(const MeanSpectrum *mean, const mlw_stream *stream,
                         const float *powers, float frames, Tolerance tolerance)
{
    int bins = bins_of(stream);
    float known = mean_frames(mean, stream) / frames;
    float floor =
        MASKED_SHARE * total_power(mean, stream) / (float)bins + SILENT_POWER;
    Surprises worst = {0, 0};

    for (int start = 0; start < count_values(stream); start += bins) {
        Surprises sums = {0, 0};

        for (int first = 0, end; first < bins; first = end) {
            float usual = 0;
            float power = 0;

            end = room_band_end(first, bins);
            for (int bin = start + first; bin < start + end; bin++) {
                usual += mean->powers[bin] + floor;
                power += powers[bin] + floor;
            }

            float ratio = power / usual;
            float count = (float)(end - first) * frames;

            /* A single bin is often near zero, by chance or by its phase. */
            if (ratio > tolerance.rise)
                sums.rises += count * surprise(ratio / tolerance.rise, known);
            else if (ratio * tolerance.fall < 1 && end - first > 1)
                sums.falls += count * surprise(ratio * tolerance.fall, known);
        }
        worst = (Surprises){fmaxf(worst.rises, sums.rises),
                            fmaxf(worst.falls, sums.falls)};
    }
    return worst;
}

static bool fits(const MeanSpectrum *mean, const mlw_stream *stream,
                 const float *powers, float frames, Tolerance tolerance)
{
    if (!mean->frames)
        return false;

    Surprises found = compare(mean, stream, powers, frames, tolerance);

    return found.rises < MOST_SURPRISE && found.falls < MOST_SURPRISE;
}

static void add_frame(MeanSpectrum *mean, const mlw_stream *stream,
                      const Frame *frame, float weight)
{
    Correlation *correlation = &mean->correlation;

    if (!mean->frames) {
        memset(mean->powers, 0, count_values(stream) * sizeof(float));
        *correlation = (Correlation){0};
    }
    mean->frames = smaller(mean->frames + 1, MOST_FRAMES);

    float rate = weight / mean_frames(mean, stream);

    for (int i = 0; i < count_values(stream); i++)
        mean->powers[i] += (frame->powers[i] - mean->powers[i]) * rate;

    correlation->power +=
        (frame->correlation.power + SILENT_POWER - correlation->power) * rate;
    for (int lag = 0; lag < LAGS; lag++)
        correlation->products[lag] +=
            (frame->correlation.products[lag] + SILENT_POWER -
             correlation->products[lag]) *
            rate;

    for (int pair = 0; pair < smaller(stream->channels / 2, MAX_PAIRS); pair++)
        mean->angles[pair] =
            (uint8_t)(frame->records[2 * pair * RECORD + R_ANGLE] % TURN);
}

/* Return the lowest mean of two neighbours, from `bin` to TONE_REACH away. */
static float valley(const float *powers, int bins, int bin, int direction)
{
    float lowest = INFINITY;

    for (int far = 1; far <= TONE_REACH; far++) {
        float pair = powers[clamp(bin + direction * far, 0, bins - 1)] +
                     powers[clamp(bin + direction * (far + 1), 0, bins - 1)];

        lowest = pair < lowest ? pair : lowest;
    }
    return lowest / 2;
}

/* Whether one channel's spectrum has peaks that noise cannot stand for. */
static bool has_tones(const float *powers, const mlw_stream *stream)
{
    int bins = bins_of(stream);
    double bin_hz = 1 / (2 * frame_s(stream));
    float all = 0;
    float tones = 0;
    float hum = 0;

    for (int bin = 1; bin < bins; bin++) {
        float tilt = bound((float)(bin * bin_hz / TILT_CORNER_HZ), 0, 1);
        float tilted = powers[bin] * tilt * tilt;
        float over = valley(powers, bins, bin, 1);

        all += tilted;
        if (bin * bin_hz <= HIGHEST_HUM_HZ) {
            if (powers[bin] > fmaxf(HUM_OVER_NOISE * over, powers[0]))
                hum += powers[bin];
        } else if (powers[bin] > TONE_OVER_NOISE * over &&
                   powers[bin] >
                       TONE_OVER_NOISE * valley(powers, bins, bin, -1)) {
            tones += tilted;
        }
    }
    return hum > MOST_HUM_POWER ||
           tones > fmaxf(bound(MOST_BUZZ_POWER, MOST_TONE_SHARE * all,
                               MOST_BUZZ_SHARE * all),
                         FAINT_PERIODIC_POWER);
}

static bool is_periodic(const Correlation *correlation)
{
    return mlw_periodic_power(correlation) >
           fmaxf(MOST_PERIODIC_SHARE * correlation->power,
                 FAINT_PERIODIC_POWER);
}

static bool can_be_a_room(const MeanSpectrum *mean, const mlw_stream *stream)
{
    if (total_power(mean, stream) > LOUD_POWER ||
        is_periodic(&mean->correlation))
        return false;

    for (int start = 0; start < count_values(stream); start += bins_of(stream))
        if (has_tones(mean->powers + start, stream))
            return false;
    return true;
}

static bool is_louder(const Dtx *dtx, const mlw_stream *stream)
{
    return dtx->room.frames && compare(&dtx->room, stream, dtx->stretch.powers,
                                       mean_frames(&dtx->stretch, stream), SAME)
                                       .rises >= MOST_SURPRISE;
}

/* Follow a frame that is close to the room. Speech that is too weak to show in
 * one frame shows in a few. */
static bool stays_the_same(Dtx *dtx, const mlw_stream *stream,
                           const Frame *frame)
{
    float rate = 1 / (float)frames_for(stream, RECENT_S);

    for (int i = 0; i < count_values(stream); i++)
        dtx->recent_powers[i] +=
            (frame->powers[i] - dtx->recent_powers[i]) * rate;
    return fits(&dtx->room, stream, frame->powers, 1, SAME) &&
           fits(&dtx->room, stream, dtx->recent_powers, 2 / rate - 1, SAME);
}

/* Follow a frame that is not idle, and let a stretch become the room. */
static Activity follow_stretch(Dtx *dtx, const mlw_stream *stream,
                               const Frame *frame)
{
    MeanSpectrum *stretch = &dtx->stretch;

    /* The first frame is half silence. */
    if (dtx->heard_frames == 2 ||
        !fits(stretch, stream, frame->powers, 1, STEADY))
        stretch->frames = 0;
    add_frame(stretch, stream, frame, 1);

    bool opens = dtx->heard_frames <= stretch->frames + 1;
    bool is_quiet = total_power(stretch, stream) < QUIET_POWER;
    const Correlation *correlation = &stretch->correlation;
    bool hums = mlw_periodic_power(correlation) >
                MOST_PERIODIC_SHARE * correlation->power;
    double needed_s = opens ? OPENING_S : STEADY_S;

    if (is_louder(dtx, stream) || (hums && !opens))
        needed_s = DOUBTFUL_S;
    if (stretch->frames < frames_for(stream, needed_s))
        return opens && is_quiet && !is_periodic(correlation) ? MURMUR : SOUND;

    if (can_be_a_room(stretch, stream)) {
        float *spare = dtx->room.powers;

        dtx->room = *stretch;
        memcpy(dtx->recent_powers, stretch->powers,
               count_values(stream) * sizeof(float));
        *stretch = (MeanSpectrum){.powers = spare};
        dtx->hangover_frames = 0;
        return MURMUR;
    }
    return SOUND;
}

static Activity follow_frame(Dtx *dtx, const mlw_stream *stream,
                             const Frame *frame)
{
    bool is_close = fits(&dtx->room, stream, frame->powers, 1, CLOSE);
    bool is_same = is_close && stays_the_same(dtx, stream, frame);

    dtx->heard_frames = smaller(dtx->heard_frames + 1, 2 * MOST_FRAMES);
    if (is_close && !dtx->hangover_frames) {
        add_frame(&dtx->room, stream, frame, is_same ? 1 : MURMUR_WEIGHT);
        if (!can_be_a_room(&dtx->room, stream)) {
            dtx->room.frames = 0; /* a tone has crept in */
        } else if (is_same) {
            dtx->stretch.frames = 0;
            return IDLE;
        } else {
            follow_stretch(dtx, stream, frame);
            return MURMUR;
        }
    }

    if (is_same && dtx->hangover_frames)
        dtx->hangover_frames--;
    else if (!is_close)
        dtx->hangover_frames = smaller(dtx->hangover_frames + HANGOVER_A_FRAME,
                                       frames_for(stream, HANGOVER_S));
    return follow_stretch(dtx, stream, frame);
}

Activity mlw_dtx_follow(Dtx *dtx, const mlw_stream *stream,
                        const Analysis *analysis)
{
    Activity most = IDLE;

    for (int row = 0; row < packet_rows(stream); row += stream->channels) {
        const float *bins = analysis->bins + row * bins_of(stream);
        Frame frame = {.powers = dtx->powers,
                       .records = analysis->records + row * RECORD};

        for (int i = 0; i < count_values(stream); i++)
            dtx->powers[i] = bins[i] * bins[i] + SILENT_POWER;

        /* The first of the blocks is the last packet's. */
        mlw_correlate(&dtx->correlator, stream,
                      analysis->blocks +
                          (row + stream->channels) * stream->frame_samples,
                      &frame.correlation);
        most =
            (Activity)larger((int)most, (int)follow_frame(dtx, stream, &frame));
    }
    return most;
}
