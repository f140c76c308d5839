/* From audio to all that an encoder needs of it. */
#pragma once

#include "peak.h"
#include "stereo.h"
#include "transform.h"

typedef struct {
    Transform transform;
    float *last_blocks;
    int last_ceiling;
    PairAnalysis pairs[MAX_PAIRS];
    Track tracks[MAX_CHANNELS];
    ImpactSearch impact_searches[MAX_CHANNELS];
    PeakSearch peak_searches[MAX_CHANNELS];
} Analyser;

/* One packet's, by row. */
typedef struct {
    TransformWork work;
    float *blocks;    /* with one frame more, first */
    int16_t *records; /* but for the gain and the latents */
    float *bins, *features;
} Analysis;

void mlw_analyser_lay_out(Analyser *analyser, const mlw_model *model, int hop,
                          int channels, Arena *arena);
void mlw_analyser_reset(Analyser *analyser);
void mlw_analysis_lay_out(Analysis *analysis, const mlw_model *model, int hop,
                          int channels, int frames, Arena *arena);

/* Return how many samples were not finite; they are taken as 0. */
int mlw_analyse(Analyser *analyser, int frames, const float *audio,
                Analysis *analysis);
