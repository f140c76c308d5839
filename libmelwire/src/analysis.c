/* The encoder's view of a frame.
 *
 * Channels are rotated in pairs, and each row goes through the MDCT. Its level
 * is a mean of its fine bands' amplitudes on the auditory scale. The features
 * are the fine bands and the subframes' bands, as logarithms relative to that
 * level, so the networks never see the recording's volume. Then the tools look
 * for a pitch, a lone peak and impacts. */
#include "analysis.h"
#include "limiter.h"

/* Between these, squares stay normal floats. */
static const float SMALLEST_SAMPLE = 0x1p-45f;
static const float LARGEST_SAMPLE = 65536;

/* Of the MDST's power in a bin's, beside the MDCT's. */
static const float SINE_SHARE = 0.25f;

/* What is measured of LANES rows at once. */
typedef struct {
    float fits[LANES][PITCHES];
    Vector amplitudes, totals, tilted_totals;
    int32_t tops[LANES];
} Survey;

void mlw_analyser_lay_out(Analyser *analyser, const mlw_model *model, int hop,
                          int channels, Arena *arena)
{
    mlw_transform_lay_out(&analyser->transform, model, hop, channels, arena);
    analyser->last_blocks = TAKE(arena, float, channels *hop);
}

void mlw_analyser_reset(Analyser *analyser)
{
    Transform t = analyser->transform;

    *analyser =
        (Analyser){.transform = t, .last_blocks = analyser->last_blocks};
    memset(analyser->last_blocks, 0, t.channels * t.hop * sizeof(float));
    memset(t.tails, 0, t.channels * IMPACT_REACH(t.hop) * sizeof(float));

    for (int pair = 0; pair < MAX_PAIRS; pair++)
        analyser->pairs[pair].angle = NO_ANGLE;
}

void mlw_analysis_lay_out(Analysis *analysis, const mlw_model *model, int hop,
                          int channels, int frames, Arena *arena)
{
    int rows = frames * channels;

    mlw_transform_work_lay_out(&analysis->work, hop, arena);
    analysis->blocks = TAKE(arena, float, (rows + channels) * hop);
    analysis->records = TAKE(arena, int16_t, rows * RECORD);
    analysis->bins = TAKE(arena, float, rows *smaller(hop, MAX_BINS));
    analysis->features = TAKE(arena, float, rows * model->sizes.features);
}

/* Return how many samples were not finite. */
VECTORISED static int take_blocks(const float *audio, int hop, int channels,
                                  float *restrict blocks)
{
    int replaced = 0;

    if (channels == 1) {
        memcpy(blocks, audio, hop * sizeof *audio);
    } else if (channels == 2) {
        for (int i = 0; i < hop; i++) {
            blocks[i] = audio[2 * i];
            blocks[hop + i] = audio[2 * i + 1];
        }
    } else {
        for (int i = 0; i < hop * channels; i++)
            blocks[i % channels * hop + i / channels] = audio[i];
    }

    for (int i = 0; i < hop * channels; i++) {
        float size = fabsf(blocks[i]);
        bool finite = size < INFINITY;
        bool counts = finite & (size >= SMALLEST_SAMPLE);

        replaced += !finite;
        blocks[i] =
            counts ? bound(blocks[i], -LARGEST_SAMPLE, LARGEST_SAMPLE) : 0;
    }
    return replaced;
}

/* Give one frame's records their ceiling and angles, and rotate its blocks. */
static void prepare_frame(Analyser *analyser, float *blocks, int16_t *records,
                          float *spare_blocks)
{
    const Transform *t = &analyser->transform;
    const Sizes *s = &t->model->sizes;

    if (s->limiter) {
        int ceiling = mlw_find_ceiling(blocks, t->hop * t->channels);

        /* A frame covers this block and the last. */
        for (int channel = 0; channel < t->channels; channel++)
            records[channel * RECORD + R_CEILING] =
                (int16_t)larger(ceiling, analyser->last_ceiling);
        analyser->last_ceiling = ceiling;
    }

    for (int pair = 0; pair < t->channels / 2; pair++) {
        int16_t *primary = records + 2 * pair * RECORD;
        int angle =
            mlw_split_pair(&analyser->pairs[pair], s->left_right, t->hop,
                           blocks + 2 * pair * t->hop, spare_blocks);

        primary[R_ANGLE] = primary[RECORD + R_ANGLE] = (int16_t)angle;
    }
}

