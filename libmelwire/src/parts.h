/* Parsers of a .mlw file's three parts. Each leaves its verdict in the cursor,
 * whose bytes start with the part. */
#pragma once

#include "container.h"

#define TO_THE_END UINT64_MAX

typedef struct {
    mlw_header header; /* whose tags lie in the cursor's bytes */
    uint64_t skip_samples, kept_samples;
    uint64_t first_index; /* of a cut's first packet that is heard, or 0 */
    int refusal; /* a status, if it cannot be read when taken at its word */
} HeaderPart;

/* An interval, or an end record. */
typedef struct {
    bool is_end;
    bool segment, pre_roll;
    bool resumes; /* a gap before it is meant */
    mlw_stream stream;
    uint64_t index;        /* of its first packet, or after the file's last */
    uint64_t tail_samples; /* 0 unless it ends the stream */
    int count;             /* of whole packets, even if it is truncated */
    size_t whole_bytes;    /* up to the end of those */
    mlw_bytes payloads[MAX_INTERVAL_PACKETS];
    const char *fault; /* if it is corrupt */
} BodyPart;

INLINE mlw_payload payload_in(const BodyPart *interval, int at)
{
    return (mlw_payload){
        .bytes = interval->payloads[at],
        .index = interval->index + (unsigned)at,
        .sync = !at || interval->stream.independent,
        .tail_samples =
            at == interval->count - 1 ? (int)interval->tail_samples : 0,
    };
}

void mlw_take_header(Cursor *cursor, HeaderPart *part);

/* An interval must have the settings of `stream`, unless that is NULL. Return
 * whether its fields before the packets were whole and right. */
bool mlw_take_body_part(Cursor *cursor, const mlw_stream *stream,
                        BodyPart *part);
