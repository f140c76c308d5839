/* From the coded integers to MDCT bins.
 *
 * A coded bin moves from its integer to the centroid that the float decoder
 * expects. A bin that rounded to zero is filled with noise, as loud as the
 * decoder's spectrum asks and the step allows. In a voiced row that noise is
 * combed, and some of it is traded for the harmonic excitation. */
#include "dequantise.h"

/* The dequantiser's controls, each on the mix bands. */
enum {
    CENTROID,      /* how far a coded bin moves */
    BUSY_CENTROID, /* and how much more, where large ones were expected */
    BUSY_FILL,
    NEAR_FILL, /* what a zero gains beside a coded bin */
};

/* Those of the harmonics. */
enum {
    COMB_DEPTH,
    NOISE_SHARE,
    PULSE_GAIN,
    NEAR_PULSE,
    HARMONIC_SPREADS,
};

/* Limits of the controls, most of which are logarithms. */
static const float LEAST_FILL = -20;
static const float MOST_FILL = 10;
static const float LEAST_GAIN = -40;
static const float MOST_GAIN = 2;
static const float MOST_PULSE_GAIN = 3;
static const float MOST_VOICING = 12;
static const float MOST_COMB_DEPTH = 99;
static const float MOST_TOOTH = 6;
static const float MOST_STRIPPED_DEPTH = 2;

static const float BUSY_FILL_OFFSET = -3;
static const float SCALE_ONE = 4096;
static const float LEAST_BUSY = 1.0f / 17; /* that of the least scale */
static const float STRIPPED_STRENGTH =
    -1; /* which pulls the subframes firmly */

typedef struct {
    const mlw_model *model;
    const float *controls;
    const float *excitation; /* NULL unless the row is voiced */
    const int16_t *head, *comb;
    const int32_t *values, *scales;
    const Tone *tones;
    int bins;
    float unit;
    uint32_t seed;
} Row;

/* A bin that rounded to zero cannot have been much over half a step. */
INLINE float saturated(float wanted)
{
    return wanted / sqrtf(1 + 4 * wanted * wanted);
}

INLINE float gain_of(float control, float most)
{
    return quick_exp2(bound(control, LEAST_GAIN, most));
}

INLINE float beside_coded(float gain, const float *coded, int bin)
{
    return 1 + 0.5f * gain * (coded[bin - 1] + coded[bin + 1]);
}

/* Give the amplitude of the noise that the float decoder asks for. */
INLINE void spread_fill(const Geometry *geometry, const float *controls,
                        int bins, float *fill)
{
    const float *noise = controls + D_NOISE;
    const int *steps = geometry->step.centres;
    int top = geometry->fine.centres[FINE - 1]; /* which is past the last bin */
    float fraction = bound((float)(top - steps[STEP - 2]) /
                               (float)(steps[STEP - 1] - steps[STEP - 2]),
                           0, 1);
    float fine[FINE + LANES];

    mlw_spread(&geometry->step, noise, MAX_BINS, fill);
    for (int band = 0; band < FINE - 1; band++)
        fine[band] = fill[geometry->fine.centres[band]];
    fine[FINE - 1] =
        (1 - fraction) * noise[STEP - 2] + fraction * noise[STEP - 1];

    for (int band = 0; band < FINE; band++) {
        float fill_log2 =
            controls[D_SHAPE + band] + geometry->untilt_log2[band] + fine[band];

        fine[band] = quick_exp2(bound(fill_log2, LEAST_FILL, MOST_FILL));
    }
    mlw_spread(&geometry->fine, fine, bins, fill);
}

