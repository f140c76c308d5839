/* From audio to raw packets.
 *
 * Each packet starts at a sync point, so a loss spoils nothing after it. For
 * redundancy, every packet is also coded at a bitrate of its own, and the next
 * few packets carry that copy. The primary payload then follows from the newest
 * copy, as one packet of a file follows from the last, which costs less and
 * sounds better than a fresh start. */
#include "comfort_noise.h"
#include "dtx.h"
#include "encoder.h"
#include "raw_packet.h"

/* What a channel of a payload needs, for sound at the lowest quality. */
enum {
    LEAST_START_BYTES = 6,
    LEAST_FRAME_BYTES = 2,
    MURMUR_FRAME_BYTES = 10, /* enough to keep the shape of noise */
};

/* A single copy's bitrate over the primary's. More copies get less each. */
static const double COPY_WEIGHT = 0.75;
static const double OVERHEAD_MEMORY_S = 7;

/* With DTX, sound is longer than the idle packet, even with its last zero. */
enum {
    LEAST_SOUND_BYTES = 3
};

/* An idle room is described this often, for each channel. The first description
 * is repeated soon, since all comfort noise hangs on it. */
static const double DESCRIBE_EVERY_S = 0.5;
enum {
    REPEAT_AFTER_PACKETS = 2,
    MOST_PACKETS_APART = 100, /* under half of the counter's period */
};

struct mlw_packet_encoder {
    mlw_encoder codec;
    mlw_workspace workspace;
    Framing framing;
    bool cbr;
    uint8_t config[MLW_MAX_CONFIG_BYTES];
    int config_bytes;

    int max_bytes; /* 0 for no limit; with `cbr`, of every packet */
    double overhead_s;

    Rate copy_rate;
    double copy_kbps, rated_copy_kbps; /* wanted, and in `copy_rate` */
    int max_copy_bytes;
    uint8_t *copy_buffers[MLW_MAX_REDUNDANCY]; /* the newest first */

    Dtx dtx;
    Rate murmur_rate;
    uint64_t idle_packets;

    RawPacket next;
    uint8_t *packet;
    bool heard;
    int padding_samples; /* that are left to flush */
};

static int shape_stream(const mlw_settings *settings, mlw_stream *stream)
{
    int status =
        settings
            ? mlw_shape_stream(
                  settings,
                  settings->packet_ms ? settings->packet_ms : FRAME_MS, stream)
            : MLW_ERROR_ARGUMENT;

    if (status)
        return status;
    if (settings->redundancy < 0 || settings->redundancy > MLW_MAX_REDUNDANCY)
        return MLW_ERROR_REDUNDANCY;
    if (settings->hold_quality)
        return MLW_ERROR_QUALITY;
    if (settings->dtx &&
        (settings->cbr || packet_rows(stream) > MAX_MARKED_ROWS))
        return MLW_ERROR_DTX;

    stream->independent = true;
    return MLW_OK;
}

static Framing framing_of(const mlw_settings *settings)
{
    return (Framing){settings->redundancy, settings->dtx};
}

static int least_payload_bytes(const mlw_stream *stream)
{
    return stream->channels *
           (LEAST_START_BYTES + LEAST_FRAME_BYTES * stream->packet_frames);
}

static int murmur_bytes(const mlw_stream *stream)
{
    return stream->channels *
           (LEAST_START_BYTES + MURMUR_FRAME_BYTES * stream->packet_frames);
}

static double kbps_of(const mlw_stream *stream, int packet_bytes)
{
    return packet_bytes / (BYTES_PER_KILOBIT * packet_s(stream));
}

static mlw_packet_limits find_limits(const mlw_stream *stream, Framing framing,
                                     int copies, bool cbr)
{
    int start_bytes = mlw_start_bytes(framing, copies);
    mlw_packet_limits limits = {mlw_stream_bitrates(stream),
                                start_bytes +
                                    (1 + copies) * least_payload_bytes(stream)};
    mlw_bitrates *bitrates = &limits.bitrates;

    bitrates->least_kbps =
        kbps_of(stream, start_bytes) + (1 + copies) * bitrates->least_kbps;
    if (cbr)
        bitrates->least_kbps =
            fmax(bitrates->least_kbps, kbps_of(stream, limits.least_max_bytes));
    bitrates->default_kbps =
        fmin(fmax(bitrates->default_kbps * (copies ? 1 + COPY_WEIGHT : 1),
                  bitrates->least_kbps),
             bitrates->most_kbps);
    return limits;
}

