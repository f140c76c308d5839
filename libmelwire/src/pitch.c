/* The pitch tool's integers, and the encoder's search. */
#include "pitch.h"
#include "fixed_point.h"

enum {
    LEAST_SPACING_HALF_BINS = 5,
    LOBE_STEP_Q12 = 40, /* so a lobe reaches 2.5 bins on either side */

    NEIGHBOURS = 8, /* on either side, whose mean a magnitude loses */
    FIRST_SEARCH_BIN = 2,
    EMPHASIS_CORNER_BIN = 56,
    PITCH_MASK = 511,
};

static const double OCTAVE_PENALTY_BINS = 0.6; /* so a pitch beats its half */
static const float LEAST_LOCAL_MEAN = 0.01f;
static const float ONSET_FIT = 0.3f;
static const float LEAST_FIT = 0.24f;
static const float CONTINUITY_BONUS = 0.1f;
static const float DEPTH_RIDGE = 0.3f;
static const float MOST_DEPTH = 2;

/* A lobe at each harmonic, less the mean. */
static void make_comb(int pitch, int16_t *comb)
{
    int spacing_q12 =
        LEAST_SPACING_HALF_BINS * exp2_fixed(PITCH_STEP_Q8 * pitch, 12) >> 1;
    int harmonic_q12 = spacing_q12;
    int total = 0;

    for (int bin = 0; bin < HARMONIC_BINS; bin++) {
        int at_q12 = (2 * bin + 1) << 11;

        if (at_q12 - harmonic_q12 > spacing_q12 / 2)
            harmonic_q12 += spacing_q12;

        int distance = smaller(abs(at_q12 - harmonic_q12) / LOBE_STEP_Q12, ONE);
        int root = ONE - (distance * distance >> 8);

        comb[bin] = (int16_t)(root * root >> 6);
        total += comb[bin];
    }

    for (int bin = 0; bin < HARMONIC_BINS; bin++)
        comb[bin] = (int16_t)(comb[bin] - total / HARMONIC_BINS);
}

/* A pitch's fit is a pattern's cosine transform at one over the harmonics'
 * spacing. A DCT of twice the pattern's length gives that on a grid, and a
 * cubic spline gives it in between, once the pattern is raised by what the
 * spline damps. */
static void make_probe(int pitch, Probe *probe)
{
    double spacing = LEAST_SPACING_BINS * exp2(PITCH_STEP_Q8 * pitch / 256.0);
    double at = 2 * HARMONIC_BINS / spacing - 0.5;

    probe->first = (int)at - 1;
    for (int tap = 0; tap < SPLINE_TAPS; tap++) {
        double far = fabs(probe->first + tap - at);
        double weight = (pow(2 - far, 3) - 4 * pow(fmax(1 - far, 0), 3)) / 6;

        probe->weights[tap] =
            (float)(weight * (1 - OCTAVE_PENALTY_BINS / spacing));
    }
}

PitchTables *mlw_pitch_tables_new(const Geometry *geometry, Arena *arena)
{
    const Bands *mix = &geometry->mix;
    PitchTables *tables = TAKE(arena, PitchTables, 1);
    Mdct mdct;

    mlw_mdct_lay_out(&mdct, HARMONIC_BINS, arena);
    if (!tables)
        return NULL;

    memset(tables, 0, sizeof *tables);
    mlw_mdct_init(&mdct);
    tables->mdct = mdct;

    for (int pitch = 1; pitch <= MAX_PITCH; pitch++) {
        make_comb(pitch, tables->combs[pitch]);
        make_probe(pitch, &tables->probes[pitch]);
    }

    for (int bin = 0; bin < SEARCH_BINS; bin++) {
        double angle = PI * (bin + 0.5) / (2 * HARMONIC_BINS);

        tables->spline_gains[bin] = (float)pow(angle / sin(angle), 4);
    }

    while (geometry->fine.centres[tables->fine_bands] < HARMONIC_BINS) {
        int bin = geometry->fine.centres[tables->fine_bands++];

        tables->band_shares[mix->below[bin]] += 1 - mix->fraction[bin];
        tables->band_shares[mix->below[bin] + 1] += mix->fraction[bin];
    }
    for (int band = 0; band < HARMONIC_BANDS; band++)
        tables->band_shares[band] = 1 / tables->band_shares[band];
    return tables;
}

/* The phase runs on by the mean of the two pitches. */
Track mlw_next_track(Track last, int pitch)
{
    if (!pitch || !last.pitch || abs(pitch - last.pitch) > MAX_GLIDE)
        return (Track){pitch, 0, 0};

    int both_q15 = exp2_fixed(PITCH_STEP_Q8 * pitch, 15) +
                   exp2_fixed(PITCH_STEP_Q8 * last.pitch, 15);
    int advance = LEAST_SPACING_HALF_BINS * both_q15 >> 3;

    return (Track){pitch, pitch - last.pitch,
                   (last.phase + advance) & (PHASE_TURN - 1)};
}

INLINE void divide_by_mean(Vector *magnitudes)
{
    Vector means = {0};

    for (int bin = 0; bin < SEARCH_BINS; bin++)
        EACH_LANE(lane)
            means[lane] += magnitudes[bin][lane];

    EACH_LANE(lane)
        means[lane] = 1 / (means[lane] / SEARCH_BINS + 1e-20f);

    for (int bin = 0; bin < SEARCH_BINS; bin++)
        EACH_LANE(lane)
            magnitudes[bin][lane] *= means[lane];
}

/* Replace magnitudes by the pattern whose correlation with a cosine says how
 * well a pitch fits: each less the mean of its neighbours, half whitened, and
 * scaled so that a perfect fit is about 1. */