INLINE void add_harmonics(const Row *row, const float *wanted,
                          const float *coded, float *restrict noise,
                          float *restrict out)
{
    float bands[HARMONIC_SPREADS][HARMONIC_BANDS + LANES] = {{0}};
    float spreads[HARMONIC_SPREADS][HARMONIC_BINS];

    for (int band = 0; band < HARMONIC_BANDS; band++) {
        const float *raw = row->controls + band;
        float voicing =
            sigmoid(bound(raw[D_VOICING], -MOST_VOICING, MOST_VOICING));

        bands[COMB_DEPTH][band] =
            bound(raw[D_FILL_COMB], -MOST_COMB_DEPTH, MOST_COMB_DEPTH) / ONE;
        bands[NOISE_SHARE][band] = 1 - voicing;
        bands[PULSE_GAIN][band] =
            voicing * gain_of(raw[D_PULSE_GAIN], MOST_PULSE_GAIN);
        bands[NEAR_PULSE][band] = gain_of(raw[D_PULSE_NEAR], MOST_GAIN) - 1;
    }
    for (int i = 0; i < HARMONIC_SPREADS; i++)
        mlw_spread(&row->model->geometry.mix, bands[i], HARMONIC_BINS,
                   spreads[i]);

    for (int bin = 0, end = smaller(row->bins, HARMONIC_BINS); bin < end;
         bin++) {
        float tooth =
            quick_exp2(bound(spreads[COMB_DEPTH][bin] * row->comb[bin],
                             -MOST_TOOTH, MOST_TOOTH));
        float near = beside_coded(spreads[NEAR_PULSE][bin], coded, bin);
        float pulse = (1 - coded[bin]) * saturated(wanted[bin]) *
                      spreads[PULSE_GAIN][bin] * near;

        noise[bin] = saturated(wanted[bin] * tooth) * spreads[NOISE_SHARE][bin];
        out[bin] += pulse * row->excitation[bin];
    }
}

INLINE void spread_controls(const Row *row,
                            float spreads[DEQUANTISER_CONTROLS][MAX_BINS])
{
    const float *raw = row->controls + D_CONTROLS;
    float mixes[DEQUANTISER_CONTROLS * MIX + LANES];
    int i = 0;

    for (; i < BUSY_FILL * MIX; i++)
        mixes[i] = sigmoid(2 * raw[i]) - 0.5f;
    for (; i < NEAR_FILL * MIX; i++)
        mixes[i] = gain_of(raw[i] + BUSY_FILL_OFFSET, MOST_GAIN);
    for (; i < DEQUANTISER_CONTROLS * MIX; i++)
        mixes[i] = gain_of(raw[i], MOST_GAIN) - 1;

    for (int control = 0; control < DEQUANTISER_CONTROLS; control++)
        mlw_spread(&row->model->geometry.mix, mixes + control * MIX, row->bins,
                   spreads[control]);
}

INLINE void guess_harmonics(const Row *row, const float *steps, float *noise)
{
    float magnitudes[PITCH_BINS];

    for (int bin = 0; bin < PITCH_BINS; bin++)
        magnitudes[bin] =
            fabsf((float)row->values[bin] + noise[bin]) * steps[bin];
    mlw_comb(row->model->comb, magnitudes, row->bins, noise);
}

/* Until its last line, this works in steps of the quantiser. */
VECTORISED static void dequantise_row(const Row *row, float *restrict out)
{
    float steps[MAX_BINS], wanted[MAX_BINS], noise[MAX_BINS];
    float spreads[DEQUANTISER_CONTROLS][MAX_BINS];
    float padded[MAX_BINS + 2];
    float *coded = padded + 1;
    int bins = row->bins;

    spread_controls(row, spreads);
    mlw_spread_steps(row->model, row->head, bins, steps);
    spread_fill(&row->model->geometry, row->controls, bins, wanted);

    coded[-1] = coded[bins] = 0;
    for (int bin = 0; bin < bins; bin++)
        coded[bin] = (float)(row->values[bin] != 0);

    for (int bin = 0; bin < bins; bin++) {
        float scale = (float)row->scales[bin];
        float value = (float)row->values[bin];
        float busy = scale / (SCALE_ONE + scale);
        float pull =
            spreads[CENTROID][bin] + spreads[BUSY_CENTROID][bin] * busy;

        out[bin] = coded[bin] * (value + pull / (value + (1 - coded[bin])));
        wanted[bin] = wanted[bin] / steps[bin] +
                      spreads[BUSY_FILL][bin] * (busy - LEAST_BUSY);
    }

    for (int bin = 0, end = row->tones ? smaller(bins, TONE_BINS) : 0;
         bin < end; bin++) {
        out[bin] += row->tones[bin].value / (float)TONE_ONE;
        wanted[bin] *= row->tones[bin].share / (float)ONE;
    }

    for (int bin = 0; bin < bins; bin++)
        noise[bin] = saturated(wanted[bin]);
    if (row->excitation)
        add_harmonics(row, wanted, coded, noise, out);
    for (int bin = 0; bin < bins; bin++)
        noise[bin] *= (1 - coded[bin]) *
                      beside_coded(spreads[NEAR_FILL][bin], coded, bin);
    if (row->model->comb)
        guess_harmonics(row, steps, noise);

    for (int bin = 0; bin < bins; bin++)
        out[bin] = (out[bin] + noise[bin] * noise_sign(row->seed, bin)) *
                   steps[bin] * row->unit;
}

