/* The network that predicts how a spectrum goes on after a loss. */
#pragma once

#include "arena.h"
#include "flat.h"
#include "format.h"

typedef struct PlcNetwork PlcNetwork;

/* What it hears of a row. */
typedef struct {
    float latents[LATENTS];
    int level;
} HeardRow;

/* Return NULL while the arena only measures. */
PlcNetwork *mlw_plc_network_read(FlatIndex *index, Arena *arena);

/* From the last HEARD_FRAMES rows of a channel, give the share of each step
 * band that is left in each frame of a gap, from 0 to 1. */
void mlw_predict_shares(const PlcNetwork *network, const HeardRow *rows,
                        float shares[FADE_FRAMES][STEP]);
