/* From packets, of any model, to the bytes of a .mlw file. */
#pragma once

#include "container.h"

/* It starts as zeros, but for its first three fields. A copy goes on alone. */
typedef struct {
    mlw_stream stream;
    mlw_write_function write;
    void *context;
    bool has_failed; /* `write` has, and is not called again */

    bool has_packets, has_ended;
    uint64_t next_index;
    int flags;            /* SEGMENT_FLAG and PRE_ROLL_FLAG */
    uint32_t crc;         /* of the open header or interval */
    int interval_packets; /* 0 if none is open */
    int silent_packets;   /* that are held back, to go as one entry */
} Muxer;

/* Why a packet cannot come next. Nothing of it is then written. */
enum Misfit {
    FITS,
    AFTER_THE_END,
    TOO_LARGE,
    IMPOSSIBLE_TAIL,
    IMPOSSIBLE_GAP,
    LATE_PRE_ROLL,
    NO_SYNC_POINT,
    FAR_FROM_SYNC_POINT,
};

/* `tag_bytes` is what mlw_write_tags returns for these tags. */
void mlw_mux_header(Muxer *muxer, const mlw_tag *tags, size_t tag_count,
                    size_t tag_bytes);

/* This writes at most MAX_FRAMING_BYTES beside the payload. A last packet ends
 * the file. */
enum Misfit mlw_mux_packet(Muxer *muxer, const mlw_payload *payload,
                           bool pre_roll);

/* End a file that has had no last packet, as one cut from a longer stream. */
void mlw_mux_end(Muxer *muxer);

enum {
    MAX_FRAMING_BYTES = 3 * MAX_FIELDS_BYTES
};