/* Window two blocks, and fold them for the MDCT and the MDST. */
INLINE void fold(const Transform *t, Vector *early, Vector *cosine,
                 Vector *sine)
{
    int hop = t->hop;
    int half = hop / 2;
    Vector *late = early + hop;

    for (int i = 0; i < half; i++) {
        float high = t->mdct.window[half + i];
        float low = t->mdct.window[half - 1 - i];

        EACH_LANE(lane) {
            float inner = late[half - 1 - i][lane] * high;
            float outer = late[half + i][lane] * low;

            cosine[i][lane] = -inner - outer;
            sine[hop - 1 - i][lane] = inner - outer;

            inner = early[half + i][lane] * high;
            outer = early[half - 1 - i][lane] * low;
            cosine[hop - 1 - i][lane] = outer - inner;
            sine[i][lane] = outer + inner;
        }
    }
}

/* Give the MDCT, and in `mixed` its power mixed with the MDST's, which is
 * steadier than either. */
INLINE void measure_bins(const Transform *t, TransformWork *work,
                         Vector *cosine, Vector *mixed, Survey *survey)
{
    Vector *sine = mixed;
    float gain = 1 / sqrtf((float)t->hop);

    fold(t, work->samples, cosine, sine);
    dct4(&t->mdct, &work->fft, gain, cosine);
    dct4(&t->mdct, &work->fft, gain, sine);

    if (t->model->pitch) {
        Vector *magnitudes = (Vector *)work->fft.values;
        int searched = smaller(t->hop, SEARCH_BINS);

        memset(magnitudes + searched, 0,
               (SEARCH_BINS - searched) * sizeof(Vector));
        for (int i = 0; i < searched; i++)
            EACH_LANE(lane)
                magnitudes[i][lane] = sqrtf(cosine[i][lane] * cosine[i][lane] +
                                            sine[i][lane] * sine[i][lane]);
        mlw_fit_pitches(t->model->pitch, magnitudes, (Vector *)work->fft.spare,
                        survey->fits);
    }

    for (int i = 0; i < t->bins; i++)
        EACH_LANE(lane)
            mixed[i][lane] =
                (1 - SINE_SHARE) * cosine[i][lane] * cosine[i][lane] +
                SINE_SHARE * sine[i][lane] * sine[i][lane];
    pool(&t->model->geometry.fine, mixed, t->bins, 1, work->bands);
}

/* Replace the MDCT by the bins' true powers, given their `mixed` ones. Give
 * each lane's strongest bin, and its sums. */
INLINE void survey_bins(const Transform *t, Vector *restrict bins,
                        Vector *mixed, Vector *bands, Survey *restrict survey)
{
    enum {
        BIN_MASK = 1023
    };

    const float *spans = t->model->geometry.fine.spans;
    int32_t tops[LANES] = {0}; /* the power, with the bin in its low bits */
    Vector totals = {0};
    Vector tilted_totals = {0};

    for (int bin = 0; bin < t->bins; bin++)
        EACH_LANE(lane) {
            float power =
                2 * mixed[bin][lane] - bins[bin][lane] * bins[bin][lane];

            bins[bin][lane] = power;
            tops[lane] = larger(
                tops[lane], (bits_of(power) & (INT32_MAX - BIN_MASK)) | bin);
            totals[lane] += power;
        }

    for (int band = 0; band < FINE; band++)
        EACH_LANE(lane)
            tilted_totals[lane] += bands[band][lane] * spans[band];

    EACH_LANE(lane) {
        survey->tops[lane] = tops[lane] & BIN_MASK;
        survey->totals[lane] = totals[lane];
        survey->tilted_totals[lane] = tilted_totals[lane];
    }
}

