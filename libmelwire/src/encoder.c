/* From audio to payloads: gathering packets, placing sync points, and ending.
 */
#include "encoder.h"
#include "container.h"

enum {
    SHORT_ENDING_FRAMES = 5, /* such a last packet is not worth a sync point */
    MAX_INDEX_BITS = 42,
};

/* At its bitrate, a stream of a few frames would get almost no bytes, and lose
 * its level. So its quality has a floor, which falls to nothing at this length.
 */
static const double SHORT_STREAM_S = 0.25;

void mlw_encoder_work_lay_out(EncoderWork *work, const mlw_model *model,
                              const mlw_stream *stream, Arena *arena)
{
    int channels = stream->channels;
    int frames = stream->packet_frames;

    mlw_analysis_lay_out(&work->analysis, model, stream->frame_samples,
                         channels, frames, arena);
    mlw_coder_lay_out(&work->coder, model, channels, bins_of(stream), frames,
                      arena);
    mlw_network_lay_out(&work->network, &model->encoder, frames, channels,
                        arena);
    work->records = TAKE(arena, int16_t, packet_rows(stream) * RECORD);
    work->payload = TAKE(arena, uint8_t, max_payload_bytes(stream));
}

void mlw_encoder_lay_out(mlw_encoder *encoder, const mlw_model *model,
                         const mlw_stream *stream, Arena *arena)
{
    *encoder = (mlw_encoder){.model = model, .stream = *stream};

    mlw_analyser_lay_out(&encoder->analyser, model, stream->frame_samples,
                         stream->channels, arena);
    mlw_coder_state_lay_out(&encoder->coder_state, model, stream->channels,
                            arena);
    encoder->past =
        TAKE(arena, float, mlw_past_values(&model->encoder, stream->channels));
    encoder->pending =
        TAKE(arena, float, packet_samples(stream) * stream->channels);
}

static void count_container(mlw_encoder *encoder)
{
    const mlw_stream *stream = &encoder->stream;
    double interval_share =
        (double)mlw_interval_overhead(stream, 0) / interval_packets(stream);

    if (encoder->in_file) {
        encoder->packet_overhead = mlw_packet_overhead(stream, encoder->kbps);
        encoder->rate.overhead_per_s =
            (encoder->packet_overhead + interval_share) / packet_s(stream);
    }
}

static void start_rate(mlw_encoder *encoder, double kbps, double quality)
{
    int header_bytes =
        encoder->in_file ? mlw_file_overhead(&encoder->stream) : 0;

    encoder->kbps = kbps;
    mlw_rate_start(&encoder->rate, &encoder->model->rate_curve,
                   &encoder->stream, kbps, quality, header_bytes);
    count_container(encoder);
}

void mlw_encoder_init(mlw_encoder *encoder, const mlw_engine *engine,
                      bool in_file)
{
    if (engine)
        encoder->engine = *engine;
    encoder->workspace_size =
        mlw_workspace_size(encoder->model, &encoder->stream);
    encoder->in_file = in_file;
    encoder->detail = encoder->sync_wanted = true;
    encoder->full_quality = MAX_QUALITY / 2;

    mlw_transform_init(&encoder->analyser.transform);
    mlw_analyser_reset(&encoder->analyser);
    start_rate(encoder, mlw_stream_bitrates(&encoder->stream).default_kbps, 0);
}

size_t mlw_encoder_size(const mlw_model *model, const mlw_stream *stream)
{
    mlw_encoder measured;
    Arena arena = {0};

    if (mlw_check_model(model, stream))
        return 0;

    TAKE(&arena, mlw_encoder, 1);
    mlw_encoder_lay_out(&measured, model, stream, &arena);
    return arena_size(&arena);
}

