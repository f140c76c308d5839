/* Telling ultrasound from the hiss and the overtones that most recordings have
 * above 20 kHz. The rules are those of the Python package's ultrasound.py, and
 * the tests hold both to the same cases.
 *
 * Hiss is steady and smooth, and overtones are no stronger than the treble just
 * below them. So these count: a call, where a band rises over both its own
 * usual level and that treble; a click, where all the bands together rise, and
 * outweigh the upper audible range; a steady sound that is stronger than the
 * treble, and narrow or loud; a loud one that outweighs the upper audible
 * range; and anything so large that the level would drop without it. */
#include "ultrasound.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "melwire.h"

enum {
    WINDOW = 1024,
    BINS = WINDOW / 2 + 1,
    BAND_BINS = 8,
    MAX_BANDS = BINS / BAND_BINS,
    USUAL_LEVEL_STRIDE = 8, /* one window in this many gives the usual level */
    LOWEST_DB = -160,
    HIGHEST_DB = 20,
    LEVELS = HIGHEST_DB - LOWEST_DB + 1,
    DIFFERENCES = 4,

    UPPER_AUDIBLE_HZ = 5000,
    TREBLE_HZ = 14000,
    NEAR_HZ = 24000,
    FAR_HZ = 25000,
};

static const double PI = 3.14159265358979323846;
static const double STANDS_OUT = 20; /* which hiss does not reach by chance */

/* Shares of the energy. */
static const double CLEARED_SHARE = 0.01, SPUR_SHARE = 0.01;
static const double LEVEL_SHARE = 0.2; /* whose loss lowers the level by 1 dB */
static const double SHORT_SHARE = 0.05; /* of a clip too short to have hiss */

/* Mean squares: -90, -70 and -45 dB of full scale. */
static const double VERY_FAINT = 1e-9, FAINT = 1e-7, LOUD = 3.16227766e-5;

/* Arrays of bands have one more place, for all of the bands together. */
typedef struct {
    float held[WINDOW];
    double spectrum[BINS];
    double events[MAX_BANDS + 1];
    uint64_t level_counts[MAX_BANDS + 1][LEVELS];
} Channel;

typedef struct {
    double energy[MAX_BANDS + 1];
    double treble[MAX_BANDS]; /* if each only went on from the sound below */
    double upper_audible;
} Bands;

struct UltrasoundMeter {
    int sample_rate_hz, channel_count, first_bin, bands, held_samples;
    bool is_high_rate;
    uint64_t samples, windows;
    double total;
    float window[WINDOW], cosines[WINDOW / 2], sines[WINDOW / 2];
    Channel channels[];
};

/* The first that is past the window's leakage. */
static int first_bin_at(int sample_rate_hz)
{
    return (CODED_BAND_HZ * WINDOW + sample_rate_hz - 1) / sample_rate_hz + 1;
}

bool band_depends_on_sound(int sample_rate_hz)
{
    return sample_rate_hz > 0 && sample_rate_hz <= MAX_NARROW_RATE_HZ &&
           first_bin_at(sample_rate_hz) + BAND_BINS < BINS;
}

UltrasoundMeter *ultrasound_meter(int sample_rate_hz, int channels)
{
    UltrasoundMeter *meter =
        calloc(1, sizeof *meter + (size_t)channels * sizeof(Channel));

    if (!meter)
        return NULL;

    meter->sample_rate_hz = sample_rate_hz;
    meter->channel_count = channels;
    meter->first_bin = first_bin_at(sample_rate_hz);
    meter->bands = (BINS - meter->first_bin) / BAND_BINS;
    meter->is_high_rate = sample_rate_hz > MAX_ORDINARY_RATE_HZ;
    meter->held_samples = WINDOW / 2; /* centres the first window on 0 */

    /* A Hann window, scaled so that the bins add up to the mean square. */
    double scale = sqrt(2.0 / WINDOW / (3.0 / 8 * (WINDOW - 1)));

    for (int i = 0; i < WINDOW; i++)
        meter->window[i] = (float)(scale * pow(sin(PI * i / (WINDOW - 1)), 2));
    for (int i = 0; i < WINDOW / 2; i++) {
        meter->cosines[i] = (float)cos(2 * PI * i / WINDOW);
        meter->sines[i] = (float)sin(2 * PI * i / WINDOW);
    }
    return meter;
}

