/* Finding a lone peak, and drawing it. */
#include "peak.h"
#include "events.h"
#include "floats.h"

enum {
    LOBE_BINS = 3, /* on either side of a tone */
    LEAST_STEADY_ROWS = 3,
};

static const float SHARE_TO_START = 0.97f;
static const float SHARE_TO_HOLD = 0.9f;
static const float LEAST_TILTED_SHARE = 0.7f;
static const float TILT_CORNER_BIN = 20;
static const float LOWEST_BIN = 0.25f;
static const float MOST_DRIFT_BINS = 0.1f;
static const float MOST_DRIFT_SHARE = 1.0f / 2048;

/* A stated value holds until it is this many steps off. */
static const float PLACE_HYSTERESIS = 0.9f;
static const float LOUDNESS_HYSTERESIS = 0.8f;

static const float MOST_SMEARED_SHARE = 0.125f;

static float bin_of(const Bands *fine, int place)
{
    int band = smaller(place / PLACES_A_BAND, FINE - 2);
    int span = fine->centres[band + 1] - fine->centres[band];

    return (float)fine->centres[band] +
           (float)(span * (place - PLACES_A_BAND * band)) / PLACES_A_BAND;
}

static float place_of(const Bands *fine, float at, int bins)
{
    int band = fine->below[smaller((int)at, bins - 1)];
    int span = fine->centres[band + 1] - fine->centres[band];

    return PLACES_A_BAND *
           ((float)band + (at - (float)fine->centres[band]) / (float)span);
}

void mlw_find_peak(PeakSearch *search, const Bands *fine, const Powers *powers,
                   int16_t *record)
{
    int end = smaller(powers->strongest + LOBE_BINS + 1, powers->bins);
    bool held = search->place;
    float power = 1e-30f;
    float moment = 0;

    for (int bin = larger(powers->strongest - LOBE_BINS, 0); bin < end; bin++) {
        power += powers->values[bin * LANES];
        moment += powers->values[bin * LANES] * (float)bin;
    }

    float at = moment / power;
    float tilted = power * hypotf(1, at / TILT_CORNER_BIN);
    float least_share = held ? SHARE_TO_HOLD : SHARE_TO_START;
    bool lone = record[R_LEVEL] > 0 && at > LOWEST_BIN &&
                power > least_share * powers->total &&
                tilted > LEAST_TILTED_SHARE * powers->tilted_total;
    bool steady =
        fabsf(at - search->at) < MOST_DRIFT_BINS + at * MOST_DRIFT_SHARE;

    search->steady_rows =
        lone && steady ? smaller(search->steady_rows + 1, LEAST_STEADY_ROWS)
                       : 0;
    search->at = at;
    if (search->steady_rows < LEAST_STEADY_ROWS) {
        search->place = 0;
        pack_peak((Peak){0, 0}, record);
        return;
    }

    float place = place_of(fine, at, powers->bins);
    float loudness = 2 * (quick_log2(power) + LEVEL_ZERO);

    if (!held || fabsf(place - (float)search->place) > PLACE_HYSTERESIS)
        search->place = clamp((int)(place + 0.5f), 1, MAX_PLACE);
    if (!held ||
        fabsf(loudness - (float)search->loudness) > LOUDNESS_HYSTERESIS)
        search->loudness = (int)(loudness + 0.5f);

    int height = search->loudness - 2 * record[R_LEVEL];

    if (height < 0 || height >> HEIGHT_BITS)
        search->place = height = 0;
    pack_peak((Peak){search->place, height}, record);
}

/* Put the window's lobe into the bands. What the network smeared is cut off at
 * the height that leaves all of it a small share, so a floor of noise stays. */
VECTORISED void mlw_draw_peak(const Bands *fine, const int16_t *record,
                              float *restrict bands)
{
    Peak peak = unpack_peak(record);
    float height_log2 = 0.5f * (float)peak.height;
    float at = bin_of(fine, peak.place);
    float lobe[FINE] = {0};
    float rest[FINE];
    float total = 0;
    float cap = 1;
    float left;

    for (int bin = larger((int)at - LOBE_BINS + 1, 0);
         bin <= (int)at + LOBE_BINS; bin++) {
        int within = smaller(bin, MAX_BINS - 1);
        float power = quick_exp2(-2 * ((float)bin - at) * ((float)bin - at));

        total += power;
        lobe[fine->below[within]] += power * (1 - fine->fraction[within]);
        lobe[fine->below[within] + 1] += power * fine->fraction[within];
    }

    for (int band = 0; band < FINE; band++)
        rest[band] = quick_exp2(bands[band] - height_log2) * fine->spans[band];

    do {
        cap /= 2;
        left = 0;
        for (int band = 0; band < FINE; band++)
            left += bound(rest[band], 0, cap);
    } while (left > MOST_SMEARED_SHARE);

    for (int band = 0; band < FINE; band++) {
        float power =
            bound(lobe[band] / total, bound(rest[band], 1e-30f, cap), 1);

        bands[band] = quick_log2(power / fine->spans[band]) + height_log2;
    }
}
