/* The limiter tool. At the lowest rates the networks can misjudge a sound that
 * is new to them, such as a sweep, and rebuild it far too loud. So a packet
 * states a ceiling, under 3 dB above the input's peak, and the decoder holds to
 * it. */
#pragma once

int mlw_find_ceiling(const float *samples, int count);

/* `blocks` is one of each channel. */
void mlw_limit_peaks(int ceiling, int hop, int channels, float *blocks);
