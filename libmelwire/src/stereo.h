/* Channels go in pairs, each turned so that its primary holds most of the sound
 * and its side the rest. Identical channels, or a source in one alone, leave a
 * side of exact zeros. */
#pragma once

#include "format.h"

enum {
    NO_ANGLE = -1
};

enum {
    LEFT_LEFT,
    RIGHT_RIGHT,
    LEFT_RIGHT,
    COVARIANCES,
};

typedef struct {
    double covariance[COVARIANCES];
    int angle;
} PairAnalysis;

/* The angles at both ends of the block that the next frame finishes. */
typedef struct {
    int from, to;
} PairSynthesis;

/* Turn two blocks, which lie one after the other, and return their angle, with
 * JUMP if it is the first after silence. `spare` has room for two more. */
int mlw_split_pair(PairAnalysis *pair, bool may_stay_unturned, int hop,
                   float *blocks, float *spare);

/* Turn back the two blocks that a frame with these records has finished. */
void mlw_join_pair(PairSynthesis *pair, const int16_t *records, bool rings_on,
                   int hop, float *blocks);
