/* Writing a .mlw file. A packet's bytes go out at once, and an interval's
 * checksum when the next interval starts. */
#include "container.h"
#include "encoder.h"
#include "tags.h"

struct mlw_writer {
    mlw_encoder codec;
    mlw_workspace workspace;
    mlw_write_function write;
    void *context;

    uint32_t crc;         /* of the open header or interval */
    int interval_packets; /* 0 before the first */
    int silent_packets;   /* that are held back, to go as one entry */
};

static int check_settings(const mlw_model *model, const mlw_settings *settings,
                          mlw_stream *stream)
{
    int status = mlw_stream_for(model, settings, stream);

    if (status)
        return status;

    mlw_bitrates range = mlw_stream_bitrates(stream);
    double kbps = settings->bitrate_kbps;

    if (settings->max_bytes || settings->redundancy || settings->dtx ||
        settings->cbr)
        return MLW_ERROR_ARGUMENT;
    if (settings->hold_quality &&
        (kbps ||
         !(settings->quality >= 0 && settings->quality <= MAX_USER_QUALITY)))
        return MLW_ERROR_QUALITY;
    if (kbps && !(kbps >= range.least_kbps && kbps <= range.most_kbps))
        return MLW_ERROR_BITRATE;
    return MLW_OK;
}

static void lay_out(mlw_writer *writer, const mlw_model *model,
                    const mlw_stream *stream, Arena *arena)
{
    memset(writer, 0, sizeof *writer);
    mlw_encoder_lay_out(&writer->codec, model, stream, arena);
    writer->workspace.size = mlw_workspace_size(model, stream);
    writer->workspace.memory = TAKE(arena, char, writer->workspace.size);
}

size_t mlw_writer_size(const mlw_model *model, const mlw_settings *settings)
{
    mlw_writer measured;
    Arena arena = {0};
    mlw_stream stream;

    if (check_settings(model, settings, &stream))
        return 0;

    TAKE(&arena, mlw_writer, 1);
    lay_out(&measured, model, &stream, &arena);
    return arena_size(&arena);
}

int mlw_writer_setup(mlw_writer **result, const mlw_model *model,
                     const mlw_settings *settings, const mlw_engine *engine,
                     void *memory, size_t size)
{
    mlw_stream stream;
    int status =
        result ? check_settings(model, settings, &stream) : MLW_ERROR_ARGUMENT;

    if (status)
        return status;
    if (!memory || size < mlw_writer_size(model, settings))
        return MLW_ERROR_MEMORY;

    Arena arena = arena_in(memory);
    mlw_writer *writer = *result = TAKE(&arena, mlw_writer, 1);

    lay_out(writer, model, &stream, &arena);
    mlw_encoder_init(&writer->codec, engine, true);
    if (settings->hold_quality)
        return mlw_encoder_hold_quality(&writer->codec, settings->quality);
    return settings->bitrate_kbps
               ? mlw_encoder_set_bitrate(&writer->codec, settings->bitrate_kbps)
               : MLW_OK;
}

/* A failure stays in the codec, which then refuses all calls. */
static bool emit(void *context, const void *bytes, size_t size)
{
    mlw_writer *writer = context;

    writer->crc = mlw_crc(writer->crc, bytes, size);
    if (size && !writer->codec.failure &&
        !writer->write(writer->context, bytes, size))
        writer->codec.failure = MLW_ERROR_IO;
    return !writer->codec.failure;
}

static void emit_varint(mlw_writer *writer, size_t value)
{
    uint8_t field[MAX_FIELDS_BYTES];

    emit(writer, field, (size_t)mlw_put_varint(field, value));
}

static void emit_checksum(mlw_writer *writer)
{
    uint8_t field[CHECKSUM_BYTES];

    emit(writer, field, (size_t)mlw_put_checksum(field, writer->crc));
    writer->crc = 0;
}

int mlw_writer_start(mlw_writer *writer, mlw_write_function write,
                     void *context, const mlw_tag *tags, size_t tag_count)
{
    uint8_t fields[MAX_FIELDS_BYTES];

    if (!writer || !write || writer->write)
        return MLW_ERROR_ARGUMENT;

    int tag_bytes = mlw_write_tags(tags, tag_count, NULL, NULL);

    if (tag_bytes < 0)
        return tag_bytes;

    writer->write = write;
    writer->context = context;
    emit(writer, fields,
         (size_t)mlw_put_header_start(fields, &writer->codec.stream,
                                      (unsigned)tag_bytes));
    mlw_write_tags(tags, tag_count, emit, writer);
    emit_checksum(writer);
    return writer->codec.failure;
}

static void end_silence(mlw_writer *writer)
{
    if (writer->silent_packets)
        emit_varint(writer, (size_t)(SILENT + writer->silent_packets - 1));
    writer->silent_packets = 0;
}

static void start_interval(mlw_writer *writer, uint64_t index)
{
    uint8_t fields[MAX_FIELDS_BYTES];

    if (writer->interval_packets) {
        end_silence(writer);
        emit_varint(writer, CLOSE);
        emit_checksum(writer);
    }
    emit(writer, fields,
         (size_t)mlw_put_interval_start(fields, &writer->codec.stream, index));
    writer->interval_packets = 0;
}

static void emit_last(mlw_writer *writer, const mlw_payload *payload)
{
    uint8_t fields[MAX_FIELDS_BYTES];

    end_silence(writer);
    emit_varint(writer, LAST);
    emit_varint(writer, (size_t)payload->tail_samples);
    emit_varint(writer, payload->bytes.size);
    emit(writer, payload->bytes.data, payload->bytes.size);
    emit_checksum(writer);
    emit(
        writer, fields,
        (size_t)mlw_put_end(fields, payload->index + 1, payload->tail_samples));
}

static int emit_packet(mlw_writer *writer, const mlw_payload *payload)
{
    const mlw_stream *stream = &writer->codec.stream;
    bool is_full = writer->interval_packets >= interval_packets(stream);

    if (!writer->interval_packets ||
        (stream->independent ? is_full : payload->sync))
        start_interval(writer, payload->index);
    writer->interval_packets++;

    if (payload->tail_samples) {
        emit_last(writer, payload);
    } else if (payload->bytes.size) {
        end_silence(writer);
        emit_varint(writer, SIZED + payload->bytes.size);
        emit(writer, payload->bytes.data, payload->bytes.size);
    } else if (++writer->silent_packets * stream->packet_frames >=
               MAX_SILENT_RUN) {
        end_silence(writer);
    }
    return writer->codec.failure;
}

int mlw_writer_push(mlw_writer *writer, const float *audio, size_t samples)
{
    if (!writer || !writer->write)
        return MLW_ERROR_ARGUMENT;

    for (;;) {
        mlw_payload payload;
        size_t taken;
        int status = mlw_encode(&writer->codec, writer->workspace, audio,
                                samples, &taken, &payload);

        if (status > 0)
            status = emit_packet(writer, &payload);
        if (status || taken == samples)
            return status;

        audio += taken * writer->codec.stream.channels;
        samples -= taken;
    }
}

int mlw_writer_finish(mlw_writer *writer)
{
    mlw_payload payload;
    int status;

    if (!writer || !writer->write)
        return MLW_ERROR_ARGUMENT;

    while ((status = mlw_encoder_flush(&writer->codec, writer->workspace,
                                       &payload)) > 0)
        emit_packet(writer, &payload);
    return status;
}

mlw_losses mlw_writer_losses(const mlw_writer *writer)
{
    return mlw_encoder_losses(writer ? &writer->codec : NULL);
}
