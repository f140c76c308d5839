/* The fields of a .mlw file, which docs/container.md specifies: a header, sync
 * intervals that each stand alone, and an end record. */
#pragma once

#include "stream.h"

#define MAGIC "MLW"

enum {
    MAGIC_BYTES = 3,
    MARKER_FIRST = 0xD7,
    MARKER_SECOND = 0xA1,
    MARKER_BYTES = 2,
    CHECKSUM_BYTES = 4,
    END_CHECKSUM_BYTES = 2,
    SHORT_ID_BYTES = 2,
    MAX_VARINT_BYTES = 6,
    MAX_FIELDS_BYTES = 48, /* of a header up to its tags, or an end record */

    /* A file has the lowest version that holds it. */
    PLAIN_VERSION = 1,
    EXTENDED_VERSION = 2,  /* short frames, or large tags */
    ATTACHING_VERSION = 3, /* a trim, or attachments */

    MAX_PLAIN_TAG_BYTES = 1 << 16,
    MAX_TAG_BYTES = 1 << 20,
    MAX_ATTACHMENT_BYTES = 1 << 26,
    MAX_GAP_FRAMES = FRAMES_PER_S * 24 * 3600,
    MAX_INTERVAL_PACKETS = 2 * FRAMES_PER_S + 1,

    /* In the two bytes that start the settings. */
    CODE_SHIFT = 4,
    SHORT_FRAMES_CODE = 14,
    END_CODE = 15,
    SEGMENT_FLAG = 0x08,
    PRE_ROLL_FLAG = 0x40,
    INDEPENDENT_FLAG = 0x80,
};

/* The number before each packet is one of these, or its size plus SIZED. */
enum {
    CLOSE,
    RESUME,
    LAST,
    SILENT, /* SILENT + n stands for n + 1 empty packets */
    MAX_SILENT_RUN = 5,
    SIZED = SILENT + MAX_SILENT_RUN - 1,
};

INLINE int max_interval_packets(const mlw_stream *stream)
{
    return 2 * interval_packets(stream) + 1;
}

INLINE bool is_allowed_gap(const mlw_stream *stream, uint64_t packets)
{
    return packets <= (unsigned)(MAX_GAP_FRAMES / stream->packet_frames);
}

enum Reading {
    WHOLE,
    TRUNCATED,
    CORRUPT,
};

/* Reads fields in order. It keeps its first failure, and then gives zeros. */
typedef struct {
    const uint8_t *data;
    size_t size, at;
    enum Reading state;
    bool has_long_number; /* which is why it is corrupt */
} Cursor;

INLINE Cursor cursor_in(const uint8_t *data, size_t size)
{
    return (Cursor){.data = data, .size = size};
}

const uint8_t *mlw_take(Cursor *cursor, uint64_t size);
int mlw_take_byte(Cursor *cursor);
uint64_t mlw_take_varint(Cursor *cursor);

/* Take the first `size` bytes of the checksum of all that lies before it. */
void mlw_take_checksum(Cursor *cursor, int size);

/* Return whether they are within the limits. `flags` gets SEGMENT_FLAG and
 * PRE_ROLL_FLAG. */
bool mlw_take_settings(Cursor *cursor, int id_bytes, mlw_stream *stream,
                       int *flags);

/* The version that a file of version 1 or 2 must have. */
int mlw_version_for(const mlw_stream *stream, uint64_t tag_bytes);

/* Each of these writes at `out`, and returns how many bytes. `flags` may have
 * SEGMENT_FLAG, and for an interval PRE_ROLL_FLAG. */
int mlw_put_varint(uint8_t *out, uint64_t value);
int mlw_put_checksum(uint8_t *out, uint32_t crc);
int mlw_put_settings(uint8_t *out, const mlw_stream *stream, int id_bytes);
int mlw_put_header_start(uint8_t *out, const mlw_stream *stream,
                         uint64_t tag_bytes);
int mlw_put_interval_start(uint8_t *out, const mlw_stream *stream,
                           uint64_t index, int flags);
int mlw_put_end(uint8_t *out, uint64_t next_index, int tail_samples, int flags);

/* The CRC-32 of zlib. Start with 0. */
uint32_t mlw_crc(uint32_t crc, const uint8_t *bytes, size_t size);

/* What a file spends outside its intervals, if it has no tags; around each
 * interval's packets; and on a packet of the usual size. */
int mlw_file_overhead(const mlw_stream *stream);
int mlw_interval_overhead(const mlw_stream *stream, uint64_t index);
int mlw_packet_overhead(const mlw_stream *stream, double kbps);
