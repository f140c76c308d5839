/* The autocorrelation of a stream, frame by frame. It tells notes and chords
 * from noise, even where a frame is too short to resolve their partials. */
#pragma once

#include "stream.h"

enum {
    /* Lags are in samples at about this rate. They span 8 to 48 ms. */
    CORRELATION_RATE_HZ = 8000,
    LEAST_LAG = 64,
    LAGS = 320,
};

typedef struct {
    float past[LEAST_LAG + LAGS]; /* the newest first */
    float sum, last_mean;         /* of the samples that make one of those */
    int summed;
} Correlator;

/* Both are means over samples, of the sound's first difference. That keeps
 * rumble, which is always like itself, from deciding. */
typedef struct {
    float power;
    float products[LAGS];
} Correlation;

/* `blocks` is (channel, frame_samples). */
void mlw_correlate(Correlator *correlator, const mlw_stream *stream,
                   const float *blocks, Correlation *found);

/* Return how much of the power repeats at the best lag. */
float mlw_periodic_power(const Correlation *correlation);
