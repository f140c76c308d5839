/* libmelwire as JavaScript can call it: with numbers alone, so that no script
 * knows how a structure is laid out. A function returns the library's status,
 * and hands anything else to `give`. Counts of 64 bits travel as doubles. */
#include <stdlib.h>
#include <string.h>

#include "melwire.h"

#define IMPORT(name) __attribute__((import_module("host"), import_name(#name)))
#define EXPORT(type, name) __attribute__((export_name(#name))) type js_##name

IMPORT(give) void give(double value);
IMPORT(read) int host_read(double offset, void *bytes, size_t size);
IMPORT(write) void host_write(const void *bytes, size_t size);
IMPORT(report)
void host_report(double offset, double size, double first_sample,
                 double samples, const char *reason);

/* Objects and their memory ------------------------------------------------ */

typedef struct Block {
    struct Block *next;
    max_align_t memory[];
} Block;

typedef struct {
    Block *blocks;
    union {
        mlw_model *model;
        mlw_reader *reader;
        mlw_writer *writer;
        mlw_packet_encoder *packet_encoder;
        mlw_packet_decoder *packet_decoder;
        mlw_decoder *decoder;
    };
    mlw_workspace workspace;
} Object;

EXPORT(Object *, new_object)(void)
{
    return calloc(1, sizeof(Object));
}

/* The memory lasts as long as the object. */
EXPORT(void *, allocate)(Object *object, size_t size)
{
    Block *block = size < INT32_MAX ? malloc(sizeof *block + size) : NULL;

    if (!block)
        return NULL;
    block->next = object->blocks;
    object->blocks = block;
    return block->memory;
}

