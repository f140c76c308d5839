/* An idle room is sound that is steady, noise-like and not loud.
 *
 * The encoder keeps the mean spectrum of the current stretch, and tests each
 * frame against it: the likelihood that both are noise of one power in each
 * band. A frame that fails starts a new stretch, and is coded. Since the test
 * is of the very frame that is about to be coded, the start of a word is never
 * clipped. Once a stretch has lasted a while, its band powers are sent now and
 * then in place of the packets, and the decoder fills them with random signs.
 */
#include "dtx.h"

enum {
    MEAN_FRAMES = 25, /* that the spectrum is a mean of, at most */
    MOST_FRAMES = 10000,

    /* A tone stands out from the bins this far on either side, above hum. */
    TONE_REACH = 4,
    LOWEST_TONE_BIN = 8,

    /* A band's byte is its power in steps of 1.5 dB, and 0 is silence. */
    POWER_STEPS_AN_OCTAVE = 2,
    FULL_SCALE_BYTE = 128,
};

static const float SILENT_POWER = 0x1p-64f;
static const float FREE_CHANGE = 1.5f; /* of a band's power; rooms waver */
static const float LEAST_SURPRISE = 6;
static const float SURPRISE_A_BAND = 0.35f;
static const float TONE_OVER_NOISE = 8;

/* Of full scale: -50 and -25 dB. */
static const float QUIET_POWER = 1e-5f;
static const float LOUD_POWER = 3.2e-3f;

/* How long a stretch must last: if it is quiet; if not; and if it is a hum. */
static const double QUIET_S = 0.12;
static const double NOISY_S = 0.24;
static const double HUM_S = 1;

static int count_bands(const Bands *step, int bins)
{
    return step->below[bins - 1] + 1;
}

static int band_end(const Bands *step, int band, int bins)
{
    return smaller(step->centres[band + 1], bins);
}

/* The logarithm of a likelihood ratio, for one bin of a band. */
static float surprise(float mean, float power, float frames)
{
    float ratio = bound(mean, power / FREE_CHANGE, power * FREE_CHANGE) / mean;
    float pooled = (frames + ratio) / (frames + 1);

    return ((frames + 1) * logf(pooled) - logf(ratio)) / 2;
}

static bool goes_on(const Steadiness *steady, const Bands *step,
                    const mlw_stream *stream, const float *values)
{
    int bins = bins_of(stream);
    int bands = count_bands(step, bins);
    float frames = (float)smaller(steady->frames, MEAN_FRAMES);

    for (int first = 0; first < stream->channels * bins; first += bins) {
        float total = 0;

        for (int band = 0; band < bands; band++) {
            int end = band_end(step, band, bins);
            float mean = SILENT_POWER;
            float power = SILENT_POWER;

            for (int bin = first + step->centres[band]; bin < first + end;
                 bin++) {
                mean += steady->powers[bin];
                power += values[bin] * values[bin];
            }
            total += (float)(end - step->centres[band]) *
                     surprise(mean, power, frames);
        }

        if (!(total < LEAST_SURPRISE + SURPRISE_A_BAND * (float)bands))
            return false;
    }
    return true;
}

static void follow_frame(Steadiness *steady, const Bands *step,
                         const mlw_stream *stream, const float *values,
                         const int16_t *records)
{
    int count = stream->channels * bins_of(stream);
    bool voiced = false;

    if (!steady->frames || !goes_on(steady, step, stream, values)) {
        steady->frames = steady->voiced_frames = 0;
        memset(steady->powers, 0, count * sizeof(float));
    }

    for (int channel = 0; channel < stream->channels;
         channel++, records += RECORD) {
        voiced |= records[R_PITCH] > 0;
        steady->angles[channel / 2] = (uint8_t)(records[R_ANGLE] % TURN);
    }

    if (steady->frames < MOST_FRAMES) {
        steady->frames++;
        steady->voiced_frames += voiced;
    }

    float rate = 1 / (float)smaller(steady->frames, MEAN_FRAMES);

    for (int i = 0; i < count; i++)
        steady->powers[i] +=
            (values[i] * values[i] + SILENT_POWER - steady->powers[i]) * rate;
}

