/* What passes over a file have learnt: where its audio starts and ends, and
 * where some of its intervals are. */
#pragma once

#include "parser.h"

enum {
    HISTORY_FRAMES = 16 /* concealment depends on no audio further back */
};

typedef struct {
    uint64_t offset, index;
} SeekPoint;

/* It starts as zeros, but for its `points` and their `capacity`. */
typedef struct {
    SeekPoint *points;
    int capacity, count;
    int halvings;

    bool knows_start, knows_end;
    uint64_t first_index; /* that is heard */
    uint64_t end_sample;  /* so far, on the stream's timeline */
} SeekIndex;

/* Give it each section that is parsed. One that it has had changes nothing. */
void mlw_index_section(SeekIndex *index, const mlw_stream *stream,
                       const Section *section);

/* Return the last of `points` from which decoding gives `packet` as a full
 * decode does, or NULL if it must start at the file's beginning. */
const SeekPoint *mlw_point_before(const mlw_stream *stream,
                                  const SeekPoint *points, int count,
                                  uint64_t packet);
