/* Writing and reading the bytes of raw packets. */
#include "raw_packet.h"

int mlw_put_config(uint8_t *out, const mlw_stream *stream, int copy_room)
{
    int size = 0;

    out[size++] = (uint8_t)mlw_version_for(stream, 0);
    size += mlw_put_settings(out + size, stream, MLW_MODEL_ID_BYTES);
    out[size++] = (uint8_t)copy_room;
    return size;
}

int mlw_take_config(mlw_bytes config, mlw_stream *stream)
{
    Cursor cursor = {config.data, config.data ? config.size : 0, 0, WHOLE};
    int flags;
    int version = mlw_take_byte(&cursor);
    bool valid = mlw_take_settings(&cursor, MLW_MODEL_ID_BYTES, stream, &flags);
    int copy_room = mlw_take_byte(&cursor);

    valid &=
        !cursor.state && cursor.at == config.size && !(flags & SEGMENT_FLAG);
    valid &= version == mlw_version_for(stream, 0) && stream->independent;
    return valid && copy_room <= MLW_MAX_REDUNDANCY ? copy_room
                                                    : MLW_ERROR_CONFIG;
}

int mlw_parse_config(mlw_bytes config, mlw_stream *stream)
{
    return stream ? smaller(mlw_take_config(config, stream), MLW_OK)
                  : MLW_ERROR_ARGUMENT;
}

int mlw_start_bytes(int copy_room, int copy_count)
{
    int sizes = larger(copy_room, copy_count);

    return (sizes ? 1 + sizes : 0) + (copy_count > copy_room ? MARK_BYTES : 0);
}

int mlw_put_packet_start(uint8_t *out, int copy_room, const RawPacket *packet)
{
    bool is_marked = packet->is_idle || packet->copy_count > copy_room;
    int count = packet->is_idle ? IDLE : larger(copy_room, packet->copy_count);
    int size = 0;

    if (is_marked && !copy_room) {
        out[size++] = PAYLOAD_MARK;
        out[size++] = (uint8_t)count;
    }
    if (copy_room || count)
        out[size++] = (uint8_t)packet->counter;
    if (is_marked && copy_room) {
        out[size++] = (uint8_t)(SIZE_MARK | count);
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

/* Zeros at a packet's end may have been left out. */
static int byte_at(mlw_bytes bytes, size_t at)
{
    return at < bytes.size ? bytes.data[at] : 0;
}

/* Return the count in a packet's mark, or -1 if it has none. */
static int find_mark(mlw_bytes bytes, const mlw_stream *stream, int copy_room)
{
    int count = byte_at(bytes, 1) - (copy_room ? SIZE_MARK : 0);
    bool is_marked =
        copy_room ? !byte_at(bytes, 2) : byte_at(bytes, 0) == PAYLOAD_MARK;

    is_marked &= packet_rows(stream) <= MAX_MARKED_ROWS;
    return is_marked && count >= 0 && count <= MLW_MAX_REDUNDANCY ? count : -1;
}

bool mlw_take_packet(mlw_bytes bytes, const mlw_stream *stream, int copy_room,
                     RawPacket *packet)
{
    if (!bytes.data || !bytes.size)
        return false;

    Cursor cursor = {bytes.data, bytes.size, 0, WHOLE};
    int mark = find_mark(bytes, stream, copy_room);
    uint64_t sizes[MLW_MAX_REDUNDANCY];

    *packet = (RawPacket){
        .has_counter = copy_room || mark > 0,
        .is_idle = mark == IDLE,
        .counter = byte_at(bytes, copy_room ? 0 : MARK_BYTES),
        .copy_count = mark < 0 ? copy_room : mark,
    };

    size_t start = packet->has_counter + (mark < 0 ? 0u : MARK_BYTES);

    if (packet->is_idle) {
        int kind = byte_at(bytes, start);

        if (kind == HAS_DESCRIPTION)
            packet->rest =
                (mlw_bytes){bytes.data + start + 1, bytes.size - start - 1};
        return kind <= HAS_DESCRIPTION;
    }

    mlw_take(&cursor, start);
    for (int i = 0; i < packet->copy_count; i++)
        sizes[i] = mlw_take_varint(&cursor);
    for (int i = 0; i < packet->copy_count; i++)
        if (sizes[i])
            packet->copies[i] = (mlw_bytes){mlw_take(&cursor, sizes[i] - 1),
                                            (size_t)sizes[i] - 1};

    packet->rest = (mlw_bytes){bytes.data + cursor.at, bytes.size - cursor.at};
    return !cursor.state;
}