static bool has_tone(const float *powers, int bins)
{
    for (int bin = LOWEST_TONE_BIN; bin < bins - TONE_REACH - 1; bin++) {
        const float *under = powers + bin - TONE_REACH;
        const float *over = powers + bin + TONE_REACH;

        if (powers[bin] >
            TONE_OVER_NOISE * (under[-1] + under[0] + over[0] + over[1]) / 4)
            return true;
    }
    return false;
}

bool mlw_dtx_follow(Steadiness *steady, const Bands *step,
                    const mlw_stream *stream, const Analysis *analysis)
{
    int channels = stream->channels;
    int bins = bins_of(stream);

    for (int row = 0; row < packet_rows(stream); row += channels)
        follow_frame(steady, step, stream, analysis->bins + row * bins,
                     analysis->records + row * RECORD);

    int earlier_frames = steady->frames - stream->packet_frames + 1;
    double steady_s =
        (double)earlier_frames * stream->frame_samples / stream->sample_rate_hz;
    bool is_tonal = 2 * steady->voiced_frames > steady->frames;
    float power = 0;

    for (int i = 0; i < channels * bins; i++)
        power += steady->powers[i] / (float)channels;
    for (int channel = 0; channel < channels; channel++)
        is_tonal |= has_tone(steady->powers + channel * bins, bins);

    if (power < QUIET_POWER)
        return steady_s >= (is_tonal ? HUM_S : QUIET_S);
    return power < LOUD_POWER && !is_tonal && steady_s >= NOISY_S;
}

int mlw_description_bytes(const Bands *step, const mlw_stream *stream)
{
    return stream->channels / 2 +
           stream->channels * count_bands(step, bins_of(stream));
}

void mlw_describe_room(const Steadiness *steady, const Bands *step,
                       const mlw_stream *stream, uint8_t *out)
{
    int bins = bins_of(stream);

    for (int pair = 0; pair < stream->channels / 2; pair++)
        *out++ = steady->angles[pair];

    for (int channel = 0; channel < stream->channels; channel++)
        for (int band = 0; band < count_bands(step, bins); band++) {
            int first = step->centres[band];
            int end = band_end(step, band, bins);
            float power = 0;

            for (int bin = first; bin < end; bin++)
                power +=
                    steady->powers[channel * bins + bin] / (float)(end - first);
            *out++ = (uint8_t)bound(POWER_STEPS_AN_OCTAVE * log2f(power) +
                                        FULL_SCALE_BYTE + 0.5f,
                                    0, FULL_SCALE_BYTE);
        }
}

void mlw_make_comfort_noise(const uint8_t *description, const Bands *step,
                            const mlw_stream *stream, uint64_t frame,
                            float *out, int16_t *records)
{
    const uint8_t *powers = description + stream->channels / 2;
    int bins = bins_of(stream);

    memset(records, 0, stream->channels * RECORD * sizeof *records);
    for (int channel = 0; channel < stream->channels; channel++) {
        uint32_t seed = noise_seed(frame, channel);

        records[R_LEVEL] = LEVEL_ZERO;
        records[R_CEILING] = MAX_CEILING;
        if ((channel | 1) < stream->channels)
            records[R_ANGLE] = description[channel / 2] % TURN;

        for (int band = 0; band < count_bands(step, bins); band++, powers++) {
            float steps =
                (float)(smaller(*powers, FULL_SCALE_BYTE) - FULL_SCALE_BYTE);
            float amplitude =
                *powers ? exp2f(steps / (2 * POWER_STEPS_AN_OCTAVE)) : 0;

            for (int bin = step->centres[band];
                 bin < band_end(step, band, bins); bin++)
                out[bin] = amplitude * noise_sign(seed, bin);
        }

        out += bins;
        records += RECORD;
    }
}
