/* The sizes and layouts that the format fixes for every model. docs/format.md
 * specifies the arithmetic.
 *
 * A row is one frame of one channel, numbered frame * channels + channel. A
 * record is all that the base layer says of a row. Qn is a number times 2^n. */
#pragma once

#include "common.h"

enum {
    FRAMES_PER_S = 50,
    MIN_HOP = 160,
    MAX_HOP = 3840,
    MAX_CHANNELS = MLW_MAX_CHANNELS,
    MAX_PAIRS = MAX_CHANNELS / 2,
    MAX_ROW_BYTES = 2048, /* of a payload */

    BIN_HZ = 25,
    MAX_BINS = 800,
    SUBFRAMES = 4,
    SUBFRAME_BIN_HZ = 100,
    MAX_SUBFRAME_BINS = 201,

    /* The four sets of bands. */
    FINE = MLW_BANDS,
    STEP = 37,
    MIX = 13,
    TEMPORAL = 28,
    ENVELOPE = SUBFRAMES * TEMPORAL,

    LATENTS = MLW_LATENTS,
    CONTEXTS = 5, /* neighbourhoods of bins that predict a magnitude */
    DEQUANTISER_CONTROLS = 4,
    PLAIN_CONDITIONS = 16,
    MAX_CONDITIONS = 20,
    MAX_WIDTH = 512, /* of the entropy model */

    /* A level is in steps of 3 dB, and 0 is silence. */
    LEVEL_ZERO = 89, /* that of amplitude 1 */
    MAX_LEVEL = 127,
    FLOOR_LOG2 = -9, /* nothing further under a row's level is described */
    SIDE_SILENT_LEVELS = 16, /* a side this far under its primary is dropped */

    /* A row's quality is QUALITY_PER_LEVEL * level + gain. */
    QUALITY_PER_LEVEL = 4,
    QUALITY_KNOT = 64,
    MAX_QUALITY = 5 * QUALITY_KNOT,
    MIN_GAIN = -700,
    MAX_GAIN = 323,
    BANDWIDTH_CLASS_BINS = 160,

    MAX_LATENT = 2047,
    MAX_MAGNITUDE = 1 << 20, /* of a quantised bin */

    TURN = 128, /* steps of the stereo angle */
    JUMP = 128, /* added to an angle that applies at once, without a ramp */

    /* The tools. */
    MAX_PITCH = 341,
    MAX_GLIDE = 24,
    PHASE_TURN = 1 << 15,
    HARMONIC_BINS = 256,
    HARMONIC_BANDS = 10,
    HARMONIC_CONTROLS = 5,
    TONE_BINS = 256,
    CEILING_ZERO = 31,
    MAX_CEILING = 63,

    /* Concealment hears so many frames, and fades over so many. */
    HEARD_FRAMES = 8,
    FADE_FRAMES = 10,
};

/* The columns of a record. The tools take the last latents' places. */
enum {
    R_LEVEL,
    R_GAIN,
    R_ANGLE,
    R_BINS,
    R_LATENTS,
    RECORD = R_LATENTS + LATENTS,
    R_IMPACTS = RECORD - 8,
    R_PEAK = RECORD - 5,
    R_CEILING,
    R_PITCH,
    R_GLIDE,
    R_PHASE,
};

/* The columns of the integer entropy model's head. */
enum {
    E_SCALE = 0,
    E_STEP = FINE,
    E_DEAD_ZONE = E_STEP + STEP,
    E_WEIGHTS = E_DEAD_ZONE + MIX,
    E_COMB = E_WEIGHTS + CONTEXTS * MIX,
};

/* The columns of the float decoder's outputs, its "controls". */
enum {
    D_FRAMES = 0,
    D_NOISE = FINE,
    D_CONTROLS = D_NOISE + STEP,
    D_TARGETS = D_CONTROLS + DEQUANTISER_CONTROLS * MIX,
    D_STRENGTHS = D_TARGETS + ENVELOPE,
    D_SHAPE = D_STRENGTHS + ENVELOPE,
    D_FRAME_COMB = D_SHAPE + FINE,
    D_FILL_COMB = D_FRAME_COMB + HARMONIC_BANDS,
    D_VOICING = D_FILL_COMB + HARMONIC_BANDS,
    D_PULSE_GAIN = D_VOICING + HARMONIC_BANDS,
    D_PULSE_NEAR = D_PULSE_GAIN + HARMONIC_BANDS,
};

/* The encoder's features are the fine bands, the envelope, and then these. */
enum {
    F_COMB = FINE + ENVELOPE
};

/* A side channel is conditioned on its primary, unless the pair is close to
 * plain left and right. */
INLINE bool is_coupled(const int16_t *record, int channel)
{
    enum {
        NEAR_STEPS = 3
    };

    return channel % 2 && record[R_LEVEL - RECORD] > 0 &&
           ((record[R_ANGLE] + NEAR_STEPS) & (TURN / 4 - 1)) > 2 * NEAR_STEPS;
}
