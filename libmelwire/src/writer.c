/* From audio to a .mlw file: an encoder, and a muxer for its packets. */
#include "encoder.h"
#include "muxer.h"
#include "tags.h"

struct mlw_writer {
    mlw_encoder codec;
    mlw_workspace workspace;
    Muxer muxer;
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
static int failure_of(mlw_writer *writer)
{
    if (writer->muxer.has_failed)
        writer->codec.failure = MLW_ERROR_IO;
    return writer->codec.failure;
}

int mlw_writer_start(mlw_writer *writer, mlw_write_function write,
                     void *context, const mlw_tag *tags, size_t tag_count)
{
    if (!writer || !write || writer->muxer.write)
        return MLW_ERROR_ARGUMENT;

    int tag_bytes = mlw_write_tags(tags, tag_count, NULL, NULL);

    if (tag_bytes < 0)
        return tag_bytes;

    writer->muxer = (Muxer){writer->codec.stream, write, .context = context};
    mlw_mux_header(&writer->muxer, tags, tag_count, (unsigned)tag_bytes);
    return failure_of(writer);
}

static int emit_packet(mlw_writer *writer, const mlw_payload *payload)
{
    return mlw_mux_packet(&writer->muxer, payload, false) ? MLW_ERROR_PAYLOAD
                                                          : failure_of(writer);
}

int mlw_writer_push(mlw_writer *writer, const float *audio, size_t samples)
{
    if (!writer || !writer->muxer.write)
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

    if (!writer || !writer->muxer.write)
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
