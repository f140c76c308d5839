/* A model in memory: its weights, and every constant table that coding needs.
 */
#pragma once

#include "comb.h"
#include "dense.h"
#include "engine.h"
#include "pitch.h"
#include "plc_network.h"
#include "range_coder.h"
#include "rate.h"

/* What a pack's manifest says of its model, and the widths that follow. */
typedef struct {
    int width, prior_width;
    bool pitch, limiter, tones, impacts, peak, left_right;

    int conditions, coded_latents, features;
    int encoder_inputs, own_inputs, entropy_inputs, entropy_outputs;
    int decoder_inputs, decoder_outputs;
} Sizes;

/* The integer layers, in the order of a pack. */
enum {
    PRECISION,
    LEVEL_PRIOR,
    PRIOR_HIDDEN,
    PRIOR_HEAD,
    ENTRY,
    MIX_0,
    OUT_0,
    MIX_1,
    OUT_1,
    HEAD,
    LAYERS,
};

enum {
    /* Latents have a table for each quarter octave of their scale, and each
     * eighth of their mean's distance from an integer. */
    LATENT_SCALES = 37,
    LATENT_FRACTIONS = 5,
    LATENT_TABLES = LATENT_SCALES * LATENT_FRACTIONS,
    BIN_TABLES = 112,
};

struct mlw_model {
    uint8_t id[MLW_MODEL_ID_BYTES];
    Sizes sizes;

    Layer layers[LAYERS];
    uint32_t latent_tables[LATENT_TABLES][TABLE_SIZE];
    uint32_t bin_tables[BIN_TABLES][TABLE_SIZE];
    /* 0 where raw bits follow, so that a zero takes more than one step. */
    uint32_t zero_chances[BIN_TABLES];

    Network encoder, decoder;
    PlcNetwork *plc; /* without it, a gap repeats the last spectrum */

    Geometry geometry;
    RateCurve rate_curve;
    PitchTables *pitch; /* with the pitch tool */
    CombTables *comb;   /* without it */
};

/* Fill in the widths, given the first two and the tools. Return false if those
 * are not allowed. */
bool mlw_derive_sizes(Sizes *sizes);
