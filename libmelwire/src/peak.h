/* The peak tool. Frames come from the base layer alone, whose network smears a
 * lone tone over many bands. So where one steady peak holds nearly all of a
 * frame's power, the row states its place and height, and frames show it as it
 * is. The tool never changes audio. */
#pragma once

#include "bands.h"

typedef struct {
    float at; /* in bins, whose centres are at whole numbers */
    int steady_rows, place, loudness;
} PeakSearch;

typedef struct {
    const float *values; /* of the bins, at a stride of LANES */
    int bins, strongest;
    float total, tilted_total;
} Powers;

void mlw_find_peak(PeakSearch *search, const Bands *fine, const Powers *powers,
                   int16_t *record);

/* `bands` are logarithms of powers over the level's. */
void mlw_draw_peak(const Bands *fine, const int16_t *record, float *bands);
