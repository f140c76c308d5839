/* From settings to a stream, and what a stream allows. */
#include "stream.h"
#include "model.h"

/* Full-band audio is for analysis, which needs the top bands as exact as the
 * others. */
static const double FULL_BAND_KBPS = 64;
static const double PAIR_COST = 1.5; /* over one channel's */

int mlw_check_stream(const mlw_stream *stream)
{
    if (!stream)
        return MLW_ERROR_ARGUMENT;

    int hop = stream->frame_samples;
    int rate_hz = stream->sample_rate_hz;
    int least_hop = smaller(MIN_HOP, usual_hop(rate_hz / 2)); /* 10 ms */

    if (rate_hz < MIN_RATE_HZ ||
        rate_hz >
            (has_short_frames(stream) ? MAX_FULL_BAND_RATE_HZ : MAX_RATE_HZ))
        return MLW_ERROR_SAMPLE_RATE;
    if (stream->channels < 1 || stream->channels > MAX_CHANNELS)
        return MLW_ERROR_CHANNELS;
    if (hop < least_hop || hop > smaller(MAX_HOP, usual_hop(rate_hz)) ||
        hop % 2)
        return MLW_ERROR_PACKET_LENGTH;
    if (stream->packet_frames < 1 ||
        stream->packet_frames > MLW_MAX_PACKET_FRAMES)
        return MLW_ERROR_PACKET_LENGTH;
    return MLW_OK;
}

int mlw_check_model(const mlw_model *model, const mlw_stream *stream)
{
    int status = model ? mlw_check_stream(stream) : MLW_ERROR_ARGUMENT;

    if (status)
        return status;
    if (memcmp(model->id, stream->model_id,
               clamp(stream->model_id_bytes, 1, MLW_MODEL_ID_BYTES)))
        return MLW_ERROR_WRONG_MODEL;
    return MLW_OK;
}

int mlw_shape_stream(const mlw_settings *settings, int packet_ms,
                     mlw_stream *stream)
{
    int rate_hz = settings->sample_rate_hz;

    if (rate_hz < MIN_RATE_HZ ||
        rate_hz > (settings->full_band ? MAX_FULL_BAND_RATE_HZ : MAX_RATE_HZ))
        return MLW_ERROR_SAMPLE_RATE;
    if (packet_ms <= 0 || packet_ms > MLW_MAX_PACKET_FRAMES * FRAME_MS ||
        (packet_ms % FRAME_MS && packet_ms != FRAME_MS / 2))
        return MLW_ERROR_PACKET_LENGTH;

    *stream = (mlw_stream){
        .sample_rate_hz = rate_hz,
        .channels = settings->channels,
        .frame_samples =
            usual_hop(packet_ms < FRAME_MS ? rate_hz / 2 : rate_hz),
        .packet_frames = larger(1, packet_ms / FRAME_MS),
        .independent = settings->independent,
    };

    /* At the full band, frames shrink until all of their bins are coded. */
    if (settings->full_band && stream->frame_samples > MAX_BINS) {
        stream->frame_samples = MAX_BINS;
        stream->packet_frames = smaller(
            MLW_MAX_PACKET_FRAMES, packet_ms * rate_hz / (1000 * MAX_BINS));
    }
    return mlw_check_stream(stream);
}

int mlw_stream_for(const mlw_model *model, const mlw_settings *settings,
                   mlw_stream *stream)
{
    if (!model || !settings || !stream)
        return MLW_ERROR_ARGUMENT;
    if (settings->packet_ms % FRAME_MS)
        return MLW_ERROR_PACKET_LENGTH;

    int status =
        mlw_shape_stream(settings,
                         settings->packet_ms ? settings->packet_ms
                                             : MLW_MAX_PACKET_FRAMES * FRAME_MS,
                         stream);

    memcpy(stream->model_id, model->id, sizeof model->id);
    stream->model_id_bytes = sizeof model->id;
    return status;
}

static double default_mono_kbps(const mlw_stream *stream)
{
    int rate_hz = stream->sample_rate_hz;
    double kbps = rate_hz <= 12000   ? 8
                  : rate_hz <= 16000 ? 12
                  : rate_hz <= 24000 ? 20
                                     : 32;

    if (has_short_frames(stream) && stream->frame_samples == MAX_BINS)
        kbps = FULL_BAND_KBPS;
    return rint(kbps * speed_of(stream));
}

mlw_bitrates mlw_stream_bitrates(const mlw_stream *stream)
{
    if (mlw_check_stream(stream))
        return (mlw_bitrates){0, 0, 0};

    int channels = stream->channels;

    return (mlw_bitrates){
        .least_kbps = rint(MIN_KBPS * speed_of(stream)) * channels,
        .most_kbps = rint(MAX_KBPS * speed_of(stream)) * channels,
        .default_kbps = default_mono_kbps(stream) *
                        (PAIR_COST * (channels / 2) + channels % 2),
    };
}

float mlw_band_centre_hz(const mlw_stream *stream, int band)
{
    if (mlw_check_stream(stream) || band < 0 || band >= FINE)
        return 0;
    return (float)(mlw_fine_centre(band) * BIN_HZ * speed_of(stream));
}
