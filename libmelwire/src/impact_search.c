/* The encoder's half of the impact tool. A cheap probe watches every block.
 * Once it has seen impacts for a while, and no voice, each block is split into
 * bands, and the hits are picked from the band that has lately been the most
 * peaked. */
#include "impacts.h"

enum {
    LEAST_FIRST_CREST = 1,
    LEAST_CREST = -3,
    FIRST_HIGH_BAND = 10, /* of the temporal ones, above 2 kHz */
};

static const float NOISE_KURTOSIS = 3;
static const float PROBE_MARGIN = 1.1f; /* over that */
static const float LEAST_BAND_KURTOSIS = 3.8f;
static const float MOST_HIT_KURTOSIS = 3.5f;
static const float LEAST_EVIDENCE = 0.5f;
static const float LEAST_LOG_LIKELIHOOD = 6;
static const float STICKINESS = 1.05f;    /* of the band */
static const float CLIPPING_LOSS = 1.15f; /* of noise, at twice its mean */

/* Of running means, by the row. */
static const float EVIDENCE_RATE = 0.05f;
static const float BAND_RATE = 0.25f;
static const float LOW_LEVEL_RATE = 0.2f;

/* With these, a voice mutes the search for up to 7 s. */
static const float VOICE_ROWS = 1.5f;
static const float MOST_VOICE_ROWS = 5;
static const float VOICE_LEAK = 0.01f;

/* The kurtosis about each subframe's own power, since the subframes restore
 * what is slower. */
INLINE float fast_kurtosis(const float *samples, int hop)
{
    int quarter = hop / SUBFRAMES;
    float fourths = 0;
    float expected = 1e-12f;

    for (int subframe = 0; subframe < SUBFRAMES; subframe++) {
        Moments found = moments_of(samples + subframe * quarter, quarter);

        fourths += found.fourths;
        expected += found.squares * found.squares / (float)quarter;
    }
    return fourths / expected;
}

/* Fourth differences, at lags that pass 12, 6 and 2.7 kHz best, and no hum. */
INLINE float probe(const float *restrict x, int hop, float per_unit,
                   float *restrict work)
{
    static const int lags_a_block[] = {480, 240, 107};
    float most = 0;

    for (int which = 0, last = 0; which < COUNT_OF(lags_a_block); which++) {
        int lag = (hop + lags_a_block[which] / 2) / lags_a_block[which];

        if (lag == last)
            continue;

        for (int i = 0; i < hop; i++) {
            float near = x[i - lag] + x[i + lag];
            float far = x[i - 2 * lag] + x[i + 2 * lag];

            work[i] = (6 * x[i] - 4 * near + far) * per_unit;
        }
        most = bound(fast_kurtosis(work, hop), most, 1e9f);
        last = lag;
    }
    return most;
}

/* A voice or a tune is pitched, is strongest under 1.2 kHz, and comes and goes
 * there, as a hum does not. Levels are in octaves of amplitude. */
INLINE bool is_voice(ImpactSearch *search, const int16_t *record,
                     const float *features)
{
    float least_lead = record[R_PITCH] ? 1 : 1.5f;
    float least_change = record[R_PITCH] ? 0.6f : 1;
    float low = -INFINITY;
    float high = -INFINITY;

    for (int band = 0; band < edge_bin(0); band++)
        low = low > features[band] ? low : features[band];
    for (int band = FINE; band < F_COMB; band += TEMPORAL)
        for (int i = FIRST_HIGH_BAND; i < TEMPORAL; i++)
            high = high > features[band + i] ? high : features[band + i];

    float level = low + 0.5f * (float)record[R_LEVEL];
    float change = search->low_level ? level - search->low_level : 0;

    search->low_level = level - (1 - LOW_LEVEL_RATE) * change;
    return low > high + least_lead && fabsf(change) > least_change;
}

/* Pick the strongest runs of cells that stand out from `floor` more than noise
 * would. Return how much of the crest they hold. */
static float pick_hits(const float *powers, float floor, float freedoms_a_cell,
                       Impacts *hits)
{
    int cells = 1 << hits->width;
    int starts = CELLS - cells + 1;
    float freedoms = hypotf(1, freedoms_a_cell * (float)cells);
    float runs[CELLS] = {0};
    float held = 0;

    for (int i = 0; i < cells; i++)
        for (int cell = 0; cell < starts; cell++)
            runs[cell] += powers[cell + i];

    while (hits->count < MAX_HITS) {
        int best = 0;

        for (int cell = 1; cell < starts; cell++)
            best = runs[cell] > runs[best] ? cell : best;

        float ratio = bound(runs[best] / (floor * (float)cells), 1, 1e9f);

        if (freedoms / 2 * (ratio - 1 - logf(ratio)) < LEAST_LOG_LIKELIHOOD)
            break;

        held += runs[best] * runs[best] / sqrtf((float)cells);
        hits->cells[hits->count++] = best;
        for (int cell = larger(best - cells + 1, 0); cell < best + cells;
             cell++)
            runs[cell] = 0;
    }
    return held;
}

/* Return the hits of the width that holds most. */
INLINE Impacts place_hits(const float *powers, float total, int bins_wide)
{
    float floor = total / CELLS; /* the power between hits: a clipped mean */
    Impacts best = {0};
    float most = 0;

    for (int round = 0; round < 2; round++) {
        float clipped = 1e-9f;

        for (int cell = 0; cell < CELLS; cell++)
            clipped += bound(powers[cell], 0, 2 * floor);
        floor = clipped / CELLS * CLIPPING_LOSS;
    }

    for (int width = 0; width < 1 << WIDTH_BITS; width++) {
        Impacts hits = {.width = width};
        float held = pick_hits(powers, floor, (float)bins_wide / CELLS, &hits);

        if (held > most) {
            most = held;
            best = hits;
        }
    }
    return best;
}

