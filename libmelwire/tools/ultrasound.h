/* Whether a recording has sound above the band that is ordinarily coded. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    CODED_BAND_HZ = 20000,
    MAX_ORDINARY_RATE_HZ = 48000, /* a higher one is often for ultrasound */
    MAX_NARROW_RATE_HZ = 192000,  /* a higher one has only the full band */
};

typedef struct UltrasoundMeter UltrasoundMeter;

/* Lower rates have nothing above the coded band, and higher ones no choice. */
bool band_depends_on_sound(int sample_rate_hz);

/* Only for such a rate. Return NULL if there is no memory, and else free it. */
UltrasoundMeter *ultrasound_meter(int sample_rate_hz, int channels);

void ultrasound_push(UltrasoundMeter *meter, const float *audio,
                     size_t samples);

/* End the recording. Return the share of its energy that is ultrasound, or 0 if
 * that is only hiss and overtones. */
double ultrasound_share(UltrasoundMeter *meter);
