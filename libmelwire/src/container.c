/* Reading and writing the container's fields. */
#include "container.h"
#include "rate.h"

enum {
    VARINT_BITS = 7,
    VARINT_GOES_ON = 1 << VARINT_BITS,
    CHANNELS_MASK = 0x07,
    FRAMES_MASK = 0x3F,
};

/* By their codes. Code 0 is followed by the rate itself. */
static const int rates_hz[SHORT_FRAMES_CODE] = {
    0,     8000,  11025, 12000, 16000, 22050,  24000,
    32000, 44100, 48000, 88200, 96000, 176400, 192000,
};

const uint8_t *mlw_take(Cursor *cursor, uint64_t size)
{
    if (!cursor->state && size > cursor->size - cursor->at)
        cursor->state = TRUNCATED;
    if (cursor->state)
        return NULL;

    cursor->at += (size_t)size;
    return cursor->data + cursor->at - size;
}

int mlw_take_byte(Cursor *cursor)
{
    const uint8_t *byte = mlw_take(cursor, 1);

    return byte ? *byte : 0;
}

uint64_t mlw_take_varint(Cursor *cursor)
{
    uint64_t value = 0;

    for (int i = 0; i < MAX_VARINT_BYTES; i++) {
        int byte = mlw_take_byte(cursor);

        value |= (uint64_t)(byte % VARINT_GOES_ON) << (VARINT_BITS * i);
        if (byte < VARINT_GOES_ON)
            return cursor->state ? 0 : value;
    }
    cursor->state = CORRUPT;
    cursor->has_long_number = true;
    return 0;
}

void mlw_take_checksum(Cursor *cursor, int size)
{
    const uint8_t *stated = mlw_take(cursor, (unsigned)size);
    uint8_t found[CHECKSUM_BYTES];

    if (stated) {
        mlw_put_checksum(found,
                         mlw_crc(0, cursor->data, cursor->at - (unsigned)size));
        cursor->state = memcmp(found, stated, (unsigned)size) ? CORRUPT : WHOLE;
    }
}

static int take_count(Cursor *cursor)
{
    uint64_t count = mlw_take_varint(cursor);

    return count < INT32_MAX ? (int)count : INT32_MAX;
}

bool mlw_take_settings(Cursor *cursor, int id_bytes, mlw_stream *stream,
                       int *flags)
{
    int shape = mlw_take_byte(cursor);
    int packing = mlw_take_byte(cursor);
    int code = shape >> CODE_SHIFT;
    bool states_hop = code == SHORT_FRAMES_CODE;
    int rate_hz = !code || states_hop ? take_count(cursor)
                  : code < END_CODE   ? rates_hz[code]
                                      : 0;
    int hop = states_hop ? take_count(cursor) : usual_hop(rate_hz);
    const uint8_t *id = mlw_take(cursor, (unsigned)id_bytes);

    *stream = (mlw_stream){
        .sample_rate_hz = rate_hz,
        .channels = (shape & CHANNELS_MASK) + 1,
        .frame_samples = hop,
        .packet_frames = packing & FRAMES_MASK,
        .independent = packing & INDEPENDENT_FLAG,
        .model_id_bytes = id_bytes,
    };
    if (id)
        memcpy(stream->model_id, id, (unsigned)id_bytes);

    *flags = (shape & SEGMENT_FLAG) | (packing & PRE_ROLL_FLAG);
    return !mlw_check_stream(stream) && states_hop == has_short_frames(stream);
}

int mlw_version_for(const mlw_stream *stream, uint64_t tag_bytes)
{
    return has_short_frames(stream) || tag_bytes > MAX_PLAIN_TAG_BYTES
               ? EXTENDED_VERSION
               : PLAIN_VERSION;
}