INLINE int measure_crest(const float *band, int hop, int cell, int width,
                         float power_log2)
{
    Moments found = moments_of_hit(band, hop, cell, width);

    /* A gain cannot sharpen a hit within its cells, so a sharper one would come
     * back with too much power. */
    float sharpest = MOST_HIT_KURTOSIS * found.squares * found.squares * CELLS /
                     (float)(hop << width);
    float crest =
        crest_log2(bound(found.fourths, 0, sharpest), hop, power_log2);

    /* Up, since the decoder stops within half a step of its aim. */
    return (int)ceilf(bound(CREST_STEPS * crest + CREST_ZERO, LEAST_CREST - 1,
                            (1 << CREST_BITS) - 1));
}

static void insert_hit(Impacts *hits, int cell, int crest)
{
    int at = hits->count++;

    for (; at && hits->crests[at - 1] < crest; at--) {
        hits->crests[at] = hits->crests[at - 1];
        hits->cells[at] = hits->cells[at - 1];
    }
    hits->crests[at] = crest;
    hits->cells[at] = cell;
}

/* Return how many of the strongest can be stated, and are worth it. */
static int count_worthy(const Impacts *hits)
{
    const int *crests = hits->crests;
    int count = hits->count && crests[0] >= LEAST_FIRST_CREST;

    while (count && count < hits->count && crests[count] >= LEAST_CREST &&
           crests[count - 1] - crests[count] < NO_HIT)
        count++;
    return count;
}

INLINE Impacts describe_hits(const float *band, int hop, int bins_wide)
{
    float powers[CELLS];
    float total = 1e-9f;

    for (int cell = 0; cell < CELLS; cell++) {
        powers[cell] = moments_of_hit(band, hop, cell, 0).squares;
        total += powers[cell];
    }

    Impacts placed = place_hits(powers, total, bins_wide);
    Impacts kept = {.width = placed.width};
    float power_log2 = quick_log2(total / (float)hop);
    float power = POWER_STEPS * power_log2 + POWER_ZERO;

    kept.power = (int)bound(power + 0.5f, 0, (1 << POWER_BITS) - 1);
    if (fabsf(power - (float)kept.power) > 1)
        return kept;

    for (int hit = 0; hit < placed.count; hit++) {
        int cell = placed.cells[hit];

        insert_hit(&kept, cell,
                   measure_crest(band, hop, cell, placed.width, power_log2));
    }
    kept.count = count_worthy(&kept);
    return kept;
}

/* Give band `number`, from the parts under each edge. Return its bins. */
INLINE int take_band(const float *parts, int hop, int number, float per_unit,
                     float *restrict band)
{
    int lower, upper;

    edges_of(number, &lower, &upper);
    for (int i = 0; i < hop; i++)
        band[i] = (parts[upper * hop + i] - parts[lower * hop + i]) * per_unit;
    return smaller(edge_bin(upper), hop) - edge_bin(lower);
}

/* Return the narrowest band that holds the hits, since the decoder raises all
 * of a band's noise with them, or 0 if there is none. */
INLINE int choose_band(ImpactSearch *search, const float *parts, int edges,
                       int hop, float per_unit, float *band)
{
    int best = 0;
    float most = 0;

    for (int number = 1; number <= edges * (edges - 1) / 2; number++) {
        int bins = take_band(parts, hop, number, per_unit, band);
        Moments found = moments_of(band, hop);
        float power = found.squares / (float)hop + 1e-12f;
        float excess =
            found.fourths / ((float)hop * power * power) - NOISE_KURTOSIS;
        float *kurtosis = &search->kurtoses[number - 1];
        float *weight = &search->weights[number - 1];

        *kurtosis += (excess + NOISE_KURTOSIS - *kurtosis) * BAND_RATE;
        *weight += (excess * power - *weight) * BAND_RATE;

        float score = *weight / sqrtf((float)bins) *
                      (number == search->band ? STICKINESS : 1);

        if (score > most) {
            most = score;
            best = number;
        }
    }
    return best && !(search->kurtoses[best - 1] < LEAST_BAND_KURTOSIS) ? best
                                                                       : 0;
}

VECTORISED void mlw_find_impacts(ImpactSearch *search, int hop,
                                 const float *around, const float *features,
                                 float *restrict work, int16_t *record)
{
    pack_impacts(&(Impacts){0}, record);
    if (record[R_LEVEL] <= 0)
        return;

    float per_unit = 1 / level_unit(record[R_LEVEL]);
    float voice = features && is_voice(search, record, features);

    search->voice =
        bound(search->voice + voice - VOICE_LEAK, 0, MOST_VOICE_ROWS);
    if (search->voice > VOICE_ROWS) {
        search->evidence = 0;
        return;
    }

    float excess =
        probe(around, hop, per_unit, work) - PROBE_MARGIN * NOISE_KURTOSIS;

    search->evidence +=
        (bound(excess, -1, 4) - search->evidence) * EVIDENCE_RATE;
    if (search->evidence < LEAST_EVIDENCE)
        return;

    float *band = work + IMPACT_EDGES * hop;
    int edges = 0;

    do
        mlw_pass_under(around, hop, edges, work + edges * hop);
    while (!passes_all(hop, edges++) && edges < IMPACT_EDGES);

    int best = choose_band(search, work, edges, hop, per_unit, band);

    if (best) {
        int bins = take_band(work, hop, best, per_unit, band);
        Impacts hits = describe_hits(band, hop, bins);

        search->band = hits.band = best;
        pack_impacts(&hits, record);
    }
}