int mlw_packet_limits_for(const mlw_settings *settings,
                          mlw_packet_limits *limits)
{
    mlw_stream stream;
    int status = limits ? shape_stream(settings, &stream) : MLW_ERROR_ARGUMENT;

    if (!status)
        *limits = find_limits(&stream, framing_of(settings),
                              settings->redundancy, settings->cbr);
    return status;
}

static int check_limits(mlw_packet_limits limits, double kbps, int max_bytes)
{
    if (max_bytes && max_bytes < limits.least_max_bytes)
        return MLW_ERROR_MAX_BYTES;
    if (!(kbps >= limits.bitrates.least_kbps &&
          kbps <= limits.bitrates.most_kbps))
        return MLW_ERROR_BITRATE;
    return MLW_OK;
}

/* Give the stream and the bitrate of settings that can be used. */
static int check_settings(const mlw_model *model, const mlw_settings *settings,
                          mlw_stream *stream, double *kbps)
{
    int status = model ? shape_stream(settings, stream) : MLW_ERROR_ARGUMENT;

    if (status)
        return status;

    mlw_packet_limits limits = find_limits(stream, framing_of(settings),
                                           settings->redundancy, settings->cbr);

    memcpy(stream->model_id, model->id, sizeof model->id);
    stream->model_id_bytes = sizeof model->id;
    *kbps = settings->bitrate_kbps ? settings->bitrate_kbps
                                   : limits.bitrates.default_kbps;
    return check_limits(limits, *kbps, settings->max_bytes);
}

static void lay_out(mlw_packet_encoder *encoder, const mlw_model *model,
                    const mlw_stream *stream, Arena *arena)
{
    size_t payload_bytes = (size_t)max_payload_bytes(stream);

    memset(encoder, 0, sizeof *encoder);
    mlw_encoder_lay_out(&encoder->codec, model, stream, arena);
    encoder->workspace.size = mlw_workspace_size(model, stream);
    encoder->workspace.memory = TAKE(arena, char, encoder->workspace.size);
    mlw_dtx_lay_out(&encoder->dtx, stream, arena);
    encoder->packet =
        TAKE(arena, uint8_t,
             MAX_START_BYTES + (1 + MLW_MAX_REDUNDANCY) * payload_bytes);

    for (int i = 0; i < MLW_MAX_REDUNDANCY; i++)
        encoder->copy_buffers[i] = TAKE(arena, uint8_t, payload_bytes);
}

size_t mlw_packet_encoder_size(const mlw_model *model,
                               const mlw_settings *settings)
{
    mlw_packet_encoder measured;
    Arena arena = {0};
    mlw_stream stream;
    double kbps;

    if (check_settings(model, settings, &stream, &kbps))
        return 0;

    TAKE(&arena, mlw_packet_encoder, 1);
    lay_out(&measured, model, &stream, &arena);
    return arena_size(&arena);
}

int mlw_packet_encoder_setup(mlw_packet_encoder **result,
                             const mlw_model *model,
                             const mlw_settings *settings,
                             const mlw_engine *engine, void *memory,
                             size_t size)
{
    mlw_stream stream;
    double kbps;
    int status = result ? check_settings(model, settings, &stream, &kbps)
                        : MLW_ERROR_ARGUMENT;

    if (status)
        return status;
    if (!memory || size < mlw_packet_encoder_size(model, settings))
        return MLW_ERROR_MEMORY;

    Arena arena = arena_in(memory);
    mlw_packet_encoder *encoder = *result = TAKE(&arena, mlw_packet_encoder, 1);

    lay_out(encoder, model, &stream, &arena);
    mlw_encoder_init(&encoder->codec, engine, false);
    encoder->framing = framing_of(settings);
    encoder->cbr = settings->cbr;
    encoder->config_bytes =
        mlw_put_config(encoder->config, &stream, encoder->framing);
    return mlw_packet_encoder_set(encoder, kbps, settings->redundancy,
                                  settings->max_bytes);
}

