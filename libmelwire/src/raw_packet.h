/* The bytes of raw packets and their config, which docs/format.md specifies.
 *
 * A config says how many copies a packet has room for. A packet that has more,
 * or is idle, says so by a mark that no other packet can have. A decoder that
 * knows no marks refuses a config with DTX, and finds the packets that have
 * more copies damaged. */
#pragma once

#include "container.h"

enum {
    DTX_FLAG = 0x80, /* in the config, beside the room for copies */

    /* A leading mark is this byte and a kind, which is how a stripped payload
     * with no sound would start. With more rows than this, such payloads take
     * too little of the range to hold a mark. */
    LEADING_MARK = 0xFC,
    LEADING_MARK_BYTES = 2,
    MAX_MARKED_ROWS = 256,

    /* The kinds. Those between the two are counts of copies. */
    KIND_IDLE = 0,
    KIND_DESCRIPTION = MLW_MAX_REDUNDANCY + 1, /* plus its coarseness */

    /* Where a counter can be any byte, the mark follows it, as a first size
     * that is very large and has a needless last byte. */
    SIZE_MARK_FIRST = 0x80, /* plus the count of copies */
    SIZE_MARK_SECOND = 0xFF,
    SIZE_MARK_BYTES = 3,

    DESCRIPTION_START_BYTES = LEADING_MARK_BYTES + 1,
    MAX_START_BYTES =
        1 + SIZE_MARK_BYTES + MLW_MAX_REDUNDANCY * MAX_VARINT_BYTES,
};

/* What a config says, besides the stream. */
typedef struct {
    int copy_room;
    bool dtx;
} Framing;

/* A packet's parts. `data` is NULL in those that are absent. */
typedef struct {
    bool has_counter, is_idle;
    int counter;
    int copy_count;
    mlw_bytes copies[MLW_MAX_REDUNDANCY]; /* the newest first */
    mlw_bytes rest; /* the primary payload, or an idle room's description */
    int coarseness; /* of that description */
} RawPacket;

/* With DTX, a counter is never taken for a leading mark. */
INLINE int counter_period(Framing framing)
{
    return framing.dtx ? LEADING_MARK : 256;
}

/* Zeros at a packet's end may have been left out. */
INLINE int byte_or_zero(mlw_bytes bytes, size_t at)
{
    return at < bytes.size ? bytes.data[at] : 0;
}

int mlw_put_config(uint8_t *out, const mlw_stream *stream, Framing framing);
int mlw_take_config(mlw_bytes config, mlw_stream *stream, Framing *framing);

/* Return how many bytes `copy_count` copies need, besides their payloads. */
int mlw_start_bytes(Framing framing, int copy_count);

/* Write all that comes before the primary payload, or before a description,
 * and return how many bytes that is. */
int mlw_put_packet_start(uint8_t *out, Framing framing,
                         const RawPacket *packet);
int mlw_put_description_start(uint8_t *out, int counter, int coarseness);

bool mlw_take_packet(mlw_bytes bytes, const mlw_stream *stream, Framing framing,
                     RawPacket *packet);
