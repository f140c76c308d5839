/* The pitch tool. With the pitch stated, the latents need not describe each
 * harmonic: the networks give only how deep a comb is, band by band.
 *
 * Pitch p, from 1, is 62.5 * 2^(3 p / 256) Hz, and 0 is unvoiced. */
#pragma once

#include "bands.h"
#include "fft.h"

enum {
    PITCH_STEP_Q8 = 3, /* of an octave */
    SEARCH_BINS = 128,
    PITCHES = (MAX_PITCH / LANES + 1) * LANES,
    SPLINE_TAPS = 4,
};

#define LEAST_SPACING_BINS 2.5 /* of the harmonics, at pitch 0 */

typedef struct {
    int pitch, glide, phase;
} Track;

typedef struct {
    int first;
    float weights[SPLINE_TAPS];
} Probe;

typedef struct {
    int16_t combs[MAX_PITCH + 1][HARMONIC_BINS]; /* Q8 */
    Mdct mdct;                                   /* of HARMONIC_BINS */

    /* For the search. */
    Probe probes[PITCHES];
    float spline_gains[SEARCH_BINS];
    float band_shares[HARMONIC_BANDS]; /* one over each one's fine bands */
    int fine_bands;                    /* under HARMONIC_BINS */
} PitchTables;

/* Return NULL while the arena only measures. */
PitchTables *mlw_pitch_tables_new(const Geometry *geometry, Arena *arena);

/* What a decoder derives when `pitch` follows `last`. */
Track mlw_next_track(Track last, int pitch);

/* Give how well each pitch fits the SEARCH_BINS magnitudes in each lane. They
 * are overwritten, as is `spare`, of the same size. */
void mlw_fit_pitches(const PitchTables *tables, Vector *magnitudes,
                     Vector *spare, float (*fits)[PITCHES]);

/* Return the pitch that fits best, or 0 if none fits well. */
int mlw_find_pitch(const float *fits, int last_pitch);

/* Take from the fine features the comb that fits them best, and add its depth
 * in each band to the features. */
void mlw_take_comb(const PitchTables *tables, const Geometry *geometry,
                   int pitch, float *features);

/* Give the excitation of up to LANES voiced rows, each at unit power. */
void mlw_excite(const PitchTables *tables, const int16_t *const *records,
                int rows, float (*out)[HARMONIC_BINS]);

INLINE Track track_of(const int16_t *record)
{
    return (Track){record[R_PITCH], record[R_GLIDE], record[R_PHASE]};
}

INLINE void put_track(int16_t *record, Track track)
{
    record[R_PITCH] = (int16_t)track.pitch;
    record[R_GLIDE] = (int16_t)track.glide;
    record[R_PHASE] = (int16_t)track.phase;
}