mlw_bytes mlw_packet_encoder_config(const mlw_packet_encoder *encoder)
{
    return encoder ? (mlw_bytes){encoder->config, (size_t)encoder->config_bytes}
                   : (mlw_bytes){NULL, 0};
}

mlw_losses mlw_packet_encoder_losses(const mlw_packet_encoder *encoder)
{
    return mlw_encoder_losses(encoder ? &encoder->codec : NULL);
}

mlw_packet_limits mlw_packet_encoder_limits(const mlw_packet_encoder *encoder,
                                            int redundancy)
{
    if (!encoder)
        return (mlw_packet_limits){{0, 0, 0}, 0};
    return find_limits(&encoder->codec.stream, encoder->framing,
                       clamp(redundancy, 0, MLW_MAX_REDUNDANCY), encoder->cbr);
}

/* Give the copies their share. The primary payloads get whatever is left. */
static void share_out(mlw_packet_encoder *encoder, double kbps,
                      int least_packet_bytes)
{
    const mlw_stream *stream = &encoder->codec.stream;
    mlw_bitrates one_payload = mlw_stream_bitrates(stream);
    int copies = encoder->next.copy_count;
    double payload_kbps =
        kbps - kbps_of(stream, mlw_start_bytes(encoder->framing, copies));
    double weight = COPY_WEIGHT / sqrt(copies);
    double copy_kbps = payload_kbps * weight / (1 + copies * weight);

    encoder->copy_kbps =
        fmax(one_payload.least_kbps, fmin(copy_kbps, one_payload.default_kbps));
    encoder->max_copy_bytes = max_payload_bytes(stream);
    if (encoder->max_bytes) {
        int spare = (int)((encoder->max_bytes - least_packet_bytes) *
                          encoder->copy_kbps / payload_kbps);

        encoder->max_copy_bytes = smaller(least_payload_bytes(stream) + spare,
                                          encoder->max_copy_bytes);
    }
}

int mlw_packet_encoder_set(mlw_packet_encoder *encoder, double kbps,
                           int redundancy, int max_bytes)
{
    if (!encoder)
        return MLW_ERROR_ARGUMENT;

    const mlw_stream *stream = &encoder->codec.stream;
    int most_copies = packet_rows(stream) > MAX_MARKED_ROWS
                          ? encoder->framing.copy_room
                          : MLW_MAX_REDUNDANCY;
    mlw_packet_limits limits = mlw_packet_encoder_limits(encoder, redundancy);
    int status = redundancy < 0 || redundancy > most_copies
                     ? MLW_ERROR_REDUNDANCY
                     : check_limits(limits, kbps, max_bytes);

    if (status)
        return status;

    encoder->max_bytes = max_bytes;
    if (encoder->cbr) {
        int size = larger((int)(kbps / kbps_of(stream, 1) + 1e-6),
                          limits.least_max_bytes);

        encoder->max_bytes = max_bytes ? smaller(max_bytes, size) : size;
    }

    if (redundancy != encoder->next.copy_count)
        encoder->overhead_s = 0;
    encoder->next.copy_count = redundancy;
    for (int i = redundancy; i < MLW_MAX_REDUNDANCY; i++)
        encoder->next.copies[i].data = NULL;

    if (redundancy)
        share_out(encoder, kbps, limits.least_max_bytes);
    mlw_rate_start(&encoder->murmur_rate, &encoder->codec.model->rate_curve,
                   stream, fmin(kbps, kbps_of(stream, murmur_bytes(stream))), 0,
                   0);
    return mlw_encoder_set_bitrate(&encoder->codec, kbps);
}

/* Write the packet's start. Copies that were made under other limits go, the
 * oldest first, until the primary payload has room. */
