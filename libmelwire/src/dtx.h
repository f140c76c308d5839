/* Discontinuous transmission: knowing when a room is idle. */
#pragma once

#include "analysis.h"
#include "periodicity.h"

/* In the order of the bytes that they deserve. */
typedef enum {
    IDLE,   /* comfort noise can stand for it */
    MURMUR, /* it is close to the room, or may turn out to be the room */
    SOUND,
} Activity;

/* The running mean of some frames. */
typedef struct {
    float *powers; /* (channel, bin) */
    Correlation correlation;
    int frames; /* 0 if there is none */
    uint8_t angles[MAX_PAIRS];
} MeanSpectrum;

typedef struct {
    Correlator correlator;
    float *powers, *recent_powers; /* of the last frame, and the last few */
    MeanSpectrum room;
    MeanSpectrum stretch; /* of steady sound, which may become the room */
    int heard_frames;
    int hangover_frames; /* that are still to be coded in full */
} Dtx;

void mlw_dtx_lay_out(Dtx *dtx, const mlw_stream *stream, Arena *arena);

/* Follow an analysed packet, and return the most active of its frames. */
Activity mlw_dtx_follow(Dtx *dtx, const mlw_stream *stream,
                        const Analysis *analysis);
