/* The float networks, and the seam through which an engine runs them. */
#pragma once

#include "linear.h"

enum {
    MAX_BLOCKS = 6
};

typedef struct {
    int blocks;
    Linear entry, mix[MAX_BLOCKS], out[MAX_BLOCKS], head;
} Network;

/* Room for one run, whose inputs the caller writes. */
typedef struct {
    mlw_network_run run;
    float *inputs;
    float *hidden, *mixed; /* for the built-in engine */
} NetworkWork;

/* How much a stream remembers of the frames before. */
size_t mlw_past_values(const Network *network, int channels);

void mlw_network_lay_out(NetworkWork *work, const Network *network, int frames,
                         int channels, Arena *arena);

/* With no `run` in `engine`, the built-in one runs. */
bool mlw_run_network(const mlw_engine *engine, const Network *network,
                     const NetworkWork *work);
