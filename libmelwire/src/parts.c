/* The header, an interval and the end record. A size is checked as soon as it
 * is read, before the bytes that it claims are awaited. */
#include "parts.h"

static void fail(Cursor *cursor, BodyPart *part, const char *fault)
{
    if (!cursor->state) {
        cursor->state = CORRUPT;
        part->fault = fault;
    }
}

static int find_refusal(int version, const mlw_stream *stream,
                        bool is_within_limits, uint64_t tag_bytes)
{
    if (version < PLAIN_VERSION || version > ATTACHING_VERSION)
        return MLW_ERROR_VERSION;
    if (!is_within_limits ||
        tag_bytes >
            (version == PLAIN_VERSION ? MAX_PLAIN_TAG_BYTES : MAX_TAG_BYTES))
        return MLW_ERROR_LIMITS;
    if (version != ATTACHING_VERSION &&
        version != mlw_version_for(stream, tag_bytes))
        return MLW_ERROR_VERSION;
    return MLW_OK;
}

void mlw_take_header(Cursor *cursor, HeaderPart *part)
{
    mlw_header *header = &part->header;
    const uint8_t *magic = mlw_take(cursor, MAGIC_BYTES);
    int flags;

    *part = (HeaderPart){.kept_samples = TO_THE_END};
    if (magic && memcmp(magic, MAGIC, MAGIC_BYTES))
        cursor->state = CORRUPT;

    int version = mlw_take_byte(cursor);

    if (cursor->state)
        return;

    bool is_within_limits = mlw_take_settings(cursor, MLW_MODEL_ID_BYTES,
                                              &header->stream, &flags) &&
                            !(flags & SEGMENT_FLAG);
    uint64_t tag_bytes = mlw_take_varint(cursor);

    part->refusal =
        find_refusal(version, &header->stream, is_within_limits, tag_bytes);
    if (cursor->state == TRUNCATED && version <= ATTACHING_VERSION)
        part->refusal = MLW_OK;
    if (tag_bytes > MAX_TAG_BYTES)
        cursor->state = CORRUPT;

    header->tags = (mlw_bytes){mlw_take(cursor, tag_bytes), (size_t)tag_bytes};
    if (version == ATTACHING_VERSION) {
        part->skip_samples = mlw_take_varint(cursor);
        part->kept_samples = mlw_take_varint(cursor) - 1;
        part->first_index = mlw_take_varint(cursor);
        header->attachments_size = mlw_take_varint(cursor);
    }
    mlw_take_checksum(cursor, CHECKSUM_BYTES);

    header->attachments_offset = cursor->at;
    if (!cursor->state && header->attachments_size > MAX_ATTACHMENT_BYTES)
        part->refusal = MLW_ERROR_LIMITS;
}

static void take_payload(Cursor *cursor, BodyPart *part, uint64_t size)
{
    if (size > (unsigned)max_payload_bytes(&part->stream))
        fail(cursor, part, "a packet claims too many bytes");
    if (part->count >= max_interval_packets(&part->stream))
        fail(cursor, part, "an interval has too many packets");

    const uint8_t *bytes = mlw_take(cursor, size);

    if (bytes) {
        part->payloads[part->count++] = (mlw_bytes){bytes, (size_t)size};
        part->whole_bytes = cursor->at;
    }
}

static void take_last(Cursor *cursor, BodyPart *part)
{
    uint64_t tail_samples = mlw_take_varint(cursor);

    if (!tail_samples || tail_samples > (unsigned)packet_samples(&part->stream))
        fail(cursor, part, "the last packet's length is impossible");

    take_payload(cursor, part, mlw_take_varint(cursor));
    if (!cursor->state)
        part->tail_samples = tail_samples;
}

static void take_entries(Cursor *cursor, BodyPart *part)
{
    for (uint64_t code;
         !part->tail_samples && (code = mlw_take_varint(cursor)) != CLOSE;) {
        if (code == RESUME) {
            if (part->resumes || part->count)
                fail(cursor, part, "a gap is marked inside an interval");
            part->resumes = true;
        } else if (code == LAST) {
            take_last(cursor, part);
        } else if (code > SIZED) {
            take_payload(cursor, part, code - SIZED);
        } else {
            for (; code >= SILENT; code--)
                take_payload(cursor, part, 0);
        }
    }

    mlw_take_checksum(cursor, CHECKSUM_BYTES);
    if (!part->count)
        fail(cursor, part, part->fault);
}

static void take_end(Cursor *cursor, BodyPart *part)
{
    part->is_end = true;
    part->fault = "the end record fails its checksum";
    part->segment = mlw_take_byte(cursor) & SEGMENT_FLAG;
    part->index = mlw_take_varint(cursor);
    part->tail_samples = mlw_take_varint(cursor);
    mlw_take_checksum(cursor, END_CHECKSUM_BYTES);
}

static bool is_same_stream(const mlw_stream *a, const mlw_stream *b)
{
    return a->sample_rate_hz == b->sample_rate_hz &&
           a->channels == b->channels && a->frame_samples == b->frame_samples &&
           a->packet_frames == b->packet_frames &&
           a->independent == b->independent &&
           !memcmp(a->model_id, b->model_id, SHORT_ID_BYTES);
}

bool mlw_take_body_part(Cursor *cursor, const mlw_stream *stream,
                        BodyPart *part)
{
    const uint8_t *marker = mlw_take(cursor, MARKER_BYTES);
    int flags;

    part->is_end = part->resumes = part->pre_roll = false;
    part->tail_samples = 0;
    part->count = 0;
    part->whole_bytes = 0;
    part->fault = "an interval fails its checksum";

    if (marker && (marker[0] != MARKER_FIRST || marker[1] != MARKER_SECOND))
        fail(cursor, part, "bytes are outside any interval");
    if (cursor->state)
        return false;

    if (cursor->at < cursor->size &&
        cursor->data[cursor->at] >> CODE_SHIFT == END_CODE) {
        take_end(cursor, part);
        return false;
    }

    if (!mlw_take_settings(cursor, SHORT_ID_BYTES, &part->stream, &flags))
        fail(cursor, part, "an interval's settings are impossible");
    part->segment = flags & SEGMENT_FLAG;
    part->pre_roll = flags & PRE_ROLL_FLAG;
    part->index = mlw_take_varint(cursor);

    if (stream && !is_same_stream(stream, &part->stream))
        fail(cursor, part, "an interval's settings are not the stream's");
    if (cursor->state)
        return false;

    take_entries(cursor, part);
    return true;
}
