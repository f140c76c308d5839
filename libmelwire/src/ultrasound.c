/* Telling ultrasound from the hiss and the overtones that most recordings have
 * above 20 kHz.
 *
 * Hiss is steady and smooth, and overtones are no stronger than the treble just
 * below them. So these count: a call, where a band rises over both its own
 * usual level and that treble; a click, where all the bands together rise, and
 * outweigh the upper audible range; a steady sound that is stronger than the
 * treble, and narrow or loud; a loud one that outweighs the upper audible
 * range, as bush-crickets do; and anything so large that the level would drop
 * without it. Music that was made at an ordinary rate has traces of sound up to
 * 24 kHz, so a call under that must be more than a trace of its moment.
 *
 * Windows wait until they fill the lanes of a transform. Lane i always holds
 * channel i % channels, and the lanes' tallies are joined at the end. */
#include "fft.h"
#include "stream.h"

enum {
    WINDOW = 1024,
    HALF = WINDOW / 2,
    BINS = HALF + 1,
    BAND_BINS = 8,
    MAX_BANDS = BINS / BAND_BINS,
    /* One window in this many gives the usual level. At ordinary rates, those
     * are most of the transforms. */
    USUAL_LEVEL_STRIDE = 8,
    ORDINARY_STRIDE = 16,
    LOWEST_DB = -160,
    HIGHEST_DB = 20,
    LEVELS = HIGHEST_DB - LOWEST_DB + 1,
    DIFFERENCES = 4,
    SUMS = 16, /* of a channel, kept apart so that their loop vectorises */
    ROW = WINDOW + 16, /* or all rows would share their places in the cache */

    ABOVE_WIND_HZ = 1000,
    UPPER_AUDIBLE_HZ = 5000,
    TREBLE_HZ = 14000,
    NEAR_HZ = 24000,
    FAR_HZ = 25000,
};

static const float STANDS_OUT = 20; /* which hiss does not reach by chance */

/* Shares of the energy. */
static const double CLEARED_SHARE = 0.01, SPUR_SHARE = 0.01;
static const float TRACE_SHARE = 0.001f;
static const double LEVEL_SHARE = 0.2; /* whose loss lowers the level by 1 dB */
static const double SHORT_SHARE = 0.05; /* of a clip too short to have hiss */

/* Mean squares: -90, -70 and -45 dB of full scale. */
static const double VERY_FAINT = 1e-9, FAINT = 1e-7, LOUD = 3.16227766e-5;

/* Arrays of bands have one more place, for all of the bands together. */
typedef struct {
    Vector energy[MAX_BANDS + 1];
    Vector treble[MAX_BANDS]; /* if each only went on from the sound below */
    Vector upper_audible;
} Bands;

/* Sums of squares over half a window: of samples, and of their differences. */
typedef struct {
    float whole, high;
} Squares;

struct mlw_ultrasound_meter {
    int sample_rate_hz, channels, first_bin, bands;
    bool is_high_rate, has_ended;
    double edge_gain; /* of a fourth difference's energy, at `first_bin` */
    float *window;
    Complex *roots, *half_roots;

    float *held; /* interleaved, as it came */
    int held_samples;
    Squares first_half[MAX_CHANNELS];
    float *rows; /* windowed, and waiting for the transform */
    int row_count;
    bool gives_usual_level[LANES];
    FftBuffers buffers;

    uint64_t samples, windows;
    double total;
    double (*spectrum)[LANES];
    Vector *events;                   /* the strongest in each band */
    uint64_t (*level_counts)[LEVELS]; /* (channel, band) */
};

typedef mlw_ultrasound_meter Meter;

/* The first that is past the window's leakage. */
static int first_bin_at(int sample_rate_hz)
{
    return (MLW_CODED_BAND_HZ * WINDOW - 1) / sample_rate_hz + 2;
}

static int bands_at(int sample_rate_hz)
{
    return larger(0, (BINS - first_bin_at(sample_rate_hz)) / BAND_BINS);
}

bool mlw_band_depends_on_sound(int sample_rate_hz)
{
    return sample_rate_hz > 0 && sample_rate_hz <= MAX_RATE_HZ &&
           bands_at(sample_rate_hz);
}

