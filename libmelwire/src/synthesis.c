/* The inverse MDCT, and what follows it.
 *
 * Quantisation noise spreads over a whole frame, so it would be heard before an
 * attack. The decoder therefore measures its own output in the subframes, and
 * pulls each band towards the target that the float decoder gives. The first
 * quarter of the next block is hardly aliased, so the last subframe looks ahead
 * at no delay. Then impacts are sharpened, the pairs are turned back, and the
 * limiter holds the peaks. */
#include "synthesis.h"
#include "limiter.h"

/* How far a subframe's band may be moved, in octaves of amplitude. */
static const float MOST_CUT_LOG2 = 6;
static const float MOST_BOOST_LOG2 = 2;

void mlw_synthesiser_lay_out(Synthesiser *synthesiser, const mlw_model *model,
                             int hop, int channels, Arena *arena)
{
    mlw_transform_lay_out(&synthesiser->transform, model, hop, channels, arena);
    synthesiser->overlap = TAKE(arena, float, channels *hop);
    synthesiser->correction = TAKE(arena, float, channels *(hop / SUBFRAMES));
}

void mlw_synthesiser_reset(Synthesiser *synthesiser)
{
    const Transform *t = &synthesiser->transform;
    size_t column_bytes = t->channels * sizeof(float);

    memset(synthesiser->overlap, 0, t->hop * column_bytes);
    memset(synthesiser->correction, 0, t->quarter * column_bytes);
    memset(t->tails, 0, IMPACT_REACH(t->hop) * column_bytes);

    synthesiser->ceiling = 0;
    for (int pair = 0; pair < MAX_PAIRS; pair++)
        synthesiser->pairs[pair] = (PairSynthesis){NO_ANGLE, NO_ANGLE};
}

void mlw_synthesis_lay_out(Synthesis *synthesis, int hop, int channels,
                           int frames, Arena *arena)
{
    mlw_transform_work_lay_out(&synthesis->work, hop, arena);
    synthesis->bins =
        TAKE(arena, float, frames *channels *smaller(hop, MAX_BINS));
    synthesis->blocks = TAKE(arena, float, frames *channels *hop);
}

/* Finish a block with `x`, the inverse DCT of its frame, and keep the rest. */
INLINE void overlap_add(const Transform *t, const float *restrict x,
                        float *restrict block, float *restrict overlap)
{
    const float *window = t->mdct.window;
    ptrdiff_t hop = t->hop;
    ptrdiff_t half = hop / 2;

    for (ptrdiff_t i = 0; i < half; i++)
        block[i] = overlap[i] + x[half + i] * window[i];
    for (ptrdiff_t i = half; i < hop; i++)
        block[i] = overlap[i] - x[hop + half - 1 - i] * window[i];

    for (ptrdiff_t i = 0; i < half; i++)
        overlap[i] = -x[half - 1 - i] * window[hop + i];
    for (ptrdiff_t i = half; i < hop; i++)
        overlap[i] = -x[i - half] * window[hop + i];
}

/* Filter both subframes' spectra, each by its own gains. The result is
 * conjugated, so that a forward transform inverts it. */
INLINE void filter_spectra(const Transform *t, Lanes *spectrum, Vector *gains)
{
    const Bands *temporal = &t->model->geometry.temporal;
    int size = 2 * t->quarter;

    for (int bin = 0; bin < t->subframe_bins; bin++) {
        Lanes *here = spectrum + bin;
        Lanes *mirror = spectrum + (bin ? size - bin : 0);
        Vector *early = gains + temporal->below[bin];
        Vector *late = early + TEMPORAL;
        float fraction = temporal->fraction[bin];

        EACH_LANE(lane) {
            float first =
                early[0][lane] + (early[1][lane] - early[0][lane]) * fraction;
            float second =
                late[0][lane] + (late[1][lane] - late[0][lane]) * fraction;
            Complex a = get(here, lane);
            Complex b = get(mirror, lane);

            put(here, lane,
                add(scaled(conjugate(a), first + second),
                    scaled(b, first - second)));
            put(mirror, lane,
                add(scaled(conjugate(b), first + second),
                    scaled(a, first - second)));
        }
    }

    for (int bin = t->subframe_bins; bin <= size - t->subframe_bins; bin++)
        spectrum[bin] = (Lanes){{0}, {0}};
}

