/* A packet's bytes go out at once, and an interval's checksum when the next
 * interval starts. Empty packets are held for up to 100 ms and go as one entry,
 * or short packets would make silence costly. */
#include "muxer.h"
#include "tags.h"

static bool emit(void *context, const void *bytes, size_t size)
{
    Muxer *muxer = context;

    muxer->crc = mlw_crc(muxer->crc, bytes, size);
    if (size && !muxer->has_failed)
        muxer->has_failed = !muxer->write(muxer->context, bytes, size);
    return !muxer->has_failed;
}

static void emit_varint(Muxer *muxer, size_t value)
{
    uint8_t field[MAX_FIELDS_BYTES];

    emit(muxer, field, (size_t)mlw_put_varint(field, value));
}

static void emit_checksum(Muxer *muxer)
{
    uint8_t field[CHECKSUM_BYTES];

    emit(muxer, field, (size_t)mlw_put_checksum(field, muxer->crc));
    muxer->crc = 0;
}

void mlw_mux_header(Muxer *muxer, const mlw_tag *tags, size_t tag_count,
                    size_t tag_bytes)
{
    uint8_t fields[MAX_FIELDS_BYTES];

    emit(muxer, fields,
         (size_t)mlw_put_header_start(fields, &muxer->stream, tag_bytes));
    mlw_write_tags(tags, tag_count, emit, muxer);
    emit_checksum(muxer);
}

static void end_silence(Muxer *muxer)
{
    if (muxer->silent_packets)
        emit_varint(muxer, (size_t)(SILENT + muxer->silent_packets - 1));
    muxer->silent_packets = 0;
}

static void close_interval(Muxer *muxer)
{
    if (muxer->interval_packets) {
        end_silence(muxer);
        emit_varint(muxer, CLOSE);
        emit_checksum(muxer);
    }
    muxer->interval_packets = 0;
}

static void open_interval(Muxer *muxer, uint64_t index, bool pre_roll)
{
    uint8_t fields[MAX_FIELDS_BYTES];
    bool is_segment =
        muxer->has_packets ? muxer->flags & SEGMENT_FLAG : pre_roll || index;

    close_interval(muxer);
    muxer->flags = is_segment * SEGMENT_FLAG | pre_roll * PRE_ROLL_FLAG;
    emit(muxer, fields,
         (size_t)mlw_put_interval_start(fields, &muxer->stream, index,
                                        muxer->flags));
    if (muxer->has_packets && index != muxer->next_index)
        emit_varint(muxer, RESUME);
}

static void emit_end(Muxer *muxer, int tail_samples)
{
    uint8_t fields[MAX_FIELDS_BYTES];

    emit(muxer, fields,
         (size_t)mlw_put_end(fields, muxer->next_index, tail_samples,
                             muxer->flags));
    muxer->has_ended = true;
}

static void emit_entry(Muxer *muxer, const mlw_payload *payload)
{
    if (payload->tail_samples) {
        end_silence(muxer);
        emit_varint(muxer, LAST);
        emit_varint(muxer, (size_t)payload->tail_samples);
        emit_varint(muxer, payload->bytes.size);
        emit(muxer, payload->bytes.data, payload->bytes.size);
        emit_checksum(muxer);
        emit_end(muxer, payload->tail_samples);
    } else if (payload->bytes.size) {
        end_silence(muxer);
        emit_varint(muxer, SIZED + payload->bytes.size);
        emit(muxer, payload->bytes.data, payload->bytes.size);
    } else if (++muxer->silent_packets * muxer->stream.packet_frames >=
               MAX_SILENT_RUN) {
        end_silence(muxer);
    }
}

static bool starts_interval(const Muxer *muxer, const mlw_payload *payload,
                            bool pre_roll)
{
    bool is_full = muxer->interval_packets >= interval_packets(&muxer->stream);

    return !muxer->has_packets || payload->index != muxer->next_index ||
           pre_roll != !!(muxer->flags & PRE_ROLL_FLAG) ||
           (payload->sync && (is_full || !muxer->stream.independent));
}

static enum Misfit find_misfit(const Muxer *muxer, const mlw_payload *payload,
                               bool pre_roll)
{
    const mlw_stream *stream = &muxer->stream;

    if (muxer->has_ended)
        return AFTER_THE_END;
    if (payload->bytes.size > (unsigned)max_payload_bytes(stream))
        return TOO_LARGE;
    if (payload->tail_samples < 0 ||
        payload->tail_samples > packet_samples(stream))
        return IMPOSSIBLE_TAIL;

    /* An index that goes back wraps round to a vast gap. */
    if (muxer->has_packets &&
        !is_allowed_gap(stream, payload->index - muxer->next_index))
        return IMPOSSIBLE_GAP;
    if (muxer->has_packets && pre_roll && !(muxer->flags & PRE_ROLL_FLAG))
        return LATE_PRE_ROLL;

    if (starts_interval(muxer, payload, pre_roll))
        return payload->sync ? FITS : NO_SYNC_POINT;
    return muxer->interval_packets < max_interval_packets(stream)
               ? FITS
               : FAR_FROM_SYNC_POINT;
}

enum Misfit mlw_mux_packet(Muxer *muxer, const mlw_payload *payload,
                           bool pre_roll)
{
    enum Misfit misfit = find_misfit(muxer, payload, pre_roll);

    if (misfit)
        return misfit;
    if (starts_interval(muxer, payload, pre_roll))
        open_interval(muxer, payload->index, pre_roll);

    muxer->has_packets = true;
    muxer->next_index = payload->index + 1;
    muxer->interval_packets++;
    emit_entry(muxer, payload);
    return FITS;
}

void mlw_mux_end(Muxer *muxer)
{
    if (!muxer->has_ended) {
        close_interval(muxer);
        emit_end(muxer, 0);
    }
}