INLINE void measure_rows(const Transform *t, Analysis *analysis, int first,
                         int rows, Survey *survey)
{
    const mlw_model *model = t->model;
    TransformWork *work = &analysis->work;
    int hop = t->hop;
    Vector amplitudes = {0};

    to_lanes(analysis->blocks + first * hop, hop, rows, hop, work->samples);
    to_lanes(analysis->blocks + (first + t->channels) * hop, hop, rows, hop,
             work->samples + hop);

    measure_bins(t, work, work->changes, work->changes + hop, survey);
    from_lanes(work->changes, rows, t->bins, analysis->bins + first * t->bins,
               t->bins);

    for (int subframe = 0; subframe < SUBFRAMES; subframe += 2)
        measure_subframes(t, work, subframe,
                          work->bands + FINE + subframe * TEMPORAL);
    from_lanes(work->bands, rows, FINE + ENVELOPE,
               analysis->features + first * model->sizes.features,
               model->sizes.features);

    if (model->sizes.peak)
        survey_bins(t, work->changes, work->changes + hop, work->bands, survey);

    for (int band = 0; band < FINE; band++)
        EACH_LANE(lane)
            amplitudes[lane] += model->geometry.level_weights[band] *
                                sqrtf(work->bands[band][lane]);
    memcpy(survey->amplitudes, amplitudes, sizeof amplitudes);
}

static void follow_pitch(Analyser *analyser, int channel, const float *fits,
                         int16_t *record, float *features)
{
    const mlw_model *model = analyser->transform.model;
    Track *track = &analyser->tracks[channel];
    bool may_have_one = record[R_LEVEL] > 0 && !is_coupled(record, channel);

    *track = mlw_next_track(
        *track, may_have_one ? mlw_find_pitch(fits, track->pitch) : 0);
    put_track(record, *track);
    mlw_take_comb(model->pitch, &model->geometry, track->pitch, features);
}

INLINE void describe_row(Analyser *analyser, Analysis *analysis, int row,
                         const Survey *survey, int lane)
{
    Transform *t = &analyser->transform;
    const Sizes *s = &t->model->sizes;
    int16_t *record = analysis->records + row * RECORD;
    float *features = analysis->features + row * s->features;
    int channel = row % t->channels;
    float amplitude_log2 = quick_log2(survey->amplitudes[lane] + 1e-30f);
    int level =
        (int)bound(2 * amplitude_log2 + LEVEL_ZERO + 0.5f, 0, MAX_LEVEL);

    if (is_coupled(record, channel) &&
        level <= record[R_LEVEL - RECORD] - SIDE_SILENT_LEVELS)
        level = 0;
    record[R_LEVEL] = (int16_t)level;
    record[R_BINS] = (int16_t)t->bins;

    float unit = level_unit(level);

    for (int i = 0; i < FINE + ENVELOPE; i++)
        features[i] = relative_log2(features[i], unit);

    if (s->pitch)
        follow_pitch(analyser, channel, survey->fits[lane], record, features);

    if (s->peak) {
        Powers powers = {(float *)analysis->work.changes + lane, t->bins,
                         survey->tops[lane], survey->totals[lane],
                         survey->tilted_totals[lane]};

        mlw_find_peak(&analyser->peak_searches[channel],
                      &t->model->geometry.fine, &powers, record);
    }

    if (s->impacts) {
        const float *block = analysis->blocks + row * t->hop;
        const float *around = surround(t, &analysis->work, channel, block,
                                       block + t->channels * t->hop);

        mlw_find_impacts(&analyser->impact_searches[channel], t->hop, around,
                         s->pitch ? features : NULL,
                         analysis->work.spare_blocks, record);
        keep_tail(t, channel, block);
    }
}

VECTORISED int mlw_analyse(Analyser *analyser, int frames, const float *audio,
                           Analysis *analysis)
{
    const Transform *t = &analyser->transform;
    int frame_values = t->channels * t->hop;
    int rows = frames * t->channels;
    int replaced = 0;

    memset(analysis->records, 0, (size_t)rows * RECORD * sizeof(int16_t));
    memcpy(analysis->blocks, analyser->last_blocks,
           frame_values * sizeof(float));

    for (int frame = 0; frame < frames; frame++) {
        float *blocks = analysis->blocks + (frame + 1) * frame_values;

        replaced += take_blocks(audio + frame * frame_values, t->hop,
                                t->channels, blocks);
        prepare_frame(analyser, blocks,
                      analysis->records + frame * t->channels * RECORD,
                      analysis->work.spare_blocks);
    }
    memcpy(analyser->last_blocks, analysis->blocks + frames * frame_values,
           frame_values * sizeof(float));

    for (int first = 0; first < rows; first += LANES) {
        int count = smaller(LANES, rows - first);
        Survey survey;

        measure_rows(t, analysis, first, count, &survey);
        for (int lane = 0; lane < count; lane++)
            describe_row(analyser, analysis, first + lane, &survey, lane);
    }
    return replaced;
}