static void *take_zeroed(Arena *arena, size_t bytes)
{
    void *memory = arena_take(arena, 0, bytes);

    return memory ? memset(memory, 0, bytes) : NULL;
}

static void lay_out(Meter *meter, int sample_rate_hz, int channels,
                    Arena *arena)
{
    size_t bands = (size_t)bands_at(sample_rate_hz) + 1;

    meter->window = TAKE(arena, float, WINDOW);
    meter->roots = TAKE(arena, Complex, WINDOW);
    meter->half_roots = TAKE(arena, Complex, HALF);
    meter->buffers.values = TAKE(arena, Lanes, HALF);
    meter->buffers.spare = TAKE(arena, Lanes, HALF);
    meter->rows = TAKE(arena, float, LANES *ROW);
    meter->held = take_zeroed(arena, sizeof(float[WINDOW]) * channels);
    meter->spectrum = take_zeroed(arena, BINS * sizeof *meter->spectrum);
    meter->events = take_zeroed(arena, bands * sizeof(Vector));
    meter->level_counts =
        take_zeroed(arena, channels * bands * sizeof *meter->level_counts);
}

static int check_format(int sample_rate_hz, int channels)
{
    if (sample_rate_hz < MIN_RATE_HZ || sample_rate_hz > MAX_FULL_BAND_RATE_HZ)
        return MLW_ERROR_SAMPLE_RATE;
    return channels < 1 || channels > MAX_CHANNELS ? MLW_ERROR_CHANNELS
                                                   : MLW_OK;
}

size_t mlw_ultrasound_meter_size(int sample_rate_hz, int channels)
{
    Arena arena = {NULL, 0};
    Meter meter;

    if (check_format(sample_rate_hz, channels))
        return 0;

    (void)TAKE(&arena, Meter, 1);
    lay_out(&meter, sample_rate_hz, channels, &arena);
    return arena_size(&arena);
}

int mlw_ultrasound_meter_setup(mlw_ultrasound_meter **result,
                               int sample_rate_hz, int channels, void *memory,
                               size_t size)
{
    int status =
        result ? check_format(sample_rate_hz, channels) : MLW_ERROR_ARGUMENT;

    if (status)
        return status;
    if (!memory || size < mlw_ultrasound_meter_size(sample_rate_hz, channels))
        return MLW_ERROR_MEMORY;

    Arena arena = arena_in(memory);
    Meter *meter = *result = TAKE(&arena, Meter, 1);
    int first_bin = first_bin_at(sample_rate_hz);

    *meter = (Meter){
        .sample_rate_hz = sample_rate_hz,
        .channels = channels,
        .first_bin = first_bin,
        .bands = bands_at(sample_rate_hz),
        .is_high_rate = sample_rate_hz > MLW_MAX_ORDINARY_RATE_HZ,
        .edge_gain = pow(2 - 2 * cos(2 * PI * first_bin / WINDOW), DIFFERENCES),
        .held_samples = HALF, /* centres the first window on 0 */
    };
    lay_out(meter, sample_rate_hz, channels, &arena);
    mlw_fft_roots(WINDOW, meter->roots);
    mlw_fft_roots(HALF, meter->half_roots);

    /* A Hann window, scaled so that the bins add up to the mean square. */
    double scale = sqrt(2.0 / WINDOW / (3.0 / 8 * (WINDOW - 1)));

    for (int i = 0; i < WINDOW; i++)
        meter->window[i] = (float)(scale * pow(sin(PI * i / (WINDOW - 1)), 2));
    return MLW_OK;
}

/* A real transform is a complex one of half the size, on even and odd samples,
 * whose two spectra are then parted and joined. */