/* Without detail, every bin is noise or a harmonic at the level of the frames.
 */
VECTORISED static void substitute_noise(const Row *row, float *restrict out)
{
    const Geometry *geometry = &row->model->geometry;
    float fine[FINE + LANES], fill[MAX_BINS];

    for (int band = 0; band < FINE; band++) {
        float fill_log2 =
            row->controls[D_FRAMES + band] + geometry->untilt_log2[band];

        fine[band] = quick_exp2(bound(fill_log2, LEAST_FILL, MOST_FILL));
    }
    mlw_spread(&geometry->fine, fine, row->bins, fill);

    for (int bin = 0; bin < row->bins; bin++)
        out[bin] = fill[bin] * noise_sign(row->seed, bin) * row->unit;
    if (!row->excitation)
        return;

    float noise_bands[HARMONIC_BANDS + LANES] = {0};
    float pulse_bands[HARMONIC_BANDS + LANES] = {0};
    float noise_shares[HARMONIC_BINS], pulse_gains[HARMONIC_BINS];

    for (int band = 0; band < HARMONIC_BANDS; band++) {
        float depth =
            bound(row->controls[D_FRAME_COMB + band], 0, MOST_STRIPPED_DEPTH);

        noise_bands[band] = 1 / (1 + 16 * depth * depth);
        pulse_bands[band] = (1 - noise_bands[band]) * quick_exp2(depth);
    }
    mlw_spread(&geometry->mix, noise_bands, HARMONIC_BINS, noise_shares);
    mlw_spread(&geometry->mix, pulse_bands, HARMONIC_BINS, pulse_gains);

    for (int bin = 0, end = smaller(row->bins, HARMONIC_BINS); bin < end; bin++)
        out[bin] =
            out[bin] * sqrtf(noise_shares[bin]) +
            fill[bin] * row->unit * pulse_gains[bin] * row->excitation[bin];
}

/* Voiced rows' excitations are made LANES at a time, and used in order. */
typedef struct {
    float made[LANES][HARMONIC_BINS];
    int count, used;
} Excitations;

static const float *next_excitation(Excitations *excitations,
                                    const PitchTables *tables,
                                    const int16_t *record, int rows_left)
{
    if (excitations->used == excitations->count) {
        const int16_t *voiced[LANES];

        excitations->used = excitations->count = 0;
        for (; rows_left && excitations->count < LANES;
             rows_left--, record += RECORD)
            if (record[R_LEVEL] > 0 && record[R_PITCH])
                voiced[excitations->count++] = record;
        mlw_excite(tables, voiced, excitations->count, excitations->made);
    }
    return excitations->made[excitations->used++];
}

void mlw_dequantise(const Coder *coder, const int16_t *records,
                    float *all_controls, bool detail, uint64_t frame,
                    float *out)
{
    const mlw_model *model = coder->model;
    int bins = coder->bins;
    Excitations excitations;

    excitations.count = excitations.used = 0;
    for (int at = 0; at < rows_of(coder); at++, out += bins) {
        const int16_t *record = records + at * RECORD;
        float *controls = all_controls + at * model->sizes.decoder_outputs;
        Row row = {
            .model = model,
            .controls = controls,
            .head = coder->heads + at * PADDED(model->sizes.entropy_outputs),
            .values = coder->values + at * bins,
            .scales = coder->scales + at * bins,
            .tones = model->sizes.tones ? coder->tones + at * TONE_BINS : NULL,
            .bins = bins,
            .unit = level_unit(record[R_LEVEL]),
            .seed = noise_seed(frame + (unsigned)(at / coder->channels),
                               at % coder->channels),
        };

        if (record[R_LEVEL] <= 0) {
            memset(out, 0, bins * sizeof *out);
            continue;
        }

        if (model->pitch && record[R_PITCH]) {
            row.excitation = next_excitation(&excitations, model->pitch, record,
                                             rows_of(coder) - at);
            row.comb = model->pitch->combs[record[R_PITCH]];
        }

        if (detail) {
            dequantise_row(&row, out);
        } else {
            substitute_noise(&row, out);
            for (int i = 0; i < ENVELOPE; i++)
                controls[D_STRENGTHS + i] = STRIPPED_STRENGTH;
        }
    }
}
