/* Packet loss concealment: the last spectrum with fresh signs, fading out. */
#pragma once

#include "coder.h"

/* What one channel's concealment goes on from. */
typedef struct {
    float bins[2][MAX_BINS]; /* of the last two frames */
    HeardRow heard[HEARD_FRAMES];
    float gains[FADE_FRAMES][STEP]; /* for this gap */
} PlcChannel;

typedef struct {
    PlcChannel *channels;
    bool has_sound; /* to go on from */
    bool in_gap;
} Plc;

/* The gain of a frame that is so far into a gap. */
float mlw_plc_fade(int lost_frames);

/* Note a packet that has been decoded to `bins`. */
void mlw_plc_follow(Plc *plc, const Coder *coder, const int16_t *records,
                    const float *bins);

/* Give the bins of every channel of one lost frame. */
void mlw_plc_make_bins(Plc *plc, const mlw_model *model,
                       const mlw_stream *stream, int lost_frames,
                       uint64_t frame, float *bins);
