/* An index of a file in a fixed amount of memory. Its points lie at least a
 * usual interval apart. When it is full, every other point goes, and points
 * then lie twice as far apart. */
#include "seek_index.h"

static void offer_point(SeekIndex *index, const mlw_stream *stream,
                        SeekPoint point)
{
    uint64_t spacing = (uint64_t)interval_packets(stream) << index->halvings;

    if (index->count &&
        point.index < index->points[index->count - 1].index + spacing)
        return;

    if (index->count == index->capacity) {
        index->count /= 2;
        index->halvings++;
        for (int i = 0; i < index->count; i++)
            index->points[i] = index->points[2 * i];
    }
    index->points[index->count++] = point;
}

static void note_heard(SeekIndex *index, uint64_t first_index,
                       uint64_t end_sample)
{
    if (!index->knows_start)
        index->first_index = first_index;
    index->knows_start = true;
    if (end_sample > index->end_sample)
        index->end_sample = end_sample;
}

void mlw_index_section(SeekIndex *index, const mlw_stream *stream,
                       const Section *section)
{
    const BodyPart *interval = &section->interval;

    if (section->lost_from < section->lost_to)
        note_heard(
            index, section->lost_from,
            end_before(stream, section->lost_to, section->lost_tail_samples));
    if (interval->count && (index->knows_start || !interval->pre_roll))
        note_heard(index, interval->index,
                   end_before(stream,
                              interval->index + (unsigned)interval->count,
                              (int)interval->tail_samples));
    if (interval->count && section->verified)
        offer_point(index, stream,
                    (SeekPoint){section->offset, interval->index});

    index->knows_end |= section->is_final;
}

/* Return how many of `points` are at or before `packet`. */
static int count_up_to(const SeekPoint *points, int count, uint64_t packet)
{
    int low = 0;

    while (low < count) {
        int middle = low + (count - low) / 2;

        if (points[middle].index <= packet)
            low = middle + 1;
        else
            count = middle;
    }
    return count;
}

/* That is HISTORY_FRAMES or more before the last one at or before `packet`. */
const SeekPoint *mlw_point_before(const mlw_stream *stream,
                                  const SeekPoint *points, int count,
                                  uint64_t packet)
{
    uint64_t lead = (unsigned)(HISTORY_FRAMES + stream->packet_frames - 1) /
                    (unsigned)stream->packet_frames;

    count = count_up_to(points, count, packet);
    if (!count || points[count - 1].index < lead)
        return NULL;

    count = count_up_to(points, count, points[count - 1].index - lead);
    return count ? points + count - 1 : NULL;
}