INLINE Vector *power_spectra(Meter *meter)
{
    to_lanes(meter->rows, ROW, meter->row_count, WINDOW,
             (Vector *)meter->buffers.values);
    mlw_fft(HALF, meter->half_roots, &meter->buffers);

    const Lanes *both = meter->buffers.values;
    Vector *power = (Vector *)meter->buffers.spare;

    for (int bin = 0; bin <= HALF / 2; bin++) {
        Complex root = meter->roots[bin];
        const Lanes *mirrored = both + (HALF - bin) % HALF;

        EACH_LANE(lane) {
            Complex a = get(both + bin, lane);
            Complex b = conjugate(get(mirrored, lane));
            Complex even = add(a, b);
            Complex odd = times(times_i(sub(b, a)), root);

            power[bin][lane] = 0.25f * power_of(add(even, odd));
            power[HALF - bin][lane] = 0.25f * power_of(sub(even, odd));
        }
    }
    return power;
}

INLINE void sum_bins(Vector *power, int from, int to, float *sums)
{
    Vector sum = {0};

    for (int bin = from; bin < to; bin++)
        EACH_LANE(lane)
            sum[lane] += power[bin][lane];
    memcpy(sums, sum, sizeof sum);
}

static int bin_at(const Meter *meter, int hz)
{
    return smaller(hz * WINDOW / meter->sample_rate_hz, BINS);
}

INLINE void find_bands(const Meter *meter, Vector *power, Bands *bands)
{
    int treble = bin_at(meter, TREBLE_HZ), near = bin_at(meter, NEAR_HZ);
    int edge = bin_at(meter, MLW_CODED_BAND_HZ);
    Vector audible, nearer;

    sum_bins(power, bin_at(meter, UPPER_AUDIBLE_HZ), edge,
             bands->upper_audible);
    sum_bins(power, treble, edge, audible);
    sum_bins(power, edge, near, nearer);
    EACH_LANE(lane) {
        audible[lane] *= (float)BAND_BINS / (float)(edge - treble);
        nearer[lane] *= (float)BAND_BINS / (float)(near - edge);
        nearer[lane] = bound(nearer[lane], 0, audible[lane]);
    }

    for (int band = 0; band < meter->bands; band++) {
        int from = meter->first_bin + band * BAND_BINS;
        int to = band + 1 < meter->bands ? from + BAND_BINS : BINS;
        bool is_far = from * meter->sample_rate_hz > FAR_HZ * WINDOW;

        sum_bins(power, from, to, bands->energy[band]);
        memcpy(bands->treble[band], is_far ? nearer : audible, sizeof(Vector));
    }
    sum_bins(bands->energy, 0, meter->bands, bands->energy[meter->bands]);
}

static uint64_t *level_counts_of(const Meter *meter, int channel, int band)
{
    return meter->level_counts[channel * (meter->bands + 1) + band];
}

static void count_levels(Meter *meter, const Bands *bands, int lane)
{
    for (int band = 0; band <= meter->bands; band++) {
        float level = bands->energy[band][lane];
        float db = ceilf(DB_PER_OCTAVE * quick_log2(level));
        int place = (int)bound(db, LOWEST_DB, HIGHEST_DB) - LOWEST_DB;

        /* Digital silence says nothing of the hiss. */
        if (level)
            level_counts_of(meter, lane % meter->channels, band)[place]++;
    }
}

VECTORISED static void measure_rows(Meter *meter)
{
    Vector *power = power_spectra(meter);
    Vector totals, above_wind;
    Bands bands;

    sum_bins(power, 0, BINS, totals);
    for (int lane = 0; lane < meter->row_count; lane++)
        if (isfinite(totals[lane]))
            meter->total += totals[lane];
        else
            for (int bin = 0; bin < BINS; bin++)
                power[bin][lane] = 0;

    for (int bin = 0; bin < BINS; bin++)
        EACH_LANE(lane)
            meter->spectrum[bin][lane] += power[bin][lane];

    find_bands(meter, power, &bands);
    sum_bins(power, bin_at(meter, ABOVE_WIND_HZ), BINS, above_wind);
    for (int band = 0; band <= meter->bands; band++) {
        bool is_all = band == meter->bands;
        const float *below = is_all ? bands.upper_audible : bands.treble[band];
        float margin = is_all ? 1 : STANDS_OUT, *events = meter->events[band];
        bool is_near = !is_all && meter->first_bin + band * BAND_BINS <
                                      bin_at(meter, NEAR_HZ);
        float least_share = is_near ? TRACE_SHARE : 0;

        EACH_LANE(lane) {
            float level = bands.energy[band][lane];
            float apart = level > margin * below[lane] ? level : 0;

            apart = level > least_share * above_wind[lane] ? apart : 0;
            events[lane] = apart > events[lane] ? apart : events[lane];
        }
    }

    for (int lane = 0; lane < meter->row_count; lane++)
        if (meter->gives_usual_level[lane])
            count_levels(meter, &bands, lane);
    meter->row_count = 0;
}