/* Add to `work->changes` what moves the bands of `subframe` and the next
 * towards their targets in `work->bands`. A lane whose unit is 0 is silent. */
INLINE void shape_subframes(const Transform *t, TransformWork *work,
                            int subframe, const Vector units)
{
    int size = 2 * t->quarter;
    Vector *targets = work->bands + subframe * TEMPORAL;
    Vector *strengths = targets + ENVELOPE;
    Vector *first = work->changes + subframe * t->hop / SUBFRAMES;
    Vector *second = work->changes + (subframe + 1) * t->hop / SUBFRAMES;
    Vector gains[2 * TEMPORAL], safe_units, weights;

    /* Apart, since GCC would not vectorise the next loop with these in it. */
    EACH_LANE(lane) {
        safe_units[lane] = bound(units[lane], 0x1p-45f, 1e9f);
        weights[lane] = units[lane] > 0 ? 0.5f / (float)size : 0;
    }

    measure_subframes(t, work, subframe, gains);
    for (int i = 0; i < 2 * TEMPORAL; i++)
        EACH_LANE(lane) {
            float measured = relative_log2(gains[i][lane], safe_units[lane]);
            float shortfall = bound(targets[i][lane] - measured, -MOST_CUT_LOG2,
                                    MOST_BOOST_LOG2);
            float change =
                quick_exp2(sigmoid(strengths[i][lane]) * shortfall) - 1;

            gains[i][lane] = change * weights[lane];
        }

    filter_spectra(t, work->fft.values, gains);
    mlw_fft(size, t->subframe_roots, &work->fft);

    for (int i = 0; i < size; i++) {
        float window = t->subframe_window[i];

        EACH_LANE(lane) {
            first[i][lane] += work->fft.values[i].re[lane] * window;
            second[i][lane] -= work->fft.values[i].im[lane] * window;
        }
    }
}

/* Leave in `work->samples` each row's finished block and the first quarter of
 * the next, whose start also goes to `nexts`. */
INLINE void invert_rows(Synthesiser *synthesiser, Synthesis *synthesis,
                        int first, int rows,
                        float (*nexts)[IMPACT_REACH(MAX_HOP)])
{
    const Transform *t = &synthesiser->transform;
    TransformWork *work = &synthesis->work;
    float *segments = (float *)work->changes;
    int hop = t->hop;
    int length = hop + t->quarter;

    to_lanes(synthesis->bins + first * t->bins, t->bins, rows, t->bins,
             work->samples);
    memset(work->samples + t->bins, 0, (hop - t->bins) * sizeof(Vector));
    dct4(&t->mdct, &work->fft, sqrtf((float)hop), work->samples);
    from_lanes(work->samples, rows, hop, segments, length);

    for (int lane = 0; lane < rows; lane++) {
        float *segment = segments + lane * length;
        float *overlap =
            synthesiser->overlap + (first + lane) % t->channels * hop;

        memcpy(work->spare_blocks, segment, hop * sizeof *segment);
        overlap_add(t, work->spare_blocks, segment, overlap);
        memcpy(segment + hop, overlap, t->quarter * sizeof *overlap);
        memcpy(nexts[lane], overlap, IMPACT_REACH(hop) * sizeof *overlap);
    }
    to_lanes(segments, length, rows, length, work->samples);
}

/* Leave in `work->changes` each block as it is shaped, and after it what the
 * next block is owed. */
INLINE void shape_rows(const Transform *t, Synthesis *synthesis, int first,
                       int rows)
{
    TransformWork *work = &synthesis->work;
    int stride = t->model->sizes.decoder_outputs;
    Vector units = {0};

    memcpy(work->changes, work->samples, t->hop * sizeof(Vector));
    memset(work->changes + t->hop, 0, t->quarter * sizeof(Vector));
    if (!synthesis->controls)
        return;

    for (int lane = 0; lane < rows; lane++) {
        int level = synthesis->records[(first + lane) * RECORD + R_LEVEL];

        units[lane] = level > 0 ? level_unit(level) : 0;
    }

    to_lanes(synthesis->controls + first * stride + D_TARGETS, stride, rows,
             2 * ENVELOPE, work->bands);
    for (int subframe = 0; subframe < SUBFRAMES; subframe += 2)
        shape_subframes(t, work, subframe, units);
}