int mlw_encoder_setup(mlw_encoder **encoder, const mlw_model *model,
                      const mlw_stream *stream, const mlw_engine *engine,
                      void *memory, size_t size)
{
    int status = encoder ? mlw_check_model(model, stream) : MLW_ERROR_ARGUMENT;

    if (status)
        return status;
    if (!memory || size < mlw_encoder_size(model, stream))
        return MLW_ERROR_MEMORY;

    Arena arena = arena_in(memory);

    *encoder = TAKE(&arena, mlw_encoder, 1);
    mlw_encoder_lay_out(*encoder, model, stream, &arena);
    mlw_encoder_init(*encoder, engine, true);
    return MLW_OK;
}

int mlw_encoder_set_bitrate(mlw_encoder *encoder, double kbps)
{
    if (!encoder)
        return MLW_ERROR_ARGUMENT;

    mlw_bitrates range = mlw_stream_bitrates(&encoder->stream);

    if (!(kbps >= range.least_kbps && kbps <= range.most_kbps))
        return MLW_ERROR_BITRATE;

    if (encoder->in_file && !encoder->index) {
        start_rate(encoder, kbps, 0);
    } else if (kbps != encoder->kbps) {
        /* What lies around a raw packet is copies, which follow the bitrate. */
        if (!encoder->in_file)
            encoder->rate.overhead_per_s *= kbps / encoder->kbps;

        encoder->kbps = kbps;
        mlw_rate_restart(&encoder->rate, kbps);
        count_container(encoder);
    }
    return MLW_OK;
}

int mlw_encoder_hold_quality(mlw_encoder *encoder, double quality)
{
    if (!encoder)
        return MLW_ERROR_ARGUMENT;
    if (!(quality >= 0 && quality <= MAX_USER_QUALITY))
        return MLW_ERROR_QUALITY;

    start_rate(encoder, 0, quality);
    return MLW_OK;
}

void mlw_encoder_set_detail(mlw_encoder *encoder, bool detail)
{
    if (encoder)
        encoder->detail = detail;
}

void mlw_encoder_request_sync(mlw_encoder *encoder)
{
    if (encoder)
        encoder->sync_wanted = true;
}

mlw_losses mlw_encoder_losses(const mlw_encoder *encoder)
{
    return encoder ? encoder->losses : (mlw_losses){0, 0};
}

int mlw_encoder_fill(mlw_encoder *encoder, const float *audio, size_t samples)
{
    int channels = encoder->stream.channels;
    size_t room =
        (size_t)(packet_samples(&encoder->stream) - encoder->pending_samples);
    size_t taken = samples < room ? samples : room;
    float *end = encoder->pending + encoder->pending_samples * channels;

    if (audio)
        memcpy(end, audio, taken * channels * sizeof *audio);
    else
        memset(end, 0, taken * channels * sizeof *end);

    encoder->pending_samples += (int)taken;
    encoder->heard |= audio && taken;
    return (int)taken;
}

void mlw_encoder_analyse(mlw_encoder *encoder, EncoderWork *work, int frames)
{
    mlw_encoder_fill(encoder, NULL, SIZE_MAX);
    encoder->losses.replaced_samples += (unsigned)mlw_analyse(
        &encoder->analyser, frames, encoder->pending, &work->analysis);
    encoder->pending_samples = 0;
    encoder->heard = false;
}

/* Code what is pending, as the last packet if it has `tail_samples`. */
static int finish_packet(mlw_encoder *encoder, mlw_workspace workspace,
                         int tail_samples, mlw_payload *payload)
{
    const mlw_stream *stream = &encoder->stream;
    int frames = frames_in(stream, tail_samples);
    bool is_short_ending = tail_samples && frames <= SHORT_ENDING_FRAMES;
    bool starts_interval =
        encoder->sync_wanted ||
        (encoder->packets_until_sync <= 0 && !is_short_ending);
    Order order = {
        .allowance.frames = frames,
        .allowance.added_s =
            (double)encoder->pending_samples / stream->sample_rate_hz,
        .allowance.overhead_bytes = encoder->packet_overhead,
        .allowance.max_bytes = max_payload_bytes(stream),
        .sync = starts_interval || stream->independent,
    };
    Arena arena = arena_in(workspace.memory);
    EncoderWork work;

    if (starts_interval) {
        encoder->sync_wanted = false;
        encoder->packets_until_sync = interval_packets(stream);
        order.allowance.overhead_bytes +=
            mlw_interval_overhead(stream, encoder->index);
    }

    mlw_encoder_work_lay_out(&work, encoder->model, stream, &arena);
    mlw_encoder_analyse(encoder, &work, frames);

    int size = mlw_code_payload(encoder, &work, &encoder->rate, order);

    if (size < 0)
        return size;

    *payload = (mlw_payload){{work.payload, (size_t)size},
                             encoder->index++,
                             order.sync,
                             tail_samples};
    encoder->packets_until_sync--;
    return 1;
}