/* A radix-2 FFT, which decimates in frequency and so ends in the order of
 * reversed bits. */
static void power_spectrum(const UltrasoundMeter *meter, const float *samples,
                           double *power)
{
    float re[WINDOW], im[WINDOW] = {0};

    for (int i = 0; i < WINDOW; i++)
        re[i] = samples[i] * meter->window[i];

    for (int half = WINDOW / 2, step = 1; half; half /= 2, step *= 2)
        for (int first = 0; first < WINDOW; first += 2 * half)
            for (int i = 0; i < half; i++) {
                int low = first + i, high = low + half;
                float x = re[low] - re[high], y = im[low] - im[high];

                re[low] += re[high];
                im[low] += im[high];
                re[high] =
                    x * meter->cosines[i * step] + y * meter->sines[i * step];
                im[high] =
                    y * meter->cosines[i * step] - x * meter->sines[i * step];
            }

    for (int bin = 0, at = 0; bin < BINS; bin++) {
        int bit = WINDOW / 2;

        power[bin] = (double)re[at] * re[at] + (double)im[at] * im[at];
        for (; at & bit; bit /= 2)
            at ^= bit;
        at |= bit;
    }
}

static double sum_of(const double *values, int from, int to)
{
    double sum = 0;

    for (int i = from; i < to; i++)
        sum += values[i];
    return sum;
}

static int bin_at(const UltrasoundMeter *meter, int hz)
{
    int bin = hz * WINDOW / meter->sample_rate_hz;

    return bin < BINS ? bin : BINS;
}

static Bands bands_of(const UltrasoundMeter *meter, const double *power)
{
    int treble = bin_at(meter, TREBLE_HZ), edge = bin_at(meter, CODED_BAND_HZ);
    int near = bin_at(meter, NEAR_HZ);
    double audible = sum_of(power, treble, edge) / (edge - treble);
    double nearer = sum_of(power, edge, near) / (near - edge);
    Bands bands = {.upper_audible =
                       sum_of(power, bin_at(meter, UPPER_AUDIBLE_HZ), edge)};

    for (int band = 0; band < meter->bands; band++) {
        int from = meter->first_bin + band * BAND_BINS;
        int to = band + 1 < meter->bands ? from + BAND_BINS : BINS;
        bool is_far = from * meter->sample_rate_hz > FAR_HZ * WINDOW;

        bands.energy[band] = sum_of(power, from, to);
        bands.energy[meter->bands] += bands.energy[band];
        bands.treble[band] =
            BAND_BINS * (is_far ? fmin(audible, nearer) : audible);
    }
    return bands;
}

/* At ordinary rates, nearly every window is cleared without a transform. Its
 * fourth difference weights its spectrum by (2 - 2 cos w)^4. Scaled to 1 where
 * the coded band ends, that bounds the energy above there. */
static bool is_clear(const UltrasoundMeter *meter, const float *samples,
                     double *energy)
{
    double edge = 2 - 2 * cos(2 * PI * meter->first_bin / WINDOW);
    float padded[WINDOW + 2 * DIFFERENCES] = {0}, *x = padded + DIFFERENCES;
    double whole = 0, high = 0;

    for (int i = 0; i < WINDOW; i++)
        x[i] = samples[i] * meter->window[i];

    for (int i = 0; i < WINDOW + DIFFERENCES; i++) {
        float difference =
            x[i] + x[i - 4] - 4 * (x[i - 1] + x[i - 3]) + 6 * x[i - 2];

        whole += x[i] * x[i];
        high += difference * difference;
    }

    *energy += whole * WINDOW / 2;
    return isfinite(whole) && high / pow(edge, 4) <= CLEARED_SHARE * whole;
}

