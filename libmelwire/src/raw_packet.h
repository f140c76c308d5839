/* The bytes of raw packets and their config, which docs/packets.md specifies.
 *
 * A config says how many copies a packet has room for. A packet that has more,
 * or is idle, says so by a mark of two bytes that no other packet can have. */
#pragma once

#include "container.h"

enum {
    COUNTER_PERIOD = 256,
    MARK_BYTES = 2,

    /* Without room for copies, a packet is a payload, and the mark is how a
     * stripped one with no sound would start. With more rows than this, the
     * payloads of that kind take too little of the range to hold a mark. */
    PAYLOAD_MARK = 0xFC,
    MAX_MARKED_ROWS = 256,

    /* With such room, it is a first size that has a needless second byte. */
    SIZE_MARK = 0x80,

    IDLE = 0,            /* in place of a count of copies */
    HAS_DESCRIPTION = 1, /* the byte after an idle mark */

    MAX_START_BYTES = 1 + MARK_BYTES + MLW_MAX_REDUNDANCY * MAX_VARINT_BYTES,
};

/* A packet's parts. `data` is NULL in those that are absent. */
typedef struct {
    bool has_counter, is_idle;
    int counter;
    int copy_count;
    mlw_bytes copies[MLW_MAX_REDUNDANCY]; /* the newest first */
    mlw_bytes rest; /* the primary payload, or an idle room's description */
} RawPacket;

int mlw_put_config(uint8_t *out, const mlw_stream *stream, int copy_room);

/* Return the config's room for copies. */
int mlw_take_config(mlw_bytes config, mlw_stream *stream);

/* Return how many bytes `copy_count` copies need, besides their payloads. */
int mlw_start_bytes(int copy_room, int copy_count);

/* Write all but `rest`, and return how many bytes that is. */
int mlw_put_packet_start(uint8_t *out, int copy_room, const RawPacket *packet);

bool mlw_take_packet(mlw_bytes bytes, const mlw_stream *stream, int copy_room,
                     RawPacket *packet);