INLINE void sum_squares(const float *audio, const int channels, Squares *out)
{
    float wholes[SUMS * MAX_CHANNELS], highs[SUMS * MAX_CHANNELS];
    int span = SUMS * channels;

    for (int i = 0; i < span; i++)
        wholes[i] = highs[i] = 0;

    for (const float *x = audio; x < audio + HALF * channels; x += span)
        for (int i = 0; i < span; i++) {
            float difference = x[i] + x[i - 4 * channels] -
                               4 * (x[i - channels] + x[i - 3 * channels]) +
                               6 * x[i - 2 * channels];

            wholes[i] += x[i] * x[i];
            highs[i] += difference * difference;
        }

    for (span /= 2; span >= channels; span /= 2)
        for (int i = 0; i < span; i++) {
            wholes[i] += wholes[span + i];
            highs[i] += highs[span + i];
        }

    for (int i = 0; i < channels; i++)
        out[i] = (Squares){wholes[i], highs[i]};
}

/* At ordinary rates, nearly every window is cleared without a transform. The
 * fourth difference weights a spectrum by (2 - 2 cos w)^4. Scaled to 1 where
 * the coded band ends, that bounds the energy above there. */
INLINE bool is_clear(Meter *meter, const int channels, double *energy)
{
    Squares second_half[MAX_CHANNELS];
    bool are_all_clear = true;

    sum_squares(meter->held + HALF * channels, channels, second_half);
    for (int i = 0; i < channels; i++) {
        float whole = meter->first_half[i].whole + second_half[i].whole;
        float high = meter->first_half[i].high + second_half[i].high;

        are_all_clear &=
            isfinite(whole) && high <= CLEARED_SHARE * meter->edge_gain * whole;
        *energy += whole / WINDOW;
        meter->first_half[i] = second_half[i];
    }
    return are_all_clear;
}

INLINE void apply_window(const float *restrict window,
                         const float *restrict audio, const int channels,
                         float *restrict rows)
{
    for (int i = 0; i < WINDOW; i++)
        for (int channel = 0; channel < channels; channel++)
            rows[channel * ROW + i] = audio[i * channels + channel] * window[i];
}

INLINE void take_window_of(Meter *meter, const int channels)
{
    bool gives_usual_level = meter->is_high_rate
                                 ? meter->windows % USUAL_LEVEL_STRIDE == 1
                                 : meter->windows % ORDINARY_STRIDE == 2;
    double energy = 0;

    meter->windows++;
    if (!meter->is_high_rate && is_clear(meter, channels, &energy) &&
        !gives_usual_level) {
        meter->total += energy;
        return;
    }

    apply_window(meter->window, meter->held, channels,
                 meter->rows + meter->row_count * ROW);
    for (int i = 0; i < channels; i++)
        meter->gives_usual_level[meter->row_count++] = gives_usual_level;
    if (meter->row_count + channels > LANES)
        measure_rows(meter);
}

/* The usual strides are constants, so that their loops vectorise. */
VECTORISED static void take_window(Meter *meter)
{
    if (meter->channels == 1)
        take_window_of(meter, 1);
    else if (meter->channels == 2)
        take_window_of(meter, 2);
    else
        take_window_of(meter, meter->channels);
}

/* Take `samples` of `audio`, or of silence if that is NULL. Windows overlap by
 * half, or a brief call could hide where two of them meet. */
