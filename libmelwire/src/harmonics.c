/* The harmonic excitation: the MDCT of a pulse train at the stated pitch. Its
 * phase runs on from frame to frame, so the harmonics that it fills in are
 * steady tones, where noise with the same spectrum would be hoarse. The sum of
 * the harmonics' cosines is a Dirichlet kernel, which takes two sines. */
#include "pitch.h"

enum {
    TOP_BIN = 250, /* that a harmonic may reach */
    HALF = HARMONIC_BINS / 2,
};

INLINE float nearest(float x)
{
    return (float)(int)(x + copysignf(0.5f, x));
}

/* The sine of pi times `x`, for `x` from -1/2 to 1/2. */
INLINE float sin_pi(float x)
{
    float square = x * x;
    float series = -0.59829041f + square * 0.07765591f;

    series = 2.55007739f + square * series;
    series = -5.16771008f + square * series;
    return x * (3.14159264f + square * series);
}

/* One frame of the pulse train, windowed and folded for the DCT. */
INLINE void fold_pulses(const float *window, const int16_t *record,
                        float *restrict out)
{
    const double octaves_a_step = PITCH_STEP_Q8 / 256.0;
    double spacing =
        LEAST_SPACING_BINS * exp2(record[R_PITCH] * octaves_a_step);
    float phase = (float)record[R_PHASE] / PHASE_TURN;
    float speed = (float)spacing / 2;
    float bend =
        (float)(spacing * (1 - exp2(record[R_GLIDE] * -octaves_a_step)) / 4);
    float order = (float)(2 * floor(TOP_BIN / spacing) + 1);
    float gain = (float)sqrt(spacing / (2 * HARMONIC_BINS));
    float pulses[2 * HARMONIC_BINS];

    for (int i = 0; i < 2 * HARMONIC_BINS; i++) {
        float frames = ((float)i + 0.5f) / HARMONIC_BINS - 1;
        float turns = phase + frames * (speed + bend * frames);
        float angle = fabsf(turns - nearest(turns)) + 1e-12f; /* never 0 */
        float fast = order * angle;
        int halves = (int)(fast + 0.5f);
        float sign = (float)(1 - 2 * (halves & 1));
        float dirichlet = sign * sin_pi(fast - (float)halves) / sin_pi(angle);

        pulses[i] = (dirichlet - 1) * window[i] * gain;
    }

    for (int i = 0; i < HALF; i++)
        out[i] = -pulses[3 * HALF - 1 - i] - pulses[3 * HALF + i];
    for (int i = 0; i < HALF; i++)
        out[HALF + i] = pulses[i] - pulses[2 * HALF - 1 - i];
}

VECTORISED void mlw_excite(const PitchTables *tables,
                           const int16_t *const *records, int rows,
                           float (*out)[HARMONIC_BINS])
{
    Vector bins[HARMONIC_BINS];
    Lanes room[HARMONIC_BINS];
    FftBuffers buffers = {room, room + HALF};

    for (int row = 0; row < rows; row++)
        fold_pulses(tables->mdct.window, records[row], out[row]);

    to_lanes((float *)out, HARMONIC_BINS, rows, HARMONIC_BINS, bins);
    dct4(&tables->mdct, &buffers, 1, bins);
    from_lanes(bins, rows, HARMONIC_BINS, (float *)out, HARMONIC_BINS);
}
