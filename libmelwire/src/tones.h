/* The tone tool, which predicts the low bins from their last two frames. */
#pragma once

#include "format.h"

enum {
    TONE_ONE = 8
}; /* its values are Q3, in steps of the quantiser */

/* The products whose sums a bin keeps. */
enum {
    LAST_LAST,
    LAST_OLDER,
    OLDER_OLDER,
    LAST_NOW,
    OLDER_NOW,
    NOW_NOW,
    MISS_MISS,
    TONE_SUMS,
};

typedef struct {
    int16_t value;
    int16_t share; /* Q8, of the bin, that is left to code */
} Tone;

typedef struct {
    int32_t last[TONE_BINS], older[TONE_BINS];
    int32_t guesses[TONE_BINS], log_steps[TONE_BINS];
    int32_t sums[TONE_SUMS][TONE_BINS + 2]; /* with a zero at each end */
} ToneHistory;

/* `log_steps` are Q8, and include the level. */
void mlw_predict_tones(ToneHistory *history, const int32_t *log_steps, int bins,
                       Tone *tones);
void mlw_follow_tones(ToneHistory *history, const Tone *tones,
                      const int32_t *values, int bins);