INLINE void whiten(Vector *restrict magnitudes, Vector *restrict locals)
{
    Vector totals = {0};

    divide_by_mean(magnitudes);

    for (int bin = 0; bin < SEARCH_BINS; bin++) {
        int first = larger(bin - NEIGHBOURS, 0);
        int end = smaller(bin + NEIGHBOURS + 1, SEARCH_BINS);
        Vector sums = {0};

        for (int near = first; near < end; near++)
            EACH_LANE(lane)
                sums[lane] += magnitudes[near][lane];

        EACH_LANE(lane)
            locals[bin][lane] = sums[lane] * (1 / (float)(end - first));
    }

    for (int bin = 0; bin < SEARCH_BINS; bin++) {
        float height =
            (float)(bin * bin) / (EMPHASIS_CORNER_BIN * EMPHASIS_CORNER_BIN);
        float emphasis = (float)(bin >= FIRST_SEARCH_BIN) / (1 + height);

        EACH_LANE(lane) {
            float weight =
                emphasis / sqrtf(locals[bin][lane] + LEAST_LOCAL_MEAN);

            totals[lane] += magnitudes[bin][lane] * weight;
            magnitudes[bin][lane] =
                (magnitudes[bin][lane] - locals[bin][lane]) * weight;
        }
    }

    EACH_LANE(lane)
        totals[lane] = 1 / (totals[lane] + 1e-9f);

    for (int bin = 0; bin < SEARCH_BINS; bin++)
        EACH_LANE(lane)
            magnitudes[bin][lane] *= totals[lane];
}

VECTORISED void mlw_fit_pitches(const PitchTables *tables, Vector *magnitudes,
                                Vector *spare, float (*fits)[PITCHES])
{
    Vector grid[HARMONIC_BINS], room[2 * HARMONIC_BINS];
    FftBuffers buffers = {(Lanes *)room, (Lanes *)(room + HARMONIC_BINS)};

    whiten(magnitudes, spare);
    for (int bin = 0; bin < SEARCH_BINS; bin++)
        EACH_LANE(lane)
            grid[bin][lane] = magnitudes[bin][lane] * tables->spline_gains[bin];
    memset(grid + SEARCH_BINS, 0, (HARMONIC_BINS - SEARCH_BINS) * sizeof *grid);

    dct4(&tables->mdct, &buffers, sqrtf(HARMONIC_BINS / 2), grid);

    for (int pitch = 0; pitch < PITCHES; pitch++) {
        Vector *near = grid + tables->probes[pitch].first;
        const float *w = tables->probes[pitch].weights;

        EACH_LANE(lane)
            room[pitch][lane] = w[0] * near[0][lane] + w[1] * near[1][lane] +
                                w[2] * near[2][lane] + w[3] * near[3][lane];
    }
    from_lanes(room, LANES, PITCHES, (float *)fits, PITCHES);
}

VECTORISED int mlw_find_pitch(const float *fits, int last_pitch)
{
    float bonus = last_pitch ? CONTINUITY_BONUS : 0;
    int best = 0;

    /* A maximum of floats does not vectorise, so this is of the score with the
     * pitch in its low bits. */
    for (int pitch = 0; pitch <= MAX_PITCH; pitch++) {
        float nearness = bound(
            1 - (float)abs(pitch - last_pitch) * (0.5f / MAX_GLIDE), 0, 1);
        int score_q19 =
            (int)(bound(fits[pitch] + bonus * nearness, 0, 3) * 0x1p19f);

        best = larger(best, score_q19 * (PITCH_MASK + 1) | pitch);
    }
    best &= PITCH_MASK;

    bool continues = last_pitch && abs(best - last_pitch) <= MAX_GLIDE;

    return fits[best] > (continues ? LEAST_FIT : ONSET_FIT) ? best : 0;
}

/* Each depth is the slope of a regression of the features on the comb, under
 * the band's triangle. */
VECTORISED void mlw_take_comb(const PitchTables *tables,
                              const Geometry *geometry, int pitch,
                              float *features)
{
    enum {
        FEATURE,
        TOOTH,
        PRODUCT,
        SQUARE,
        TERMS,
    };

    const Bands *mix = &geometry->mix;
    const int *centres = geometry->fine.centres;
    const int16_t *comb = tables->combs[pitch];
    int end = pitch ? tables->fine_bands : 0;
    float sums[HARMONIC_BANDS][TERMS] = {{0}};
    float *depths = features + F_COMB;

    for (int band = 0, fine = 0; fine < end; band++) {
        float all[TERMS] = {0};
        float upper[TERMS] = {0};

        for (; fine < end && mix->below[centres[fine]] == band; fine++) {
            float tooth = comb[centres[fine]] / (float)ONE;
            float terms[TERMS] = {features[fine], tooth, features[fine] * tooth,
                                  tooth * tooth};

            for (int i = 0; i < TERMS; i++) {
                all[i] += terms[i];
                upper[i] += mix->fraction[centres[fine]] * terms[i];
            }
        }

        for (int i = 0; i < TERMS; i++) {
            sums[band][i] += all[i] - upper[i];
            sums[band + 1][i] = upper[i];
        }
    }

    for (int band = 0; band < HARMONIC_BANDS; band++) {
        float *mean = sums[band];

        for (int i = 0; i < TERMS; i++)
            mean[i] *= tables->band_shares[band];

        float covariance = mean[PRODUCT] - mean[FEATURE] * mean[TOOTH];
        float variance = mean[SQUARE] - mean[TOOTH] * mean[TOOTH];

        depths[band] =
            bound(covariance / (variance + DEPTH_RIDGE), 0, MOST_DEPTH);
    }

    for (int fine = 0; fine < end; fine++)
        features[fine] -= comb[centres[fine]] / (float)ONE *
                          at_bin(mix, depths, centres[fine]);
}
