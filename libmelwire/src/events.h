/* What the impact and peak tools state of a row, and how that is packed into
 * its record. Any bits are safe to unpack. */
#pragma once

#include "format.h"

enum {
    CELLS = 64, /* of a block */
    MAX_HITS = 4,

    BAND_BITS = 4,
    WIDTH_BITS = 2,
    POWER_BITS = 5,
    CREST_BITS = 4,
    CELL_BITS = 6,
    DROP_BITS = 3, /* from one hit's crest to the next */
    NO_HIT = (1 << DROP_BITS) - 1,
    COLUMN_BITS = 16,

    PLACE_BITS = 10,
    HEIGHT_BITS = 6,
    PLACES_A_BAND = 4,
    MAX_PLACE = PLACES_A_BAND * (FINE - 1),
};

/* Hits go from the strongest down. Each covers `1 << width` cells, from its own
 * on. Band 0 has no hits. */
typedef struct {
    int band, width, power, count;
    int cells[MAX_HITS], crests[MAX_HITS];
} Impacts;

/* `place` is in quarters of a fine band, or 0 for no peak. `height` is its
 * power over the level's, in steps of 1.5 dB. */
typedef struct {
    int place, height;
} Peak;

INLINE int take_bits(uint64_t *bits, int count)
{
    int value = (int)(*bits & ((1u << count) - 1));

    *bits >>= count;
    return value;
}

INLINE void push_bits(uint64_t *bits, int count, int value)
{
    *bits = *bits << count | (unsigned)value;
}

INLINE Impacts unpack_impacts(const int16_t *record)
{
    uint64_t bits = 0;

    for (int column = R_PEAK - 1; column >= R_IMPACTS; column--)
        push_bits(&bits, COLUMN_BITS, (uint16_t)record[column]);

    Impacts found = {.band = take_bits(&bits, BAND_BITS)};

    if (!found.band)
        return found;

    found.width = take_bits(&bits, WIDTH_BITS);
    found.power = take_bits(&bits, POWER_BITS);

    int crest = take_bits(&bits, CREST_BITS);

    for (int drop = 0; drop != NO_HIT && found.count < MAX_HITS;) {
        crest -= drop;
        found.crests[found.count] = crest;
        found.cells[found.count++] = take_bits(&bits, CELL_BITS);
        drop = take_bits(&bits, DROP_BITS);
    }
    return found;
}

INLINE void pack_impacts(const Impacts *impacts, int16_t *record)
{
    const int *crests = impacts->crests;
    uint64_t bits = impacts->count < MAX_HITS ? NO_HIT : 0;

    for (int hit = impacts->count - 1; hit >= 0; hit--) {
        push_bits(&bits, CELL_BITS, impacts->cells[hit]);
        if (hit)
            push_bits(&bits, DROP_BITS, crests[hit - 1] - crests[hit]);
        else
            push_bits(&bits, CREST_BITS, crests[0]);
    }
    push_bits(&bits, POWER_BITS, impacts->power);
    push_bits(&bits, WIDTH_BITS, impacts->width);
    push_bits(&bits, BAND_BITS, impacts->band);

    for (int column = R_IMPACTS; column < R_PEAK; column++)
        record[column] =
            (int16_t)(impacts->count ? take_bits(&bits, COLUMN_BITS) : 0);
}

INLINE Peak unpack_peak(const int16_t *record)
{
    int bits = (uint16_t)record[R_PEAK];
    int place = smaller(bits & ((1 << PLACE_BITS) - 1), MAX_PLACE);

    return (Peak){place, place ? bits >> PLACE_BITS : 0};
}

INLINE void pack_peak(Peak peak, int16_t *record)
{
    record[R_PEAK] = (int16_t)(peak.height << PLACE_BITS | peak.place);
}