static int put_start(mlw_packet_encoder *encoder, bool *has_newest_copy)
{
    int room = encoder->max_bytes - least_payload_bytes(&encoder->codec.stream);
    RawPacket packet = encoder->next;
    int size = mlw_put_packet_start(encoder->packet, encoder->framing, &packet);

    for (int i = packet.copy_count - 1;
         encoder->max_bytes && size > room && i >= 0; i--) {
        packet.copies[i].data = NULL;
        size = mlw_put_packet_start(encoder->packet, encoder->framing, &packet);
    }
    *has_newest_copy = packet.copies[0].data;
    return size;
}

/* Have the bitrate also cover the bytes that go with the next payload. */
static void count_overhead(mlw_packet_encoder *encoder, int bytes)
{
    double length_s = packet_s(&encoder->codec.stream);
    double *usual_per_s = &encoder->codec.rate.overhead_per_s;

    encoder->overhead_s =
        fmin(encoder->overhead_s + length_s, OVERHEAD_MEMORY_S);
    *usual_per_s += (bytes - *usual_per_s * length_s) / encoder->overhead_s;
}

static int make_copy(mlw_packet_encoder *encoder, EncoderWork *work)
{
    mlw_encoder *codec = &encoder->codec;
    Order order = {{codec->stream.packet_frames, packet_s(&codec->stream), 0,
                    encoder->max_copy_bytes},
                   .sync = true};

    if (!encoder->rated_copy_kbps)
        mlw_rate_start(&encoder->copy_rate, &codec->model->rate_curve,
                       &codec->stream, encoder->copy_kbps, 0, 0);
    else if (encoder->rated_copy_kbps != encoder->copy_kbps)
        mlw_rate_restart(&encoder->copy_rate, encoder->copy_kbps);
    encoder->rated_copy_kbps = encoder->copy_kbps;

    int size = mlw_code_payload(codec, work, &encoder->copy_rate, order);

    if (size < 0)
        return size;

    int oldest = encoder->next.copy_count - 1;
    uint8_t *buffer = encoder->copy_buffers[oldest];

    memmove(encoder->copy_buffers + 1, encoder->copy_buffers,
            oldest * sizeof buffer);
    memmove(encoder->next.copies + 1, encoder->next.copies,
            oldest * sizeof(mlw_bytes));
    encoder->copy_buffers[0] = memcpy(buffer, work->payload, (size_t)size);
    encoder->next.copies[0] = (mlw_bytes){buffer, (size_t)size};
    return MLW_OK;
}

/* Put the primary payload after `start` bytes. Return the packet's size. */
static int add_primary(mlw_packet_encoder *encoder, EncoderWork *work,
                       Rate *rate, int start, int most_bytes, bool sync)
{
    mlw_encoder *codec = &encoder->codec;
    Order order = {
        .allowance = {codec->stream.packet_frames, packet_s(&codec->stream),
                      start,
                      encoder->max_bytes
                          ? smaller(encoder->max_bytes - start, most_bytes)
                          : most_bytes},
        .sync = sync,
        .fills = encoder->cbr,
    };
    int size = mlw_code_payload(codec, work, rate, order);

    if (size < 0)
        return size;

    memcpy(encoder->packet + start, work->payload, (size_t)size);
    size += start;

    /* Trailing zeros change nothing, and transports drop empty packets. */
    int least = encoder->cbr           ? encoder->max_bytes
                : encoder->framing.dtx ? LEAST_SOUND_BYTES
                                       : 1;

    while (size < least)
        encoder->packet[size++] = 0;
    encoder->idle_packets = 0;
    return size;
}

/* Each of the next four returns the packet's size. */
static int code_sound(mlw_packet_encoder *encoder, EncoderWork *work)
{
    mlw_encoder *codec = &encoder->codec;
    bool follows_copy;
    int start = put_start(encoder, &follows_copy);

    count_overhead(encoder, start);

    int size = add_primary(encoder, work, &codec->rate, start,
                           max_payload_bytes(&codec->stream), !follows_copy);
    int status = size > 0 && encoder->next.copy_count ? make_copy(encoder, work)
                                                      : MLW_OK;

    return status ? status : size;
}

/* A murmur has no copies, and a bitrate of its own, so that it teaches the main
 * one nothing. */