static void measure_channel(UltrasoundMeter *meter, Channel *channel,
                            bool gives_usual_level)
{
    double power[BINS];

    power_spectrum(meter, channel->held, power);

    double total = sum_of(power, 0, BINS);

    if (!isfinite(total))
        return;

    meter->total += total;
    for (int bin = 0; bin < BINS; bin++)
        channel->spectrum[bin] += power[bin];

    Bands bands = bands_of(meter, power);

    for (int band = 0; band <= meter->bands; band++) {
        double level = bands.energy[band];

        if (level > (band < meter->bands ? STANDS_OUT * bands.treble[band]
                                         : bands.upper_audible))
            channel->events[band] = fmax(channel->events[band], level);

        /* Digital silence says nothing of the hiss. */
        if (gives_usual_level && level) {
            double db =
                fmax(LOWEST_DB, fmin(ceil(10 * log10(level)), HIGHEST_DB));

            channel->level_counts[band][(int)db - LOWEST_DB]++;
        }
    }
}

static void measure_window(UltrasoundMeter *meter)
{
    bool gives_usual_level = meter->windows++ % USUAL_LEVEL_STRIDE == 1;
    bool is_cleared = !meter->is_high_rate && !gives_usual_level;
    double energy = 0;

    for (int i = 0; is_cleared && i < meter->channel_count; i++)
        is_cleared = is_clear(meter, meter->channels[i].held, &energy);
    if (is_cleared)
        meter->total += energy;

    /* At high rates, windows overlap by half. */
    meter->held_samples = meter->is_high_rate ? WINDOW / 2 : 0;
    for (int i = 0; !is_cleared && i < meter->channel_count; i++) {
        float *held = meter->channels[i].held;

        measure_channel(meter, meter->channels + i, gives_usual_level);
        memcpy(held, held + WINDOW / 2, meter->held_samples * sizeof *held);
    }
}

void ultrasound_push(UltrasoundMeter *meter, const float *audio, size_t samples)
{
    meter->samples += samples;
    while (samples--) {
        for (int i = 0; i < meter->channel_count; i++)
            meter->channels[i].held[meter->held_samples] = *audio++;
        if (++meter->held_samples == WINDOW)
            measure_window(meter);
    }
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

static bool has_event(const UltrasoundMeter *meter, const Channel *channel)
{
    /* Noise-shaped dither, which ordinary rates often have, lies between. */
    double least = meter->is_high_rate ? VERY_FAINT : FAINT;

    /* Together the bands vary too little by chance to need the median, which a
     * long trill would raise. */
    for (int band = 0; band <= meter->bands; band++) {
        double usual = usual_level(channel->level_counts[band],
                                   band < meter->bands ? 0.5 : 0.25);

        if (channel->events[band] > fmax(least, STANDS_OUT * usual))
            return true;
    }
    return false;
}

static bool has_steady_sound(const UltrasoundMeter *meter,
                             const Channel *channel, double share)
{
    double windows = (double)meter->windows, mean[BINS], apart = 0;
    double spur = fmin(FAINT, SPUR_SHARE * meter->total / windows);

    for (int bin = 0; bin < BINS; bin++)
        mean[bin] = channel->spectrum[bin] / windows;

    Bands bands = bands_of(meter, mean);
    double all = bands.energy[meter->bands];

    for (int band = 0; band < meter->bands; band++) {
        double level = bands.energy[band];
        double beside =
            fmax(band >= 2 ? bands.energy[band - 2] : 0,
                 band + 2 < meter->bands ? bands.energy[band + 2] : 0);

        if (level <= STANDS_OUT / 2 * bands.treble[band])
            continue;
        if (share > LEVEL_SHARE || level > fmax(STANDS_OUT * beside, spur))
            return true;
        apart += level;
    }
    return (share > LEVEL_SHARE && all > FAINT) ||
           (all > bands.upper_audible ? all : apart) > LOUD;
}

double ultrasound_share(UltrasoundMeter *meter)
{
    static const float silence[MLW_MAX_CHANNELS];
    bool is_short = meter->samples <= WINDOW;
    double high = 0;

    for (int i = 1; i < WINDOW; i++)
        ultrasound_push(meter, silence, 1);
    for (int i = 0; i < meter->channel_count; i++)
        high += sum_of(meter->channels[i].spectrum, meter->first_bin, BINS);

    double share = high ? high / meter->total : 0;

    if (is_short)
        return share > SHORT_SHARE ? share : 0;

    for (int i = 0; i < meter->channel_count; i++)
        if (has_event(meter, meter->channels + i) ||
            has_steady_sound(meter, meter->channels + i, share))
            return share;
    return 0;
}
