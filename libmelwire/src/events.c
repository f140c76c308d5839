/* The impact and peak tools' part of the base layer. No network reads it, and a
 * row without either costs a hundredth of a bit. */
#include "events.h"
#include "coder.h"

enum {
    SELDOM_ODDS = TRUE_IN(1, 256),
    CHANGE_ODDS = TRUE_IN(1, 8),
    HITS_AGAIN_ODDS = TRUE_IN(3, 4),
    HITS_LATELY_ODDS = TRUE_IN(5, 16),
    FURTHER_DROP_ODDS = TRUE_IN(5, 8),
    PEAK_HOLDS_ODDS = TRUE_IN(31, 32),

    LATELY_ROWS = 16,

    /* Outside these, impacts do not pay for their bits. */
    LEAST_IMPACT_QUALITY = 100,
    MOST_IMPACT_QUALITY = 290,
};

void mlw_settle_events(const Sizes *sizes, int16_t *record, bool choosing)
{
    int quality = QUALITY_PER_LEVEL * record[R_LEVEL] + record[R_GAIN];
    bool sounds = record[R_LEVEL] > 0;
    bool pays =
        quality >= LEAST_IMPACT_QUALITY && quality <= MOST_IMPACT_QUALITY;
    Impacts impacts =
        sounds && (pays || !choosing) ? unpack_impacts(record) : (Impacts){0};

    if (sizes->impacts)
        pack_impacts(&impacts, record);
    pack_peak(sounds && sizes->peak ? unpack_peak(record) : (Peak){0}, record);
}

/* Code `value`, which is most likely `last` if that is `known`. */
INLINE int code_again(Range *range, int direction, bool known, int last,
                      int bits, int value)
{
    if (known && !code_flag(range, direction, CHANGE_ODDS, value != last))
        return last;
    return code_field(range, direction, bits, value);
}

/* Code how far a hit's crest is under the one before, in unary. */
static int code_drop(Range *range, int direction, int wanted)
{
    int drop = 0;

    while (drop < NO_HIT - 1 &&
           code_flag(range, direction, FURTHER_DROP_ODDS, wanted > drop))
        drop++;
    return drop;
}

static void code_impacts(Range *range, int direction, LastEvents *last,
                         int16_t *record)
{
    Impacts impacts = unpack_impacts(record);
    int *crests = impacts.crests;
    int lately = last->impacts_lately;
    int odds = lately == LATELY_ROWS ? HITS_AGAIN_ODDS
               : lately              ? HITS_LATELY_ODDS
                                     : SELDOM_ODDS;
    int hit = 0;

    last->impacts_lately -= lately > 0;
    if (!code_flag(range, direction, odds, impacts.band))
        return;

    last->impacts_lately = LATELY_ROWS;
    impacts.band = code_again(range, direction, lately, last->band, BAND_BITS,
                              impacts.band);
    last->band = impacts.band;
    range->failed |= !impacts.band;

    impacts.width = code_field(range, direction, WIDTH_BITS, impacts.width);
    impacts.power = code_field(range, direction, POWER_BITS, impacts.power);
    crests[0] = code_field(range, direction, CREST_BITS, crests[0]);

    do {
        if (hit)
            crests[hit] =
                crests[hit - 1] -
                code_drop(range, direction, crests[hit - 1] - crests[hit]);
        impacts.cells[hit] =
            code_field(range, direction, CELL_BITS, impacts.cells[hit]);
        hit++;
    } while (hit < MAX_HITS &&
             code_flag(range, direction, EVEN_ODDS, hit < impacts.count));

    impacts.count = hit;
    pack_impacts(&impacts, record);
}

/* A height is remembered with its level, so that a steady tone holds while the
 * level wavers. */
static void code_peak(Range *range, int direction, LastEvents *last,
                      int16_t *record)
{
    Peak peak = unpack_peak(record);
    int level_height = 2 * record[R_LEVEL];
    bool held = last->place;

    if (code_flag(range, direction, held ? PEAK_HOLDS_ODDS : SELDOM_ODDS,
                  peak.place)) {
        peak.place = code_again(range, direction, held, last->place, PLACE_BITS,
                                peak.place);
        peak.height =
            code_again(range, direction, held, last->loudness - level_height,
                       HEIGHT_BITS, peak.height);

        if (peak.place < 1 || peak.place > MAX_PLACE || peak.height < 0 ||
            peak.height >> HEIGHT_BITS)
            range->failed = true;
        else
            pack_peak(peak, record);
    }

    last->place = peak.place;
    last->loudness = peak.height + level_height;
}

void mlw_code_events(Coder *coder, Range *range, int direction,
                     int16_t *records, int row)
{
    LastEvents *last = &coder->next_side.events[row % coder->channels];

    if (coder->model->sizes.impacts)
        code_impacts(range, direction, last, records + row * RECORD);
    if (coder->model->sizes.peak)
        code_peak(range, direction, last, records + row * RECORD);
}
