/* A room is described by the mean power of the bins in each band, and played as
 * bins of that power with random signs. */
#include "comfort_noise.h"
#include "floats.h"
#include "raw_packet.h"

enum {
    /* A band's level is in steps of 1.5 dB, and 0 is silence. */
    LEVELS_AN_OCTAVE = 2, /* of power */
    FULL_SCALE_LEVEL = 128,
};

/* Of full scale: -15 dB. Comfort noise lasts, so damage must not be loud. */
static const float MOST_ROOM_POWER = 1 / 32.0f;

static int group_end(int first, int bins, int coarseness)
{
    for (int band = 0; band < 1 << coarseness; band++)
        first = room_band_end(first, bins);
    return first;
}

static float power_at(int level)
{
    return level ? exp2f((float)(level - FULL_SCALE_LEVEL) / LEVELS_AN_OCTAVE)
                 : 0;
}

int mlw_description_bytes(const mlw_stream *stream, int coarseness)
{
    int bins = bins_of(stream);
    int groups = 0;

    for (int bin = 0; bin < bins; bin = group_end(bin, bins, coarseness))
        groups++;
    return stream->channels / 2 + stream->channels * groups;
}

void mlw_put_description(uint8_t *out, const mlw_stream *stream, int coarseness,
                         const float *powers, const uint8_t *angles)
{
    int bins = bins_of(stream);

    for (int pair = 0; pair < stream->channels / 2; pair++)
        *out++ = angles[pair];

    for (int channel = 0; channel < stream->channels; channel++, powers += bins)
        for (int first = 0, end; first < bins; first = end) {
            float power = 0;

            end = group_end(first, bins, coarseness);
            for (int bin = first; bin < end; bin++)
                power += powers[bin] / (float)(end - first);
            *out++ = (uint8_t)bound(LEVELS_AN_OCTAVE * log2f(power) +
                                        FULL_SCALE_LEVEL + 0.5f,
                                    0, FULL_SCALE_LEVEL);
        }
}

bool mlw_take_description(mlw_bytes description, const mlw_stream *stream,
                          int coarseness, Room *room)
{
    int bins = bins_of(stream);
    Room taken = {0};
    size_t at = 0;
    float power = 0;

    for (int pair = 0; pair < stream->channels / 2; pair++)
        taken.angles[pair] = (uint8_t)(byte_or_zero(description, at++) % TURN);

    for (int channel = 0; channel < stream->channels; channel++)
        for (int band = 0, first = 0, level = 0; first < bins; band++) {
            int end = room_band_end(first, bins);

            if (band % (1 << coarseness) == 0)
                level = byte_or_zero(description, at++);
            taken.levels[channel][band] = (uint8_t)level;
            power += power_at(level) * (float)(end - first);
            first = end;
        }

    if (power > MOST_ROOM_POWER * (float)stream->channels)
        return false;

    *room = taken;
    return true;
}

void mlw_make_comfort_noise(const Room *room, const mlw_stream *stream,
                            uint64_t frame, float *out, int16_t *records)
{
    int bins = bins_of(stream);

    memset(records, 0, stream->channels * RECORD * sizeof *records);
    for (int channel = 0; channel < stream->channels; channel++) {
        uint32_t seed = noise_seed(frame, channel);

        records[R_LEVEL] = LEVEL_ZERO;
        records[R_CEILING] = MAX_CEILING;
        records[R_ANGLE] = room->angles[channel / 2];

        for (int band = 0, bin = 0; bin < bins; band++) {
            float amplitude = sqrtf(power_at(room->levels[channel][band]));

            for (int end = room_band_end(bin, bins); bin < end; bin++)
                out[bin] = amplitude * noise_sign(seed, bin);
        }

        out += bins;
        records += RECORD;
    }
}
