/* The layout of the bands. Each set starts with a centre at bin 0, and adds a
 * width that grows with the frequency. */
#include "bands.h"

static const double TILT_CORNER_HZ = 500; /* from there, 3 dB an octave */
static const double AUDITORY_CORNER_HZ = 230;

static int fine_width(int at)
{
    enum {
        WIDEBAND_BINS = 8000 / BIN_HZ
    };

    return at < WIDEBAND_BINS ? larger(1, (at + 32) / 64) : at / 20;
}

static int step_width(int at)
{
    return larger(3, at / 7);
}

static int mix_width(int at)
{
    return larger(8, at / 2);
}

static int temporal_width(int at)
{
    return larger(2, (at + 3) / 7);
}

/* The power gain that roughly whitens everyday sound. */
static double tilt(double hz)
{
    return hypot(1, hz / TILT_CORNER_HZ);
}

static void lay_out(Bands *bands, int bins, int bin_hz, int (*width)(int))
{
    int *centres = bands->centres;
    int last = 0;

    for (; centres[last] < bins; last++) {
        int span = width(centres[last]);

        centres[last + 1] = centres[last] + span;
        for (int i = 0, bin = centres[last]; i < span && bin < bins;
             i++, bin++) {
            bands->below[bin] = (uint8_t)last;
            bands->past_first[bin] = last - bands->below[bin / LANES * LANES];
            bands->fraction_q8[bin] = 256 * i / span;
            bands->fraction[bin] = (float)i / (float)span;
        }
    }
    bands->count = last + 1;

    for (int band = 0; band <= last; band++) {
        int low = larger(0, band - 1);
        int high = smaller(last, band + 1);
        int reach = centres[high] - centres[low];

        bands->spans[band] = (float)reach / (float)(high - low);
        bands->pool_gains[band] =
            (float)(tilt(centres[band] * bin_hz) * (high - low) / reach);
    }
}

void mlw_geometry_init(Geometry *geometry)
{
    const int *centres = geometry->fine.centres;
    float total = 0;

    memset(geometry, 0, sizeof *geometry);
    lay_out(&geometry->fine, MAX_BINS, BIN_HZ, fine_width);
    lay_out(&geometry->step, MAX_BINS, BIN_HZ, step_width);
    lay_out(&geometry->mix, MAX_BINS, BIN_HZ, mix_width);
    lay_out(&geometry->temporal, MAX_SUBFRAME_BINS, SUBFRAME_BIN_HZ,
            temporal_width);

    for (int band = 0; band < FINE; band++) {
        int low = larger(0, band - 1);
        int high = smaller(FINE - 1, band + 1);
        double ratio = (centres[high] * BIN_HZ + AUDITORY_CORNER_HZ) /
                       (centres[low] * BIN_HZ + AUDITORY_CORNER_HZ);

        geometry->level_weights[band] = (float)(log(ratio) / (high - low));
        geometry->untilt_log2[band] =
            (float)(-0.5 * log2(tilt(centres[band] * BIN_HZ)));
        total += geometry->level_weights[band];
    }
    for (int band = 0; band < FINE; band++)
        geometry->level_weights[band] /= total;
}

int mlw_fine_centre(int band)
{
    int centre = 0;

    while (band--)
        centre += fine_width(centre);
    return centre;
}

VECTORISED void mlw_spread(const Bands *bands, const float *restrict values,
                           int bins, float *restrict out)
{
    for (int first = 0; first < bins; first += LANES, out += LANES) {
        const float *fractions = bands->fraction + first;
        float low[LANES], high[LANES];

        /* Most vectors lie in one band. */
        if (!bands->past_first[first + LANES - 1]) {
            const float *ends = values + bands->below[first];

            EACH_LANE(lane)
                out[lane] = ends[0] + (ends[1] - ends[0]) * fractions[lane];
            continue;
        }

        pick_below(bands, values, first, low);
        pick_below(bands, values + 1, first, high);
        EACH_LANE(lane)
            out[lane] = low[lane] + (high[lane] - low[lane]) * fractions[lane];
    }
}
