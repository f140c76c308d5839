/* Channels are summed, and short runs of samples averaged. Aliasing does no
 * harm here, since it leaves a tone a tone and noise noise. */
#include "periodicity.h"
#include "floats.h"

VECTORISED static void add_sample(float *restrict past, float sample,
                                  Correlation *restrict sums)
{
    sums->power += sample * sample;
    for (int lag = 0; lag < LAGS; lag++)
        sums->products[lag] += sample * past[LEAST_LAG + lag];

    memmove(past + 1, past, (LEAST_LAG + LAGS - 1) * sizeof *past);
    past[0] = sample;
}

void mlw_correlate(Correlator *correlator, const mlw_stream *stream,
                   const float *blocks, Correlation *found)
{
    int hop = stream->frame_samples;
    int run = stream->sample_rate_hz / CORRELATION_RATE_HZ;
    float weight = (float)run / (float)hop;

    *found = (Correlation){0};
    for (int i = 0; i < hop; i++) {
        for (int channel = 0; channel < stream->channels; channel++)
            correlator->sum += blocks[channel * hop + i];
        if (++correlator->summed < run)
            continue;

        float mean = correlator->sum / (float)run;

        add_sample(correlator->past, mean - correlator->last_mean, found);
        correlator->last_mean = mean;
        correlator->sum = 0;
        correlator->summed = 0;
    }

    found->power *= weight;
    for (int lag = 0; lag < LAGS; lag++)
        found->products[lag] *= weight;
}

float mlw_periodic_power(const Correlation *correlation)
{
    return peak_of(correlation->products, LAGS);
}
