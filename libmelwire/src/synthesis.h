/* From bins to audio. */
#pragma once

#include "stereo.h"
#include "transform.h"

typedef struct {
    Transform transform;
    float *overlap;    /* (channel, hop), owed to the next block */
    float *correction; /* (channel, quarter), likewise */
    PairSynthesis pairs[MAX_PAIRS];
    int ceiling;
} Synthesiser;

/* One packet's, by row. */
typedef struct {
    TransformWork work;
    const int16_t *records;
    const float *controls; /* NULL leaves the temporal envelope as it comes */
    float *bins, *blocks;
} Synthesis;

void mlw_synthesiser_lay_out(Synthesiser *synthesiser, const mlw_model *model,
                             int hop, int channels, Arena *arena);
void mlw_synthesiser_reset(Synthesiser *synthesiser);
void mlw_synthesis_lay_out(Synthesis *synthesis, int hop, int channels,
                           int frames, Arena *arena);

/* Each frame finishes a block of `audio`. */
void mlw_synthesise(Synthesiser *synthesiser, int frames, Synthesis *synthesis,
                    float *audio);
