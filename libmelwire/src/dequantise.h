/* What a parsed packet and the float decoder's controls give: bins, and frames.
 */
#pragma once

#include "coder.h"

/* `frame` counts from the stream's start. Without `detail`, the controls get
 * the strengths that such a packet has. */
void mlw_dequantise(const Coder *coder, const int16_t *records, float *controls,
                    bool detail, uint64_t frame, float *bins);

#define SILENCE_DB -140.0f

/* Give each row's fine bands in dB, for the channels as they came in. */
void mlw_write_frames(const Coder *coder, const int16_t *records,
                      const float *controls, float *frames);