int mlw_put_varint(uint8_t *out, uint64_t value)
{
    int size = 0;

    for (; value >= VARINT_GOES_ON; value >>= VARINT_BITS)
        out[size++] = (uint8_t)(value | VARINT_GOES_ON);
    out[size++] = (uint8_t)value;
    return size;
}

int mlw_put_checksum(uint8_t *out, uint32_t crc)
{
    for (int i = 0; i < CHECKSUM_BYTES; i++)
        out[i] = (uint8_t)(crc >> 8 * i);
    return CHECKSUM_BYTES;
}

int mlw_put_settings(uint8_t *out, const mlw_stream *stream, int id_bytes)
{
    int code = COUNT_OF(rates_hz) - 1;
    int size = 0;

    while (code && rates_hz[code] != stream->sample_rate_hz)
        code--;
    if (has_short_frames(stream))
        code = SHORT_FRAMES_CODE;

    out[size++] = (uint8_t)(code << CODE_SHIFT | (stream->channels - 1));
    out[size++] = (uint8_t)(stream->independent * INDEPENDENT_FLAG |
                            stream->packet_frames);
    if (!code || code == SHORT_FRAMES_CODE)
        size += mlw_put_varint(out + size, (unsigned)stream->sample_rate_hz);
    if (code == SHORT_FRAMES_CODE)
        size += mlw_put_varint(out + size, (unsigned)stream->frame_samples);

    memcpy(out + size, stream->model_id, (unsigned)id_bytes);
    return size + id_bytes;
}

int mlw_put_header_start(uint8_t *out, const mlw_stream *stream,
                         uint64_t tag_bytes)
{
    int size = MAGIC_BYTES;

    memcpy(out, MAGIC, MAGIC_BYTES);
    out[size++] = (uint8_t)mlw_version_for(stream, tag_bytes);
    size += mlw_put_settings(out + size, stream, MLW_MODEL_ID_BYTES);
    return size + mlw_put_varint(out + size, tag_bytes);
}

static int put_marker(uint8_t *out)
{
    out[0] = MARKER_FIRST;
    out[1] = MARKER_SECOND;
    return MARKER_BYTES;
}

int mlw_put_interval_start(uint8_t *out, const mlw_stream *stream,
                           uint64_t index, int flags)
{
    int size = put_marker(out);

    size += mlw_put_settings(out + size, stream, SHORT_ID_BYTES);
    out[MARKER_BYTES] |= flags & SEGMENT_FLAG;
    out[MARKER_BYTES + 1] |= flags & PRE_ROLL_FLAG;
    return size + mlw_put_varint(out + size, index);
}

int mlw_put_end(uint8_t *out, uint64_t next_index, int tail_samples, int flags)
{
    int size = put_marker(out);

    out[size++] = END_CODE << CODE_SHIFT | (flags & SEGMENT_FLAG);
    size += mlw_put_varint(out + size, next_index);
    size += mlw_put_varint(out + size, (unsigned)tail_samples);
    mlw_put_checksum(out + size, mlw_crc(0, out, (unsigned)size));
    return size + END_CHECKSUM_BYTES;
}

int mlw_file_overhead(const mlw_stream *stream)
{
    uint8_t fields[MAX_FIELDS_BYTES];
    int header_bytes = mlw_put_header_start(fields, stream, 0) + CHECKSUM_BYTES;

    return header_bytes + mlw_put_end(fields, 1, packet_samples(stream), 0);
}

int mlw_interval_overhead(const mlw_stream *stream, uint64_t index)
{
    uint8_t fields[MAX_FIELDS_BYTES];
    int close_bytes = 1;

    return mlw_put_interval_start(fields, stream, index, 0) + close_bytes +
           CHECKSUM_BYTES;
}

int mlw_packet_overhead(const mlw_stream *stream, double kbps)
{
    uint8_t fields[MAX_FIELDS_BYTES];

    return mlw_put_varint(fields, SIZED + (unsigned)(kbps * packet_s(stream) *
                                                     BYTES_PER_KILOBIT));
}