static int check_call(const mlw_encoder *encoder, mlw_workspace workspace,
                      const mlw_payload *payload)
{
    if (!encoder || !payload)
        return MLW_ERROR_ARGUMENT;
    if (!workspace.memory || workspace.size < encoder->workspace_size)
        return MLW_ERROR_MEMORY;
    return encoder->failure;
}

int mlw_encode(mlw_encoder *encoder, mlw_workspace workspace,
               const float *audio, size_t samples, size_t *taken,
               mlw_payload *payload)
{
    int status = taken && (audio || !samples)
                     ? check_call(encoder, workspace, payload)
                     : MLW_ERROR_ARGUMENT;

    if (status || encoder->flushing)
        return status ? status : MLW_ERROR_ENDED;

    *taken = (size_t)mlw_encoder_fill(encoder, audio, samples);
    if (encoder->pending_samples < packet_samples(&encoder->stream))
        return 0;
    return finish_packet(encoder, workspace, 0, payload);
}

int mlw_encoder_skip(mlw_encoder *encoder, mlw_workspace workspace,
                     uint64_t samples, mlw_payload *payload)
{
    int status = check_call(encoder, workspace, payload);

    if (status || encoder->flushing)
        return status ? status : MLW_ERROR_ENDED;

    uint64_t whole = (unsigned)packet_samples(&encoder->stream);

    if ((encoder->index + samples / whole) >> MAX_INDEX_BITS)
        return MLW_ERROR_ARGUMENT;

    samples -= (unsigned)mlw_encoder_fill(
        encoder, NULL, (size_t)(samples < whole ? samples : whole));
    if ((unsigned)encoder->pending_samples < whole)
        return 0;

    uint64_t passed = samples / whole + !encoder->heard;

    if (encoder->heard)
        status = finish_packet(encoder, workspace, 0, payload);

    encoder->pending_samples = 0;
    mlw_encoder_fill(encoder, NULL, (size_t)(samples % whole));
    if (passed) {
        encoder->index += passed;
        encoder->sync_wanted = true;
        mlw_analyser_reset(&encoder->analyser);
    }
    return status;
}

static void begin_flush(mlw_encoder *encoder)
{
    const mlw_stream *stream = &encoder->stream;
    double whole_s = (double)encoder->index * packet_s(stream) +
                     (double)encoder->pending_samples / stream->sample_rate_hz;

    if (encoder->kbps && whole_s < SHORT_STREAM_S)
        encoder->least_quality =
            (int)(MAX_QUALITY * (1 - whole_s / SHORT_STREAM_S));

    /* Decoding runs one block behind. */
    encoder->tail_samples = encoder->pending_samples + stream->frame_samples;
    encoder->flushing = true;
}

int mlw_encoder_flush(mlw_encoder *encoder, mlw_workspace workspace,
                      mlw_payload *payload)
{
    int status = check_call(encoder, workspace, payload);

    if (status || encoder->ended)
        return status;
    if (!encoder->flushing)
        begin_flush(encoder);

    encoder->ended = encoder->tail_samples <= packet_samples(&encoder->stream);
    if (!encoder->ended)
        encoder->tail_samples -= packet_samples(&encoder->stream);
    return finish_packet(encoder, workspace,
                         encoder->ended ? encoder->tail_samples : 0, payload);
}