EXPORT(void, free_object)(Object *object)
{
    for (Block *block = object->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    free(object);
}

EXPORT(const char *, status_text)(int status)
{
    return mlw_status_text(status);
}

static void give_bytes(mlw_bytes bytes)
{
    give((uintptr_t)bytes.data);
    give(bytes.size);
}

static void give_stream(const mlw_stream *stream)
{
    give(stream->sample_rate_hz);
    give(stream->channels);
    give(stream->frame_samples);
    give(stream->packet_frames);
    give(stream->model_id_bytes);
    for (int at = 0; at < MLW_MODEL_ID_BYTES; at++)
        give(stream->model_id[at]);
}

static void give_losses(mlw_losses losses)
{
    give((double)losses.replaced_samples);
    give((double)losses.muted_packets);
}

EXPORT(int, model_setup)(Object *object, const uint8_t *data, size_t data_size)
{
    mlw_bytes flat = {data, data_size};
    size_t size = mlw_model_size(flat);
    int status =
        mlw_model_setup(&object->model, flat, js_allocate(object, size), size);

    if (!status)
        give_bytes(
            (mlw_bytes){mlw_model_id(object->model), MLW_MODEL_ID_BYTES});
    return status;
}

/* Reading files ----------------------------------------------------------- */

static ptrdiff_t read_bytes(void *context, uint64_t offset, void *bytes,
                            size_t size)
{
    int found = host_read((double)offset, bytes, size);

    return found < 0 ? MLW_ERROR_WAIT : found;
}

static void report(void *context, const mlw_damage *damage)
{
    host_report((double)damage->offset, (double)damage->size,
                (double)damage->first_sample, (double)damage->samples,
                damage->reason);
}

EXPORT(int, reader_setup)(Object *object)
{
    size_t size = mlw_reader_size();

    return mlw_reader_setup(&object->reader,
                            &(mlw_source){read_bytes, report, NULL},
                            js_allocate(object, size), size);
}

EXPORT(int, reader_header)(Object *object)
{
    mlw_header header;
    int status = mlw_reader_header(object->reader, &header);

    if (!status) {
        give_bytes(header.tags);
        give_stream(&header.stream);
    }
    return status;
}

EXPORT(int, reader_decoder_setup)(Object *object, Object *model, float max_peak)
{
    size_t size = mlw_reader_decoder_size(object->reader, model->model);

    return mlw_reader_decoder_setup(object->reader, model->model, max_peak,
                                    NULL, js_allocate(object, size), size);
}

EXPORT(int, reader_read)(Object *object, float *audio, int samples)
{
    int status = mlw_reader_read(object->reader, audio, samples);

    give((double)mlw_reader_clipped_samples(object->reader));
    return status;
}

EXPORT(int, reader_length)(Object *object)
{
    uint64_t samples = 0;
    int status = mlw_reader_length(object->reader, &samples);

    give((double)samples);
    return status;
}

EXPORT(int, reader_seek)(Object *object, double sample)
{
    return mlw_reader_seek(object->reader, (uint64_t)sample);
}

/* Writing files ----------------------------------------------------------- */

static bool write_bytes(void *context, const void *bytes, size_t size)
{
    host_write(bytes, size);
    return true;
}

EXPORT(int, writer_setup)
(Object *object, Object *model, int sample_rate_hz, int channels,
 double bitrate_kbps, int packet_ms, bool full_band, bool hold_quality,
 double quality, bool independent)
{
    mlw_settings settings = {.sample_rate_hz = sample_rate_hz,
                             .channels = channels,
                             .bitrate_kbps = bitrate_kbps,
                             .packet_ms = packet_ms,
                             .full_band = full_band,
                             .hold_quality = hold_quality,
                             .quality = quality,
                             .independent = independent};
    size_t size = mlw_writer_size(model->model, &settings);

    return mlw_writer_setup(&object->writer, model->model, &settings, NULL,
                            js_allocate(object, size), size);
}

/* `texts` holds each name and value in turn, with a zero after it. */
EXPORT(int, writer_start)(Object *object, const char *texts, size_t tag_count)
{
    mlw_tag *tags = js_allocate(object, tag_count * sizeof *tags);

    if (!tags)
        return MLW_ERROR_MEMORY;

    for (size_t at = 0; at < tag_count; at++) {
        tags[at].name = texts;
        tags[at].value = texts += strlen(texts) + 1;
        texts += strlen(texts) + 1;
    }
    return mlw_writer_start(object->writer, write_bytes, NULL, tags, tag_count);
}

EXPORT(int, writer_push)(Object *object, const float *audio, size_t samples)
{
    int status = mlw_writer_push(object->writer, audio, samples);

    give_losses(mlw_writer_losses(object->writer));
    return status;
}

EXPORT(int, writer_finish)(Object *object)
{
    int status = mlw_writer_finish(object->writer);

    give_losses(mlw_writer_losses(object->writer));
    return status;
}

/* Packets ----------------------------------------------------------------- */

EXPORT(int, packet_encoder_setup)
(Object *object, Object *model, int sample_rate_hz, int channels,
 double bitrate_kbps, int packet_ms, bool full_band, int max_bytes,
 int redundancy, bool dtx, bool cbr)
{
    mlw_settings settings = {.sample_rate_hz = sample_rate_hz,
                             .channels = channels,
                             .bitrate_kbps = bitrate_kbps,
                             .packet_ms = packet_ms,
                             .full_band = full_band,
                             .max_bytes = max_bytes,
                             .redundancy = redundancy,
                             .dtx = dtx,
                             .cbr = cbr};
    size_t size = mlw_packet_encoder_size(model->model, &settings);
    int status = mlw_packet_encoder_setup(&object->packet_encoder, model->model,
                                          &settings, NULL,
                                          js_allocate(object, size), size);

    if (!status)
        give_bytes(mlw_packet_encoder_config(object->packet_encoder));
    return status;
}

static void write_packet(mlw_bytes packet)
{
    if (packet.size)
        host_write(packet.data, packet.size);
}

EXPORT(int, packet_encoder_push)
(Object *object, const float *audio, size_t samples, int channels)
{
    while (samples) {
        mlw_bytes packet;
        int taken =
            mlw_packet_encode(object->packet_encoder, audio, samples, &packet);

        if (taken < 0)
            return taken;
        write_packet(packet);
        audio += taken * channels;
        samples -= (size_t)taken;
    }
    give_losses(mlw_packet_encoder_losses(object->packet_encoder));
    return MLW_OK;
}

EXPORT(int, packet_encoder_flush)(Object *object)
{
    mlw_packet_encoder *encoder = object->packet_encoder;
    mlw_bytes packet;
    int status;

    while ((status = mlw_packet_encoder_flush(encoder, &packet)) > 0)
        write_packet(packet);
    give_losses(mlw_packet_encoder_losses(encoder));
    return status;
}

EXPORT(int, packet_encoder_set)
(Object *object, double bitrate_kbps, int redundancy, int max_bytes)
{
    return mlw_packet_encoder_set(object->packet_encoder, bitrate_kbps,
                                  redundancy, max_bytes);
}

EXPORT(int, parse_config)(Object *object, const uint8_t *config, size_t size)
{
    mlw_stream stream;
    int status = mlw_parse_config((mlw_bytes){config, size}, &stream);

    if (!status)
        give_stream(&stream);
    return status;
}

EXPORT(int, packet_decoder_setup)
(Object *object, Object *model, const uint8_t *data, size_t data_size,
 float max_peak)
{
    mlw_bytes config = {data, data_size};
    size_t size = mlw_packet_decoder_size(model->model, config);

    return mlw_packet_decoder_setup(&object->packet_decoder, model->model,
                                    config, max_peak, NULL,
                                    js_allocate(object, size), size);
}

EXPORT(int, packet_decode)
(Object *object, const uint8_t *packet, size_t size, float *audio)
{
    return mlw_packet_decode(object->packet_decoder, (mlw_bytes){packet, size},
                             audio);
}

EXPORT(int, packet_conceal)
(Object *object, const uint8_t *later, size_t size, float *audio)
{
    return mlw_packet_conceal(object->packet_decoder, (mlw_bytes){later, size},
                              audio);
}

EXPORT(int, packet_decoder_is_idle)(Object *object)
{
    return mlw_packet_decoder_is_idle(object->packet_decoder);
}

/* Payloads ---------------------------------------------------------------- */

EXPORT(int, decoder_setup)
(Object *object, Object *model, int sample_rate_hz, int channels,
 int frame_samples, int packet_frames, bool independent, float max_peak)
{
    mlw_stream stream = {sample_rate_hz, channels,    frame_samples,
                         packet_frames,  independent, {0},
                         MLW_MODEL_ID_BYTES};

    memcpy(stream.model_id, mlw_model_id(model->model), MLW_MODEL_ID_BYTES);

    size_t size = mlw_decoder_size(model->model, &stream);
    int status =
        mlw_decoder_setup(&object->decoder, model->model, &stream, max_peak,
                          NULL, js_allocate(object, size), size);

    size = mlw_workspace_size(model->model, &stream);
    object->workspace = (mlw_workspace){js_allocate(object, size), size};
    return status ? status : object->workspace.memory ? 0 : MLW_ERROR_MEMORY;
}

EXPORT(int, conceal)(Object *object, int tail_samples, float *audio)
{
    mlw_output output = {.audio = audio};
    int status =
        mlw_conceal(object->decoder, object->workspace, tail_samples, &output);

    give(output.sample_count);
    give(true);
    return status;
}

EXPORT(int, decode)
(Object *object, const uint8_t *bytes, size_t size, double index, bool sync,
 int tail_samples, float *audio)
{
    mlw_payload payload = {{bytes, size}, (uint64_t)index, sync, tail_samples};
    mlw_output output = {.audio = audio};
    int status =
        mlw_decode(object->decoder, object->workspace, &payload, &output);

    if (status == MLW_ERROR_PAYLOAD)
        return js_conceal(object, tail_samples, audio);

    give(output.sample_count);
    give(output.concealed);
    return status;
}
