/* Writing and reading the bytes of raw packets. */
#include "raw_packet.h"
#include "comfort_noise.h"

enum {
    NO_MARK = -1
};

int mlw_put_config(uint8_t *out, const mlw_stream *stream, Framing framing)
{
    int size = 0;

    out[size++] = (uint8_t)mlw_version_for(stream, 0);
    size += mlw_put_settings(out + size, stream, MLW_MODEL_ID_BYTES);
    out[size++] = (uint8_t)(framing.copy_room | framing.dtx * DTX_FLAG);
    return size;
}

int mlw_take_config(mlw_bytes config, mlw_stream *stream, Framing *framing)
{
    Cursor cursor = cursor_in(config.data, config.data ? config.size : 0);
    int flags;
    int version = mlw_take_byte(&cursor);
    bool valid = mlw_take_settings(&cursor, MLW_MODEL_ID_BYTES, stream, &flags);
    int last = mlw_take_byte(&cursor);

    *framing = (Framing){last & ~DTX_FLAG, last & DTX_FLAG};
    valid &=
        !cursor.state && cursor.at == config.size && !(flags & SEGMENT_FLAG);
    valid &= version == mlw_version_for(stream, 0) && stream->independent;
    valid &= framing->copy_room <= MLW_MAX_REDUNDANCY;
    valid &= !framing->dtx || packet_rows(stream) <= MAX_MARKED_ROWS;
    return valid ? MLW_OK : MLW_ERROR_CONFIG;
}

int mlw_parse_config(mlw_bytes config, mlw_stream *stream)
{
    return stream ? mlw_take_config(config, stream, &(Framing){0})
                  : MLW_ERROR_ARGUMENT;
}

static bool has_leading_marks(Framing framing)
{
    return framing.dtx || !framing.copy_room;
}

static int mark_bytes(Framing framing)
{
    return has_leading_marks(framing) ? LEADING_MARK_BYTES : SIZE_MARK_BYTES;
}

int mlw_start_bytes(Framing framing, int copy_count)
{
    int sizes = larger(framing.copy_room, copy_count);

    return (sizes ? 1 + sizes : 0) +
           (copy_count > framing.copy_room ? mark_bytes(framing) : 0);
}

int mlw_put_packet_start(uint8_t *out, Framing framing, const RawPacket *packet)
{
    bool is_marked = packet->copy_count > framing.copy_room;
    int count = larger(framing.copy_room, packet->copy_count);
    int size = 0;

    if (is_marked && has_leading_marks(framing)) {
        out[size++] = LEADING_MARK;
        out[size++] = (uint8_t)count;
    }
    if (count)
        out[size++] = (uint8_t)packet->counter;
    if (is_marked && !has_leading_marks(framing)) {
        out[size++] = (uint8_t)(SIZE_MARK_FIRST + count);
        out[size++] = SIZE_MARK_SECOND;
        out[size++] = 0;
    }

    for (int i = 0; i < count; i++)
        size += mlw_put_varint(out + size, packet->copies[i].data
                                               ? packet->copies[i].size + 1
                                               : 0);

    for (int i = 0; i < count; i++)
        if (packet->copies[i].data) {
            memcpy(out + size, packet->copies[i].data, packet->copies[i].size);
            size += (int)packet->copies[i].size;
        }
    return size;
}

int mlw_put_description_start(uint8_t *out, int counter, int coarseness)
{
    out[0] = LEADING_MARK;
    out[1] = (uint8_t)(KIND_DESCRIPTION + coarseness);
    out[2] = (uint8_t)counter;
    return DESCRIPTION_START_BYTES;
}

/* Return the kind in a packet's mark. */
static int find_mark(mlw_bytes bytes, const mlw_stream *stream, Framing framing)
{
    bool leads = has_leading_marks(framing);
    int kind = byte_or_zero(bytes, 1) - (leads ? 0 : SIZE_MARK_FIRST);
    bool is_marked = leads ? byte_or_zero(bytes, 0) == LEADING_MARK
                           : byte_or_zero(bytes, 2) == SIZE_MARK_SECOND &&
                                 !byte_or_zero(bytes, 3);

    is_marked &= packet_rows(stream) <= MAX_MARKED_ROWS;
    is_marked &= framing.dtx ? kind <= KIND_DESCRIPTION + MAX_COARSENESS
                             : kind > KIND_IDLE && kind < KIND_DESCRIPTION;
    return is_marked ? kind : NO_MARK;
}

static bool take_idle_packet(mlw_bytes bytes, int kind, RawPacket *packet)
{
    Cursor cursor = cursor_in(bytes.data, bytes.size);

    *packet = (RawPacket){.is_idle = true};
    if (kind == KIND_IDLE)
        return true;

    mlw_take(&cursor, LEADING_MARK_BYTES);
    packet->has_counter = true;
    packet->counter = mlw_take_byte(&cursor);
    packet->coarseness = kind - KIND_DESCRIPTION;
    packet->rest = (mlw_bytes){bytes.data + cursor.at, bytes.size - cursor.at};
    return !cursor.state;
}

bool mlw_take_packet(mlw_bytes bytes, const mlw_stream *stream, Framing framing,
                     RawPacket *packet)
{
    if (!bytes.data || !bytes.size)
        return false;

    Cursor cursor = cursor_in(bytes.data, bytes.size);
    int kind = find_mark(bytes, stream, framing);
    bool leads = has_leading_marks(framing);
    uint64_t sizes[MLW_MAX_REDUNDANCY];

    if (kind == KIND_IDLE || kind >= KIND_DESCRIPTION)
        return take_idle_packet(bytes, kind, packet);

    *packet = (RawPacket){
        .has_counter = framing.copy_room || kind != NO_MARK,
        .copy_count = kind == NO_MARK ? framing.copy_room : kind,
    };

    if (kind != NO_MARK && leads)
        mlw_take(&cursor, LEADING_MARK_BYTES);
    if (packet->has_counter)
        packet->counter = mlw_take_byte(&cursor);
    if (kind != NO_MARK && !leads)
        mlw_take(&cursor, SIZE_MARK_BYTES);

    for (int i = 0; i < packet->copy_count; i++)
        sizes[i] = mlw_take_varint(&cursor);
    for (int i = 0; i < packet->copy_count; i++)
        if (sizes[i])
            packet->copies[i] = (mlw_bytes){mlw_take(&cursor, sizes[i] - 1),
                                            (size_t)sizes[i] - 1};

    packet->rest = (mlw_bytes){bytes.data + cursor.at, bytes.size - cursor.at};
    return !cursor.state;
}
