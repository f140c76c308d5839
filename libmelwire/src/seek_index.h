/* Where some of a file's intervals are, in a fixed amount of memory. When the
 * index is full, every other entry goes, and entries lie twice as far apart. */
#pragma once

#include "common.h"

enum {
    MAX_SEEK_POINTS = 2048
};

typedef struct {
    uint64_t offset, index;
} SeekPoint;

typedef struct {
    SeekPoint points[MAX_SEEK_POINTS];
    int count;
    uint64_t spacing_packets;
} SeekIndex;

/* A point is kept only if it lies well after all others. */
INLINE void offer_seek_point(SeekIndex *index, SeekPoint point)
{
    if (index->count && point.index < index->points[index->count - 1].index +
                                          index->spacing_packets)
        return;

    if (index->count == MAX_SEEK_POINTS) {
        index->count /= 2;
        index->spacing_packets *= 2;
        for (int i = 0; i < index->count; i++)
            index->points[i] = index->points[2 * i];
    }
    index->points[index->count++] = point;
}

/* Return the last of `points` that is at least `lead` packets before the last
 * one at or before `packet`, or NULL if there is none. */
INLINE const SeekPoint *point_before(const SeekPoint *points, int count,
                                     uint64_t packet, uint64_t lead)
{
    while (count && points[count - 1].index > packet)
        count--;

    for (int at = count - 2; at >= 0; at--)
        if (points[at].index + lead <= points[count - 1].index)
            return points + at;
    return NULL;
}