static void take(Meter *meter, const float *audio, size_t samples)
{
    size_t channels = (size_t)meter->channels;

    while (samples) {
        size_t room = (size_t)(WINDOW - meter->held_samples);
        size_t count = samples < room ? samples : room;
        float *end = meter->held + meter->held_samples * channels;

        if (audio) {
            memcpy(end, audio, count * channels * sizeof *end);
            audio += count * channels;
        } else {
            memset(end, 0, count * channels * sizeof *end);
        }

        samples -= count;
        meter->held_samples += (int)count;
        if (count == room) {
            take_window(meter);
            memcpy(meter->held, meter->held + HALF * channels,
                   HALF * channels * sizeof *end);
            meter->held_samples = HALF;
        }
    }
}

int mlw_ultrasound_meter_push(mlw_ultrasound_meter *meter, const float *audio,
                              size_t samples)
{
    if (!meter || (samples && !audio))
        return MLW_ERROR_ARGUMENT;
    if (meter->has_ended)
        return MLW_ERROR_ENDED;

    meter->samples += samples;
    if (meter->bands)
        take(meter, audio, samples);
    return MLW_OK;
}

static double usual_level(const uint64_t *counts, double quantile)
{
    uint64_t all = 0, below = counts[0];
    int level = 0;

    for (int i = 0; i < LEVELS; i++)
        all += counts[i];
    while ((double)below < quantile * (double)all)
        below += counts[++level];
    return pow(10, (LOWEST_DB + level) / 10.0);
}

static bool has_event(const Meter *meter, int lane)
{
    /* Noise-shaped dither, which ordinary rates often have, lies between. */
    double least = meter->is_high_rate ? VERY_FAINT : FAINT;

    /* Together the bands vary too little by chance to need the median, which a
     * long trill would raise. */
    for (int band = 0; band <= meter->bands; band++) {
        double usual =
            usual_level(level_counts_of(meter, lane % meter->channels, band),
                        band < meter->bands ? 0.5 : 0.25);

        if (meter->events[band][lane] > fmax(least, STANDS_OUT * usual))
            return true;
    }
    return false;
}

static bool has_steady_sound(const Meter *meter, const Bands *mean, int channel,
                             double share)
{
    double spur =
        fmin(FAINT, SPUR_SHARE * meter->total / (double)meter->windows);
    double all = mean->energy[meter->bands][channel], apart = 0;

    for (int band = 0; band < meter->bands; band++) {
        double level = mean->energy[band][channel];
        double beside =
            fmax(band >= 2 ? mean->energy[band - 2][channel] : 0,
                 band + 2 < meter->bands ? mean->energy[band + 2][channel] : 0);

        if (level <= STANDS_OUT / 2 * mean->treble[band][channel])
            continue;
        if (share > LEVEL_SHARE || level > fmax(STANDS_OUT * beside, spur))
            return true;
        apart += level;
    }
    return (share > LEVEL_SHARE && all > FAINT) ||
           (all > mean->upper_audible[channel] ? all : apart) > LOUD;
}

/* Put each channel's mean spectrum in its first lane. Return the sum of all the
 * energy above the coded band. */
static double find_means(const Meter *meter, Vector *means)
{
    double high = 0;

    memset(means, 0, BINS * sizeof *means);
    for (int bin = 0; bin < BINS; bin++)
        for (int lane = 0; lane < LANES; lane++) {
            double energy = meter->spectrum[bin][lane];

            means[bin][lane % meter->channels] +=
                (float)(energy / (double)meter->windows);
            high += bin >= meter->first_bin ? energy : 0;
        }
    return high;
}

double mlw_ultrasound_meter_finish(mlw_ultrasound_meter *meter)
{
    if (!meter || !meter->bands)
        return 0;

    if (!meter->has_ended) {
        take(meter, NULL, WINDOW - 1);
        measure_rows(meter);
        meter->has_ended = true;
    }

    Vector *means = (Vector *)meter->buffers.spare;
    double high = find_means(meter, means);
    double share = high ? high / meter->total : 0;
    Bands mean;

    if (meter->samples <= WINDOW)
        return share > SHORT_SHARE ? share : 0;

    find_bands(meter, means, &mean);
    for (int lane = 0; lane < LANES; lane++)
        if (has_event(meter, lane) ||
            (lane < meter->channels &&
             has_steady_sound(meter, &mean, lane, share)))
            return share;
    return 0;
}