static int code_murmur(mlw_packet_encoder *encoder, EncoderWork *work)
{
    RawPacket packet = {.counter = encoder->next.counter};
    int start =
        mlw_put_packet_start(encoder->packet, encoder->framing, &packet);

    memset(encoder->next.copies, 0, sizeof encoder->next.copies);
    return add_primary(encoder, work, &encoder->murmur_rate, start,
                       murmur_bytes(&encoder->codec.stream), true);
}

static int describe_room(mlw_packet_encoder *encoder)
{
    const mlw_stream *stream = &encoder->codec.stream;
    const MeanSpectrum *room = &encoder->dtx.room;
    int coarseness = 0;

    /* The coarsest fits the least `max_bytes`. */
    while (encoder->max_bytes && coarseness < MAX_COARSENESS &&
           DESCRIPTION_START_BYTES + mlw_description_bytes(stream, coarseness) >
               encoder->max_bytes)
        coarseness++;

    int start = mlw_put_description_start(encoder->packet,
                                          encoder->next.counter, coarseness);

    mlw_put_description(encoder->packet + start, stream, coarseness,
                        room->powers, room->angles);
    return start + mlw_description_bytes(stream, coarseness);
}

static int code_idle(mlw_packet_encoder *encoder)
{
    const mlw_stream *stream = &encoder->codec.stream;
    int period = smaller(
        (int)ceil(DESCRIBE_EVERY_S * stream->channels / packet_s(stream)),
        MOST_PACKETS_APART);
    uint64_t age = encoder->idle_packets++;

    memset(encoder->next.copies, 0, sizeof encoder->next.copies);
    if (age % (unsigned)period == 0 || age == REPEAT_AFTER_PACKETS)
        return describe_room(encoder);

    encoder->packet[0] = LEADING_MARK; /* its kind is a trailing zero */
    return 1;
}

/* Return how many samples were taken. NULL stands for silence. */
static int push(mlw_packet_encoder *encoder, const float *audio, size_t samples,
                mlw_bytes *packet)
{
    mlw_encoder *codec = &encoder->codec;
    int taken = mlw_encoder_fill(codec, audio, samples);

    *packet = (mlw_bytes){encoder->packet, 0};
    if (codec->pending_samples < packet_samples(&codec->stream))
        return taken;

    Arena arena = arena_in(encoder->workspace.memory);
    EncoderWork work;

    mlw_encoder_work_lay_out(&work, codec->model, &codec->stream, &arena);
    mlw_encoder_analyse(codec, &work, codec->stream.packet_frames);

    Activity activity =
        encoder->framing.dtx
            ? mlw_dtx_follow(&encoder->dtx, &codec->stream, &work.analysis)
            : SOUND;
    int size = activity == IDLE     ? code_idle(encoder)
               : activity == MURMUR ? code_murmur(encoder, &work)
                                    : code_sound(encoder, &work);

    if (size < 0)
        return size;

    packet->size = (size_t)size;
    encoder->next.counter =
        (encoder->next.counter + 1) % counter_period(encoder->framing);
    return taken;
}

int mlw_packet_encode(mlw_packet_encoder *encoder, const float *audio,
                      size_t samples, mlw_bytes *packet)
{
    if (!encoder || !packet || (samples && !audio))
        return MLW_ERROR_ARGUMENT;
    if (encoder->codec.failure || encoder->codec.flushing)
        return encoder->codec.failure ? encoder->codec.failure
                                      : MLW_ERROR_ENDED;

    encoder->heard |= samples > 0;
    return push(encoder, audio, samples, packet);
}

int mlw_packet_encoder_flush(mlw_packet_encoder *encoder, mlw_bytes *packet)
{
    if (!encoder || !packet)
        return MLW_ERROR_ARGUMENT;

    mlw_encoder *codec = &encoder->codec;

    if (!codec->flushing && encoder->heard)
        encoder->padding_samples = codec->stream.frame_samples;
    codec->flushing = true;
    if (codec->failure || encoder->padding_samples <= 0)
        return codec->failure;

    int taken = push(encoder, NULL, SIZE_MAX, packet);

    if (taken < 0)
        return taken;
    encoder->padding_samples -= taken;
    return 1;
}
