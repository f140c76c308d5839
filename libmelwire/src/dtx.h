/* Discontinuous transmission: knowing an idle room, describing it, and making
 * its comfort noise. docs/packets.md specifies the description. */
#pragma once

#include "analysis.h"
#include "stream.h"

enum {
    MAX_DESCRIPTION_BYTES = MAX_PAIRS + MAX_CHANNELS * STEP
};

/* The stretch of steady sound that ends with the last frame. */
typedef struct {
    float *powers; /* (channel, bin): its mean spectrum */
    int frames, voiced_frames;
    uint8_t angles[MAX_PAIRS];
} Steadiness;

/* Follow an analysed packet, and return whether all of it is an idle room. */
bool mlw_dtx_follow(Steadiness *steady, const Bands *step,
                    const mlw_stream *stream, const Analysis *analysis);

int mlw_description_bytes(const Bands *step, const mlw_stream *stream);
void mlw_describe_room(const Steadiness *steady, const Bands *step,
                       const mlw_stream *stream, uint8_t *description);

/* Give the bins and the records of every channel of one frame. */
void mlw_make_comfort_noise(const uint8_t *description, const Bands *step,
                            const mlw_stream *stream, uint64_t frame,
                            float *bins, int16_t *records);
