/* The description of an idle room, and the noise that is made from it.
 * docs/format.md specifies both. */
#pragma once

#include "stream.h"

enum {
    MAX_ROOM_BANDS = 30,

    /* At a coarseness of c, 2^c bands share a byte. */
    MAX_COARSENESS = 3,
};

/* What a decoder knows of an idle room. */
typedef struct {
    uint8_t angles[MAX_PAIRS];
    uint8_t levels[MAX_CHANNELS][MAX_ROOM_BANDS];
} Room;

/* Return the end of the band that starts at bin `first`. The lowest bands are
 * single bins, so that rumble and hum stay as low as they were. */
INLINE int room_band_end(int first, int bins)
{
    return smaller(first + larger(1, first / 4), bins);
}

int mlw_description_bytes(const mlw_stream *stream, int coarseness);

/* `powers` is (channel, bin), and `angles` has one for each pair. */
void mlw_put_description(uint8_t *out, const mlw_stream *stream, int coarseness,
                         const float *powers, const uint8_t *angles);

/* Return false, and leave `room` alone, if no idle room is so loud. */
bool mlw_take_description(mlw_bytes description, const mlw_stream *stream,
                          int coarseness, Room *room);

/* Give the bins and the records of every channel of one frame. */
void mlw_make_comfort_noise(const Room *room, const mlw_stream *stream,
                            uint64_t frame, float *bins, int16_t *records);