static void sharpen_impacts(Synthesiser *synthesiser, Synthesis *synthesis,
                            int row, float *next)
{
    Transform *t = &synthesiser->transform;
    const int16_t *record = synthesis->records + row * RECORD;
    int channel = row % t->channels;
    float *block = synthesis->blocks + row * t->hop;
    const float *around = NULL;

    if (record[R_LEVEL] > 0 && unpack_impacts(record).count) {
        for (int i = 0; i < IMPACT_REACH(t->hop); i++)
            next[i] += synthesiser->correction[channel * t->quarter + i];
        around = surround(t, &synthesis->work, channel, block, next);
    }

    keep_tail(t, channel, block);
    if (around)
        mlw_restore_impacts(record, t->hop, around,
                            synthesis->work.spare_blocks, block);
}

VECTORISED static void make_blocks(Synthesiser *synthesiser,
                                   Synthesis *synthesis, int first, int rows)
{
    const Transform *t = &synthesiser->transform;
    TransformWork *work = &synthesis->work;
    float nexts[LANES][IMPACT_REACH(MAX_HOP)];
    float *late = (float *)work->samples;
    int hop = t->hop;

    invert_rows(synthesiser, synthesis, first, rows, nexts);
    shape_rows(t, synthesis, first, rows);
    from_lanes(work->changes, rows, hop, synthesis->blocks + first * hop, hop);
    from_lanes(work->changes + hop, rows, t->quarter, late, hop);

    for (int row = first; row < first + rows; row++, late += hop) {
        float *owed = synthesiser->correction + row % t->channels * t->quarter;

        for (int i = 0; i < t->quarter; i++) {
            synthesis->blocks[row * hop + i] += owed[i];
            owed[i] = late[i];
        }
        if (t->model->sizes.impacts)
            sharpen_impacts(synthesiser, synthesis, row, nexts[row - first]);
    }
}

VECTORISED static void interleave(const float *blocks, int hop, int channels,
                                  float *restrict audio)
{
    if (channels == 1) {
        memcpy(audio, blocks, hop * sizeof *audio);
    } else if (channels == 2) {
        for (int i = 0; i < hop; i++) {
            audio[2 * i] = blocks[i];
            audio[2 * i + 1] = blocks[hop + i];
        }
    } else {
        for (int i = 0; i < hop * channels; i++)
            audio[i] = blocks[i % channels * hop + i / channels];
    }
}

static void finish_frame(Synthesiser *synthesiser, const int16_t *records,
                         float *blocks)
{
    const Transform *t = &synthesiser->transform;

    for (int pair = 0; pair < t->channels / 2; pair++) {
        const float *overlap = synthesiser->overlap + 2 * pair * t->hop;
        bool rings_on = overlap[0] || overlap[t->hop];

        mlw_join_pair(&synthesiser->pairs[pair], records + 2 * pair * RECORD,
                      rings_on, t->hop, blocks + 2 * pair * t->hop);
    }

    if (!t->model->sizes.limiter)
        return;

    for (int channel = 0; channel < t->channels; channel++, records += RECORD)
        if (records[R_LEVEL] > 0)
            synthesiser->ceiling = clamp(records[R_CEILING], 0, MAX_CEILING);
    mlw_limit_peaks(synthesiser->ceiling, t->hop, t->channels, blocks);
}

void mlw_synthesise(Synthesiser *synthesiser, int frames, Synthesis *synthesis,
                    float *audio)
{
    int channels = synthesiser->transform.channels;
    int hop = synthesiser->transform.hop;
    int rows = frames * channels;

    for (int first = 0; first < rows; first += LANES)
        make_blocks(synthesiser, synthesis, first,
                    smaller(LANES, rows - first));

    for (int row = 0; row < rows; row += channels) {
        float *blocks = synthesis->blocks + row * hop;

        finish_frame(synthesiser, synthesis->records + row * RECORD, blocks);
        interleave(blocks, hop, channels, audio + row * hop);
    }
}
